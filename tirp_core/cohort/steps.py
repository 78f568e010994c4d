"""The scored steps: every current time at which an entity gets a forecast, and what then happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core import limits
from tirp_core.cohort.cohort import Cohort, offsets_of, ranges
from tirp_core.cohort.grid import Bounds, TimeGrid, record_bounds, round_duration
from tirp_core.cohort.time import add_time
from tirp_core.errors import LimitError

# Without a floor, the few who outlast nearly all censoring would carry most of the weight.
_LEAST_SHARE_FOLLOWED = 0.05
# Without a horizon, those followed to the reach stand for all who had no event, so they must be many.
_FOLLOWED_AT_REACH = 0.25


@dataclass(frozen=True, eq=False)
class Steps:
    """Current times, sorted by entity and then by time."""

    entity: np.ndarray
    tc: np.ndarray
    bounds: Bounds
    censored: np.ndarray

    @classmethod
    def of_one(cls, tc: np.ndarray, start: float) -> Steps:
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

    def take(self, rows: np.ndarray | slice) -> Steps:
        """Some of the steps. Entities keep their positions."""
        return Steps(self.entity[rows], self.tc[rows], self.bounds, self.censored)

    def labels(self, horizon: float | None) -> np.ndarray:
        """Whether the event comes within the horizon, or at all if there is none."""
        return self.remaining <= (np.inf if horizon is None else horizon)

    def weights(self, horizon: float | None) -> np.ndarray:
        """Inverse-probability-of-censoring weights for `labels`; 0 where the label is unknown.

        A record that ends uncensored, as in a competing outcome, is known to have no event ever after.
        """
        if not self.censored.any():
            return np.ones(len(self))
        censoring = self._censoring
        if horizon is None:
            return censoring.open_ended_weights(self)
        # Steps share few elapsed times, so the work for each horizon is done on those.
        looked_to = add_time(censoring.elapsed, horizon)
        share = censoring.share_followed(looked_to) / censoring.share_at_elapsed
        # Where the horizon outlasts nearly all follow-up, only the steps with an event would be left.
        is_outlasted = share < _LEAST_SHARE_FOLLOWED
        weight = 1 / np.maximum(share, _LEAST_SHARE_FOLLOWED)
        at = censoring.elapsed_at
        weights = np.where(looked_to[at] > censoring.followed, censoring.final_weight, weight[at])
        weights[is_outlasted[at]] = 0
        return weights

    def entity_weights(self) -> np.ndarray:
        """Each entity's weight for censoring, seen from its start; 0 if its outcome is unknown."""
        starts = Steps(np.arange(len(self.censored)), self.bounds.start, self.bounds, self.censored)
        return starts.weights(None)

    @cached_property
    def _censoring(self) -> _Censoring:
        return _Censoring(self)


class _Censoring:
    """The Kaplan-Meier estimate of still being followed, and what steps need of it at every horizon."""

    def __init__(self, steps: Steps) -> None:
        start, end, event = steps.bounds
        followed = np.nan_to_num(add_time(np.where(np.isnan(event), end, event), -start))
        self._lengths = followed
        self._times, losses = np.unique(followed[steps.censored], return_counts=True)
        # An outcome comes before a censoring at the same time, so it could not have been censored then.
        outlasting = len(followed) - np.searchsorted(np.sort(followed), self._times, side="right")
        self._shares = np.append(1.0, np.cumprod(outlasting / (outlasting + losses)))

        self.elapsed_at, self.elapsed = pd.factorize(steps.elapsed)
        self.share_at_elapsed = np.maximum(self.share_followed(self.elapsed), 1e-12)
        self.followed = followed[steps.entity]
        share = self.share_followed(followed)[steps.entity] / self.share_at_elapsed[self.elapsed_at]
        weight = 1 / np.maximum(share, _LEAST_SHARE_FOLLOWED)
        self.final_weight = np.where(steps.censored[steps.entity], 0.0, weight)

    def open_ended_weights(self, steps: Steps) -> np.ndarray:
        """Without a horizon, outcomes reach to the last event, or to when three quarters are censored.

        Those censored after that had no event: leaving them out would leave little else but events.
        Later events count only where they were seen, so the risk is then a little low.
        """
        mostly_lost = self._times[self._shares[1:] < _FOLLOWED_AT_REACH].min(initial=np.inf)
        reach = min(self._lengths[~np.isnan(steps.bounds.event)].max(initial=0), mostly_lost)
        at_reach = self.share_followed(np.array(reach))
        then = np.maximum(self.share_followed(self._lengths), at_reach)[steps.entity]
        now = np.maximum(self.share_at_elapsed, at_reach)[self.elapsed_at]
        is_lost = steps.censored & (self._lengths < reach)
        return np.where(is_lost[steps.entity], 0.0, now / then)

    def share_followed(self, elapsed: np.ndarray) -> np.ndarray:
        """The chance of not having been censored before each elapsed time."""
        return self._shares[np.searchsorted(self._times, elapsed)]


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
