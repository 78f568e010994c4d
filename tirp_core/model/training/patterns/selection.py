"""Choosing patterns by what training entities show of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tirp_core.errors import TirpError
from tirp_core.forecast import PatternStatistics
from tirp_core.model.training.patterns.counts import COUNT, DURATION, HOLDS, Contrast, Counts, count_patterns
from tirp_core.model.training.training_set import FITS, TrainingSet
from tirp_core.patterns import Pattern
from tirp_core.patterns.mining import least_holders
from tirp_core.progress import Progress

# Patterns whose holders overlap by more than this (Jaccard) are near-duplicates.
_MOST_OVERLAP = 0.8
# A further interval must earn its place, or a pattern would lose to itself with a bystander added.
_KEPT_PER_INTERVAL = 0.9


def _support_contrast(seen: PatternStatistics) -> np.ndarray:
    """Cases' support, less what controls' would be if their records were as long: longer ones hold more."""
    expected = 1 - (1 - seen.control_support) ** seen.length_ratio
    return np.minimum(seen.support, seen.case_support) - expected


Score = Callable[[PatternStatistics], np.ndarray]
SELECTION_SCORES: dict[str, Score] = {
    "support": lambda seen: seen.support,
    "contrast": _support_contrast,
    "count": lambda seen: seen.count_contrast,
    "duration": lambda seen: np.abs(seen.duration_contrast),
    "auroc": lambda seen: np.maximum(np.asarray(seen.auroc) - 0.5, 0),
}


class Selection(NamedTuple):
    chosen: np.ndarray
    """Positions among the candidates, best first."""
    eligible: np.ndarray
    scores: np.ndarray
    seen: PatternStatistics
    body_support: np.ndarray
    """[is a case, candidate]: the share of entities that hold the pattern without its event."""


def select_patterns(
    training: TrainingSet, score: str | Score, top: int | None, min_support: float | None, progress: Progress
) -> list[Selection]:
    """A selection that has not seen each fold in turn, and lastly one from all the entities."""
    detector, by_step = training.detector, score == "auroc" or callable(score)
    contrast = Contrast.of(training.steps, training.horizon, training.clock)
    counts: list[Counts] = training.by_fold(
        lambda _, own, report: count_patterns(
            detector, training.steps, own, contrast, training.grid.step, by_step, report
        ),
        progress,
    )

    sizes = np.array([len(pattern) for pattern in training.candidates])
    discount = 1.0 if score == "support" or callable(score) else _KEPT_PER_INTERVAL ** (sizes - 2)

    def without(left_out: int) -> Selection:
        kept = [one for fold, one in enumerate(counts) if fold != left_out]
        seen = _statistics(kept)
        scores = _scores(seen, score) * discount
        needed = least_holders(min_support, seen.cases) if min_support else 0
        eligible = np.sum([one.whole for one in kept], axis=0) >= needed
        holders = None if score == "support" else np.hstack([one.holders for one in kept])
        chosen = choose(training.candidates, scores, eligible, top, holders)
        body_support = sum(one.bodies for one in kept) / np.maximum([[seen.controls], [seen.cases]], 1)
        return Selection(chosen, eligible, scores, seen, body_support)

    return [without(fold) for fold in FITS]


def _statistics(folds: list[Counts]) -> PatternStatistics:
    """The statistics of the entities in these folds."""
    units = np.sum([fold.units for fold in folds], axis=0)
    sums = np.sum([fold.sums for fold in folds], axis=0)
    whole = np.sum([fold.whole for fold in folds], axis=0)
    steps = np.maximum(np.sum([fold.steps for fold in folds], axis=0), 1)
    controls, cases = np.maximum(units, 1)
    return PatternStatistics(
        units[1],
        units[0],
        (steps[1] / cases) / (steps[0] / controls),
        whole / cases,
        sums[1, HOLDS] / cases,
        sums[0, HOLDS] / controls,
        _t_statistic(units[:, None], sums[:, COUNT], sums[:, COUNT + 1]),
        _t_statistic(sums[:, HOLDS], sums[:, DURATION], sums[:, DURATION + 1]),
        _validated_auroc(folds) if folds[0].furthest.shape[1] == len(whole) else None,
    )


def _scores(seen: PatternStatistics, score: str | Score) -> np.ndarray:
    values = np.asarray((score if callable(score) else SELECTION_SCORES[score])(seen), np.float64)
    if values.shape != seen.support.shape:
        raise TirpError(f"A selection score must return {len(seen.support):,} numbers: one for each pattern.")
    return np.nan_to_num(values)


def choose(
    patterns: Sequence[Pattern],
    scores: np.ndarray,
    eligible: np.ndarray,
    top: int | None,
    holders: np.ndarray | None,
) -> np.ndarray:
    """The `top` best positions, best first. Given their holders as bits, near-duplicates come last."""
    ranked = np.argsort(-scores, kind="stable")
    ranked = ranked[eligible[ranked]]
    if top is None or holders is None or len(ranked) <= top:
        return ranked[:top]
    sizes = np.bitwise_count(holders).sum(axis=1)
    chosen: list[int] = []
    for candidate in ranked:
        shared = np.bitwise_count(holders[chosen] & holders[candidate]).sum(axis=1)
        if (shared > _MOST_OVERLAP * (sizes[chosen] + sizes[candidate] - shared)).any():
            continue
        # A better pattern with further intervals added would only take a share of its credit.
        wider = (patterns[chosen[place]] for place in np.flatnonzero(shared == sizes[candidate]))
        if not any(
            len(other) > 2 and Counter(other.symbols) < Counter(patterns[candidate].symbols)
            for other in wider
        ):
            chosen.append(candidate)
            if len(chosen) == top:
                break
    return np.append(chosen, ranked[~np.isin(ranked, chosen)])[:top].astype(np.int64)


def _t_statistic(count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    count = np.maximum(count, 1e-9)
    mean = total / count
    # One more observation of variance 0.25 keeps a handful of equal values from looking certain.
    variance = ((squares - total * mean).sum(axis=0) + 0.25) / (count.sum(axis=0) + 1)
    return (mean[1] - mean[0]) / np.sqrt(variance * (1 / count).sum(axis=0))


def _validated_auroc(folds: list[Counts]) -> np.ndarray:
    total = np.sum([fold.furthest for fold in folds], axis=0)
    wins, pairs = np.zeros(total.shape[1]), np.zeros(total.shape[1])
    for fold in folds:
        others = total - fold.furthest
        usual = (others[1].sum(axis=1, keepdims=True) + 1) / (others.sum(axis=(0, 2))[:, None] + 2)
        rate = (others[1] + usual) / (others.sum(axis=0) + 1)
        outcome = (np.sign(rate[:, :, None] - rate[:, None, :]) + 1) / 2
        negative, positive = fold.furthest
        wins += np.einsum("pi,pij,pj->p", positive, outcome, negative)
        pairs += positive.sum(axis=1) * negative.sum(axis=1)
    return (wins + 0.5) / (pairs + 1)
