"""Boosting in which each tree sees one small group of the inputs, the groups taking turns.

That spreads the forecast over many weak signs, which generalises better from few cases. It is also several
times faster than XGBoost's own column sampling, which still reads every column for every tree.
"""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tirp_core.parallel import in_threads
from tirp_core.trees.forest import BINS, Forest, from_booster
from tirp_core.trees.library import load_xgboost

Slopes = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The loss's first and second derivatives at each row's output so far."""

_INPUTS_A_GROUP, _MOST_GROUPS = 40, 25
_ROWS_FOR_BINS = 3_000
_CASES_FOR_ALL_TREES, _LEAST_SHARE_OF_TREES = 80, 0.2
_SINGLE: dict[str, Any] = {"max_bin": BINS, "nthread": 1}


def deal(inputs: int, shared: int, seed: int) -> list[np.ndarray]:
    """The inputs in random groups. The `shared` one is in all of them."""
    others = np.random.default_rng(seed).permutation(np.delete(np.arange(inputs), shared))
    count = np.clip(round(inputs / _INPUTS_A_GROUP), 1, _MOST_GROUPS)
    return [np.sort(np.append(own, shared)).astype(np.int32) for own in np.array_split(others, count)]


def tree_settings(trees: int, learning_rate: float, cases: int, seed: int) -> tuple[int, dict[str, Any]]:
    """A small cohort gets fewer and bolder trees, which learn as much from it."""
    share = np.clip(cases / _CASES_FOR_ALL_TREES, _LEAST_SHARE_OF_TREES, 1)
    return round(trees * share), {"eta": learning_rate / share, "subsample": 0.5, "seed": seed % 2**31}


class Binned:
    """A table in groups of columns, as XGBoost reads it. Binning is slow, so the folds share it."""

    def __init__(self, features: np.ndarray, groups: list[np.ndarray]) -> None:
        xgboost = load_xgboost()

        def binned(group: np.ndarray) -> Any:
            table = features.take(group, axis=1)
            few = np.ascontiguousarray(table[:: len(table) // _ROWS_FOR_BINS + 1])
            return xgboost.QuantileDMatrix(table, ref=xgboost.QuantileDMatrix(few, **_SINGLE), **_SINGLE)

        self.rows, self.groups, self.tables = len(features), groups, in_threads(binned, groups)
        # XGBoost does not promise that two threads may use one table at once.
        self.locks = [threading.Lock() for _ in groups]


def boost(
    binned: Binned,
    slopes: Slopes,
    trees: int,
    settings: Mapping[str, Any],
    report: Callable[[float], None] = lambda done: None,
) -> tuple[Forest, np.ndarray]:
    """About this many trees, and their output at every row. A row is left out by giving it slopes of 0.

    It takes one thread, so that the result is the same on every machine.
    """
    xgboost, groups, boosters = load_xgboost(), binned.groups, []
    for table, lock in zip(binned.tables, binned.locks, strict=True):
        with lock:
            boosters.append(xgboost.Booster({**settings, **_SINGLE, "base_score": 0}, [table]))
    outputs, total = np.zeros((len(groups), binned.rows), np.float32), np.zeros(binned.rows, np.float32)
    rounds = -(-trees // len(groups))
    for round_ in range(rounds):
        for booster, table, lock, output in zip(boosters, binned.tables, binned.locks, outputs, strict=True):
            gradient, curvature = slopes(total)
            total -= output
            with lock:
                booster.boost(table, round_, grad=gradient, hess=curvature)
                output[:] = booster.predict(table, output_margin=True, validate_features=False)
            total += output
        report((round_ + 1) / rounds)
    forests = (from_booster(booster, settings["max_depth"]) for booster in boosters)
    renumbered = (
        own._replace(feature=group[own.feature]) for own, group in zip(forests, groups, strict=True)
    )
    return Forest.joined(renumbered), total
