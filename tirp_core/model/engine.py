"""A trained model, from arrays to arrays. Batch forecasts, explanations and the monitor all run on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Cohort, Steps, TimeGrid, add_time
from tirp_core.completion.model import Completion
from tirp_core.completion.observed import observe
from tirp_core.completion.scored import Block, Scored, blocks
from tirp_core.errors import TirpError
from tirp_core.evidence.base import Packed
from tirp_core.evidence.table import Evidence
from tirp_core.forecast.curve import RiskCurve, Scores
from tirp_core.metrics.odds import expit
from tirp_core.model.aggregation import LEARNED, RULES, SCORECARD, Aggregation, Combined, best_rows, combine
from tirp_core.model.card_model import CardModel, Columns
from tirp_core.model.format1 import Format1Model
from tirp_core.parallel import WORKERS, in_threads
from tirp_core.patterns.detection import Detector
from tirp_core.progress import Progress, silent

_CELLS_AT_ONCE = 2_000_000
_STEPS_WORTH_A_THREAD = 500
_SMOOTHED = {"probability", "timing", "card_probability", "intervals_probability"}


class ScoredChunk(NamedTuple):
    """A chunk's instances, which the next chunk overwrites, and their scored items."""

    instances: np.ndarray
    scored: Scored


@dataclass(frozen=True, eq=False)
class Engine:
    completion: Completion
    max_gap: float | None
    support: np.ndarray
    score: np.ndarray
    variables: tuple[str, ...] = ()
    """Those whose measured values are read, and not only their states."""
    learned: CardModel | Format1Model | None = None
    calibration: tuple[float, float] = (1.0, 0.0)
    """The scale and shift of the log-odds that make up for smoothing, or for another site."""

    @property
    def patterns(self) -> int:
        return len(self.support)

    def pack(self, cohort: Cohort, grid: TimeGrid) -> Packed:
        return Packed.of(cohort, grid, self.completion.tree.vocabulary, self.variables)

    def detector(self, packed: Packed) -> Detector:
        return Detector.of(self.completion.tree, packed.records, self.max_gap, packed.ids)

    @property
    def rules(self) -> tuple[str, ...]:
        """The aggregations that it can forecast by."""
        if isinstance(self.learned, CardModel):
            return (LEARNED, SCORECARD, *RULES) if self.learned.detail else (SCORECARD, *RULES)
        return (LEARNED, *RULES) if self.learned else RULES

    def check(self, how: Aggregation) -> None:
        if not all(0 <= position < self.patterns for position in how.patterns or ()):
            raise TirpError(
                f"The model has {self.patterns:,} patterns, at the positions 0 to {self.patterns - 1:,}.",
                "only_patterns",
            )
        if how.is_learned and how.rule not in self.rules:
            trained = "has a written card" if self.learned else "was trained with a rule"
            raise TirpError(
                f"This model {trained}. Train it again to use the {how.rule} aggregation.", "aggregation"
            )

    def evidence(self, how: Aggregation) -> Evidence | None:
        """The evidence that this aggregation reads, if any."""
        return self.learned.evidence if self.learned and how.rule == LEARNED else None

    def curve(self, how: Aggregation) -> RiskCurve | None:
        if how.is_learned and isinstance(self.learned, CardModel):
            return self.learned.curve(with_detail=how.rule == LEARNED)
        return None

    def forecast(
        self,
        packed: Packed,
        steps: Steps,
        how: Aggregation,
        within: Mapping[str, float] | None = None,
        progress: Progress = silent,
        holds: np.ndarray | None = None,
    ) -> Columns:
        """The forecast's columns at any current times, with a column for the risk `within` each time.

        A caller that has found the card's lines at these steps gives them as `holds`, [line, step].
        """
        if holds is not None and isinstance(self.learned, CardModel):
            scores = self.learned.scores(packed, steps, how.rule == LEARNED, holds)
        else:
            scores = self.scores(packed, steps, how, progress)
        step = self.completion.bins.step
        if how.smoothing == 1 or _are_consecutive(steps, step):
            return self.finished(smoothed_columns(scores, steps, how.smoothing), steps, how, within)
        counts = np.ones(len(steps))
        for lag in range(1, min(how.smoothing, int(steps.elapsed.max() / step) + 1)):
            earlier = Steps(steps.entity, add_time(steps.tc, -lag * step), steps.bounds, steps.censored)
            rows = np.flatnonzero(earlier.elapsed > 0)
            counts[rows] += 1
            for name, values in self.scores(packed, earlier.take(rows), how).items():
                if name in _SMOOTHED:
                    scores[name][rows] += values
        means = {name: scores[name] / counts for name in scores.keys() & _SMOOTHED}
        return self.finished(scores | means, steps, how, within)

    def scores(self, packed: Packed, steps: Steps, how: Aggregation, progress: Progress = silent) -> Columns:
        """Each step on its own, on all cores. A learned forecast's probabilities are still log-odds."""
        learned, pieces = self.learned if how.is_learned else None, self.pieces(steps)
        if isinstance(learned, CardModel):
            of_card = partial(learned.scores, packed, with_detail=how.rule == LEARNED)
            return joined(in_threads(of_card, pieces, progress, "Forecasting"))
        detector = self.detector(packed)

        def of_patterns(piece: Steps) -> Columns:
            chunks = self.scored_chunks(detector, piece, how)
            if learned is None:
                return self.rule_columns(piece, chunks, how)
            best = np.zeros((len(piece), self.patterns), np.float32)
            for _, scored in chunks:
                for block, rows, cells in strongest(self.completion, scored, piece):
                    best[cells] = block.probability[rows]
            return learned.scores(learned.table(packed, piece, best))

        return joined(in_threads(of_patterns, pieces, progress, "Forecasting"))

    def finished(
        self, scores: Columns, steps: Steps, how: Aggregation, within: Mapping[str, float] | None = None
    ) -> Columns:
        """Calibrate smoothed `scores`, read the times from the curve, and turn log-odds into risks."""
        if not how.is_learned:
            return scores
        scale, shift = self.calibration
        columns = scores | {
            name: scale * scores[name] + shift for name in scores.keys() & {"probability", "card_probability"}
        }
        if curve := self.curve(how):
            known = Scores(columns.pop("probability"), columns.pop("timing"), steps.elapsed)
            read = curve.columns(known, within or {}, self.calibration)
            columns = {"probability": known.log_odds, **read, **columns}
        return {name: expit(own) if name in _SMOOTHED else own for name, own in columns.items()}

    def pieces(self, steps: Steps) -> list[Steps]:
        """The steps in parts whose tables are small."""
        evidence = self.learned.evidence if self.learned else None
        width = self.patterns + (len(evidence.columns) if evidence else 0)
        count = max(
            len(steps) * width // _CELLS_AT_ONCE + 1, min(4 * WORKERS, len(steps) // _STEPS_WORTH_A_THREAD)
        )
        edges = np.linspace(0, len(steps), count + 1).astype(np.int64)
        return [steps] if count == 1 else [steps.take(slice(*edge)) for edge in pairwise(edges)]

    def scored_chunks(
        self, detector: Detector, steps: Steps, how: Aggregation | None = None
    ) -> Iterator[ScoredChunk]:
        for seen in observe(detector, steps, steps.entities, self.completion.bins):
            scored = self.completion.score(seen)
            yield ScoredChunk(seen.instances, self.restricted(scored, how.patterns) if how else scored)

    def restricted(self, scored: Scored, patterns: Sequence[int] | np.ndarray | None) -> Scored:
        if patterns is None:
            return scored
        return scored.only(np.isin(self.completion.tree.pair_pattern, patterns)[scored.pair])

    def rule_columns(self, steps: Steps, chunks: Iterator[ScoredChunk], how: Aggregation) -> Columns:
        probability, time = np.zeros(len(steps)), np.full(len(steps), np.nan)
        for _, scored in chunks:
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


def joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _are_consecutive(steps: Steps, step: float) -> bool:
    """Whether these are each entity's steps from its first, with none left out."""
    place = np.arange(len(steps)) - steps.offsets[steps.entity]
    return bool(np.allclose(steps.elapsed, (place + 1) * step))


def smoothed_columns(scores: Columns, steps: Steps, span: int) -> Columns:
    return scores | {name: smoothed(scores[name], steps, span) for name in scores.keys() & _SMOOTHED}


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
