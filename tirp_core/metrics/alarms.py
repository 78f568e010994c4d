"""Alarms as the staff would meet them. Rows are steps, sorted by entity and then by time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tirp_core.parallel import kernel

# Times are subtracted, so a silence that is over to within this share of its length is over.
_ROUNDING = 1e-6
_SILENT_STEPS = 10


class AlarmCounts(NamedTuple):
    """Weighted totals, one for each threshold."""

    alarms: np.ndarray
    false_alarms: np.ndarray
    events_caught: np.ndarray


def default_silence(horizon: float | None, step: float) -> float:
    """How long an alarm stays quiet once it has sounded."""
    return horizon or _SILENT_STEPS * step


def sounding_rows(entity: np.ndarray, tc: np.ndarray, is_on: np.ndarray, silence: float) -> np.ndarray:
    """The rows at which the alarm sounds: it is on, and has not sounded for this entity within `silence`."""
    return _sounding(
        np.flatnonzero(is_on), entity.astype(np.int32, copy=False), tc, silence * (1 - _ROUNDING)
    )


def event_peaks(entity: np.ndarray, scores: np.ndarray, labels: np.ndarray, entities: int) -> np.ndarray:
    """Each entity's highest score within the horizon before its event; -inf if it has no such step.

    The event is caught at every threshold below that.
    """
    peaks = np.full(entities, -np.inf)
    np.maximum.at(peaks, entity[labels], scores[labels])
    return peaks


def alarm_counts(
    entity: np.ndarray,
    tc: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    thresholds: ArrayLike,
    silence: float,
    weights: np.ndarray,
    event_weights: np.ndarray,
) -> AlarmCounts:
    """How often `scores > threshold` sounds, how often in vain, and how many events it catches.

    `labels` and `weights` have a value for each row, and `event_weights` one for each entity.
    """
    peaks = event_peaks(entity, scores, labels, len(event_weights))
    counts = []
    for threshold in np.asarray(thresholds, dtype=np.float64):
        rows = sounding_rows(entity, tc, scores > threshold, silence)
        caught = event_weights[peaks > threshold].sum()
        counts.append((weights[rows].sum(), weights[rows[~labels[rows]]].sum(), caught))
    return AlarmCounts(*np.reshape(counts, (-1, 3)).T)


@kernel
def _sounding(rows: np.ndarray, entity: np.ndarray, tc: np.ndarray, silence: float) -> np.ndarray:
    sounds = np.zeros(len(rows), np.bool_)
    last = -1
    for place, row in enumerate(rows):
        if last < 0 or entity[row] != entity[last] or tc[row] - tc[last] >= silence:
            sounds[place], last = True, row
    return rows[sounds]
