"""The learned aggregator: calibrated log-odds, and a time with its 80% range, from all the evidence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tirp_core.trees.additive import Additive
from tirp_core.trees.boosting import boost, deal

RANGE_SHARES = (0.1, 0.5, 0.9)
_TREES = {"eta": 0.05, "subsample": 0.5, "max_depth": 4}
_TREES_A_GROUP, _RISK_TREES, _TIME_TREES = 16, (220, 400), 120
_LINEAR_CELLS = 10_000_000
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
    features: np.ndarray, clock: int, examples: Examples, seed: int, report: Callable[[float], None]
) -> Additive:
    """A ridge logistic regression and boosted trees, each fitted alone; `blend` gives them their shares.

    Every tree may use the column `clock`.
    """
    labels, weights = examples.labels, examples.weights
    usual = _log_odds_of(labels, weights)
    if labels.all() or not labels.any():
        return Additive.constant(usual, features.shape[1])
    # Each class keeps its sampled share, which learns more from a rare outcome. `blend` sets the true rate.
    weights = (weights / np.where(labels, weights[labels].mean(), weights[~labels].mean())).astype(np.float32)
    odds_against = np.float32((1 - labels.mean()) / labels.mean())

    def slopes(output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probability = 1 / (1 + odds_against * np.exp(-output))
        return weights * (probability - labels), weights * probability * (1 - probability)

    # More positive steps call for larger leaves.
    settings = _TREES | {
        "min_child_weight": np.clip(labels.sum() / 200, 3, 40),
        "lambda": np.clip(labels.sum() / 30, 20, 400),
        "seed": seed % 2**31,
    }
    groups = deal(features.shape[1], clock, seed)
    trees = int(np.clip(_TREES_A_GROUP * len(groups), *_RISK_TREES))
    forest = boost(features, groups, slopes, trees, settings, report)
    return Additive(usual, *_regression(features, examples._replace(weights=weights)), forest)


def _regression(features: np.ndarray, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and centres of a ridge logistic regression, from evenly spaced rows of each class."""
    from sklearn.linear_model import LogisticRegression

    spacing = features.size // _LINEAR_CELLS + 1
    rows = np.concatenate([np.flatnonzero(examples.labels == label)[::spacing] for label in (0, 1)])
    standard, (entity, labels, weights, *_) = features[rows], examples.take(rows)
    centres, scales = standard.mean(axis=0), standard.std(axis=0) + np.float32(0.1)
    standard -= centres
    standard /= scales
    steps_a_case = labels.sum() / len(np.unique(entity[labels]))
    regression = LogisticRegression(C=1 / (_RIDGE * steps_a_case), tol=1e-3 * labels.mean(), max_iter=1000)
    slopes = regression.fit(standard, labels, sample_weight=weights).coef_[0] / scales.astype(np.float64)
    return slopes, centres.astype(np.float64)


def fit_time(features: np.ndarray, clock: int, examples: Examples, seed: int, usual: float) -> Additive:
    """Without a case to learn from, the answer is the `usual` time."""
    cases = np.flatnonzero(examples.remaining > 0)
    if not len(cases):
        return Additive.constant(np.log(usual), features.shape[1])
    target, weights = np.log(examples.remaining[cases]), examples.time_weights[cases]
    mean, weights = float(np.average(target, weights=weights)), weights / weights.mean()
    forest = boost(
        features[cases],
        deal(features.shape[1], clock, seed),
        lambda output: (weights * (mean + output - target), weights),
        _TIME_TREES,
        _TREES | {"max_depth": 3, "min_child_weight": 50, "seed": seed % 2**31},
    )
    return Additive.constant(mean, features.shape[1])._replace(forest=forest)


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
