"""Scores of some training entities, each from the model that left its fold out."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np

from tirp_core.cohort import scored_steps
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.card_model import Columns
from tirp_core.model.engine import ScoredChunk, joined, smoothed_columns
from tirp_core.model.training.training_set import FOLDS
from tirp_core.model.training.validation import Validation
from tirp_core.parallel import in_threads

# The scored instances of more patterns than this are found anew each time: they could fill the memory.
_MOST_PATTERNS_KEPT = 500
_SCORES_KEPT = 4


class OutOfFold:
    def __init__(self, validation: Validation, entities: np.ndarray) -> None:
        training, self._validation = validation.training, validation
        self.cohort, self._packed = training.cohort, training.packed
        if len(entities) < len(training.cohort):
            self.cohort = training.cohort.take(entities)
            self._packed = validation.engines[0].pack(self.cohort, training.grid)
        self.steps = scored_steps(self.cohort, training.grid)
        rows = [np.flatnonzero(training.fold[entities][self.steps.entity] == fold) for fold in range(FOLDS)]
        self._order = np.argsort(np.concatenate(rows))
        self._fold_steps = [self.steps.take(own) for own in rows]
        self._chunks: dict[int, list[ScoredChunk]] = {}
        self._remembered = lru_cache(_SCORES_KEPT)(self._unsmoothed)

    def _unsmoothed(self, how: Aggregation) -> Columns:
        if not how.is_learned:
            return self._in_order(in_threads(lambda fold: self._by_rule(fold, how), range(FOLDS)))
        engines = self._validation.engines
        return self._in_order(
            [engines[fold].scores(self._packed, self._fold_steps[fold], how) for fold in range(FOLDS)]
        )

    def scores(self, how: Aggregation) -> Columns:
        """Smoothed, but not yet calibrated."""
        plain = (
            Aggregation(how.rule)
            if how.is_learned
            else Aggregation(how.rule, how.weight, how.top_share, how.patterns)
        )
        return smoothed_columns(self._remembered(plain), self.steps, how.smoothing)

    def _in_order(self, parts: list[Columns]) -> Columns:
        return {name: values[self._order] for name, values in joined(parts).items()}

    def _patterns(self, fold: int, how: Aggregation) -> np.ndarray:
        columns = self._validation.columns
        if how.patterns is None or sorted(how.patterns) == list(range(len(how.patterns))):
            # "The best k" are each fold's own best k, which keeps their ranking out of fold.
            return columns[fold][: None if how.patterns is None else len(how.patterns)]
        return columns[-1][list(how.patterns)]

    def _scored_chunks(self, fold: int) -> Iterator[ScoredChunk]:
        engine = self._validation.engines[fold]
        if fold in self._chunks:
            return iter(self._chunks[fold])
        found = engine.scored_chunks(engine.detector(self._packed), self._fold_steps[fold])
        if engine.patterns > _MOST_PATTERNS_KEPT:
            return found
        self._chunks[fold] = [ScoredChunk(instances[:0].copy(), scored) for instances, scored in found]
        return iter(self._chunks[fold])

    def _by_rule(self, fold: int, how: Aggregation) -> Columns:
        engine, patterns = self._validation.engines[fold], self._patterns(fold, how)
        chunks = (
            ScoredChunk(held, engine.restricted(scored, patterns))
            for held, scored in self._scored_chunks(fold)
        )
        return engine.rule_columns(self._fold_steps[fold], chunks, how)

    @cached_property
    def clock(self) -> Columns:
        clocks = zip(self._validation.training.fold_clocks, self._fold_steps, strict=True)
        return self._in_order([clock.columns(steps.elapsed) for clock, steps in clocks])
