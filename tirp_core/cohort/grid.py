"""The tick and the step that are fitted to training data, and where records begin and end under them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirp_core.cohort.cohort import Cohort, offsets_of
from tirp_core.cohort.time import SECONDS, Duration, Length, TimeAxis, add_time
from tirp_core.errors import TirpError

MEDIAN_STEPS = 500
_MICRO = 10**6
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200)


@dataclass(frozen=True)
class TimeGrid:
    tick: float = 1.0
    """The data's resolution: how long an instant lasts."""
    step: float = 1.0
    """The time between forecasts."""
    axis: TimeAxis = TimeAxis()  # noqa: RUF009

    def check(self, cohort: Cohort) -> None:
        """Refuse data whose times are of another kind than those the grid was fitted to."""
        if cohort.axis.dated != self.axis.dated:
            kinds = ["plain numbers", "date-times"]
            raise TirpError(
                f"The model was trained on times that are {kinds[self.axis.dated]}, "
                f"but these are {kinds[cohort.axis.dated]}."
            )
        if self.axis.unit and cohort.axis.unit not in ("", self.axis.unit):
            raise TirpError(
                f"The model counts time in {self.axis.unit}s, but this data in {cohort.axis.unit}s."
            )


class Bounds(NamedTuple):
    """For each entity: time zero, the record's end (both NaN without data) and the event (NaN if none)."""

    start: np.ndarray
    end: np.ndarray
    event: np.ndarray


def fit_grid(cohort: Cohort, step: Duration | None = None) -> TimeGrid:
    """The data's resolution, and the smallest round step that keeps the median record to 500 steps."""
    tick = _resolution(cohort)
    if step is not None:
        return TimeGrid(tick, cohort.axis.duration(step, "The step"), cohort.axis)
    bounds = record_bounds(cohort, TimeGrid(tick, tick, cohort.axis))
    lengths = bounds.end - bounds.start
    needed = float(np.median(lengths[lengths > 0])) / MEDIAN_STEPS if (lengths > 0).any() else tick
    fitting = tick if tick >= needed else next(size for size in _round_values(cohort.axis) if size >= needed)
    return TimeGrid(tick, Length(fitting), cohort.axis)


def round_duration(duration: float, axis: TimeAxis) -> float:
    """The smallest round duration that is at least this long."""
    return Length(next(size for size in _round_values(axis) if size >= duration))


def record_bounds(cohort: Cohort, grid: TimeGrid) -> Bounds:
    """Where each record begins and ends. The rule is the same with and without the event."""
    given = cohort.entities
    start, end, event, stop = (given[name].to_numpy() for name in ("start", "end", "event_time", "stop"))
    follows = given["event_follows"].to_numpy()
    if np.isnan(start).any() or np.isnan(end).any() or follows.any():
        first, last, data_end = _extent_of_data(cohort, grid)
        start, end = np.where(np.isnan(start), first, start), np.where(np.isnan(end), data_end, end)
        event = np.where(follows, add_time(last, grid.step), event)
    return Bounds(start.copy(), np.fmin(end, np.fmin(event, stop)), event.copy())


def _extent_of_data(cohort: Cohort, grid: TimeGrid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each entity's first and last time, and the time by which its last data has been seen."""

    def each(extreme: np.ufunc, entity: np.ndarray, times: np.ndarray) -> np.ndarray:
        offsets, found = offsets_of(entity, len(cohort)), np.full(len(cohort), np.nan)
        has_rows = np.diff(offsets) > 0
        found[has_rows] = extreme.reduceat(times, offsets[:-1][has_rows])
        return found

    entity, start, end = (cohort.intervals[name].to_numpy() for name in ("entity", "start", "end"))
    is_open, is_instant = np.isinf(end), start == end
    last = each(np.maximum, entity, np.where(is_open, start, end))
    beyond = add_time(each(np.maximum, entity[is_instant], start[is_instant]), grid.tick)
    beyond[entity[is_open]] = np.fmax(beyond, add_time(last, grid.step))[entity[is_open]]

    measured, time = cohort.measurements["entity"].to_numpy(), cohort.measurements["time"].to_numpy()
    first = np.fmin(each(np.minimum, entity, start), each(np.minimum, measured, time))
    last_measured = each(np.maximum, measured, time)
    data_end = np.fmax(np.fmax(last, beyond), add_time(last_measured, grid.step))
    return first, np.fmax(last, last_measured), data_end


def _resolution(cohort: Cohort) -> float:
    """The longest time that divides one unit (one day, for date-times) and every difference of times."""
    columns = (cohort.intervals["start"], cohort.intervals["end"], cohort.measurements["time"])
    times = np.concatenate([column.unique() for column in columns])
    times = times[np.isfinite(times)]
    unit = SECONDS["day"] if cohort.axis.dated else 1
    micros = np.rint(times % unit * _MICRO).astype(np.int64)
    return math.gcd(int(np.gcd.reduce(micros - micros[:1])), unit * _MICRO) / _MICRO


def _round_values(axis: TimeAxis) -> Iterator[float]:
    decimal = [float(f"{digit}e{power}") for power in range(-6, 308) for digit in (1, 2, 5)]
    if axis.dated:
        yield from (size for size in decimal if size < 1)
        yield from _ROUND_SECONDS
        yield from (days * SECONDS["day"] for days in (1, 2, 7, 14, 30))
        yield from (days * SECONDS["day"] for days in decimal if days > 30)
    yield from decimal
