"""An entity of a feed: its record, and the steps at which its rows call for a forecast."""

import math

import numpy as np

from tirp_core import limits
from tirp_core.cohort import add_time
from tirp_core.cohort.time import ROUNDING
from tirp_core.errors import TirpError
from tirp_core.live.inputs import ModelInputs
from tirp_core.live.record import AT_THE_START, RunningRecord
from tirp_core.live.rows import Measurement, Row

_ARRIVALS = ("time", "complete", "start", "end")


class FollowedEntity:
    def __init__(self, inputs: ModelInputs) -> None:
        self.record, self._grid = RunningRecord(inputs), inputs.grid
        self.now = -math.inf
        """The latest time that a row has shown."""
        self.has_late_row = False
        self.lines: tuple[str, ...] = ()
        """The scorecard's lines that held at the last forecast."""
        self._step_began = -math.inf
        self._arrivals: list[float] = []
        self._attributes: dict[str, float | str] = {}
        self._taken: dict[str, float] = {}

    def take(self, row: Row) -> None:
        """All of the row, or else none of it."""
        times, known_at = row.times, row.times.get("known_at", -math.inf)
        seen = {role: max(time, known_at) for role, time in times.items()}
        self._check_not_far_ahead(next((seen[role] for role in _ARRIVALS if role in seen), self.now))
        measurements = [
            own for own in row.measurements if self._is_news(own, times.get("time", AT_THE_START))
        ]
        if measurements:
            self.record.check_in_time(seen.get("time", AT_THE_START))
        shown = [seen["time"]] if "time" in seen else []
        if row.symbol:
            shown.append(self._take_interval(row.symbol, seen))
        elif (zero := times.get("follow_start", times.get("start"))) is not None:
            self.record.begin(zero)
        for name, value, is_attribute in measurements:
            self.record.measure(name, seen.get("time", AT_THE_START), value)
            if is_attribute:
                self._attributes[name] = value
            elif "known_at" in times:
                self._taken[name] = times["time"]
        self.has_late_row |= min(shown, default=math.inf) < self._step_began
        self.now = max([self.now, *shown])
        if self.now not in self._arrivals[-1:] and self.now > -math.inf:
            self._arrivals.append(self.now)

    def due(self, until: float = math.inf) -> list[float]:
        """The first step after each row since the last call. A late row repeats the latest step."""
        arrivals, self._arrivals, zero, step = self._arrivals, [], self.record.zero, self._grid.step
        if zero == math.inf:
            return []
        passed = {max(math.floor((time - zero) / step + ROUNDING), 0) for time in arrivals}
        steps = [tc for tc in add_time(zero, (np.array(sorted(passed)) + 1) * step).tolist() if tc <= until]
        self._step_began = add_time(steps[-1], -step).item() if steps else self._step_began
        return steps

    def _check_not_far_ahead(self, time: float) -> None:
        """One mistyped time would make every later row a late one."""
        if self.now > -math.inf and time - self.now > limits.STEPS_PER_ENTITY * self._grid.step:
            label = self._grid.axis.label
            raise TirpError(
                f"The time {label(time)} is more than {limits.STEPS_PER_ENTITY:,} steps after the entity's "
                f"last, {label(self.now)}."
            )

    def _is_news(self, measurement: Measurement, taken: float) -> bool:
        """As in a file, an attribute counts where it changes, and a late result not after a newer one."""
        name, value, is_attribute = measurement
        if is_attribute:
            return self._attributes.get(name) != value
        if taken == AT_THE_START:
            raise TirpError(f"The row gives {name}, but no time.")
        return taken >= self._taken.get(name, taken)

    def _take_interval(self, symbol: str, seen: dict[str, float]) -> float:
        """Returns the time that the row shows to have come. A whole interval may be given before it ends."""
        record, start, end = self.record, seen.get("start"), seen.get("end")
        if (completed := seen.get("complete")) is not None:
            if record.is_open(symbol):
                record.end(symbol, completed)
            else:
                record.interval(symbol, completed, completed)
            return completed
        if start is None and end is not None and "time" not in seen:
            record.end(symbol, end)
            return end
        if start is None:
            if "time" not in seen:
                raise TirpError(f"The row gives {symbol}, but no time.")
            record.interval(symbol, seen["time"], seen["time"] if end is None else end)
            return seen["time"]
        if end is None:
            if not record.is_open(symbol, start):
                record.start(symbol, start)
            return start
        if record.is_open(symbol, start):
            record.end(symbol, end, start)
            return end
        record.interval(symbol, start, end)
        return start
