"""Discrimination, calibration and time error, with every scored step as a prediction of its own."""

from collections.abc import Mapping

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.metrics import Ranking, calibration_intercept, calibration_line, ratio
from tirp_core.metrics.odds import expit, logit


def event_rate(steps: Steps, horizon: float | None) -> float:
    """The share of steps that the event follows within the horizon, allowing for censoring."""
    weights = steps.weights(horizon)
    return float(ratio(weights[steps.labels(horizon)].sum(), weights.sum()))


def step_measures(
    steps: Steps, probability: np.ndarray, horizon: float | None, bootstrap: Bootstrap, calibrated: bool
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


def time_measures(
    steps: Steps, columns: Mapping[str, np.ndarray], bootstrap: Bootstrap, cap: float = np.inf
) -> dict[str, Estimate]:
    """Errors in the data's own unit, and the 80% range's coverage. Steps need an estimate.

    For the RMSE at the last step, both the estimate and the truth count as `cap` at most.
    """
    time, last = columns["time_to_event"], steps.last
    error, weights = time_errors(steps, time)
    capped = np.nan_to_num(np.minimum(time[last], cap) - np.minimum(steps.remaining[last], cap), posinf=0)
    measures = {
        "time_error": bootstrap.mean(steps.entity, error, weights),
        "last_time_error": bootstrap.mean(steps.entities, error[last], weights[last]),
        "last_time_rmse": Estimate(np.sqrt(bootstrap.mean(steps.entities, capped**2, weights[last]).draws)),
    }
    if "time_low" in columns and "time_high" in columns:
        low, high = columns["time_low"], columns["time_high"]
        holds = (low <= steps.remaining) & (steps.remaining <= high)
        measures["range_coverage"] = bootstrap.share(steps.entity, holds, weights * np.isfinite(high - low))
    return measures


def time_errors(steps: Steps, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's absolute error, and its weight, which is 0 without both a true and an estimated time."""
    error = np.abs(time - steps.remaining)
    known = np.isfinite(error)
    return np.where(known, error, 0), steps.weights(None) * known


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
