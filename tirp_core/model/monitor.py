"""Following one entity as its data arrives."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.abstraction.series import Series, of_one_entity
from tirp_core.cohort import Duration, Moment, canonical_id, pack_arrays
from tirp_core.errors import TirpError
from tirp_core.evidence.base import Packed
from tirp_core.files.tables import cells
from tirp_core.model.explain.explanation import steps_up_to
from tirp_core.model.predictor import EventPredictor
from tirp_core.model.preparation import refuse_states


class Reading(NamedTuple):
    """The forecast at one time. Durations are in the data's unit: seconds, for date-times."""

    probability: float
    time_to_event: float
    time_low: float
    time_high: float
    alarm: bool
    risks: dict[str, float]
    """The risk within each time that was asked for, by its column's name."""


class Monitor:
    """Feed it starts, ends and measurements; `forecast(tc)` equals the batch forecast of the same record.

    `start` is the episode's time zero, by default the earliest time fed. Unknown symbols count only for that.
    """

    def __init__(self, model: EventPredictor, start: Moment | None = None) -> None:
        model.check_fitted()
        self._model, self._axis = model, model.grid_.axis
        self._codes = {symbol: code for code, symbol in enumerate(model.vocabulary_)}
        self._zero = None if start is None else self._axis.moment(start)
        self._earliest = np.inf
        self._closed = np.empty((0, 3))
        self._open: dict[str, list[float]] = defaultdict(list)
        self._measured: dict[str, list[tuple[float, float | str]]] = defaultdict(list)
        self._states: dict[str, np.ndarray] = {}
        self._series: dict[str, Series] = {}

    def start(self, symbol: object, time: Moment) -> None:
        name, model = canonical_id(symbol), self._model
        refuse_states([name], model.abstraction_, model.engine_.variables)
        self._open[name].append(self._noted(time))

    def end(self, symbol: object, time: Moment) -> None:
        name, end = canonical_id(symbol), self._axis.moment(time)
        if not self._open[name] or end < self._open[name][-1]:
            raise TirpError(
                f"Symbol {name} cannot end at {self._axis.label(end)}: it has not started by then."
            )
        self._closed = np.vstack([self._closed, (self._codes.get(name, -1), self._open[name].pop(), end)])

    def instant(self, symbol: object, time: Moment) -> None:
        self.start(symbol, time)
        self.end(symbol, time)

    def measure(self, variable: object, time: Moment, value: float | str) -> None:
        """Names and texts are read as in a file: "4.1" is a number, and "NA" is nothing."""
        abstraction, name = self._model.abstraction_, canonical_id(variable)
        if abstraction is None:
            raise TirpError("This model was trained on intervals: feed it starts and ends, not measurements.")
        if (read := _read(value)) is None:
            return
        if name not in abstraction.seen_:
            name = next((own for own in abstraction.seen_ if own.casefold() == name.casefold()), name)
        self._measured[name].append((self._noted(time), read))
        times, values = zip(*self._measured[name], strict=True)
        self._series[name] = of_one_entity(times, values)
        symbols, starts, ends = abstraction.states_of(name, times, values)
        self._states[name] = np.column_stack(
            [[self._codes.get(symbol, -1) for symbol in symbols], starts, ends]
        )

    def forecast(self, tc: Moment, within: Duration | Sequence[Duration] = ()) -> Reading:
        """The forecast from what happened before `tc`."""
        model, time = self._model, self._axis.moment(tc, "tc")
        going = [
            (self._codes.get(name, -1), start, np.inf)
            for name, starts in self._open.items()
            for start in starts
        ]
        rows = np.vstack([self._closed, *self._states.values(), np.reshape(going, (-1, 3))])
        code, start, end = rows[rows[:, 0] > 0].T
        entity = np.zeros(len(code), np.int32)
        records = pack_arrays(entity, code.astype(np.int32), start, end, np.array([np.nan]), model.grid_.tick)
        zero = min(self._earliest, time) if self._zero is None else self._zero
        steps = steps_up_to(time, zero, model.grid_.step, model.aggregation_.smoothing)
        engine = model.engine_
        measured = {name: self._series[name].numbers() for name in engine.variables if name in self._series}
        packed, risks = (
            Packed(["being monitored"], model.vocabulary_, records, measured),
            model.risk_columns(within),
        )
        columns = engine.forecast(packed, steps, model.aggregation_, risks)
        probability, *times = (float(columns.get(name, [np.nan])[-1]) for name in Reading._fields[:4])
        return Reading(
            probability,
            times[0],
            times[1],
            times[2],
            probability > model.threshold_,
            {name: float(columns[name][-1]) for name in risks},
        )

    def _noted(self, time: Moment) -> float:
        moment = self._axis.moment(time)
        self._earliest = min(self._earliest, moment)
        return moment


def _read(value: object) -> float | str | None:
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value) if math.isfinite(value) else None
    return None if value is None else _read_text(str(value))


@lru_cache(4_096)
def _read_text(text: str) -> float | str | None:
    numbers, words, unsure = cells.values_of(cells.cleaned(pd.Series([text], dtype="str")))
    if unsure[0]:
        raise TirpError(f"'{text}' {cells.UNSURE_COMMA}.")
    return next((found for found in (numbers[0], words[0]) if pd.notna(found)), None)
