"""A fitted variable: the rule that turns its measurements into intervals, looking only backwards."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.cuts import state_ranges
from tirp_core.abstraction.series import Series, changes, spell
from tirp_core.cohort import SymbolName, add_time
from tirp_core.cohort.names import TRENDS
from tirp_core.parallel import kernel

# A trend compares a value with the mean of about this many earlier ones, times the smoothing.
_TREND_SPAN = 4
# What a rule remembers at a measurement: the length of its run, the two trailing means and the two states.
MEMORY = 5
_SEEN, _MEAN, _TREND_MEAN, _STATE, _TREND = range(MEMORY)
_NO_MEMORY = np.empty((0, MEMORY))


class StateSpans(NamedTuple):
    """Intervals of one variable. `state` is a position in its `names`."""

    entity: np.ndarray
    state: np.ndarray
    start: np.ndarray
    end: np.ndarray


@dataclass(frozen=True)
class Variable:
    name: str
    states: tuple[str, ...]
    """The ordered states of a numeric variable, or the texts that are states."""
    cuts: tuple[float, ...] | None = None
    """None for a text variable."""
    other: str | None = None
    """The state of every other text, where training found rare ones."""
    stale_after: float | None = None
    """None if a state lasts until the next measurement, however late."""
    usual_range: tuple[float, float] = (0.0, 0.0)
    """Means count a value outside this range as the nearer end of it."""
    smoothing: int = 1
    """The span, in measurements, of the trailing exponential mean."""
    hysteresis: float = 0.0
    """How far past a cut point a value must go to change the state."""
    trend: float | None = None
    """The least change that counts as rising or falling; None for no trend states."""
    typical_range: tuple[float, float] | None = None
    """Round numbers between which most training values lay."""

    def __post_init__(self) -> None:
        cuts = self.cuts or ()
        positive = [amount for amount in (self.stale_after, self.trend) if amount is not None]
        numbers = [*cuts, *positive, *self.usual_range, *(self.typical_range or ()), self.hysteresis]
        if (
            not all(map(math.isfinite, numbers))
            or min(positive, default=1) <= 0
            or not 1 <= self.smoothing < 2**31
            or self.hysteresis < 0
            or list(cuts) != sorted(set(cuts))
            or (self.cuts is not None and len(self.states) != len(cuts) + 1)
        ):
            raise ValueError(f"the rule for {self.name} is not valid")

    @property
    def names(self) -> list[SymbolName]:
        """Its states, and then its trend's."""
        if self.cuts is None:
            return [SymbolName(self.name, state) for state in (*self.states, *filter(None, [self.other]))]
        lanes = [(self.name, self.states, state_ranges(self.cuts))]
        if self.trend:
            size = spell(self.trend)
            details = [f"down by {size} or more", f"within {size}", f"up by {size} or more"]
            lanes.append((f"{self.name} trend", TRENDS, details))
        return [
            SymbolName(lane, state, detail, level)
            for lane, states, details in lanes
            for level, (state, detail) in enumerate(zip(states, details, strict=True))
        ]

    def is_far(self, values: np.ndarray) -> np.ndarray:
        """Which values are far outside the training range, as those in another unit often are."""
        low, high = self.usual_range if any(self.usual_range) else self.typical_range or (0, 0)
        if low == high:
            return np.zeros(len(values), bool)
        reach = (high - low) / 2
        return (values > high + reach) | (values < (max(low - reach, low / 2) if low > 0 else low - reach))

    def spans(self, series: Series, memory: np.ndarray = _NO_MEMORY) -> StateSpans:
        """The states' intervals. An entity's last ones end when they go stale, or never.

        `memory` lets a record go on without its past. It has a row for each of the series' `numbers`: one
        that is not NaN is taken as it stands, and the others are filled in.
        """
        if self.cuts is None:
            return self._text_spans(series.as_text())
        series = series.numbers()
        fresh, end = self.lifetimes(series)
        values = self.smoothed(series, fresh, memory)
        state = _states(values, fresh, self.cuts, self.hysteresis, memory[:, _STATE])
        spans = _joined(StateSpans(series.entity, state, series.time, end))
        if not self.trend:
            return spans
        cuts = (np.nextafter(-self.trend, 0), self.trend)
        margin = self.trend / 2 if self.hysteresis else 0.0
        change = self.change(values, fresh, memory)
        trend = _states(change, fresh, cuts, margin, memory[:, _TREND]) + len(self.states)
        trends = _joined(StateSpans(*(column[~fresh] for column in (series.entity, trend, series.time, end))))
        return StateSpans(*map(np.concatenate, zip(spans, trends, strict=True)))

    def lifetimes(self, series: Series) -> tuple[np.ndarray, np.ndarray]:
        """Whether each measurement has no live one before it, and until when it holds."""
        following = np.where(np.roll(series.is_first, -1), np.inf, np.roll(series.time, -1))
        end = following
        if self.stale_after is not None:
            stale = np.maximum(add_time(series.time, self.stale_after), np.nextafter(series.time, np.inf))
            end = np.minimum(following, stale)
        return series.is_first | np.roll(end < following, 1), end

    def smoothed(self, series: Series, fresh: np.ndarray, memory: np.ndarray = _NO_MEMORY) -> np.ndarray:
        if self.smoothing == 1:
            return series.value
        return _trailing_mean(series.value.clip(*self.usual_range), fresh, self.smoothing, memory, _MEAN)

    def change(self, values: np.ndarray, fresh: np.ndarray, memory: np.ndarray = _NO_MEMORY) -> np.ndarray:
        """How far each value is from the trailing mean of those before it."""
        values = values.clip(*self.usual_range)
        earlier = np.roll(_trailing_mean(values, fresh, _TREND_SPAN * self.smoothing, memory, _TREND_MEAN), 1)
        return np.where(fresh, 0.0, values - earlier)

    def _text_spans(self, series: Series) -> StateSpans:
        """Texts given at one time all hold, until the next time at which any is given."""
        position = {text: place for place, text in enumerate(self.states)}
        unlisted = len(self.states) if self.other else -1
        state = np.array([position.get(text, unlisted) for text in series.texts], np.int64)[series.text]
        is_new_time = changes(series.entity, series.time)
        end = self.lifetimes(series.take(is_new_time))[1][np.cumsum(is_new_time) - 1]
        order = np.lexsort((state, series.entity))
        order = order[state[order] >= 0]
        return _joined(StateSpans(series.entity[order], state[order], series.time[order], end[order]))


def _joined(spans: StateSpans) -> StateSpans:
    """One interval for each run of rows that have the same state and touch."""
    opens = changes(spans.entity, spans.state)
    opens[1:] |= spans.start[1:] > spans.end[:-1]
    first, last = np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))
    return StateSpans(spans.entity[first], spans.state[first], spans.start[first], spans.end[last])


def _states(
    values: np.ndarray, fresh: np.ndarray, cuts: tuple[float, ...], margin: float, memory: np.ndarray
) -> np.ndarray:
    state = np.searchsorted(cuts, values, side="right")
    if margin:
        known = np.flatnonzero(~np.isnan(memory))
        state[known] = memory[known]
        _hold(state, values, fresh, np.array([-np.inf, *cuts, np.inf]), margin)
        memory[:] = state[: len(memory)]
    return state


@kernel
def _hold(state: np.ndarray, values: np.ndarray, fresh: np.ndarray, edges: np.ndarray, margin: float) -> None:
    for row in range(1, len(values)):
        held = state[row - 1]
        if not fresh[row] and edges[held] - margin <= values[row] < edges[held + 1] + margin:
            state[row] = held


@kernel
def _trailing_mean(
    values: np.ndarray, fresh: np.ndarray, span: int, memory: np.ndarray, place: int
) -> np.ndarray:
    means = np.empty(len(values))
    mean, seen = 0.0, 0
    for row in range(len(values)):
        seen = 1 if fresh[row] else seen + 1
        # A plain mean at first, so that a record's first value does not linger.
        mean = values[row] if seen == 1 else mean + (values[row] - mean) * max(1 / seen, 2 / (span + 1))
        if len(memory):
            if not np.isnan(memory[row, place]):
                seen, mean = int(memory[row, _SEEN]), memory[row, place]
            memory[row, _SEEN], memory[row, place] = seen, mean
        means[row] = mean
    return means
