"""A score of how far off the event is, if it comes. The risk curve takes its shape from it."""

import numpy as np

from tirp_core.model.training.examples import Examples
from tirp_core.trees.additive import Additive
from tirp_core.trees.boosting import Binned, boost, tree_settings

_MOST_ROWS = 8_000
_TREES, _LEARNING_RATE, _DEPTH, _LEAF = 200, 0.06, 4, 50


class TimingFitter:
    """Boosted trees on the steps of cases. Waits far beyond the usual one count as much the same."""

    def __init__(self, table: np.ndarray, groups: list[np.ndarray], examples: Examples) -> None:
        steps, self._inputs = examples.steps, table.shape[1]
        cases = np.flatnonzero(steps.remaining > 0)
        self._rows = rows = cases[:: len(cases) // _MOST_ROWS + 1]
        self._entity, self._binned = steps.entity[rows], Binned(table[rows], groups)
        weights = (examples.sampling * steps.weights(None))[rows]
        self._weights = weights / weights.mean()
        usual = np.quantile(steps.remaining[rows], 0.5, weights=weights, method="inverted_cdf")
        self._target = 2 * np.tanh(steps.remaining[rows] / usual)

    def fit(self, kept: np.ndarray, seed: int) -> Additive:
        """From the examples under a mask."""
        weights, target = self._weights * kept[self._rows], self._target
        if not weights.any():
            return Additive.constant(float(target.mean()), self._inputs)
        mean = float(np.average(target, weights=weights))
        trees, settings = tree_settings(
            _TREES, _LEARNING_RATE, len(np.unique(self._entity[weights > 0])), seed
        )
        settings |= {"max_depth": _DEPTH, "min_child_weight": _LEAF}
        forest, _ = boost(
            self._binned, lambda output: (weights * (mean + output - target), weights), trees, settings
        )
        return Additive.constant(mean, self._inputs)._replace(forest=forest)
