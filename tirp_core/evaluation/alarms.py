"""A forecast as the staff would meet it: alarms that sound, catch events or are false."""

from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps, TimeGrid, add_time
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.metrics import ratio, sounding_rows

CAUGHT, MISSED, FALSE_ALARM, QUIET, UNKNOWN = "caught", "missed", "false alarm", "no alarm", "unknown"
OUT_OF_REACH = "out of reach"
_THRESHOLDS_TRIED = 100


class Alarms:
    """The alarm is on at the steps `is_on`. Once it has sounded, it does not sound again for `silence`.

    An event is caught if the alarm is on at some step within the horizon before it. Precision and false
    alarms count the times that it sounds. `events` marks the entities with an event to catch.
    """

    def __init__(
        self, steps: Steps, is_on: np.ndarray, horizon: float | None, silence: float, events: np.ndarray
    ) -> None:
        self.steps, self.is_on, self.silence, self.events = steps, is_on, silence, events
        self.labels, self.weights = steps.labels(horizon), steps.weights(horizon)
        self.event_weights = steps.entity_weights() * self.events
        self._onset = add_time(steps.bounds.event, -steps.bounds.start)

    @cached_property
    def early_until(self) -> float:
        """The elapsed time by which half of the events have come."""
        onsets = self._onset[self.events & np.isfinite(self._onset)]
        return float(np.median(onsets)) if len(onsets) else np.nan

    @cached_property
    def sounded(self) -> np.ndarray:
        """The rows at which it sounds."""
        return sounding_rows(self.steps.entity, self.steps.tc, self.is_on, self.silence)

    @cached_property
    def false(self) -> np.ndarray:
        """The rows at which it sounds, and the event is known not to follow."""
        return self.sounded[~self.labels[self.sounded] & (self.weights[self.sounded] > 0)]

    @cached_property
    def catches(self) -> np.ndarray:
        """The row at which each caught event is first caught."""
        return self._firsts(np.flatnonzero(self.is_on & self.labels))

    def measures(self, bootstrap: Bootstrap) -> dict[str, Estimate]:
        entity, everyone, weights = self.steps.entity, np.arange(len(self.events)), self.event_weights
        caught, sounded = entity[self.catches], self.sounded
        is_caught, is_late = np.isin(everyone, caught), self._onset > self.early_until
        (alarms,) = bootstrap.totals(entity[sounded], self.weights[sounded])
        (false,) = bootstrap.totals(entity[self.false], self.weights[self.false])
        (watched,) = bootstrap.totals(entity, self.weights)
        return {
            "events_caught": bootstrap.share(everyone, is_caught, weights),
            "early_events_caught": bootstrap.share(everyone, is_caught, weights * ~is_late),
            "late_events_caught": bootstrap.share(everyone, is_caught, weights * is_late),
            "alarms": Estimate(100 * ratio(alarms, watched)),
            "alarm_precision": bootstrap.share(entity[sounded], self.labels[sounded], self.weights[sounded]),
            "lead_time": bootstrap.median(caught, self.steps.remaining[self.catches], weights[caught]),
            "false_alarms": Estimate(100 * ratio(false, watched)),
        }

    def lead_curve(self) -> pd.DataFrame:
        """For each lead time, the share of all events that are caught at least so far ahead."""
        leads, lead = np.unique(np.append(0, self.steps.remaining[self.catches]), return_inverse=True)
        caught = np.bincount(
            lead[1:], self.event_weights[self.steps.entity[self.catches]], minlength=len(leads)
        )
        share = ratio(np.cumsum(caught[::-1])[::-1], self.event_weights.sum())
        return pd.DataFrame({"lead_time": leads, "events_caught": share})

    def outcomes(self, cohort: Cohort, probability: np.ndarray) -> pd.DataFrame:
        """A row for each entity. `tc` is its catch, its first false alarm, or else its last step."""
        steps = self.steps
        outcome = np.select(
            [self.events, cohort.is_case, steps.censored], [MISSED, OUT_OF_REACH, UNKNOWN], QUIET
        ).astype(object)
        tc, lead, peak = (np.full(len(cohort), np.nan) for _ in range(3))
        np.fmax.at(tc, steps.entity, steps.tc)
        np.fmax.at(peak, steps.entity, probability)
        first_false = self._firsts(self.false[outcome[steps.entity[self.false]] == QUIET])
        for name, rows in ((FALSE_ALARM, first_false), (CAUGHT, self.catches)):
            outcome[steps.entity[rows]], tc[steps.entity[rows]] = name, steps.tc[rows]
        lead[steps.entity[self.catches]] = steps.remaining[self.catches]
        return pd.DataFrame(
            {
                "SeriesID": cohort.ids,
                "outcome": outcome,
                "tc": cohort.axis.shown(tc),
                "lead_time": lead,
                "false_alarms": np.bincount(steps.entity[self.false], minlength=len(cohort)),
                "peak": peak,
            }
        )

    def _firsts(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.diff(self.steps.entity[rows], prepend=-1) != 0]


def on_as_often(alarms: Alarms, scores: np.ndarray) -> np.ndarray:
    """Where other scores alarm, at the threshold at which they sound most nearly as often as `alarms`."""
    steps, steps_on = alarms.steps, int(alarms.is_on.sum())
    if not steps_on:
        return alarms.is_on
    # Silence makes the count uneven in the threshold, so many are tried, from being on at as many steps.
    counts = np.append(steps_on, steps_on * np.geomspace(1 / 8, 8, _THRESHOLDS_TRIED))
    levels = pd.unique(np.sort(scores)[-counts.clip(1, len(scores)).astype(np.int64)])
    wanted = alarms.weights[alarms.sounded].sum()
    sounded = [sounding_rows(steps.entity, steps.tc, scores >= level, alarms.silence) for level in levels]
    return scores >= levels[np.argmin([abs(alarms.weights[rows].sum() - wanted) for rows in sounded])]


def alarm_period(grid: TimeGrid) -> tuple[str, float]:
    """The measure that best tells how often alarms sound, and the number of steps that it counts them in."""
    axis = grid.axis
    if axis.unit_seconds is None:
        return "alarms", 100
    name, period = ("alarms_a_day", "1d") if grid.step < axis.duration("1d") else ("alarms_a_year", "1y")
    return name, axis.duration(period) / grid.step
