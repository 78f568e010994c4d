"""The evidence model, a ridge regression plus boosted trees: it teaches the card, and gives finer detail."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
lazy from scipy.optimize import minimize

from tirp_core.evidence.symbols import SEVERAL
from tirp_core.evidence.table import Evidence, default_memory
from tirp_core.metrics.odds import expit, log_loss, logit
from tirp_core.model.training.examples import SURE, Examples
from tirp_core.model.training.timing import fit_timings
from tirp_core.model.training.training_set import FITS, FOLDS, TrainingSet
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress, together
from tirp_core.trees.additive import Additive
from tirp_core.trees.boosting import Binned, boost, deal, tree_settings
from tirp_core.trees.forest import Forest

_TREES_A_GROUP, _RISK_TREES, _LEARNING_RATE = 16, (220, 400), 0.05
# Just past the horizon a step is labelled so much, and that halves over so many horizons.
_SOFT_LABEL, _SOFT_HALF_LIFE = 0.7, 0.9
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
    beats_clock: bool
    """Whether, out of fold, it surely tells apart steps at the same elapsed time."""


def fit_evidence_models(
    training: TrainingSet, examples: Examples, struck: Collection[str], progress: Progress
) -> EvidenceModels:
    """The `struck` variables are not read."""
    step, horizon, steps, seed = training.grid.step, training.horizon, examples.steps, training.seed
    evidence = Evidence.fit(
        training.packed, training.names, step, default_memory(training.steps, step, horizon)
    )
    table = _table(evidence, training, examples)
    if struck:
        table[:, [column.variable in (*struck, SEVERAL) for column in evidence.columns]] = 0
    leeway = np.array(
        [1 if one.summary in _MAIN_SUMMARIES else _LEEWAY_OF_OTHERS for one in evidence.columns]
    )
    late = np.nan_to_num(_SOFT_LABEL * 0.5 ** ((steps.remaining / (horizon or np.inf) - 1) / _SOFT_HALF_LIFE))
    targets = np.where(examples.labels, 1, late).astype(np.float32)
    groups = deal(table.shape[1], evidence.clock, seed)
    binned = Binned(table, groups)
    reports = together(progress, len(FITS))

    def without(fold: int) -> tuple[Additive, np.ndarray]:
        kept, labels = examples.fold != fold, examples.labels
        if labels[kept].all() or not labels[kept].any():
            return Additive.constant(0, table.shape[1]), np.zeros((len(table), 2))
        # Each class keeps its sampled share, which learns more from a rare outcome.
        usual = [examples.weights[kept & (labels == label)].mean() for label in (False, True)]
        weights = (kept * examples.weights / np.where(labels, usual[1], usual[0])).astype(np.float32)
        rows = _Rows(steps.entity, labels & kept, targets, weights)
        forest, of_trees = _trees(binned, rows, seed, partial(reports[fold], "Weighing the evidence"))
        slopes, centres = _regression(table, rows, leeway)
        linear = table @ slopes.astype(np.float32) - centres @ slopes
        return Additive(0.0, slopes, centres, forest), np.column_stack([linear, of_trees])

    with threadpool_limits(1, "blas"):
        risks, parts = zip(*in_threads(without, FITS), strict=True)
    # The regression and the trees were each fitted alone, and get their shares and the true rate here.
    *scales, intercept = _blend(np.choose(examples.fold[:, None], parts[:FOLDS]), examples)
    log_odds = np.array(parts) @ scales + intercept
    beats_clock = examples.lead_over_clock(examples.out_of_fold(log_odds)) > SURE
    # A timing score that only fits the noise would scatter the curves of a model that has learnt nothing.
    timings = [Additive.constant(0, table.shape[1]) for _ in FITS]
    if beats_clock:
        timings = fit_timings(table, groups, examples, seed)
    timing = np.zeros(len(table))
    for fold in range(FOLDS):
        timing[examples.fold == fold] = timings[fold].predict(table[examples.fold == fold])
    calibrated = [risk.rescaled(scales, intercept) for risk in risks]
    return EvidenceModels(evidence, calibrated, timings, log_odds, timing, beats_clock)


class _Rows(NamedTuple):
    """The examples as one fit sees them: those that it leaves out have no weight."""

    entity: np.ndarray
    is_positive: np.ndarray
    targets: np.ndarray
    """Soft labels: an event just past the horizon teaches more than none."""
    weights: np.ndarray


def _table(evidence: Evidence, training: TrainingSet, examples: Examples) -> np.ndarray:
    table = np.empty((len(examples), len(evidence.columns)), np.float32)

    def fill(rows: np.ndarray) -> None:
        table[rows] = evidence.at(training.packed, examples.steps.take(rows))

    in_threads(fill, np.array_split(np.arange(len(table)), table.size // 2_000_000 + 1))
    return table


def _trees(
    binned: Binned, rows: _Rows, seed: int, report: Callable[[float], None]
) -> tuple[Forest, np.ndarray]:
    _, is_positive, targets, weights = rows
    odds_against = np.float32(1 / np.average(targets, weights=weights) - 1)

    def slopes(output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probability = 1 / (1 + odds_against * np.exp(-output))
        return weights * (probability - targets), weights * probability * (1 - probability)

    wanted = int(np.clip(_TREES_A_GROUP * len(binned.groups), *_RISK_TREES))
    trees, settings = tree_settings(wanted, _LEARNING_RATE, len(np.unique(rows.entity[is_positive])), seed)
    # More positive steps call for larger leaves.
    settings |= {
        "max_depth": 4,
        "min_child_weight": np.clip(is_positive.sum() / 200, 3, 40),
        "lambda": np.clip(is_positive.sum() / 30, 20, 400),
    }
    return boost(binned, slopes, trees, settings, report)


def _regression(table: np.ndarray, rows: _Rows, leeway: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and centres of a ridge logistic regression, from evenly spaced rows of each class."""
    sides = (np.flatnonzero(side) for side in (rows.is_positive, ~rows.is_positive & (rows.weights > 0)))
    kept = np.concatenate([side[:: table.size // _LINEAR_CELLS + 1] for side in sides])
    standard, (entity, labels, targets, weights) = table[kept], (column[kept] for column in rows)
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


def _blend(parts: np.ndarray, examples: Examples) -> np.ndarray:
    """The scales, none negative, and then the intercept that make out-of-fold parts calibrated log-odds."""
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
