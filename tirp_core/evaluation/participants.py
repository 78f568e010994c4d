"""Who was studied: the counts of a flow diagram, and a table of the cohort by outcome."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, TimeGrid, record_bounds
from tirp_core.cohort.attributes import first_values, fixed_attributes
from tirp_core.forecast.table import duration_unit
from tirp_core.metrics.ratios import percent

OUTCOMES = ("With the event", "Competing outcome", "Censored", "Without the event")
# A report may leave the hospital, so it describes no fewer entities than this.
_FEWEST = 5
_MOST_VARIABLES, _MOST_VALUES = 40, 8


def outcomes(cohort: Cohort) -> pd.Categorical:
    conditions = [cohort.is_case, cohort.entities["competing"], cohort.entities["censored"]]
    return pd.Categorical(
        np.select(conditions, OUTCOMES[:3], OUTCOMES[3]), OUTCOMES
    ).remove_unused_categories()


def cohort_table(cohort: Cohort, grid: TimeGrid) -> pd.DataFrame:
    """A column for all entities and one for each outcome. A variable is told by each entity's first value."""
    outcome, (start, end, _), (unit, length) = (
        outcomes(cohort),
        record_bounds(cohort, grid),
        duration_unit(grid),
    )
    members = {"All": np.ones(len(cohort), bool)} | {name: outcome == name for name in outcome.categories}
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
