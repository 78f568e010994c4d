"""Every scored step as a prediction of its own: does the event come within the horizon?"""

import numpy as np
import pandas as pd

from tirp_core.cohort import Steps
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.metrics import (
    Ranking,
    calibration_intercept,
    calibration_line,
    ratio,
    threshold_counts,
)
from tirp_core.metrics.odds import expit, logit

_CURVE_POINTS = 300
_CALIBRATION_BANDS = 8


def step_measures(
    steps: Steps,
    probability: np.ndarray,
    horizon: float | None,
    bootstrap: Bootstrap,
    calibrated: bool = True,
) -> dict[str, Estimate]:
    """The ranking measures and, of a calibrated probability, the Brier score and the calibration."""
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    ranking, same_time = Ranking(labels, probability), Ranking(labels, probability, steps.elapsed)

    def areas(totals: np.ndarray) -> np.ndarray:
        return np.column_stack([ranking.auroc(totals), ranking.average_precision(totals)])

    overall = bootstrap.draws(steps.entity, ranking.cell, weights, ranking.size, areas)
    within = bootstrap.draws(steps.entity, same_time.cell, weights, same_time.size, same_time.auroc)
    measures = {
        "auroc": Estimate(overall[:, 0]),
        "average_precision": Estimate(overall[:, 1]),
        "same_time_auroc": Estimate(within),
    }
    if calibrated:
        measures["brier"] = bootstrap.mean(steps.entity, (probability - labels) ** 2, weights)
        measures |= _calibration(steps.entity, labels, probability, weights, bootstrap)
    return measures


def main_measures(
    steps: Steps, probability: np.ndarray, horizon: float | None, bootstrap: Bootstrap, calibrated: bool
) -> dict[str, Estimate]:
    """The few of `step_measures` that a breakdown repeats for each of its parts."""
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    ranking = Ranking(labels, probability)
    draws = bootstrap.draws(steps.entity, ranking.cell, weights, ranking.size, ranking.auroc)
    calibration = _calibration(steps.entity, labels, probability, weights, bootstrap) if calibrated else {}
    return {"auroc": Estimate(draws), **calibration}


def threshold_curve(labels: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """Points of the ROC and precision-recall curves, evenly spread along them."""
    levels, true, false = threshold_counts(labels, probability, weights)
    recall, false_rate = ratio(true, true[-1], 0.0), ratio(false, false[-1], 0.0)
    along = recall + false_rate
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS)))
    return pd.DataFrame(
        {
            "at_least": levels[kept],
            "false_positive_rate": false_rate[kept],
            "recall": recall[kept],
            "precision": ratio(true, true + false)[kept],
        }
    )


def calibration_curve(
    steps: Steps, probability: np.ndarray, horizon: float | None, bootstrap: Bootstrap
) -> pd.DataFrame:
    """The mean forecast and the observed rate in bands of the forecast."""
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    # With equal counts, nearly all bands of a rare event would lie at 0. These narrow as the risk rises.
    shares = np.linspace(0, 1, _CALIBRATION_BANDS + 1)[1:-1]
    edges = np.quantile(probability, shares, weights=np.sqrt(probability) + 1e-9, method="inverted_cdf")
    band = np.searchsorted(edges, probability)
    rows = []
    for own in (np.flatnonzero(band == index) for index in np.unique(band[weights > 0])):
        observed = bootstrap.mean(steps.entity[own], labels[own], weights[own])
        forecast = np.average(probability[own], weights=weights[own])
        rows.append((forecast, observed.value, observed.low, observed.high, len(own)))
    return pd.DataFrame(rows, columns=["predicted", "observed", "observed_low", "observed_high", "steps"])


def _calibration(
    entity: np.ndarray, labels: np.ndarray, probability: np.ndarray, weights: np.ndarray, bootstrap: Bootstrap
) -> dict[str, Estimate]:
    """Each resample's intercept and slope are one Newton step from the data's, which needs only sums."""
    x = logit(probability)

    def sums(fitted: np.ndarray) -> np.ndarray:
        error, spread = weights * (labels - fitted), weights * fitted * (1 - fitted)
        return bootstrap.totals(entity, error, error * x, spread, spread * x, spread * x * x)

    shift = calibration_intercept(labels, probability, weights)
    error, _, spread, _, _ = sums(expit(x + shift))
    intercept, slope = calibration_line(labels, probability, weights)
    e0, e1, s0, s1, s2 = sums(expit(intercept + slope * x))
    observed, expected = bootstrap.totals(entity, weights * labels, weights * probability)
    return {
        "observed_over_expected": Estimate(ratio(observed, expected)),
        "calibration_intercept": Estimate(shift + ratio(error, spread)),
        "calibration_slope": Estimate(slope + ratio(s0 * e1 - s1 * e0, s0 * s2 - s1 * s1)),
    }
