"""Boosting in which each tree sees one small group of the inputs, the groups taking turns.

That spreads the forecast over many weak signs, which generalises better from few cases. It is also several
times faster than XGBoost's own column sampling, which still reads every column for every tree.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tirp_core.trees.forest import BINS, Forest, from_booster
from tirp_core.trees.library import load_xgboost

Slopes = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The loss's first and second derivatives at each row's output so far."""

_INPUTS_A_GROUP, _MOST_GROUPS = 40, 25
_ROWS_FOR_BINS = 3_000


def deal(inputs: int, shared: int, seed: int) -> list[np.ndarray]:
    """The inputs in random groups. The `shared` one is in all of them."""
    others = np.random.default_rng(seed).permutation(np.delete(np.arange(inputs), shared))
    count = np.clip(round(inputs / _INPUTS_A_GROUP), 1, _MOST_GROUPS)
    return [np.sort(np.append(own, shared)).astype(np.int32) for own in np.array_split(others, count)]


def boost(
    features: np.ndarray,
    groups: list[np.ndarray],
    slopes: Slopes,
    trees: int,
    settings: Mapping[str, Any],
    report: Callable[[float], None] = lambda done: None,
) -> Forest:
    """About this many trees, on one thread so that the result is the same on every machine."""
    xgboost = load_xgboost()
    single: dict[str, Any] = {"max_bin": BINS, "nthread": 1}

    def binned(table: np.ndarray) -> Any:
        few = np.ascontiguousarray(table[:: len(table) // _ROWS_FOR_BINS + 1])
        return xgboost.QuantileDMatrix(table, ref=xgboost.QuantileDMatrix(few, **single), **single)

    tables = [binned(features.take(group, axis=1)) for group in groups]
    boosters = [xgboost.Booster({**settings, **single, "base_score": 0}, [table]) for table in tables]
    outputs, total = np.zeros((len(groups), len(features)), np.float32), np.zeros(len(features), np.float32)
    rounds = -(-trees // len(groups))
    for round_ in range(rounds):
        for booster, table, output in zip(boosters, tables, outputs, strict=True):
            gradient, curvature = slopes(total)
            booster.boost(table, round_, grad=gradient, hess=curvature)
            total -= output
            output[:] = booster.predict(table, output_margin=True, validate_features=False)
            total += output
        report((round_ + 1) / rounds)
    forests = (from_booster(booster, settings["max_depth"]) for booster in boosters)
    return Forest.joined(
        forest._replace(feature=group[forest.feature]) for forest, group in zip(forests, groups, strict=True)
    )
