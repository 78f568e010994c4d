"""The scored steps: every current time at which an entity gets a forecast, and what then happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tirp_core import limits
from tirp_core.cohort.cohort import Cohort, offsets_of, ranges
from tirp_core.cohort.grid import Bounds, TimeGrid, record_bounds, round_duration
from tirp_core.cohort.time import add_time
from tirp_core.errors import LimitError

# Without a floor, the few who outlast nearly all censoring would carry most of the weight.
_LEAST_SHARE_FOLLOWED = 0.05


@dataclass(frozen=True, eq=False)
class Steps:
    """Current times, sorted by entity and then by time."""

    entity: np.ndarray
    tc: np.ndarray
    bounds: Bounds
    censored: np.ndarray

    @classmethod
    def of_one(cls, tc: np.ndarray, start: float) -> "Steps":
        """Any current times of a lone entity whose outcome is unknown."""
        bounds = Bounds(np.array([start]), tc[-1:], np.array([np.nan]))
        return cls(np.zeros(len(tc), np.int32), tc, bounds, np.zeros(1, np.bool_))

    def __len__(self) -> int:
        return len(self.tc)

    @cached_property
    def offsets(self) -> np.ndarray:
        return offsets_of(self.entity, len(self.censored))

    @cached_property
    def entities(self) -> np.ndarray:
        """The entities that have a step."""
        return np.flatnonzero(np.diff(self.offsets))

    @cached_property
    def last(self) -> np.ndarray:
        """The position of each of those entities' last step."""
        return self.offsets[self.entities + 1] - 1

    @cached_property
    def elapsed(self) -> np.ndarray:
        return np.fmax(add_time(self.tc, -self.bounds.start[self.entity]), 0)

    @cached_property
    def remaining(self) -> np.ndarray:
        """The true time to the event; NaN without one."""
        return add_time(self.bounds.event[self.entity], -self.tc)

    def take(self, rows: np.ndarray | slice) -> "Steps":
        """Some of the steps. Entities keep their positions."""
        return Steps(self.entity[rows], self.tc[rows], self.bounds, self.censored)

    def labels(self, horizon: float | None) -> np.ndarray:
        """Whether the event comes within the horizon, or at all if there is none."""
        return self.remaining <= (np.inf if horizon is None else horizon)

    def weights(self, horizon: float | None) -> np.ndarray:
        """Inverse-probability-of-censoring weights for `labels`; 0 where the label is unknown."""
        if not self.censored.any():
            return np.ones(len(self))
        start, end, event = self.bounds
        followed = np.nan_to_num(add_time(np.where(np.isnan(event), end, event), -start))
        times, losses = np.unique(followed[self.censored], return_counts=True)
        at_risk = len(followed) - np.searchsorted(np.sort(followed), times)
        kaplan_meier = np.concatenate([[1.0], np.cumprod(1 - losses / at_risk)])

        looked_to = add_time(self.elapsed, np.inf if horizon is None else horizon)
        settled_at = np.minimum(looked_to, followed[self.entity])
        now, then = (kaplan_meier[np.searchsorted(times, time)] for time in (self.elapsed, settled_at))
        unknown = self.censored[self.entity] & (looked_to > settled_at)
        if horizon is not None:
            # Where the horizon outlasts nearly all follow-up, only the steps with an event would be left.
            unknown |= kaplan_meier[np.searchsorted(times, looked_to)] < _LEAST_SHARE_FOLLOWED * now
        return np.where(unknown, 0.0, 1 / np.maximum(then / np.maximum(now, 1e-12), _LEAST_SHARE_FOLLOWED))


def scored_steps(cohort: Cohort, grid: TimeGrid) -> Steps:
    """`tc = start + k * step` for k from 1, up to the record's end and before the event."""
    grid.check(cohort)
    bounds = record_bounds(cohort, grid)
    # One spare step, since the division may round down; the exact comparison follows.
    counts = (
        np.nan_to_num((bounds.end - bounds.start) / grid.step, nan=-1).clip(-1, 1e15).astype(np.int64) + 1
    )
    excess = max(
        counts.max(initial=0) / (limits.STEPS_PER_ENTITY + 1), counts.sum() / limits.STEPS_PER_COHORT
    )
    if excess > 1:
        raise LimitError(
            f"With a step of {grid.axis.in_words(grid.step)}, entity {cohort.ids[counts.argmax()]} has "
            f"{counts.max() - 1:,} steps and the cohort {counts.sum() - len(cohort):,}; the limits are "
            f"{limits.STEPS_PER_ENTITY:,} and {limits.STEPS_PER_COHORT:,}. Check its times, give it a "
            f"StartTime, or train with a step of "
            f"{grid.axis.setting(round_duration(grid.step * excess, grid.axis))} or more.",
            "step",
        )
    entity = np.repeat(np.arange(len(cohort), dtype=np.int32), counts)
    tc = add_time(bounds.start[entity], ranges(np.ones_like(counts), counts) * grid.step)
    scored = (tc <= bounds.end[entity]) & ~(tc >= bounds.event[entity])
    return Steps(entity[scored], tc[scored], bounds, cohort.entities["censored"].to_numpy())
