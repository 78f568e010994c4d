"""A trained model, from arrays to arrays. Batch forecasts, explanations and the monitor all run on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.series import Series
from tirp_core.cohort import Cohort, Records, Steps, TimeGrid, pack
from tirp_core.completion.model import Completion
from tirp_core.completion.observed import observe
from tirp_core.completion.scored import Block, Scored, blocks
from tirp_core.evidence.singles import Singles
from tirp_core.model.aggregation import Aggregation, Combined, best_rows, combine
from tirp_core.model.learned import Learned, expit
from tirp_core.parallel import WORKERS, in_threads
from tirp_core.patterns.detection import Detector
from tirp_core.progress import Progress, silent
from tirp_core.trees.additive import Additive

Columns = dict[str, np.ndarray]
_CELLS_AT_ONCE = 2_000_000
_STEPS_WORTH_A_THREAD = 500


class Packed(NamedTuple):
    """Entities as an engine reads them."""

    detector: Detector
    scores: Sequence[Series] = ()
    """The measured values, which only the learned aggregator reads."""


class Sighting(NamedTuple):
    """A chunk's instances, which the next chunk overwrites, and their scored items."""

    instances: np.ndarray
    scored: Scored


@dataclass(frozen=True, eq=False)
class Engine:
    completion: Completion
    max_gap: float | None
    support: np.ndarray
    score: np.ndarray
    singles: Singles
    learned: Learned | None = None
    without_patterns: Additive | None = None
    """The learned log-odds from all the evidence but the patterns."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The scale and shift of the log-odds that make up for left-out patterns and smoothing."""

    @cached_property
    def risk(self) -> Additive:
        assert self.learned is not None
        scale, shift = self.calibration
        return self.learned.risk.rescaled((scale, scale), scale * self.learned.risk.intercept + shift)

    @property
    def patterns(self) -> int:
        return len(self.support)

    def detector(self, records: Records, ids: Sequence[str]) -> Detector:
        return Detector.of(self.completion.tree, records, self.max_gap, ids)

    def pack(self, cohort: Cohort, grid: TimeGrid) -> Packed:
        records = pack(cohort, grid, self.completion.tree.vocabulary)
        return Packed(self.detector(records, cohort.ids), self.singles.scores_of(cohort))

    def forecast(
        self, packed: Packed, steps: Steps, how: Aggregation, progress: Progress = silent
    ) -> Columns:
        """The forecast's columns at these steps, on all cores."""

        def of_piece(piece: Steps) -> Columns:
            sightings = self.sightings(packed.detector, piece, how)
            if how.is_learned:
                return self.learned_columns(self.features(packed, piece, sightings))
            return self.rule_columns(piece, sightings, how)

        return finished(joined(in_threads(of_piece, self.pieces(steps), progress, "Forecasting")), steps, how)

    def pieces(self, steps: Steps) -> list[Steps]:
        """The steps in parts whose tables are small."""
        for_memory = len(steps) * (len(self.singles.owners) + self.patterns) // _CELLS_AT_ONCE + 1
        count = max(for_memory, min(4 * WORKERS, len(steps) // _STEPS_WORTH_A_THREAD))
        edges = np.linspace(0, len(steps), count + 1).astype(np.int64)
        return [steps] if count == 1 else [steps.take(slice(*edge)) for edge in pairwise(edges)]

    def sightings(
        self, detector: Detector, steps: Steps, how: Aggregation | None = None
    ) -> Iterator[Sighting]:
        for seen in observe(detector, steps, steps.entities, self.completion.bins):
            scored = self.completion.score(seen)
            yield Sighting(seen.instances, self.restricted(scored, how.patterns) if how else scored)

    def restricted(self, scored: Scored, patterns: Sequence[int] | np.ndarray | None) -> Scored:
        if patterns is None:
            return scored
        return scored.only(np.isin(self.completion.tree.pair_pattern, patterns)[scored.pair])

    def features(self, packed: Packed, steps: Steps, sightings: Iterator[Sighting]) -> np.ndarray:
        """The aggregator's input: the evidence without patterns, and then a column for each pattern."""
        table = np.zeros((len(steps), len(self.singles.owners) + self.patterns), np.float32)
        self.singles.fill(packed.detector.records, packed.scores, steps, table)
        for _, scored in sightings:
            fill_evidence(self.completion, scored, steps, table[:, len(self.singles.owners) :])
        return table

    def learned_columns(self, features: np.ndarray) -> Columns:
        """Probabilities are still log-odds here, since that is where they are smoothed."""
        assert self.learned is not None
        columns = {"probability": self.risk.predict(features), **self.learned.times(features)}
        if self.without_patterns is not None:
            columns["intervals_probability"] = self.without_patterns.predict(features)
        return columns

    def rule_columns(self, steps: Steps, sightings: Iterator[Sighting], how: Aggregation) -> Columns:
        probability, time = np.zeros(len(steps)), np.full(len(steps), np.nan)
        for _, scored in sightings:
            for block, combined in self.combined(scored, steps, how):
                probability[block.steps], time[block.steps] = combined.probability, combined.time
        return {"probability": probability, "time_to_event": time}

    def combined(self, scored: Scored, steps: Steps, how: Aggregation) -> Iterator[tuple[Block, Combined]]:
        tree, bins = self.completion.tree, self.completion.bins
        pattern = tree.pair_pattern[scored.pair]
        for block in blocks(scored, steps.tc, bins):
            weight = None
            if how.is_weighted and how.weight == "recency":
                weight = bins.step / (
                    bins.step + block.spread(steps.tc[block.steps]) - scored.since[block.item]
                )
            elif how.is_weighted:
                weight = self._pair_weights(how.weight)[scored.pair][block.item]
            yield block, combine(block, pattern, weight, how)

    def _pair_weights(self, weight: str) -> np.ndarray:
        tree = self.completion.tree
        if weight == "progress":
            return ((tree.pair_gaps + 1) / np.diff(tree.first_pair)[tree.pair_pattern]).astype(np.float32)
        # A floor, so that a step whose live patterns all weigh nothing still has a mean.
        of_pattern = np.maximum(self.support if weight == "support" else self.score, 1e-9)
        return of_pattern[tree.pair_pattern].astype(np.float32)


def strongest(
    completion: Completion, scored: Scored, steps: Steps
) -> Iterator[tuple[Block, np.ndarray, tuple[np.ndarray, np.ndarray]]]:
    """Each block, the rows of its patterns' best instances, and those rows' (step, pattern) cells."""
    pattern = completion.tree.pair_pattern[scored.pair]
    for block in blocks(scored, steps.tc, completion.bins):
        rows = np.flatnonzero(best_rows(block, pattern))
        step = np.repeat(block.steps, np.diff(np.searchsorted(rows, block.offsets)))
        yield block, rows, (step, pattern[block.item[rows]])


def as_evidence(probability: np.ndarray) -> np.ndarray:
    """A pattern's column, from the probability of its best live instance: 0 if it has none."""
    return np.sqrt(probability)


def fill_evidence(completion: Completion, scored: Scored, steps: Steps, out: np.ndarray) -> None:
    for block, rows, cells in strongest(completion, scored, steps):
        out[cells] = as_evidence(block.probability[rows])


def joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def finished(columns: Columns, steps: Steps, how: Aggregation) -> Columns:
    """Smooth the probabilities, and turn log-odds into them."""
    for name in columns.keys() & {"probability", "intervals_probability"}:
        values = smoothed(columns[name], steps, how.smoothing)
        columns = columns | {name: expit(values) if how.is_learned else values}
    return columns


def smoothed(values: np.ndarray, steps: Steps, span: int) -> np.ndarray:
    """The mean of each row and the rows of its entity's `span - 1` steps before it."""
    if span == 1:
        return values
    place = np.arange(len(steps)) - steps.offsets[steps.entity]
    total = values.astype(np.float64)
    for lag in range(1, min(span, place.max(initial=0) + 1)):
        rows = np.flatnonzero(place >= lag)
        total[rows] += values[rows - lag]
    return (total.T / np.minimum(place + 1, span)).T
