"""Measured values that are far from any that the model learnt from, as in another unit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.series import by_variable, spell
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Cohort
from tirp_core.model import EventPredictor


class FarValues(NamedTuple):
    """One variable's. Each is its entity's latest value from just after `start` up to `end`."""

    rule: Variable
    entity: np.ndarray
    start: np.ndarray
    end: np.ndarray
    value: np.ndarray


def far_values(model: EventPredictor, prepared: Cohort) -> Iterator[FarValues]:
    rules = model.abstraction_.variables_ if model.abstraction_ else {}
    for name, measured in by_variable(prepared).items():
        if name in rules and rules[name].cuts is not None:
            series = measured.numbers()
            end = np.where(np.roll(series.is_first, -1), np.inf, np.roll(series.time, -1))
            is_far = rules[name].is_far(series.value)
            if is_far.any():
                columns = (series.entity, series.time, end, series.value)
                yield FarValues(rules[name], *(column[is_far] for column in columns))


def caution(rule: Variable, value: float) -> str:
    low, high = rule.typical_range or rule.usual_range
    return (
        f"{rule.name} is {value:.4g}, but was mostly from {spell(low)} to {spell(high)} in training. "
        "If it is in another unit, the forecast is wrong."
    )
