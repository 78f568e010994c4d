"""Evidence without patterns: what each symbol and each variable has done before tc, and the clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tirp_core.abstraction.series import Series, by_variable
from tirp_core.cohort import Cohort, Records, Steps, SymbolName
from tirp_core.cohort.names import TRENDS, scaled_levels
from tirp_core.evidence.summaries import A_LANE, A_SYMBOL, A_TREND, OVERALL, summarise
from tirp_core.evidence.values import Values

ACTIVITY, CLOCK = "Activity of all variables together", "Time since the record began"
_MOST_SYMBOLS = 300


@dataclass(frozen=True, eq=False)
class Singles:
    """Ordered states are summarised as their variable's level. Other symbols have columns of their own."""

    variables: list[str]
    variable: np.ndarray
    """[symbol]: a position in `variables`."""
    level: np.ndarray
    """[symbol]: from -1 for its variable's lowest state to 1 for the highest; NaN without an order."""
    tracked: np.ndarray
    """[symbol]: whether it has columns of its own."""
    is_trend: np.ndarray
    """[variable]: a trend gets few columns, since its variable's level says much the same."""
    values: Values
    step: float
    memory: float
    """The time over which "recent" fades."""

    @classmethod
    def fit(
        cls,
        records: Records,
        vocabulary: Sequence[str],
        names: Mapping[str, SymbolName],
        values: Values,
        step: float,
        memory: float,
    ) -> "Singles":
        named = [names[symbol] for symbol in vocabulary]
        variables = list(dict.fromkeys([*(name.variable for name in named[1:]), *values.variables]))
        place = {name: index for index, name in enumerate(variables)}
        variable = np.array([-1, *(place[name.variable] for name in named[1:])], np.int32)
        levels = scaled_levels(names)
        level = np.array([np.nan, *(levels.get(symbol, np.nan) for symbol in vocabulary[1:])])
        counts = np.bincount(records.symbol, minlength=len(vocabulary)) * (variable >= 0) * np.isnan(level)
        tracked = np.zeros(len(vocabulary), np.bool_)
        tracked[np.argsort(-counts, kind="stable")[: min(_MOST_SYMBOLS, np.count_nonzero(counts))]] = True
        is_trend = np.isin(np.arange(len(variables)), variable[[name.state in TRENDS for name in named]])
        return cls(variables, variable, level, tracked, is_trend, values, step, memory)

    @property
    def sources(self) -> list[str]:
        return [*self.variables, ACTIVITY, CLOCK]

    @cached_property
    def owners(self) -> np.ndarray:
        """Each column's position in `sources`."""
        activity, measured = len(self.variables), map(self.variables.index, self.values.variables)
        sources = [*self.variable[self.tracked], *self._lanes, activity, activity + 1, *measured]
        widths = [*[A_SYMBOL] * self.tracked.sum(), *self._lane_widths, OVERALL, 1, *self.values.widths]
        return np.repeat(sources, widths)

    @cached_property
    def clock(self) -> int:
        """The clock's column. Those of the measured values follow it."""
        return int(self._layout[-1][-1]) + OVERALL

    def scores_of(self, cohort: Cohort) -> list[Series]:
        return self.values.scores(by_variable(cohort)) if self.values.variables else []

    def fill(self, records: Records, scores: Sequence[Series], steps: Steps, out: np.ndarray) -> None:
        """Write the evidence into the first columns of `out`, which must hold zeros."""
        summarise(*records, steps.entity, steps.tc, steps.elapsed, self.step, self.memory, *self._layout, out)
        self.values.fill(scores, steps, self.step, self.memory, out[:, self.clock + 1 :])

    @cached_property
    def _lanes(self) -> np.ndarray:
        return np.unique(self.variable[~np.isnan(self.level)])

    @cached_property
    def _lane_widths(self) -> np.ndarray:
        return np.where(self.is_trend[self._lanes], A_TREND, A_LANE)

    @cached_property
    def _layout(self) -> tuple[np.ndarray, ...]:
        column = np.where(self.tracked, (np.cumsum(self.tracked) - 1) * A_SYMBOL, -1)
        lane = np.where(np.isnan(self.level), -1, np.searchsorted(self._lanes, self.variable))
        return column, lane, self.level, np.cumsum([self.tracked.sum() * A_SYMBOL, *self._lane_widths])
