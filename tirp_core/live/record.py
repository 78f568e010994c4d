"""One entity's record while it runs."""

import math
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.fitted import STRAY_TEXT
from tirp_core.cohort import Notice
from tirp_core.cohort.notices import shortened
from tirp_core.errors import TirpError
from tirp_core.live.inputs import ModelInputs

AT_THE_START = -math.inf
"""The time of an attribute that has none."""


class _Start(NamedTuple):
    fed: float
    counted: float
    """Later than `fed` if it came too late."""


class RunningRecord:
    """Takes rows in any order from its `cut` on. `History` summarises what came before, and moves the cut.

    A row that is refused leaves the record as it was.
    """

    def __init__(self, inputs: ModelInputs, zero: float | None = None) -> None:
        self._inputs = inputs
        self.given_zero = zero
        self.earliest, self.latest, self.cut = math.inf, -math.inf, -math.inf
        self.measured = np.empty((0, 4))
        """Variable, time, number and text, in order of time."""
        self.intervals = np.empty((0, 3))
        """Symbol, start and end: of those that were fed and have ended, and of all before the cut."""
        self.states = np.empty((0, 3))
        """The same, for the states of `measured`."""
        self.outdated: set[int] = set()
        """The variables whose states must be found again."""
        self.past: np.ndarray | None = None
        self.rows_after_cutting = 0
        self.notices: dict[tuple[str, str], Notice] = {}
        """About rows that were not taken as they came, since the last reading."""
        self._open: dict[str, list[_Start]] = {}
        self._new_measured: list[tuple[int, float, float, int]] = []
        self._new_intervals: list[tuple[int, float, float]] = []
        self._untimed: set[int] = set()

    @property
    def zero(self) -> float:
        return self.earliest if self.given_zero is None else self.given_zero

    @property
    def rows(self) -> int:
        return len(self.measured) + len(self.intervals)

    @property
    def going_on(self) -> list[tuple[int, float, float]]:
        codes = self._inputs.symbols
        return [
            (codes.get(name, -1), own.counted, math.inf)
            for name, starts in self._open.items()
            for own in starts
        ]

    def begin(self, zero: float) -> None:
        self.given_zero = zero
        self.outdated |= self._untimed

    def is_open(self, symbol: str, start: float | None = None) -> bool:
        return any(start in (None, own.fed) for own in self._open.get(symbol, ()))

    def start(self, symbol: str, time: float) -> None:
        self._open.setdefault(symbol, []).append(
            _Start(time, self._noted(self._from_cut(symbol, "start", time)))
        )

    def end(self, symbol: str, time: float, start: float | None = None) -> None:
        """End the open interval with this `start`, or else the last to be fed."""
        starts = self._open.get(symbol, [])
        begun = next((own for own in reversed(starts) if start in (None, own.fed)), None)
        if begun is None or time < begun.fed:
            raise self._not_started(symbol, time)
        starts.remove(begun)
        if not starts:
            del self._open[symbol]
        end = self._noted(self._from_cut(symbol, "end", time))
        self._new_intervals.append((self._inputs.symbols.get(symbol, -1), begun.counted, end))

    def interval(self, symbol: str, start: float, end: float) -> None:
        if end < start:
            raise self._not_started(symbol, end)
        self.check_in_time(end)
        start = self._noted(self._from_cut(symbol, "start", start))
        self._new_intervals.append((self._inputs.symbols.get(symbol, -1), start, end))

    def measure(self, name: str, time: float, value: float | str) -> None:
        """A variable that the model does not read counts only for the record's start."""
        self.check_in_time(time)
        variable = self._inputs.variable(name)
        if time != AT_THE_START:
            self._noted(time)
        if variable is None and not self._inputs.ignore_unknown:
            message = f"Training never or hardly saw the variable '{shortened(name)}', so it is left out."
            self.notices["unknown", name] = Notice("unknown_variables", message, 1, ("ignore_unknown",))
        if variable not in self._inputs.variables:
            return
        code, encoded = self._inputs.variables[variable], self._inputs.encoded(variable, value)
        if encoded is None:
            message = STRAY_TEXT.format(f"'{shortened(str(value))}' of {variable}")
            self.notices["stray_text", variable] = Notice("stray_text", message, 1)
            return
        self._new_measured.append((code, time, *encoded))
        self.outdated.add(code)
        if time == AT_THE_START:
            self._untimed.add(code)

    def check_in_time(self, time: float) -> None:
        if time < self.cut:
            when = "An attribute of the start" if time == AT_THE_START else f"The time {self._label(time)}"
            raise TirpError(
                f"{when} comes too late: the record before {self._label(self.cut)} is kept only as a "
                "summary. Allow more lateness.",
                "lateness",
            )

    def absorb(self) -> None:
        """Move the rows that have arrived into the arrays."""
        if self._new_measured:
            rows = np.concatenate([self.measured, self._new_measured])
            self.measured, self._new_measured = rows[np.argsort(rows[:, 1], kind="stable")], []
        if self._new_intervals:
            self.intervals, self._new_intervals = np.concatenate([self.intervals, self._new_intervals]), []

    def _noted(self, time: float) -> float:
        if time < self.earliest:
            self.earliest = time
            self.outdated |= self._untimed
        self.latest = max(self.latest, time)
        return time

    def _from_cut(self, symbol: str, endpoint: str, time: float) -> float:
        """To refuse a late endpoint would leave its interval unseen, or going on for ever."""
        if time < self.cut:
            message = (
                f"The {endpoint} of {symbol} at {self._label(time)} came too late, "
                f"and counts from {self._label(self.cut)}."
            )
            self.notices[endpoint, symbol] = Notice("late_endpoint", message, 1, ("lateness",))
        return max(time, self.cut)

    def _not_started(self, symbol: str, end: float) -> TirpError:
        return TirpError(f"Symbol {symbol} cannot end at {self._label(end)}: it has not started by then.")

    def _label(self, time: float) -> str:
        return self._inputs.grid.axis.label(time)
