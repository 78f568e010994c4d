"""The evidence model, a ridge regression plus boosted trees: it teaches the card, and gives finer detail."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tirp_core.evidence.symbols import SEVERAL
from tirp_core.evidence.table import Evidence, fitting_memory
from tirp_core.metrics.odds import expit, log_loss, logit
from tirp_core.model.training.examples import Examples
from tirp_core.model.training.folds import FOLDS, TrainingSet
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress, together
from tirp_core.trees.additive import Additive
from tirp_core.trees.boosting import boost, deal

_TREES_A_GROUP, _RISK_TREES, _TIME_TREES, _LEARNING_RATE = 16, (220, 400), 120, 0.05
# A small cohort gets fewer and bolder trees, which learn as much from it.
_CASES_FOR_ALL_TREES, _LEAST_SHARE_OF_TREES = 80, 0.2
# Just past the horizon a step is labelled so much, and that halves over this share of the horizon.
_SOFT_LABEL, _SOFT_HALF_LIFE = 0.7, 0.7
_LINEAR_CELLS, _RIDGE_IN_CASES = 8_000_000, 10.0
# The regression leans on where each variable stands now. Its other summaries must earn more.
_MAIN_SUMMARIES, _LEEWAY_OF_OTHERS = ("last value", "recency", "elapsed"), 0.15
_PULL_IN_STEPS, _LEAST_SCALE = 5, 0.01


class EvidenceModels(NamedTuple):
    """Each list has a model without each fold in turn, and lastly one from all the entities."""

    evidence: Evidence
    risks: list[Additive]
    timings: list[Additive]
    log_odds: np.ndarray
    """[model, example], calibrated on the left-out folds."""
    timing: np.ndarray
    """[example], out of fold."""


class _Rows(NamedTuple):
    table: np.ndarray
    entity: np.ndarray
    labels: np.ndarray
    targets: np.ndarray
    """Soft labels: an event just past the horizon teaches more than none."""
    weights: np.ndarray
    remaining: np.ndarray
    time_weights: np.ndarray


def fit_evidence_models(
    training: TrainingSet, examples: Examples, struck: Collection[str], progress: Progress
) -> EvidenceModels:
    """The `struck` variables are not read."""
    step, horizon, steps = training.grid.step, training.horizon, examples.steps
    evidence = Evidence.fit(
        training.packed, training.names, step, fitting_memory(training.steps, step, horizon)
    )
    table = _table(evidence, training, examples)
    if struck:
        table[:, [column.variable in (*struck, SEVERAL) for column in evidence.columns]] = 0
    leeway = np.array(
        [1 if one.summary in _MAIN_SUMMARIES else _LEEWAY_OF_OTHERS for one in evidence.columns]
    )
    late = np.nan_to_num(_SOFT_LABEL * 0.5 ** ((steps.remaining / (horizon or np.inf) - 1) / _SOFT_HALF_LIFE))
    targets = np.where(examples.labels, 1, late).astype(np.float32)
    time_weights = examples.sampling * steps.weights(None)
    every = _Rows(
        table, steps.entity, examples.labels, targets, examples.weights, steps.remaining, time_weights
    )
    reports = together(progress, FOLDS + 1)

    def without(fold: int) -> tuple[Additive, Additive, np.ndarray, np.ndarray]:
        rows = every if fold == FOLDS else _Rows(*(column[examples.fold != fold] for column in every))
        report = partial(reports[fold], "Weighing the evidence")
        risk = _fit_risk(rows, leeway, evidence.clock, training.seed, report)
        timing = _fit_timing(rows, evidence.clock, training.seed)
        return risk, timing, risk.parts(table), timing.predict(table)

    # The largest first, so that the cores finish together.
    with threadpool_limits(1, "blas"):
        risks, timings, parts, timing = zip(*in_threads(without, range(FOLDS, -1, -1))[::-1], strict=True)
    *scales, intercept = _blend(np.choose(examples.fold[:, None], parts[:FOLDS]), examples)
    return EvidenceModels(
        evidence,
        [risk.rescaled(scales, intercept) for risk in risks],
        list(timings),
        np.array(parts) @ scales + intercept,
        examples.out_of_fold(list(timing)),
    )


def _table(evidence: Evidence, training: TrainingSet, examples: Examples) -> np.ndarray:
    table = np.empty((len(examples), len(evidence.columns)), np.float32)

    def fill(rows: np.ndarray) -> None:
        table[rows] = evidence.at(training.packed, examples.steps.take(rows))

    in_threads(fill, np.array_split(np.arange(len(table)), table.size // 2_000_000 + 1))
    return table


def _tree_settings(rows: _Rows, trees: int, seed: int) -> tuple[int, dict[str, Any]]:
    share = np.clip(len(np.unique(rows.entity[rows.labels])) / _CASES_FOR_ALL_TREES, _LEAST_SHARE_OF_TREES, 1)
    return round(trees * share), {"eta": _LEARNING_RATE / share, "subsample": 0.5, "seed": seed % 2**31}


def _fit_risk(
    rows: _Rows, leeway: np.ndarray, clock: int, seed: int, report: Callable[[float], None]
) -> Additive:
    """The regression and the trees are each fitted alone; `_blend` gives them their shares and true rate."""
    labels, inputs = rows.labels, rows.table.shape[1]
    if labels.all() or not labels.any():
        return Additive.constant(0, inputs)
    # Each class keeps its sampled share, which learns more from a rare outcome.
    of_class = np.where(labels, rows.weights[labels].mean(), rows.weights[~labels].mean())
    weights = (rows.weights / of_class).astype(np.float32)
    odds_against = np.float32(1 / np.average(rows.targets, weights=weights) - 1)

    def slopes(output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probability = 1 / (1 + odds_against * np.exp(-output))
        return weights * (probability - rows.targets), weights * probability * (1 - probability)

    groups = deal(inputs, clock, seed)
    trees, settings = _tree_settings(rows, int(np.clip(_TREES_A_GROUP * len(groups), *_RISK_TREES)), seed)
    # More positive steps call for larger leaves.
    settings |= {
        "max_depth": 4,
        "min_child_weight": np.clip(labels.sum() / 200, 3, 40),
        "lambda": np.clip(labels.sum() / 30, 20, 400),
    }
    forest = boost(rows.table, groups, slopes, trees, settings, report)
    return Additive(0.0, *_regression(rows._replace(weights=weights), leeway), forest)


def _regression(every: _Rows, leeway: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and centres of a ridge logistic regression, from evenly spaced rows of each class."""
    from scipy.optimize import minimize

    spacing = every.table.size // _LINEAR_CELLS + 1
    kept = np.concatenate([np.flatnonzero(every.labels == label)[::spacing] for label in (0, 1)])
    standard, entity, labels, targets, weights, *_ = (column[kept] for column in every)
    centres, scales = standard.mean(axis=0), ((standard.std(axis=0) + 0.1) / leeway).astype(np.float32)
    standard -= centres
    standard /= scales
    weights = weights * np.float32(len(np.unique(entity[labels])) / labels.sum())

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, log_odds = guess[:-1], standard @ guess[:-1].astype(np.float32) + np.float32(guess[-1])
        errors = weights * (expit(log_odds) - targets)
        value = (
            weights @ log_loss(log_odds.astype(np.float64), targets) + _RIDGE_IN_CASES / 2 * slopes @ slopes
        )
        return value, np.append(errors @ standard + _RIDGE_IN_CASES * slopes, errors.sum())

    start = np.append(np.zeros(len(leeway)), logit(float(np.average(targets, weights=weights))))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-5}).x
    return found[:-1] / scales, centres.astype(np.float64)


def _fit_timing(rows: _Rows, clock: int, seed: int) -> Additive:
    """How far off the event was, where it came. Waits far beyond the usual one count as much the same."""
    cases, inputs = np.flatnonzero(rows.remaining > 0), rows.table.shape[1]
    if not len(cases):
        return Additive.constant(0, inputs)
    waits, weights = rows.remaining[cases], rows.time_weights[cases] / rows.time_weights[cases].mean()
    target = 2 * np.tanh(waits / np.quantile(waits, 0.5, weights=weights, method="inverted_cdf"))
    mean = float(np.average(target, weights=weights))
    trees, settings = _tree_settings(rows, _TIME_TREES, seed)
    forest = boost(
        rows.table[cases],
        deal(inputs, clock, seed),
        lambda output: (weights * (mean + output - target), weights),
        trees,
        settings | {"eta": 2 * settings["eta"], "max_depth": 3, "min_child_weight": 50},
    )
    return Additive.constant(mean, inputs)._replace(forest=forest)


def _blend(parts: np.ndarray, examples: Examples) -> np.ndarray:
    """The scales, none negative, and then the intercept that make out-of-fold parts calibrated log-odds."""
    from scipy.optimize import minimize

    labels, weights = examples.labels, examples.weights / examples.weights[examples.labels].sum()
    centres, equal = parts.mean(axis=0), np.full(parts.shape[1], 1 / parts.shape[1])
    terms = np.vstack([(parts - centres).T, np.ones(len(parts))])
    # A weak pull to equal shares keeps a cohort that separates perfectly from certainty.
    pull = _PULL_IN_STEPS / (labels.sum() + 1)

    def loss(scales: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, away = scales @ terms, np.append(scales[:-1] - equal, 0)
        value = weights @ log_loss(log_odds, labels) + pull * away @ away
        return value, terms @ (weights * (expit(log_odds) - labels)) + 2 * pull * away

    start = np.append(equal, examples.usual_log_odds)
    bounds = [*[(_LEAST_SCALE, None)] * len(equal), (-50, 50)]
    *scales, intercept = minimize(loss, start, jac=True, bounds=bounds, options={"gtol": 1e-4}).x
    return np.append(scales, intercept - centres @ scales)
