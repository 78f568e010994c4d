"""The training data, dealt into folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tirp_core.cohort import Cohort, Steps, SymbolName, TimeGrid, assign_folds
from tirp_core.completion.bins import MOST_STEPS, DurationBins
from tirp_core.evidence.base import Packed
from tirp_core.forecast.clock import ClockModel
from tirp_core.parallel import in_threads
from tirp_core.patterns import Pattern
from tirp_core.patterns.detection import Detector
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress, together

FOLDS = 4
FITS = range(FOLDS + 1)
"""Every part of a model is fitted without each fold in turn, and lastly from all the entities."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    cohort: Cohort
    grid: TimeGrid
    steps: Steps
    horizon: float | None
    gap: float | None
    """The stretch before each event that `steps` leave out."""
    max_gap: float | None
    candidates: Sequence[Pattern]
    symbols: Sequence[str]
    """Those that the model may know."""
    variables: Sequence[str]
    """Those whose measured values it may read."""
    seed: int

    @cached_property
    def fold(self) -> np.ndarray:
        return assign_folds(self.cohort, FOLDS, self.seed)

    @cached_property
    def clock(self) -> ClockModel:
        return ClockModel().fit(self.steps, self.horizon)

    @cached_property
    def fold_clocks(self) -> list[ClockModel]:
        """One without each fold in turn."""
        fold = self.fold[self.steps.entity]
        return in_threads(
            lambda out: ClockModel().fit(self.steps.take(fold != out), self.horizon), range(FOLDS)
        )

    @cached_property
    def packed(self) -> Packed:
        return Packed.of(self.cohort, self.grid, self._tree.vocabulary, self.variables)

    @cached_property
    def names(self) -> dict[str, SymbolName]:
        """Of the vocabulary, and of the other states on its lanes, which give a state its level."""
        names = {symbol: self.cohort.name(symbol) for symbol in self._tree.vocabulary}
        lanes = {name.variable for name in names.values()}
        ordered = {symbol: name for symbol, name in self.cohort.names.items() if name.level is not None}
        return names | {symbol: name for symbol, name in ordered.items() if name.variable in lanes}

    @cached_property
    def _tree(self) -> PrefixTree:
        return PrefixTree(self.candidates, self.cohort.event_symbol, self.symbols)

    @cached_property
    def detector(self) -> Detector:
        """Of all the candidates."""
        return Detector.of(self._tree, self.packed.records, self.max_gap, self.cohort.ids)

    @cached_property
    def bins(self) -> DurationBins:
        intervals = self.cohort.intervals
        ages = self.steps.bounds.end[intervals["entity"]] - intervals["start"].to_numpy()
        longest = np.nanmax(ages, initial=0) / self.grid.step
        return DurationBins(self.grid.step, int(np.clip(np.ceil(longest), 2, MOST_STEPS)))

    def by_fold(self, work: Callable[[int, np.ndarray, Progress], Any], progress: Progress) -> list[Any]:
        """`work(fold, its entities, its progress)` for each fold, on all cores."""
        members, reports = (
            [np.flatnonzero(self.fold == fold) for fold in range(FOLDS)],
            together(progress, FOLDS),
        )
        return in_threads(lambda fold: work(fold, members[fold], reports[fold]), range(FOLDS))
