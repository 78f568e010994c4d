"""Who was studied: a flow diagram, and a table of the cohort by outcome."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, TimeGrid, record_bounds
from tirp_core.cohort.attributes import first_values, fixed_attributes
from tirp_core.evaluation import Evaluation
from tirp_core.forecast.table import duration_unit
from tirp_core.metrics.ratios import percent
from tirp_core.views.sentences import outcomes
from tirp_core.views.words import Words

_HEADINGS = {
    "Event": "With the event",
    "Competing outcome": "Competing outcome",
    "Censored": "Censored",
    "No event recorded": "Without the event",
}
# A report may leave the hospital, so it describes no fewer entities than this.
_FEWEST = 5
_MOST_VARIABLES, _MOST_VALUES = 40, 8


class Box(NamedTuple):
    heading: str
    details: list[str]
    left_out: list[str]
    """Who is lost on the way to the next box."""


class Flow(NamedTuple):
    shared: Box | None
    """The files that both branches were drawn from, if they are the same."""
    branches: list[list[Box]]


def flow(result: Evaluation, train: Cohort | None, words: Words) -> Flow:
    """Who was read, left out, trained on and judged."""
    cohort, has_step = result.cohort, np.diff(result.steps.offsets) > 0
    stepless = [f"No step to judge: {(~has_step).sum():,}."] if not has_step.all() else []
    judged = [
        Box(f"For evaluation: {words.count(len(cohort))}", [], stepless),
        Box(
            f"Judged: {words.count(int(has_step.sum()))}, at {len(result.steps):,} steps",
            _outcome_counts(cohort, has_step, words),
            [],
        ),
    ]
    if train is None:
        # These may be a part of what was read, so no total can be given.
        return Flow(Box("The files", [], _left_out(cohort)) if _left_out(cohort) else None, [judged])
    trained = [
        Box(
            f"For training: {words.count(len(train))}",
            _outcome_counts(train, np.ones(len(train), bool), words),
            [],
        )
    ]
    # A hold-out keeps the very object that describes the reading; separate files each have their own.
    if train.study is not None and train.study is cohort.study:
        return Flow(_files([train, cohort], words), [trained, judged])
    return Flow(None, [[_files([train], words), *trained], [_files([cohort], words), *judged]])


def cohort_table(cohort: Cohort, grid: TimeGrid) -> pd.DataFrame:
    """A column for all entities and one for each outcome. A variable is told by each entity's first value."""
    start, end, _ = record_bounds(cohort, grid)
    unit, length = duration_unit(grid)
    members = {"All": np.ones(len(cohort), bool)} | _by_outcome(cohort)
    followed = pd.Series(end - start) / length
    rows = [
        ["Entities", *(f"{own.sum():,}" for own in members.values()), ""],
        [f"Followed for ({unit})", *(_spread(followed[own]) for own in members.values()), ""],
    ]
    counts = cohort.measurements["variable"].value_counts()
    variables = dict.fromkeys([*fixed_attributes(cohort), *counts.index])
    for variable in [name for name in variables if counts[name] >= _FEWEST][:_MOST_VARIABLES]:
        values = first_values(cohort, variable)
        levels, missing = values.value_counts(), _share(values.isna())
        if pd.api.types.is_numeric_dtype(values) and len(levels) > 2:
            rows.append([variable, *(_spread(values[own]) for own in members.values()), missing])
            continue
        shown = sorted(levels[levels >= _FEWEST].index[:_MOST_VALUES])
        # One small count could be worked out from the others, so none is given by outcome.
        is_small = any(
            0 < (values[own] == level).sum() < _FEWEST for level in shown for own in members.values()
        )
        for level in shown:
            name = f"{variable}: {level if isinstance(level, str) else format(level, 'g')}"
            overall, *by_outcome = (_share(values[own] == level) for own in members.values())
            rows.append([name, overall, *("withheld" if is_small else cell for cell in by_outcome), missing])
    return pd.DataFrame(rows, columns=["", *members, "Never recorded"])


def _spread(values: pd.Series) -> str:
    if values.count() < _FEWEST:
        return "too few"
    low, middle, high = (f"{float(f'{value:.3g}'):,g}" for value in values.quantile([0.25, 0.5, 0.75]))
    return f"{middle} ({low} to {high})"


def _share(flags: pd.Series) -> str:
    return f"under {_FEWEST}" if 0 < flags.sum() < _FEWEST else f"{flags.sum():,} ({percent(flags.mean())})"


def _files(parts: list[Cohort], words: Words) -> Box:
    count = sum(map(len, parts)) + sum(notice.count for notice in parts[0].left_out)
    return Box(f"In the files: {words.count(count)}", [], _left_out(parts[0]))


def _left_out(cohort: Cohort) -> list[str]:
    return [str(notice) for notice in cohort.left_out]


def _by_outcome(cohort: Cohort) -> dict[str, np.ndarray]:
    """A mask of the entities for each outcome that some have."""
    outcome = outcomes(cohort)
    return {heading: outcome == name for name, heading in _HEADINGS.items() if name in outcome}


def _outcome_counts(cohort: Cohort, members: np.ndarray, words: Words) -> list[str]:
    return [f"{words.say(name)}: {own[members].sum():,}" for name, own in _by_outcome(cohort).items()]
