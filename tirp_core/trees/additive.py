"""A linear part plus boosted trees: a model whose output splits exactly into its inputs' contributions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tirp_core.parallel import kernel
from tirp_core.trees.forest import Forest


class Additive(NamedTuple):
    intercept: float
    slopes: np.ndarray
    centres: np.ndarray
    """The value at which an input's linear contribution is zero."""
    forest: Forest

    @classmethod
    def constant(cls, value: float, inputs: int) -> Additive:
        return cls(float(value), np.zeros(inputs), np.zeros(inputs), Forest.empty())

    @property
    def baseline(self) -> float:
        return self.intercept + self.forest.bias

    def parts(self, features: np.ndarray) -> np.ndarray:
        """The linear part without its intercept, and the trees' part, as two columns."""
        linear = np.zeros(len(features))
        if self.slopes.any():
            _linear(features, self.centres, self.slopes, linear)
        return np.column_stack([linear, self.forest.predict(features)])

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Columns beyond the model's own inputs are ignored."""
        return self.intercept + self.parts(features).sum(axis=1)

    def contributions(self, features: np.ndarray) -> np.ndarray:
        return (features - self.centres) * self.slopes + self.forest.contributions(features)

    def reindexed(self, positions: np.ndarray, inputs: int) -> Additive:
        """The same model, for a table of so many `inputs` that has its own at these positions."""
        slopes, centres = np.zeros((2, inputs))
        slopes[positions], centres[positions] = self.slopes, self.centres
        forest = self.forest._replace(feature=positions[self.forest.feature].astype(np.int32))
        return Additive(self.intercept, slopes, centres, forest)

    def rescaled(self, scales: Sequence[float] | np.ndarray, intercept: float) -> Additive:
        """With the two `parts` scaled, and a new intercept."""
        linear, trees = scales
        forest = self.forest._replace(value=self.forest.value * trees)
        return Additive(float(intercept), self.slopes * linear, self.centres, forest)


@kernel
def _linear(features: np.ndarray, centres: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    # BLAS rounds a row by its place in the matrix, and so by which entities are predicted with it.
    for row in range(len(features)):
        total = 0.0
        for column in range(len(slopes)):
            total += (features[row, column] - centres[column]) * slopes[column]
        out[row] = total
