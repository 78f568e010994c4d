"""Evidence from intervals: what each symbol and each lane of ordered states has done, and the clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tirp_core.cohort import Steps, SymbolName
from tirp_core.cohort.names import TRENDS, scaled_levels
from tirp_core.evidence.base import CLOCK, Column, Packed, Past
from tirp_core.evidence.symbol_summaries import OF_A_LANE, OF_A_SYMBOL, OF_A_TREND, OF_ALL, RUNNING, summarise

SEVERAL = "Several variables at once"
_MOST_SYMBOLS = 300
_NOT_CARRIED = np.empty((0, 0, RUNNING))


class Symbol(NamedTuple):
    symbol: str
    lane: str
    level: float | None
    """From -1 for its lane's lowest state to 1 for the highest; None without an order."""
    has_columns: bool


@dataclass(frozen=True)
class SymbolEvidence:
    """Ordered states are summarised as their lane's level. Other symbols have columns of their own."""

    symbols: tuple[Symbol, ...]
    """The vocabulary after the event."""
    trends: tuple[str, ...]
    """Lanes that get few columns, since their variable's level says much the same."""
    step: float
    memory: float

    @classmethod
    def fit(cls, packed: Packed, names: Mapping[str, SymbolName], step: float, memory: float) -> Self:
        levels, symbols = scaled_levels(names), packed.vocabulary[1:]
        counts = np.bincount(packed.records.symbol, minlength=len(packed.vocabulary))[1:]
        counts[[symbol in levels for symbol in symbols]] = 0
        commonest = set(np.argsort(-counts, kind="stable")[: min(_MOST_SYMBOLS, np.count_nonzero(counts))])
        described = (
            Symbol(symbol, names[symbol].variable, levels.get(symbol), place in commonest)
            for place, symbol in enumerate(symbols)
        )
        trends = {names[symbol].variable for symbol in symbols if names[symbol].state in TRENDS}
        return cls(tuple(described), tuple(sorted(trends)), step, memory)

    @cached_property
    def columns(self) -> list[Column]:
        own = [one for one in self.symbols if one.has_columns]
        return [
            *(Column(summary, one.symbol, one.lane) for one in own for summary in OF_A_SYMBOL),
            *(
                Column(summary, lane, lane.removesuffix(" trend"))
                for lane, summaries in self._lanes.items()
                for summary in summaries
            ),
            *(Column(summary, "all", SEVERAL) for summary in OF_ALL),
            Column("elapsed", "the record", CLOCK),
        ]

    @property
    def window(self) -> float:
        return 0.0

    def carried(self, old: Packed, steps: Steps) -> Past:
        after = np.full((len(old.ids), len(old.vocabulary), RUNNING), np.nan)
        self.fill(old, steps, np.zeros((len(steps), len(self.columns)), np.float32), after)
        return {"symbols": after}

    def fill(self, packed: Packed, steps: Steps, out: np.ndarray, after: np.ndarray = _NOT_CARRIED) -> None:
        times = (steps.entity, steps.tc, steps.elapsed, self.step, self.memory)
        summarise(
            *packed.records, *times, *self._layout, packed.past.get("symbols", _NOT_CARRIED), after, out
        )

    @cached_property
    def _lanes(self) -> dict[str, tuple[str, ...]]:
        ordered = {one.lane for one in self.symbols if one.level is not None}
        lanes = (one.lane for one in self.symbols if one.lane in ordered)
        return {lane: OF_A_TREND if lane in self.trends else OF_A_LANE for lane in lanes}

    @cached_property
    def _layout(self) -> tuple[np.ndarray, ...]:
        """For each code of the vocabulary its first column, lane and level; and each lane's first column."""
        has_columns = np.array([False, *(one.has_columns for one in self.symbols)])
        column = np.where(has_columns, (np.cumsum(has_columns) - 1) * len(OF_A_SYMBOL), -1)
        place = {lane: index for index, lane in enumerate(self._lanes)}
        lane = np.array([-1, *(-1 if one.level is None else place[one.lane] for one in self.symbols)])
        level = np.array([None, *(one.level for one in self.symbols)], np.float64)
        widths = [has_columns.sum() * len(OF_A_SYMBOL), *map(len, self._lanes.values())]
        return column, lane, level, np.cumsum(widths)
