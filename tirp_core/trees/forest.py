"""Boosted trees: grown by XGBoost, and kept as plain arrays.

As arrays they load without XGBoost's parser, which is not meant for strangers' files, and without its
second of import time; and their contributions add up exactly.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tirp_core.parallel import kernel
from tirp_core.trees.library import load_xgboost

BINS = 64
_ROWS_AT_ONCE = 160


class Forest(NamedTuple):
    """Complete binary trees, a row each. Node `n` has the children `2n + 1` and `2n + 2`."""

    feature: np.ndarray
    threshold: np.ndarray
    """A row goes left if its feature is below this."""
    value: np.ndarray
    """For the leaves too, which follow the splits: the mean output below each node."""

    @classmethod
    def empty(cls) -> Forest:
        return cls(np.zeros((0, 1), np.int32), np.zeros((0, 1), np.float32), np.zeros((0, 3)))

    @classmethod
    def joined(cls, forests: Iterable[Forest]) -> Forest:
        """All the trees of forests of one depth."""
        return cls(*map(np.concatenate, zip(*forests, strict=True)))

    def predict(self, features: np.ndarray) -> np.ndarray:
        total = np.zeros(len(features))
        _predict(*self, features, total)
        return total

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """Each split's change in the mean, credited to its feature. With `bias` they sum to `predict`."""
        shares = np.zeros(features.shape)
        _contributions(*self, features, shares)
        return shares

    @property
    def bias(self) -> float:
        return float(self.value[:, 0].sum())


def grow(
    features: np.ndarray, target: np.ndarray, margin: float, trees: int, parameters: Mapping[str, Any]
) -> Forest:
    """Trees that add to `margin`. One thread, so that the result is the same on every machine."""
    xgboost = load_xgboost()
    start = np.full(len(target), margin, np.float32)
    data = xgboost.QuantileDMatrix(features, target, base_margin=start, max_bin=BINS, nthread=1)
    booster = xgboost.Booster({**parameters, "max_bin": BINS, "nthread": 1}, [data])
    for round_ in range(trees):
        booster.update(data, round_)
    return from_booster(booster, parameters["max_depth"])


def from_booster(booster: Any, depth: int) -> Forest:
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    left, right, feature, condition, cover = (
        np.array([entry for tree in trees for entry in tree[name]])
        for name in ("left_children", "right_children", "split_indices", "split_conditions", "sum_hessian")
    )
    roots = np.cumsum([0, *(len(tree["left_children"]) for tree in trees[:-1])])[:, None]
    levels = [roots]
    for _ in range(depth):
        # A leaf above the last level becomes both of its own children.
        children = [
            np.where(side[levels[-1]] < 0, levels[-1], roots + side[levels[-1]]) for side in (left, right)
        ]
        levels.append(np.stack(children, axis=2).reshape(len(trees), -1))
    values = [condition[levels[-1]]]  # XGBoost keeps a leaf's value in its condition
    for level in levels[:0:-1]:
        weight = (cover[level] + 1e-12).reshape(len(trees), -1, 2)
        values.insert(0, (values[0].reshape(weight.shape) * weight).sum(axis=2) / weight.sum(axis=2))
    splits = np.hstack(levels[:-1])
    return Forest(feature[splits].astype(np.int32), condition[splits].astype(np.float32), np.hstack(values))


@kernel
def _predict(
    feature: np.ndarray, threshold: np.ndarray, value: np.ndarray, features: np.ndarray, total: np.ndarray
) -> None:
    # Trying every split on a whole column is more work than following each row's path, but it vectorises.
    columns = np.empty((features.shape[1], _ROWS_AT_ONCE), np.float32)
    nodes = np.empty(_ROWS_AT_ONCE, np.int32)
    for first in range(0, len(features) if len(feature) else 0, _ROWS_AT_ONCE):
        block, sums = features[first : first + _ROWS_AT_ONCE], total[first : first + _ROWS_AT_ONCE]
        for row in range(len(block)):
            for column in range(len(columns)):
                columns[column, row] = block[row, column]
        for tree in range(len(feature)):
            nodes[:] = 0
            for split in range(feature.shape[1]):
                used, cut, node = np.uint32(feature[tree, split]), threshold[tree, split], np.int32(split)
                # Every step is cast to 32 bits, so that eight rows move at once.
                for row in range(len(block)):
                    move = np.int32(node + np.int32(1) + np.int32(columns[used, row] >= cut))
                    nodes[row] += move & -np.int32(nodes[row] == node)
            for row in range(len(block)):
                sums[row] += value[tree, np.uint32(nodes[row])]


@kernel
def _contributions(
    feature: np.ndarray, threshold: np.ndarray, value: np.ndarray, features: np.ndarray, shares: np.ndarray
) -> None:
    for row in range(len(features)):
        for tree in range(len(feature)):
            node = 0
            while node < feature.shape[1]:
                column = feature[tree, node]
                child = 2 * node + 1 + (features[row, column] >= threshold[tree, node])
                shares[row, column] += value[tree, child] - value[tree, node]
                node = child
