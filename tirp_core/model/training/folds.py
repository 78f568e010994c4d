"""The training data in folds, and the selection and completion models, each repeated out of fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tirp_core.cohort import Cohort, Steps, SymbolName, TimeGrid, assign_folds
from tirp_core.completion.bins import MOST_STEPS, DurationBins
from tirp_core.completion.model import Completion, Recipe
from tirp_core.completion.statistics import Statistics, gather, sampling_rates
from tirp_core.evidence.base import Packed
from tirp_core.forecast.clock import ClockModel
from tirp_core.model.training.selection import PatternStatistics, Score, choose, scores_of, statistics_of
from tirp_core.model.training.survey import Contrast, Survey, survey
from tirp_core.parallel import in_threads
from tirp_core.patterns import Pattern
from tirp_core.patterns.detection import Detector
from tirp_core.patterns.mining import least_holders
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress, part, together

FOLDS = 4
# A further interval must earn its place, or a pattern would lose to itself with a bystander added.
_KEPT_PER_INTERVAL = 0.9


class Selection(NamedTuple):
    chosen: np.ndarray
    """Positions among the candidates, best first."""
    eligible: np.ndarray
    scores: np.ndarray
    seen: PatternStatistics
    body_support: np.ndarray
    """[is a case, candidate]: the share of entities that hold the pattern without its event."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The training data, dealt into folds."""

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


def select_patterns(
    training: TrainingSet, score: str | Score, top: int | None, min_support: float | None, progress: Progress
) -> list[Selection]:
    """A selection that has not seen each fold in turn, and lastly one from all the entities."""
    detector, by_step = training.detector, score == "auroc" or callable(score)
    contrast = Contrast.of(training.steps, training.horizon, training.clock)
    surveys: list[Survey] = training.by_fold(
        lambda _, own, report: survey(
            detector, training.steps, own, contrast, training.grid.step, by_step, report
        ),
        progress,
    )

    sizes = np.array([len(pattern) for pattern in training.candidates])
    discount = 1.0 if score == "support" or callable(score) else _KEPT_PER_INTERVAL ** (sizes - 2)

    def without(left_out: int) -> Selection:
        kept = [one for fold, one in enumerate(surveys) if fold != left_out]
        seen = statistics_of(kept)
        scores = scores_of(seen, score) * discount
        needed = least_holders(min_support, seen.cases) if min_support else 0
        eligible = np.sum([one.whole for one in kept], axis=0) >= needed
        holders = None if score == "support" else np.hstack([one.holders for one in kept])
        chosen = choose(training.candidates, scores, eligible, top, holders)
        body_support = sum(one.bodies for one in kept) / np.maximum([[seen.controls], [seen.cases]], 1)
        return Selection(chosen, eligible, scores, seen, body_support)

    return [without(fold) for fold in range(FOLDS + 1)]


def fit_completions(
    training: TrainingSet, union: np.ndarray, settings: tuple[Any, str, float], progress: Progress
) -> list[Completion]:
    """The models of the candidates in `union`: without each fold in turn, and lastly from all."""
    model, distribution, epsilon = settings
    tree, steps = training.detector.tree.subset(union), training.steps
    detector = replace(training.detector, tree=tree)
    has_classifiers = model not in ("scpm", "fcpm")
    rates = sampling_rates(tree, steps, has_classifiers)
    gathered = 0.1 if has_classifiers else 0.6
    statistics = training.by_fold(
        lambda fold, own, report: gather(
            detector, steps, own, training.bins, rates, np.random.default_rng([training.seed, fold]), report
        ),
        part(progress, 0, gathered),
    )
    is_case = steps.labels(None)
    steps_a_case = is_case.sum() / len(np.unique(steps.entity[is_case]))
    recipe = Recipe(
        tree,
        training.bins,
        model,
        distribution,
        epsilon / training.grid.step,
        rates,
        steps_a_case,
        training.seed,
    )
    reports = together(part(progress, gathered, 1), FOLDS + 1)

    def without(left_out: int) -> Completion:
        kept = Statistics.sum([one for fold, one in enumerate(statistics) if fold != left_out])
        fitted = recipe.fit(kept, reports[left_out])
        reports[left_out]("Fitting completion models", 1.0)
        return fitted

    return in_threads(without, range(FOLDS + 1))
