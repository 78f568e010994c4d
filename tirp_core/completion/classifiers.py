"""Completion by a classifier on gaps and wait: XGBoost (the papers' CPML) or any from scikit-learn."""

from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.base import clone

from tirp_core.cohort import offsets_of
from tirp_core.completion.bins import DurationBins
from tirp_core.completion.statistics import SampledWaits
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress
from tirp_core.trees.forest import Forest, grow

_LEAST_ROWS_A_CLASS = 10
_TREES = 20
_BOOSTING = {"objective": "binary:logistic", "max_depth": 3, "eta": 0.2, "min_child_weight": 10, "lambda": 20}


class Classifier(NamedTuple):
    model: Any
    """A `Forest`, or a fitted scikit-learn classifier."""
    offset: float
    """Added to the log-odds. It undoes the two classes' different sampling rates."""

    def odds(self, durations: np.ndarray) -> np.ndarray:
        if isinstance(self.model, Forest):
            return np.exp(self.model.predict(durations) + self.offset)
        probability = self.model.predict_proba(durations)[:, 1].clip(1e-3, 1 - 1e-3)
        return probability / (1 - probability) * np.exp(self.offset)


def durations_of(binned: np.ndarray, bins: DurationBins) -> np.ndarray:
    """A classifier's input: gaps and wait, in steps."""
    return np.ascontiguousarray(bins.centres[binned], np.float32)


def fit_classifiers(
    model: Any,
    tree: PrefixTree,
    rows: SampledWaits,
    bins: DurationBins,
    rates: np.ndarray,
    seed: int,
    progress: Progress,
) -> dict[int, Classifier]:
    """A classifier for each pair with enough rows of both classes."""
    order = np.argsort(rows.pair, kind="stable")
    offsets = offsets_of(rows.pair[order], len(tree.pair_node))
    correction = float(np.log(rates[0] / rates[1]))
    fitted = {}
    for pair, gaps in enumerate(tree.pair_gaps):
        progress("Training classifiers", pair / len(tree.pair_gaps))
        own = order[offsets[pair] : offsets[pair + 1]]
        completes = rows.remaining[own] > 0
        if min(completes.sum(), (~completes).sum()) < _LEAST_ROWS_A_CLASS:
            continue
        durations = durations_of(rows.bins[own, : gaps + 1], bins)
        if isinstance(model, str):
            prior = float(np.log(completes.sum() / (~completes).sum()))
            fitted[pair] = Classifier(
                grow(durations, completes, prior, _TREES, _BOOSTING), prior + correction
            )
        else:
            fitted[pair] = Classifier(_seeded_copy(model, seed).fit(durations, completes), correction)
    return fitted


def _seeded_copy(model: Any, seed: int) -> Any:
    unset = [
        name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
    ]
    return clone(model).set_params(**dict.fromkeys(unset, seed))
