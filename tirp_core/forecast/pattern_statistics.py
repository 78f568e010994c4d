"""What a selection score, built in or your own, is given."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PatternStatistics:
    """What a selection score sees: an array over the candidate patterns, or a number, for each field.

    Controls never hold the event, so contrasts are about a pattern's *body*: all of it but the event.
    Controls' records are cut to the lengths of cases', since a longer record holds more of anything.
    """

    cases: float
    controls: float
    length_ratio: float
    """How many scored steps the mean case has for each of the mean control's."""
    support: np.ndarray
    """The share of cases that hold the whole pattern."""
    case_support: np.ndarray
    """The share of cases in which a scored step sees the body."""
    control_support: np.ndarray
    count_contrast: np.ndarray
    """Cases less controls in the logarithm of instances an entity, as a t statistic."""
    duration_contrast: np.ndarray
    """The same for the logarithm of the instances' duration, among holders."""
    auroc: np.ndarray | None
    """AUROC of its furthest live prefix among steps of like elapsed times, with rates from other folds."""
