"""A score of how far off the event is, if it comes. The risk curve takes its shape from it."""

import numpy as np

from tirp_core.model.training.examples import Examples
from tirp_core.model.training.training_set import FITS
from tirp_core.parallel import in_threads
from tirp_core.trees.additive import Additive
from tirp_core.trees.boosting import Binned, boost, tree_settings

_MOST_ROWS = 8_000
_TREES, _LEARNING_RATE, _DEPTH, _LEAF = 200, 0.06, 4, 50


def fit_timings(table: np.ndarray, groups: list[np.ndarray], examples: Examples, seed: int) -> list[Additive]:
    """Each fit's boosted trees on the steps of cases. Waits far beyond the usual one count much the same."""
    steps, inputs = examples.steps, table.shape[1]
    cases = np.flatnonzero(steps.remaining > 0)
    rows = cases[:: len(cases) // _MOST_ROWS + 1]
    binned, stands_for = Binned(table[rows], groups), (examples.sampling * steps.weights(None))[rows]
    usual = np.quantile(steps.remaining[rows], 0.5, weights=stands_for, method="inverted_cdf")
    target = 2 * np.tanh(steps.remaining[rows] / usual)

    def without(fold: int) -> Additive:
        weights = stands_for / stands_for.mean() * (examples.fold[rows] != fold)
        if not weights.any():
            return Additive.constant(target.mean(), inputs)
        mean = float(np.average(target, weights=weights))
        events = len(np.unique(steps.entity[rows][weights > 0]))
        trees, settings = tree_settings(_TREES, _LEARNING_RATE, events, seed)
        settings |= {"max_depth": _DEPTH, "min_child_weight": _LEAF}
        forest, _ = boost(
            binned, lambda output: (weights * (mean + output - target), weights), trees, settings
        )
        return Additive.constant(mean, inputs)._replace(forest=forest)

    return in_threads(without, FITS)
