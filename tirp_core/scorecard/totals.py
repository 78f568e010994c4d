"""The totals of points that a card's lines can give."""

import math
from collections.abc import Sequence
from itertools import product

from tirp_core.scorecard.line import Line, Sign

_MOST_COMBINATIONS = 10_000


def possible_totals(lines: Sequence[Line]) -> set[int]:
    """Lines on one variable's present value hold or fail together, as a score's bands do.

    Any other line is taken to hold or fail freely.
    """
    groups: list[list[Line]] = []
    free = []
    for line in lines:
        if line.window != 0 or line.lasting or line.relations:
            free.append({0, line.points})
            continue
        variables = set(line.variables)
        linked = [group for group in groups if any(variables.intersection(own.variables) for own in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([line, *(own for group in linked for own in group)])
    return _sums([*free, *map(_totals_of_group, groups)])


def _totals_of_group(lines: list[Line]) -> set[int]:
    """Tries each input as missing, and at the foot of every range between the lines' limits."""
    tried: dict[object, set[float]] = {}
    for line in lines:
        for sign in line.signs:
            tried.setdefault(_input(sign), {math.nan, -math.inf}).update(filter(math.isfinite, sign.passing))
    if math.prod(map(len, tried.values())) > _MOST_COMBINATIONS:
        return _sums([{0, line.points} for line in lines])
    situations = (dict(zip(tried, values, strict=True)) for values in product(*tried.values()))
    return {sum(line.points for line in lines if _holds(line, values)) for values in situations}


def _holds(line: Line, values: dict[object, float]) -> bool:
    passes = (sign.passing[0] <= values[_input(sign)] < sign.passing[1] for sign in line.signs)
    return all(passes) != line.absent


def _input(sign: Sign) -> object:
    """Symbols are like a variable without limits: there, or missing."""
    return sign.symbols or sign.variable


def _sums(choices: list[set[int]]) -> set[int]:
    totals = {0}
    for points in choices:
        totals = {total + more for total in totals for more in points}
    return totals
