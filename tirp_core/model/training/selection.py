"""Choosing patterns by what training entities show of them."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from tirp_core.errors import TirpError
from tirp_core.forecast import PatternStatistics
from tirp_core.model.training.survey import COUNT, DURATION, HOLDS, Survey
from tirp_core.patterns import Pattern

# Patterns whose holders overlap by more than this (Jaccard) are near-duplicates.
_MOST_OVERLAP = 0.8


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


def statistics_of(surveys: list[Survey]) -> PatternStatistics:
    """The statistics of the entities in these folds."""
    units = np.sum([survey.units for survey in surveys], axis=0)
    sums = np.sum([survey.sums for survey in surveys], axis=0)
    whole = np.sum([survey.whole for survey in surveys], axis=0)
    steps = np.maximum(np.sum([survey.steps for survey in surveys], axis=0), 1)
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
        _validated_auroc(surveys) if surveys[0].furthest.shape[1] == len(whole) else None,
    )


def scores_of(seen: PatternStatistics, score: str | Score) -> np.ndarray:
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


def _validated_auroc(surveys: list[Survey]) -> np.ndarray:
    total = np.sum([survey.furthest for survey in surveys], axis=0)
    wins, pairs = np.zeros(total.shape[1]), np.zeros(total.shape[1])
    for survey in surveys:
        others = total - survey.furthest
        usual = (others[1].sum(axis=1, keepdims=True) + 1) / (others.sum(axis=(0, 2))[:, None] + 2)
        rate = (others[1] + usual) / (others.sum(axis=0) + 1)
        outcome = (np.sign(rate[:, :, None] - rate[:, None, :]) + 1) / 2
        negative, positive = survey.furthest
        wins += np.einsum("pi,pij,pj->p", positive, outcome, negative)
        pairs += positive.sum(axis=1) * negative.sum(axis=1)
    return (wins + 0.5) / (pairs + 1)
