"""A few records from start to outcome, to show a study as it was understood."""

from typing import NamedTuple

import numpy as np

from tirp_core.cohort.cohort import Cohort
from tirp_core.cohort.grid import TimeGrid, record_bounds

_RECORDS = 8


class ExampleRecord(NamedTuple):
    """One entity. Times count from its start."""

    id: str
    data: np.ndarray
    """The distinct times at which it has data."""
    scored_to: float
    ending: float
    """When its outcome came, or its follow-up ended."""
    outcome: str
    """One of event, competing, censored and no event."""


def example_records(cohort: Cohort, grid: TimeGrid) -> list[ExampleRecord]:
    """Records of every outcome, spread from the shorter to the longer ones."""
    start, end, event = record_bounds(cohort, grid)
    kinds = [cohort.is_case, cohort.entities["competing"], cohort.entities["censored"]]
    outcome = np.select(kinds, ["event", "competing", "censored"], "no event")
    ending = np.where(cohort.is_case, event, end) - start
    present = [name for name in ("event", "competing", "censored", "no event") if name in outcome]
    records = []
    for name in present:
        alike = np.flatnonzero((outcome == name) & np.isfinite(ending))
        alike = alike[np.argsort(ending[alike], kind="stable")]
        places = (np.linspace(0.15, 0.85, _RECORDS // max(len(present), 2)) * len(alike)).astype(int)
        for at in alike[np.unique(places)] if len(alike) else ():
            own = cohort.take([at])
            times = np.union1d(own.measurements["time"], own.intervals["start"]) - start[at]
            records.append(ExampleRecord(cohort.ids[at], times, end[at] - start[at], ending[at], name))
    return records
