"""How well scores put positive rows above negative ones."""

import numpy as np
from numpy.typing import ArrayLike

from tirp_core.metrics.ratios import as_arrays, ratio


class Ranking:
    """Rows sorted once, so that any weighting of them can be judged without sorting again.

    Each row falls in one of `size` cells: its class and its level. A level is a score that some positive
    row has, or a whole stretch of negative rows between two such scores. The measures take the cells'
    total weights, on the last axis. With strata, only rows of one stratum are compared.
    """

    def __init__(self, labels: np.ndarray, scores: np.ndarray, strata: np.ndarray | None = None) -> None:
        order = np.argsort(-scores) if strata is None else np.lexsort((-scores, strata))
        opens = _changes(np.zeros(len(order)) if strata is None else strata[order])
        new_score = opens | _changes(scores[order])
        tie = np.cumsum(new_score)
        has_positive = np.bincount(tie, labels[order], minlength=1) > 0
        new_level = opens | (new_score & (has_positive[tie] | has_positive[tie - 1]))
        self._levels = int(new_level.sum())
        self._first = np.flatnonzero(opens[new_level])
        self.size = 2 * self._levels
        self.cell = np.empty(len(order), dtype=np.int64)
        self.cell[order] = np.cumsum(new_level) - 1 + self._levels * labels[order]

    def totals(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.cell, weights, minlength=self.size)

    def auroc(self, totals: np.ndarray) -> np.ndarray:
        negative, positive = totals[..., : self._levels], totals[..., self._levels :]
        negatives, positives = (np.add.reduceat(side, self._first, axis=-1) for side in (negative, positive))
        above = np.cumsum(positive, axis=-1) - positive / 2
        in_earlier_strata = np.cumsum(positives, axis=-1) - positives
        won = (negative * above).sum(axis=-1) - (negatives * in_earlier_strata).sum(axis=-1)
        return ratio(won, (negatives * positives).sum(axis=-1))

    def average_precision(self, totals: np.ndarray) -> np.ndarray:
        negative, positive = totals[..., : self._levels], totals[..., self._levels :]
        precision = ratio(np.cumsum(positive, axis=-1), np.cumsum(positive + negative, axis=-1), 0.0)
        return ratio((precision * positive).sum(axis=-1), positive.sum(axis=-1) * negative.any(axis=-1))


def auroc(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The chance that a positive row scores above a negative one. A tie counts half."""
    labels, scores, weights = as_arrays(labels, scores, weights)
    ranking = Ranking(labels, scores)
    return float(ranking.auroc(ranking.totals(weights)))


def same_time_auroc(
    labels: ArrayLike, scores: ArrayLike, elapsed: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """AUROC over the pairs of rows with the same elapsed time. A clock gets exactly 0.5."""
    labels, scores, weights = as_arrays(labels, scores, weights)
    ranking = Ranking(labels, scores, np.asarray(elapsed))
    return float(ranking.auroc(ranking.totals(weights)))


def average_precision(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The step-wise area under the precision-recall curve."""
    labels, scores, weights = as_arrays(labels, scores, weights)
    ranking = Ranking(labels, scores)
    return float(ranking.average_precision(ranking.totals(weights)))


def threshold_counts(
    labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, falling, and the weight of positive and of negative rows at or above each."""
    labels, scores, weights = as_arrays(labels, scores, weights)
    levels, level = np.unique(-scores, return_inverse=True)
    positive, negative = (np.cumsum(np.bincount(level, weights * side)) for side in (labels, ~labels))
    return -levels, positive, negative


def best_threshold(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The threshold at which `score > threshold` has the highest Matthews correlation with the labels.

    For a rare event that balances precision and recall, where Youden's index floods the user with alarms.
    Unlike F1, it never rewards alarming always: if no threshold beats chance, it is the highest score.
    """
    levels, true, false = threshold_counts(labels, scores, weights)
    if not len(levels):
        return float("nan")
    positives, negatives, alarms = true[-1], false[-1], true + false
    spread = np.sqrt(positives * negatives * alarms * (alarms[-1] - alarms))
    correlation = ratio(true * negatives - false * positives, spread, 0.0)
    best = int(correlation.argmax())
    if correlation[best] <= 0:
        return float(levels[0])
    between = (levels[best] + levels[best + 1]) / 2
    return float(between if between < levels[best] else levels[best + 1])


def _changes(values: np.ndarray) -> np.ndarray:
    changed = np.ones(len(values), dtype=bool)
    changed[1:] = values[1:] != values[:-1]
    return changed
