"""Chosen times to forecast at, in place of every step."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tirp_core.abstraction.abstraction import AbstractedCohort
from tirp_core.cohort import (
    Cohort,
    Duration,
    Notice,
    Steps,
    TimeGrid,
    add_time,
    counted,
    record_bounds,
    scored_steps,
    to_seconds,
)
from tirp_core.errors import TirpError
from tirp_core.files.formats.forecasts import read_moments

VISITS = "visits"
type At = Duration | Sequence[Duration] | pd.DataFrame | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Moments(Steps):
    """Steps at chosen times."""

    kind: str
    """How they were chosen: "elapsed", "visits" or "table"."""
    notices: tuple[Notice, ...]


def steps_at(cohort: Cohort, grid: TimeGrid, at: At | None = None) -> Steps:
    """The chosen moments that lie within their record and before its event. Without `at`, every step.

    `at` is one or more elapsed times, "visits" for one tick after each new data, or a table of entities and
    times, as a data frame or a file.
    """
    if at is None:
        return scored_steps(cohort, grid)
    grid.check(cohort)
    bounds = record_bounds(cohort, grid)
    notices: list[Notice] = []
    if isinstance(at, pd.DataFrame) or names_a_file(at):
        kind, table = "table", read_moments(at, cohort)
        entity = cohort.ids.get_indexer(table["SeriesID"])
        tc = to_seconds(table["tc"]) if cohort.axis.dated else table["tc"].to_numpy(np.float64)
        notices += counted("other_moments", (entity < 0).sum(), "Moments of other entities, left out: {}.")
        entity, tc = entity[entity >= 0], tc[entity >= 0]
    elif isinstance(at, str) and at.strip().lower() == VISITS:
        kind, (entity, time) = VISITS, _arrivals(cohort)
        tc = add_time(np.fmax(time, bounds.start[entity]), grid.tick)
    else:
        kind, elapsed = "elapsed", _elapsed_times(cohort, at)
        entity = np.repeat(np.arange(len(cohort)), len(elapsed))
        tc = add_time(bounds.start[:, None], elapsed).ravel()

    inside = (bounds.start[entity] < tc) & (tc <= bounds.end[entity]) & ~(tc >= bounds.event[entity])
    if not inside.any():
        raise TirpError("None of these moments lies within its entity's record and before its event.", "at")
    if kind != VISITS:
        template = "Moments outside their entity's record, or not before its event, left out: {}."
        notices += counted("unscored_moments", (~inside).sum(), template)
    entity, tc = entity[inside].astype(np.int32), tc[inside]
    order = np.lexsort((tc, entity))
    order = order[np.append(True, (np.diff(entity[order]) != 0) | (np.diff(tc[order]) != 0))]
    censored = cohort.entities["censored"].to_numpy()
    return Moments(entity[order], tc[order], bounds, censored, kind, tuple(notices))


def names_a_file(at: object) -> bool:
    """Whether it is a path, or text with an ending such as .csv, which no duration has."""
    ending = os.path.splitext(at)[1] if isinstance(at, str) else ""
    return isinstance(at, os.PathLike) or ending[1:].isalpha() or (isinstance(at, str) and os.sep in at)


def _elapsed_times(cohort: Cohort, at: object) -> np.ndarray:
    several = at.split(",") if isinstance(at, str) else at if pd.api.types.is_list_like(at) else [at]
    try:
        return np.array([cohort.axis.duration(each, "An elapsed time") for each in several])  # type: ignore[attr-defined]
    except TirpError as error:
        raise TirpError(f"{error} Or give '{VISITS}', or a table of entities and times.", "at") from None


def _arrivals(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """The entity and the time of every measurement, and of every start and end of a recorded interval."""
    intervals, measured = cohort.intervals, cohort.measurements
    if isinstance(cohort, AbstractedCohort):
        intervals = intervals[~intervals["symbol"].isin(cohort.state_symbols)]
    entity = np.concatenate([measured["entity"], intervals["entity"], intervals["entity"]])
    time = np.concatenate([measured["time"], intervals["start"], intervals["end"]])
    return entity[np.isfinite(time)], time[np.isfinite(time)]
