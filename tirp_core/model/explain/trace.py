"""One entity's forecast taken apart at every step, with all that a timeline draws."""

from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps
from tirp_core.completion.scored import blocks
from tirp_core.forecast.curve import Scores
from tirp_core.model.card_model import CardModel
from tirp_core.model.explain.attribution import Attribution
from tirp_core.model.parts import ModelParts
from tirp_core.patterns.live import instance_table
from tirp_core.scorecard import Line, Sign
from tirp_core.scorecard.detection import LineDetector


class Trace(Attribution):
    """The attribution of one entity, which is all that `cohort` holds."""

    ahead: np.ndarray
    """How far ahead each point of the risk curve is. Empty for a model without a curve."""
    curve: np.ndarray
    """[step, point]: the risk of the event by then."""
    usual_curve: np.ndarray
    """The same, from the elapsed time alone."""

    def __init__(self, model: ModelParts, cohort: Cohort, steps: Steps) -> None:
        engine = model.engine_
        self.cohort, self._model, self._steps = cohort, model, steps
        self._packed = engine.pack(cohort, model.grid_)
        super().__init__(model, self._packed, steps)
        self.clock_points = np.zeros(len(steps), np.int64)
        self.ahead, self.curve, self.usual_curve = np.empty(0), *np.empty((2, len(steps), 0))
        if (
            self.card
            and isinstance(engine.learned, CardModel)
            and (curve := engine.curve(model.aggregation_))
        ):
            self.card = self.card.worded({**model.names_, **cohort.names})
            self.clock_points, self.ahead = self.card.clock_points_at(steps.elapsed), np.array(curve.times)
            self.curve = curve.risks(
                Scores(self.total, self._scores["timing"], steps.elapsed), engine.calibration
            )
            of_clock = Scores.untimed(model.clock_.log_odds(steps.elapsed), steps.elapsed)
            self.usual_curve = engine.learned.usual_curve.risks(of_clock)

    @cached_property
    def line_patterns(self) -> list[int]:
        """For each line, the first selected pattern that it is a prefix of, or -1."""
        first: dict[tuple[object, ...], int] = {}
        for position, pattern in enumerate(self.patterns):
            for stages in range(1, pattern.prefixes + 1):
                if prefix := Line.of_prefix(
                    pattern, stages, lambda symbol: Sign("", symbols=(symbol,)), None
                ):
                    first.setdefault(_shape(prefix), position)
        return [
            first.get(_shape(line), -1) if line.relations else -1
            for line in (self.card.lines if self.card else ())
        ]

    @cached_property
    def line_detector(self) -> LineDetector:
        """For any line at these steps, and for what makes it hold."""
        return LineDetector(self._packed, self._steps)

    def starts(self, instance: int) -> tuple[tuple[str, float], ...]:
        """The symbol and start of each of an instance's intervals so far."""
        assert self._last_chunk is not None
        instances, vocabulary = self._last_chunk.instances, self._model.engine_.completion.tree.vocabulary
        found = []
        while instance >= 0:
            if (interval := instances[instance]["interval"]) >= 0:
                found.append(
                    (
                        vocabulary[self._packed.records.symbol[interval]],
                        float(self._packed.records.start[interval]),
                    )
                )
            instance = instances[instance]["parent"]
        return tuple(found[::-1])

    def instances_at_last_step(self) -> pd.DataFrame:
        assert self._last_chunk is not None
        instances, scored = self._last_chunk
        scored = scored._replace(first=np.maximum(scored.first, np.minimum(scored.stop, len(self.tc) - 1)))
        item, probability, time = np.empty(0, np.int64), np.empty(0), np.empty(0)
        for block in blocks(scored, self.tc, self._model.engine_.completion.bins):
            item, probability, time = block.item, block.probability, block.time
        table = instance_table(
            self._model.engine_.completion.tree, instances, scored.instance[item], scored.pair[item]
        )
        return table.assign(probability=probability.astype(np.float64), time_to_event=time.astype(np.float64))


def _shape(line: Line) -> tuple[object, ...]:
    return tuple(sign.symbols for sign in line.signs), line.relations, line.stages
