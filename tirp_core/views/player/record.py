"""One entity's intervals as the model sees them, with instants widened and merged."""

from collections.abc import Iterable, Mapping

import numpy as np

from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Cohort, TimeGrid, id_order, pack


class Record:
    """The intervals (bars, to the player) of a one-entity cohort, in order of start.

    `symbols` begins with the `known` ones, the model's, and goes on with any others that the entity has.
    `rules` made its states from its measurements.
    """

    def __init__(
        self, cohort: Cohort, grid: TimeGrid, known: Iterable[str], rules: Mapping[str, Variable]
    ) -> None:
        self.cohort, self.grid, self.rules = cohort, grid, rules
        self.known = [symbol for symbol in dict.fromkeys(known) if symbol != cohort.event_symbol]
        self.symbols = [*self.known, *sorted(set(cohort.symbols) - set(self.known), key=id_order)]
        self.code = {symbol: code for code, symbol in enumerate(self.symbols)}

        self._lanes = {name.variable: rule.name for rule in rules.values() for name in rule.names}

        packed = pack(cohort, grid, [cohort.event_symbol, *self.symbols])
        order = np.argsort(packed.start, kind="stable")
        order = order[packed.symbol[order] > 0]
        self.symbol, self.start, self.end = packed.symbol[order] - 1, packed.start[order], packed.end[order]
        keys = zip(self.symbol.tolist(), self.start.tolist(), strict=True)
        self._bars = {key: bar for bar, key in enumerate(keys)}

    def label(self, symbol: str) -> str:
        return self.cohort.name(symbol).label

    def lane_of(self, variable: str) -> str:
        """A variable's trend is drawn on the variable's own lane."""
        return self._lanes.get(variable, variable)

    def bars_of(self, starts: Iterable[tuple[str, float]]) -> list[int]:
        """The positions of the intervals with these symbols and starts."""
        return [self._bars[self.code[symbol], start] for symbol, start in starts]


def listed(values: np.ndarray, decimals: int | None = None) -> list[float | None]:
    """Numbers for JSON, which has neither NaN nor infinity."""
    cells = (values if decimals is None else values.round(decimals)).astype(object)
    cells[~np.isfinite(values)] = None
    return cells.tolist()
