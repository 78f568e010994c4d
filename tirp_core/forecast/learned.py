"""The learned aggregator: calibrated log-odds, and a time with its 80% range, from all the evidence."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tirp_core.completion.forest import grow
from tirp_core.forecast.additive import Additive

RANGE_SHARES = (0.1, 0.5, 0.9)
_TIME = {"objective": "reg:squarederror", "max_depth": 3, "min_child_weight": 50}
_TIME_TREES = 80
# The linear part's ridge, in cases.
_RIDGE = 30.0
_PULL_IN_STEPS, _LEAST_SCALE = 5, 0.01


class Learned(NamedTuple):
    risk: Additive
    time: Additive
    """The logarithm of the time to the event, if the event comes."""
    time_errors: np.ndarray
    """The out-of-fold quantiles, at `RANGE_SHARES`, of the error in that logarithm."""

    def times(self, features: np.ndarray) -> dict[str, np.ndarray]:
        low, middle, high = np.exp(self.time.predict(features) + self.time_errors[:, None])
        return {"time_to_event": middle, "time_low": low, "time_high": high}


class Examples(NamedTuple):
    """Training steps. The weights undo sampling and censoring."""

    entity: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    remaining: np.ndarray
    time_weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


def expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -500, 500)))


def fit_risk(
    features: np.ndarray, examples: Examples, seed: int, report: Callable[[float], None]
) -> Additive:
    """A ridge logistic regression and boosted trees, each fitted alone; `blend` gives them their shares."""
    from sklearn.linear_model import LogisticRegression

    labels, weights = examples.labels, examples.weights
    usual = _log_odds_of(labels, weights)
    if labels.all() or not labels.any():
        return Additive.constant(usual, features.shape[1])
    # Each class keeps its sampled share, which learns more from a rare outcome. `blend` sets the true rate.
    weights = weights / np.where(labels, weights[labels].mean(), weights[~labels].mean())
    prior = float(np.log(labels.mean() / (1 - labels.mean())))
    # More positive steps afford more trees, and call for larger leaves.
    positives = labels.sum()
    settings = _tree_settings(features, seed) | {
        "objective": "binary:logistic",
        "max_depth": 4,
        "min_child_weight": np.clip(positives / 200, 3, 40),
        "lambda": np.clip(positives / 30, 20, 400),
    }
    forest = grow(features, labels, weights, prior, int(np.clip(positives / 40, 150, 260)), settings, report)

    centres, scales = features.mean(axis=0), features.std(axis=0) + np.float32(0.1)
    standard = features - centres
    standard /= scales
    steps_a_case = labels.sum() / len(np.unique(examples.entity[labels]))
    regression = LogisticRegression(C=1 / (_RIDGE * steps_a_case), tol=1e-3 * labels.mean(), max_iter=1000)
    slopes = regression.fit(standard, labels, sample_weight=weights).coef_[0] / scales.astype(np.float64)
    return Additive(usual, slopes, centres.astype(np.float64), forest)


def fit_time(features: np.ndarray, examples: Examples, seed: int, usual: float) -> Additive:
    """Without a case to learn from, the answer is the `usual` time."""
    cases = np.flatnonzero(examples.remaining > 0)
    if not len(cases):
        return Additive.constant(np.log(usual), features.shape[1])
    target, weights = np.log(examples.remaining[cases]), examples.time_weights[cases]
    mean = float(np.average(target, weights=weights))
    settings = _tree_settings(features, seed) | _TIME
    forest = grow(features[cases], target, weights / weights.mean(), mean, _TIME_TREES, settings)
    return Additive.constant(mean, features.shape[1])._replace(forest=forest)


def _tree_settings(features: np.ndarray, seed: int) -> dict[str, Any]:
    """Each tree sees about 60 of the inputs."""
    share = np.clip(60 / features.shape[1], 0.08, 0.5)
    return {"eta": 0.06, "subsample": 0.7, "colsample_bytree": share, "seed": seed % 2**31}


def blend(parts: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The scales, none negative, and then the intercept that make out-of-fold parts calibrated log-odds."""
    from scipy.optimize import minimize

    centres, equal = parts.mean(axis=0), np.full(parts.shape[1], 1 / parts.shape[1])
    design = np.vstack([(parts - centres).T, np.ones(len(parts))])
    positives = weights[labels].sum() + 0.5
    # A weak pull to equal shares keeps a cohort that separates perfectly from certainty.
    pull = _PULL_IN_STEPS / (labels.sum() + 1)

    def loss(scales: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, away = scales @ design, np.append(scales[:-1] - equal, 0)
        probability = expit(log_odds)
        value = weights @ (log_odds * ~labels - np.log(probability)) / positives + pull * away @ away
        return value, design @ (weights * (probability - labels)) / positives + 2 * pull * away

    start = np.append(equal, _log_odds_of(labels, weights))
    bounds = [*[(_LEAST_SCALE, None)] * len(equal), (-50, 50)]
    *scales, intercept = minimize(loss, start, jac=True, bounds=bounds, options={"gtol": 1e-4}).x
    return np.append(scales, intercept - centres @ scales)


def _log_odds_of(labels: np.ndarray, weights: np.ndarray) -> float:
    return float(np.log(weights[labels].sum() + 0.5) - np.log(weights[~labels].sum() + 0.5))


def error_quantiles(log_times: np.ndarray, examples: Examples) -> np.ndarray:
    cases = examples.remaining > 0
    errors = np.log(examples.remaining[cases]) - log_times[cases]
    return np.quantile(errors, RANGE_SHARES, weights=examples.time_weights[cases], method="inverted_cdf")
