"""What a cohort's inputs are like as a whole, so that a model can tell how another site's differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tirp_core.abstraction.abstraction import AbstractedCohort
from tirp_core.abstraction.series import rows_by_label
from tirp_core.cohort import Cohort, TimeGrid, record_bounds

# Only averages over at least this many entities are kept, so that none can be singled out.
_FEWEST = 10
_TAIL = 0.05


@dataclass(frozen=True)
class InputProfile:
    """One measured variable, or one symbol of the recorded intervals."""

    holders: int
    """The entities that have it."""
    rate: float | None
    """How often it is recorded in one of their steps. None if nobody has it twice."""
    mean: float | None = None
    spread: float | None = None
    """The mean and the standard deviation of their own means, with the outer 5% pulled in."""


@dataclass(frozen=True)
class DataProfile:
    entities: int
    inputs: dict[str, InputProfile]

    @classmethod
    def of(cls, cohort: Cohort, grid: TimeGrid, fewest: int = _FEWEST) -> Self:
        """Of what was recorded before each event, in the inputs that `fewest` entities or more have."""
        start, end, _ = record_bounds(cohort, grid)
        steps, inputs = np.fmax((end - start) / grid.step, 1), {}
        for name, entity, time, value in _inputs(cohort):
            within = time < end[entity]
            entity, value = entity[within], value[within]
            counts = np.bincount(entity, minlength=len(cohort))
            holders = int(np.count_nonzero(counts))
            if holders >= fewest:
                rate = _coarse(counts.sum() / steps[counts > 0].sum()) if counts.max() > 1 else None
                inputs[name] = InputProfile(holders, rate, *_level(entity, value, fewest))
        return cls(len(cohort), inputs)


def _inputs(cohort: Cohort) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Each input's name, and its rows' entities, times and values. An interval has no value."""
    states = cohort.state_symbols if isinstance(cohort, AbstractedCohort) else ()
    entity, start = (cohort.intervals[name].to_numpy() for name in ("entity", "start"))
    for name, rows in rows_by_label(cohort.intervals["symbol"]):
        if name not in states:
            yield name, entity[rows], start[rows], np.full(len(rows), np.nan)
    entity, time, value = (cohort.measurements[name].to_numpy() for name in ("entity", "time", "value"))
    for name, rows in rows_by_label(cohort.measurements["variable"]):
        yield name, entity[rows], time[rows], value[rows]


def _level(entity: np.ndarray, value: np.ndarray, fewest: int) -> tuple[float | None, float | None]:
    means = pd.Series(value).groupby(entity).mean().dropna()
    if len(means) < fewest:
        return None, None
    means = means.clip(means.quantile(_TAIL, "higher"), means.quantile(1 - _TAIL, "lower"))
    return _coarse(means.mean()), _coarse(means.std(ddof=0))


def _coarse(number: float) -> float:
    return float(f"{number:.4g}")
