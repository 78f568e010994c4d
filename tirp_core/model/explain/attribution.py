"""A forecast taken apart at many steps: each pattern's strongest instance, and contributions that add up."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps, scored_steps
from tirp_core.errors import TirpError
from tirp_core.evidence.base import CLOCK, Packed
from tirp_core.model.aggregation import LEARNED, Aggregation
from tirp_core.model.card_model import CardModel, Columns
from tirp_core.model.engine import Engine, ScoredChunk, smoothed, smoothed_columns, strongest
from tirp_core.model.format1 import Format1Model
from tirp_core.model.parts import ModelParts
from tirp_core.parallel import in_threads
from tirp_core.patterns import Pattern
from tirp_core.scorecard import Scorecard

_MOST_STEPS = 5_000


class Attribution:
    """A forecast at some steps, and its parts.

    `baseline` and a step's four kinds of contribution sum to its `total`: the log-odds, or a rule's score.
    """

    count: np.ndarray
    """[step, pattern]: live instances. The next four describe the strongest of them."""
    instance: np.ndarray
    stages_seen: np.ndarray
    probability: np.ndarray
    time_to_event: np.ndarray
    contribution: np.ndarray
    """[step, pattern]. With a card these are 0: a pattern then counts only through its lines."""
    card: Scorecard | None
    holds: np.ndarray
    """[step, line]"""
    line_contribution: np.ndarray
    """[step, line]: its points, in log-odds."""
    clock_contribution: np.ndarray
    """[step]: the card's points for the clock, in log-odds."""
    variable_contribution: np.ndarray
    """[step, variable], for `variables`, the clock last. With a card, this is the finer detail."""

    def __init__(self, model: ModelParts, packed: Packed, steps: Steps, smoothing: int | None = None) -> None:
        engine, how = model.engine_, model.aggregation_
        shape = (len(steps), engine.patterns)
        self.tc, self.patterns, self.card = steps.tc, model.patterns_, model.scorecard_
        self.count, self.stages_seen = np.zeros(shape, np.int32), np.zeros(shape, np.int8)
        self.instance, self.contribution = np.full(shape, -1, np.int32), np.zeros(shape)
        self.probability, self.time_to_event = np.zeros(shape, np.float32), np.full(shape, np.nan, np.float32)
        self.holds, self.line_contribution = np.zeros((len(steps), 0), np.bool_), np.zeros((len(steps), 0))
        self.variables: list[str] = []
        self.variable_contribution, self.clock_contribution = np.zeros((len(steps), 0)), np.zeros(len(steps))
        self.baseline = 0.0
        scores = {"probability": np.zeros(len(steps)), "time_to_event": np.full(len(steps), np.nan)}

        self._last_chunk: ScoredChunk | None = None
        for chunk in engine.scored_chunks(engine.detector(packed), steps, None if self.card else how):
            self._note_strongest(engine, chunk, steps)
            if not how.is_learned:
                self._share_out_rule(engine, chunk, steps, how, scores)
            self._last_chunk = chunk
        if how.is_learned and isinstance(engine.learned, CardModel):
            scores = self._share_out_card(
                engine.learned, engine.calibration[0], packed, steps, how.rule == LEARNED
            )
        elif how.is_learned and isinstance(engine.learned, Format1Model):
            scores = self._share_out_format_1(engine.learned, engine.calibration, packed, steps)

        span = smoothing or how.smoothing
        parts = (
            self.contribution,
            self.line_contribution,
            self.clock_contribution,
            self.variable_contribution,
        )
        self.contribution, self.line_contribution, self.clock_contribution, self.variable_contribution = (
            smoothed(values, steps, span) for values in parts
        )
        self._scores = smoothed_columns(scores, steps, span)
        scale, shift = engine.calibration if how.is_learned else (1, 0)
        self.total = scale * self._scores["probability"] + shift
        self.columns: Columns = engine.finished(self._scores, steps, how)

    def _note_strongest(self, engine: Engine, chunk: ScoredChunk, steps: Steps) -> None:
        scored, tree = chunk.scored, engine.completion.tree
        change = np.zeros((len(steps) + 1, engine.patterns), np.int32)
        for edge, sign in ((scored.first, 1), (scored.stop, -1)):
            np.add.at(
                change.ravel(),
                edge * np.int64(engine.patterns) + tree.pair_pattern[scored.pair],
                np.int32(sign),
            )
        self.count += np.cumsum(change[:-1], axis=0, dtype=np.int32)
        for block, rows, cells in strongest(engine.completion, scored, steps):
            item = block.item[rows]
            self.instance[cells], self.stages_seen[cells] = (
                scored.instance[item],
                tree.pair_gaps[scored.pair[item]] + 1,
            )
            self.probability[cells], self.time_to_event[cells] = block.probability[rows], block.time[rows]

    def _share_out_rule(
        self, engine: Engine, chunk: ScoredChunk, steps: Steps, how: Aggregation, columns: Columns
    ) -> None:
        """An instance's share of the score is in proportion to its probability times its weight."""
        pattern = engine.completion.tree.pair_pattern[chunk.scored.pair]
        for block, (probability, time, weight) in engine.combined(chunk.scored, steps, how):
            columns["probability"][block.steps], columns["time_to_event"][block.steps] = probability, time
            cell = block.spread(np.arange(len(block.steps)) * engine.patterns) + pattern[block.item]
            mass = block.probability if weight is None else block.probability * weight
            shares = np.bincount(cell, mass, len(block.steps) * engine.patterns).reshape(len(block.steps), -1)
            self.contribution[block.steps] = shares * (probability / shares.sum(axis=1))[:, None]

    def _share_out_card(
        self, learned: CardModel, scale: float, packed: Packed, steps: Steps, with_detail: bool
    ) -> Columns:
        card = self.card
        assert card is not None
        self.holds, self.baseline = card.holds(packed, steps).T, card.intercept
        self.line_contribution = card.unit * card.points * self.holds
        self.clock_contribution = card.unit * card.clock_points_at(steps.elapsed)
        if with_detail and learned.detail:
            self.variables = learned.detail.evidence.variables
            self.variable_contribution = scale * learned.detail_by_variable(packed, steps, self.holds.T)
        return learned.scores(packed, steps, with_detail, self.holds.T)

    def _share_out_format_1(
        self, old: Format1Model, calibration: tuple[float, float], packed: Packed, steps: Steps
    ) -> Columns:
        (scale, shift), width = calibration, len(old.evidence.columns)
        table = old.table(packed, steps, self.probability)
        shares = scale * old.risk.contributions(table)
        self.baseline, self.contribution = scale * old.risk.baseline + shift, shares[:, width:]
        self.variables = old.evidence.variables
        self.variable_contribution = old.evidence.by_variable(shares[:, :width])
        return old.scores(table)

    def by_variable(self, cohort: Cohort) -> pd.DataFrame:
        """[step, variable]: all contributions, with a pattern's shared equally among its signs."""
        if self.card:
            owners, of_patterns = [line.variables for line in self.card.lines], self.line_contribution
        else:
            owners = [[cohort.name(symbol).variable for symbol in own.symbols[:-1]] for own in self.patterns]
            of_patterns = self.contribution
        owners += [[name] for name in (CLOCK, *self.variables)]
        shares = np.column_stack([of_patterns, self.clock_contribution, self.variable_contribution])
        totals: dict[str, np.ndarray] = {}
        for names, share in zip(owners, shares.T, strict=True):
            for name in names:
                totals[name] = totals.get(name, 0) + share / len(names)
        return pd.DataFrame(totals)

    def reasons(self, cohort: Cohort) -> list[str]:
        """Without a card: at each step, the live pattern or variable that raises the forecast most."""
        shares = np.hstack(
            [np.zeros((len(self.tc), 1)), self.contribution * (self.count > 0), self.variable_contribution]
        )
        reasons = []
        for step, column in enumerate(shares.argmax(axis=1) - 1):
            if 0 <= column < len(self.patterns):
                reasons.append(describe(self.patterns[column], cohort, int(self.stages_seen[step, column])))
            else:
                reasons.append(self.variables[column - len(self.patterns)] if column >= 0 else "")
        return reasons


def contributions_by_variable(model: ModelParts, prepared: Cohort) -> tuple[Steps, pd.DataFrame]:
    """Evenly spaced steps, and [step, variable] in log-odds, counted from each variable's mean."""
    if not model.calibrated:
        raise TirpError("A rule's score has no log-odds to share among the variables.")
    steps = scored_steps(prepared, model.grid_)
    steps = steps.take(np.arange(0, len(steps), len(steps) // _MOST_STEPS + 1))
    packed = model.engine_.pack(prepared, model.grid_)

    def of_piece(piece: Steps) -> pd.DataFrame:
        return Attribution(model, packed, piece, smoothing=1).by_variable(prepared)

    table = pd.concat(in_threads(of_piece, model.engine_.pieces(steps)), ignore_index=True)
    return steps, table - table.mean()


def describe(pattern: Pattern, cohort: Cohort, stages_seen: int | None = None) -> str:
    return pattern.in_words(lambda symbol: cohort.name(symbol).label, stages_seen)
