"""A forecast as the staff would meet it: alarms that sound, catch events or are false."""

from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.metrics import ratio, sounding_rows

CAUGHT, MISSED, FALSE_ALARM, QUIET, UNKNOWN = "caught", "missed", "false alarm", "no alarm", "unknown"


def entity_weights(steps: Steps) -> np.ndarray:
    """Each entity's weight for censoring, seen from its start; 0 if its outcome is unknown."""
    return Steps(np.arange(len(steps.censored)), steps.bounds.start, steps.bounds, steps.censored).weights(
        None
    )


class Alarms:
    """The alarm is on at the steps `is_on`. Once it has sounded, it does not sound again for `silence`.

    An event is caught if the alarm is on at some step within the horizon before it. Precision and false
    alarms count the times that it sounds.
    """

    def __init__(self, steps: Steps, is_on: np.ndarray, horizon: float | None, silence: float) -> None:
        self.steps, self.is_on, self.silence = steps, is_on, silence
        self.labels, self.weights = steps.labels(horizon), steps.weights(horizon)
        self.is_case = ~np.isnan(steps.bounds.event)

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
        entity, everyone = self.steps.entity, np.arange(len(self.is_case))
        case_weights, caught = entity_weights(self.steps) * self.is_case, entity[self.catches]
        (false,) = bootstrap.totals(entity[self.false], self.weights[self.false])
        (watched,) = bootstrap.totals(entity, self.weights)
        return {
            "events_caught": bootstrap.mean(everyone, np.isin(everyone, caught), case_weights),
            "alarm_precision": bootstrap.mean(
                entity[self.sounded], self.labels[self.sounded], self.weights[self.sounded]
            ),
            "lead_time": bootstrap.median(caught, self.steps.remaining[self.catches], case_weights[caught]),
            "false_alarms": Estimate(100 * ratio(false, watched)),
        }

    def lead_curve(self) -> pd.DataFrame:
        """For each lead time, the share of all events that are caught at least so far ahead."""
        case_weights = entity_weights(self.steps) * self.is_case
        leads, lead = np.unique(np.append(0, self.steps.remaining[self.catches]), return_inverse=True)
        caught = np.bincount(lead[1:], case_weights[self.steps.entity[self.catches]], minlength=len(leads))
        share = ratio(np.cumsum(caught[::-1])[::-1], case_weights.sum())
        return pd.DataFrame({"lead_time": leads, "events_caught": share})

    def outcomes(self, cohort: Cohort, probability: np.ndarray) -> pd.DataFrame:
        """A row for each entity. `tc` is its catch, its first false alarm, or else its last step."""
        steps = self.steps
        outcome = np.where(self.is_case, MISSED, np.where(steps.censored, UNKNOWN, QUIET)).astype(object)
        tc, lead, peak = (np.full(len(cohort), np.nan) for _ in range(3))
        np.fmax.at(tc, steps.entity, steps.tc)
        np.fmax.at(peak, steps.entity, probability)
        first_false = self._firsts(self.false[~self.is_case[steps.entity[self.false]]])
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
