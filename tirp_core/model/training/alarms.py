"""The alarm threshold, chosen by the events that it catches and the alarms that it sounds."""

import numpy as np

from tirp_core.cohort import Steps, TimeGrid
from tirp_core.cohort.time import SECONDS
from tirp_core.forecast.base import catchable
from tirp_core.metrics import AlarmCounts, alarm_counts, event_peaks
from tirp_core.metrics.alarms import default_silence
from tirp_core.model.aggregation import Aggregation

NEVER = 1.0
_THRESHOLDS = 100
# Staff stop answering an alarm that is wrong much more often than this.
_FALSE_ALARMS_AN_EVENT = 6
# A risk above this is an alarm, whatever the counts say.
_LIKELIER_THAN_NOT = 0.5


def steps_in_alarm_rate(grid: TimeGrid) -> float:
    """The stretch that `alarm_rate` counts alarms in: a day, or 100 steps if times have no unit."""
    unit = grid.axis.unit_seconds
    return SECONDS["day"] / unit / grid.step if unit else 100.0


def choose_threshold(
    steps: Steps,
    scores: np.ndarray,
    of_clock: np.ndarray,
    horizon: float | None,
    grid: TimeGrid,
    how: Aggregation,
    stands_for: np.ndarray | None = None,
) -> float:
    """What `how` asks for; or else what catches most events beyond the clock, for its false alarms.

    In a sample, each entity `stands_for` so many.
    """
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    events = steps.entity_weights() * catchable(steps, horizon)
    if stands_for is not None:
        weights, events = weights * stands_for[steps.entity], events * stands_for
    if not labels.any():
        return NEVER

    silence = default_silence(horizon, grid.step)

    def trade_off(own: np.ndarray) -> tuple[np.ndarray, AlarmCounts]:
        """From the lowest threshold that is worth trying to the highest."""
        peaks = event_peaks(steps.entity, own, labels, len(events))
        tried = np.quantile(peaks[peaks > -np.inf], np.linspace(0, 1, _THRESHOLDS), method="lower")
        # Halfway down to the next score, which alarms at the same steps with room to spare.
        distinct = np.unique(np.append(own, 0))
        tried = np.unique((tried + distinct[np.maximum(np.searchsorted(distinct, tried) - 1, 0)]) / 2)
        tried = np.append(tried, NEVER)
        return tried, alarm_counts(steps.entity, steps.tc, own, labels, tried, silence, weights, events)

    thresholds, (alarms, false_alarms, caught) = trade_off(scores)
    if how.alarm_rate is not None:
        allowed = how.alarm_rate * weights.sum() / steps_in_alarm_rate(grid)
        return float(thresholds[np.maximum.accumulate(alarms[::-1])[::-1] <= allowed][0])
    if how.catch is not None:
        return float(thresholds[caught >= min(how.catch * events.sum(), caught[0]) - 1e-9][-1])
    _, clock = trade_off(of_clock)
    clock_false = np.maximum.accumulate(clock.false_alarms[::-1])
    gains = caught - np.interp(false_alarms, clock_false, clock.events_caught[::-1])
    gains[np.maximum.accumulate(false_alarms[::-1])[::-1] > _FALSE_ALARMS_AN_EVENT * events.sum()] = -np.inf
    # The gain is flat near its top, so all that are within luck of the best have a say.
    say = np.exp((gains - gains.max()) / (np.sqrt(events.sum()) / 8))
    threshold = float(thresholds[round(np.average(np.arange(len(say)), weights=say))])
    return min(threshold, _LIKELIER_THAN_NOT) if how.is_learned else threshold
