"""A forecast taken apart at many steps: each pattern's strongest instance, and contributions that add up."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps, TimeGrid
from tirp_core.completion.scored import blocks
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.engine import (
    Columns,
    Engine,
    Packed,
    Sighting,
    as_evidence,
    finished,
    smoothed,
    strongest,
)
from tirp_core.patterns import Pattern
from tirp_core.patterns.live import instance_table


class Attribution:
    """A forecast at some steps, and its parts. `baseline` and a step's contributions sum to its `total`:
    the log-odds of a learned forecast, or a rule's score."""

    count: np.ndarray
    """[step, pattern]: live instances. The next four describe the strongest of them."""
    instance: np.ndarray
    stages_seen: np.ndarray
    probability: np.ndarray
    time_to_event: np.ndarray
    contribution: np.ndarray
    """[step, pattern]"""
    variable_contribution: np.ndarray
    """[step, variable], for `variables`: the evidence without patterns, the clock last. A rule has none."""

    def __init__(self, engine: Engine, packed: Packed, steps: Steps, how: Aggregation) -> None:
        shape = (len(steps), engine.patterns)
        self.tc, self.patterns = steps.tc, engine.completion.tree.patterns
        self.count, self.stages_seen = np.zeros(shape, np.int32), np.zeros(shape, np.int8)
        self.instance, self.contribution = np.full(shape, -1, np.int32), np.zeros(shape)
        self.probability, self.time_to_event = np.zeros(shape, np.float32), np.full(shape, np.nan, np.float32)
        self.variables: list[str] = []
        self.variable_contribution, self.baseline = np.zeros((len(steps), 0)), 0.0
        columns = {"probability": np.zeros(len(steps)), "time_to_event": np.full(len(steps), np.nan)}

        self._last: Sighting | None = None
        for self._last in engine.sightings(packed.detector, steps, how):
            self._note_strongest(engine, self._last, steps)
            if not how.is_learned:
                self._share_out_rule(engine, self._last, steps, how, columns)
        if how.is_learned:
            columns = self._share_out_learned(engine, packed, steps)
        self.total, self.contribution, self.variable_contribution = (
            smoothed(values, steps, how.smoothing)
            for values in (columns["probability"], self.contribution, self.variable_contribution)
        )
        self.columns: Columns = finished(columns, steps, how)

    def _note_strongest(self, engine: Engine, sighting: Sighting, steps: Steps) -> None:
        scored, tree = sighting.scored, engine.completion.tree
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
        self, engine: Engine, sighting: Sighting, steps: Steps, how: Aggregation, columns: Columns
    ) -> None:
        """An instance's share of the score is in proportion to its probability times its weight."""
        pattern = engine.completion.tree.pair_pattern[sighting.scored.pair]
        for block, (probability, time, weight) in engine.combined(sighting.scored, steps, how):
            columns["probability"][block.steps], columns["time_to_event"][block.steps] = probability, time
            cell = block.spread(np.arange(len(block.steps)) * engine.patterns) + pattern[block.item]
            mass = block.probability if weight is None else block.probability * weight
            shares = np.bincount(cell, mass, len(block.steps) * engine.patterns).reshape(len(block.steps), -1)
            self.contribution[block.steps] = shares * (probability / shares.sum(axis=1))[:, None]

    def _share_out_learned(self, engine: Engine, packed: Packed, steps: Steps) -> Columns:
        owners = engine.singles.owners
        features = engine.features(packed, steps, iter(()))
        features[:, len(owners) :] = as_evidence(self.probability)
        shares = engine.risk.contributions(features)
        self.baseline, self.contribution = engine.risk.baseline, shares[:, len(owners) :]
        self.variables = engine.singles.sources
        self.variable_contribution = np.zeros((len(steps), len(self.variables)))
        np.add.at(self.variable_contribution.T, owners, shares[:, : len(owners)].T)
        return engine.learned_columns(features)

    def reasons(self, cohort: Cohort) -> list[str]:
        """At each step, the live pattern or the variable that raises the forecast most; "" if none does."""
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


class Trace(Attribution):
    """The attribution of one entity, which is all that `cohort` holds."""

    def __init__(
        self, engine: Engine, cohort: Cohort, grid: TimeGrid, steps: Steps, how: Aggregation
    ) -> None:
        self.cohort, self._engine, self._steps = cohort, engine, steps
        packed = engine.pack(cohort, grid)
        self._records = packed.detector.records
        super().__init__(engine, packed, steps, how)

    def starts(self, instance: int) -> tuple[tuple[str, float], ...]:
        """The symbol and start of each of an instance's intervals so far."""
        assert self._last is not None
        instances, vocabulary = self._last.instances, self._engine.completion.tree.vocabulary
        found = []
        while instance >= 0:
            if (interval := instances[instance]["interval"]) >= 0:
                found.append(
                    (vocabulary[self._records.symbol[interval]], float(self._records.start[interval]))
                )
            instance = instances[instance]["parent"]
        return tuple(found[::-1])

    def instances_at_last_step(self) -> pd.DataFrame:
        assert self._last is not None
        instances, scored = self._last
        scored = scored._replace(first=np.maximum(scored.first, np.minimum(scored.stop, len(self.tc) - 1)))
        item, probability, time = np.empty(0, np.int64), np.empty(0), np.empty(0)
        for block in blocks(scored, self.tc, self._engine.completion.bins):
            item, probability, time = block.item, block.probability, block.time
        table = instance_table(
            self._engine.completion.tree, instances, scored.instance[item], scored.pair[item]
        )
        return table.assign(probability=probability.astype(np.float64), time_to_event=time.astype(np.float64))


def describe(pattern: Pattern, cohort: Cohort, stages_seen: int | None = None) -> str:
    return pattern.in_words(lambda symbol: cohort.name(symbol).label, stages_seen)
