"""Whether probabilities can be taken at their word."""

import numpy as np
from numpy.typing import ArrayLike

from tirp_core.metrics.odds import expit, logit, ridge_logistic
from tirp_core.metrics.ranking import threshold_counts
from tirp_core.metrics.ratios import as_arrays, ratio


def brier(labels: ArrayLike, probabilities: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean squared error of the probabilities."""
    labels, probabilities, weights = as_arrays(labels, probabilities, weights)
    return float(ratio((weights * (probabilities - labels) ** 2).sum(), weights.sum()))


def calibration_intercept(
    labels: ArrayLike, probabilities: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """What must be added to all log-odds for as many events to be expected as were observed. 0 is ideal."""
    labels, probabilities, weights = as_arrays(labels, probabilities, weights)
    if not (weights[labels].any() and weights[~labels].any()):
        return np.nan
    (shift,) = ridge_logistic(np.ones((1, len(labels))), labels, weights, 0.0, offset=logit(probabilities))
    return float(shift)


def calibration_line(
    labels: ArrayLike, probabilities: ArrayLike, weights: ArrayLike | None = None
) -> tuple[float, float]:
    """Intercept and slope of the labels' logistic regression on the log-odds; NaN unless classes overlap.

    A slope of 1 is ideal. Below it the probabilities are too extreme, above it too timid.
    """
    labels, probabilities, weights = as_arrays(labels, probabilities, weights)
    x = logit(probabilities)
    positive, negative = x[labels & (weights > 0)], x[~labels & (weights > 0)]
    if not (
        len(positive)
        and len(negative)
        and positive.min() < negative.max()
        and negative.min() < positive.max()
    ):
        return np.nan, np.nan
    design = np.stack([np.ones(len(x)), x])

    def loss(line: np.ndarray) -> float:
        z = line @ design
        return float((weights * (np.log1p(np.exp(-np.abs(z))) + z.clip(0) - labels * z)).sum())

    flat, ideal = np.array([[logit(np.average(labels, weights=weights)), 0], [0, 1]])
    line = min(flat, ideal, key=loss)
    least = loss(line)
    for _ in range(100):
        fitted = expit(line @ design)
        curvature = design * (weights * fitted * (1 - fitted)) @ design.T
        step = np.linalg.lstsq(curvature, design @ (weights * (labels - fitted)))[0]
        if np.abs(step).max() < 1e-6:
            break
        # A whole Newton step can overshoot when the event is rare.
        while (reached := loss(line + step)) > least:
            step /= 2
        line, least = line + step, reached
    return float(line[0]), float(line[1])


def net_benefit(
    labels: ArrayLike, probabilities: ArrayLike, thresholds: ArrayLike, weights: ArrayLike | None = None
) -> np.ndarray:
    """True alarms per row, less false ones at the odds of the threshold, for `probability > threshold`."""
    thresholds = np.asarray(thresholds, dtype=np.float64)
    levels, true, false = threshold_counts(labels, probabilities, weights)
    true, false = np.append(0, true), np.append(0, false)
    above = np.searchsorted(-levels, -thresholds)
    return ratio(true[above] - false[above] * ratio(thresholds, 1 - thresholds, 0.0), true[-1] + false[-1])
