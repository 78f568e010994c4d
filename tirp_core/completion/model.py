"""The completion and time models of a set of patterns: fitting them, and scoring live instances."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import ranges
from tirp_core.completion.bins import DurationBins
from tirp_core.completion.classifiers import Classifier, durations_of, fit_classifiers
from tirp_core.completion.gamma import TimeModel, fit_times
from tirp_core.completion.observed import Observed
from tirp_core.completion.odds import fcpm_factors, scpm_factors
from tirp_core.completion.scored import Curves, Scored, curves_from
from tirp_core.completion.statistics import Statistics
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress

MODELS = ("scpm", "fcpm", "xgboost")
# The time model's ridge, in entities.
_TIME_RIDGE = 2.0


@dataclass(frozen=True, eq=False)
class Completion:
    tree: PrefixTree
    bins: DurationBins
    odds: np.ndarray
    """[row, bin] factors. A pair with a classifier does not use its rows."""
    classifiers: Mapping[int, Classifier]
    time: TimeModel

    @cached_property
    def _time_factors(self) -> np.ndarray:
        return self.time.factors(self.tree, self.bins)

    def score(self, seen: Observed) -> Scored:
        """The odds and the time of each item, at any wait."""
        live, pair = seen.items
        odds = curves_from(self.odds, self.tree.first_row, seen)
        return Scored(
            seen.live.instance[live],
            pair,
            seen.live.first[live],
            seen.live.stop[live],
            seen.since[live],
            self._classified(odds, seen) if self.classifiers else odds,
            curves_from(self._time_factors, self.tree.first_row, seen),
        )

    def subset(self, patterns: np.ndarray) -> Completion:
        """The models of the patterns at these positions."""
        pairs = self.tree.pairs_of(patterns)
        rows = ranges(self.tree.first_row[pairs], self.tree.pair_gaps[pairs] + 1)
        classifiers = {new: self.classifiers[old] for new, old in enumerate(pairs) if old in self.classifiers}
        time = TimeModel(self.time.intercepts[pairs], self.time.slopes[rows])
        return Completion(self.tree.subset(patterns), self.bins, self.odds[rows], classifiers, time)

    def _classified(self, odds: Curves, seen: Observed) -> Curves:
        """Give each classifier's items a curve of their own: one for each distinct set of gaps."""
        live, pair = seen.items
        kind = pair.astype(np.int64)
        for gap in seen.gaps.T:
            kind = pd.factorize(kind * len(self.bins) + gap[live])[0]
        example = np.zeros(kind.max(initial=-1) + 1, np.int64)
        example[kind] = np.arange(len(kind))
        table = odds.table[odds.row[example]]
        for own_pair, kinds in pd.Series(example).groupby(pair[example]).indices.items():
            if own_pair in self.classifiers:
                binned = seen.gaps[live[example[kinds]], : self.tree.pair_gaps[own_pair] + 1]
                binned = np.repeat(binned, len(self.bins), axis=0)
                binned[:, -1] = np.tile(np.arange(len(self.bins)), len(kinds))
                answers = self.classifiers[own_pair].odds(durations_of(binned, self.bins))
                table[kinds] = answers.reshape(len(kinds), -1)
        return Curves(odds.scale, kind.astype(np.int32), table)


@dataclass(frozen=True)
class Recipe:
    """How to turn statistics into a `Completion`."""

    tree: PrefixTree
    bins: DurationBins
    model: Any
    distribution: str
    epsilon: float
    """In steps."""
    rates: np.ndarray
    steps_a_case: float
    seed: int

    def fit(self, statistics: Statistics, progress: Progress) -> Completion:
        tree, bins, rows = self.tree, self.bins, statistics.rows
        if self.model == "fcpm":
            odds = fcpm_factors(tree, statistics, bins, self.distribution, self.epsilon)
        else:
            odds = scpm_factors(tree, statistics)
        classifiers = {}
        if self.rates[0]:
            classifiers = fit_classifiers(self.model, tree, rows, bins, self.rates, self.seed, progress)
        ridge = _TIME_RIDGE * self.rates[1] * self.steps_a_case / 2
        return Completion(
            tree, bins, odds, classifiers, fit_times(tree, rows, bins, ridge, self.steps_a_case / 2)
        )
