"""Single-interval evidence: what each symbol and each variable has done before tc, and the clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tirp_core.cohort import Records, Steps, SymbolName
from tirp_core.parallel import kernel

CLOCK = "Time since the record began"
_MOST_SYMBOLS = 400
# A symbol's columns: presence, duration so far, recency, count, and recent share of time.
_A_SYMBOL = 5
# An ordered variable's: its latest level, recent and overall mean, highest, lowest, recency and changes.
_A_LANE = 7


@dataclass(frozen=True, eq=False)
class Singles:
    """For each symbol of the vocabulary: its variable, its level there, and whether it has own columns."""

    variables: list[str]
    variable: np.ndarray
    level: np.ndarray
    """From -1 for the lowest state to 1 for the highest; NaN where the states have no order."""
    tracked: np.ndarray
    step: float
    memory: float
    """The time over which "recent" fades."""

    @classmethod
    def fit(
        cls,
        records: Records,
        vocabulary: Sequence[str],
        names: Mapping[str, SymbolName],
        step: float,
        memory: float,
    ) -> "Singles":
        named = [names[symbol] for symbol in vocabulary]
        variables = list(dict.fromkeys(name.variable for name in named[1:]))
        place = {name: index for index, name in enumerate(variables)}
        variable = np.array([-1, *(place[name.variable] for name in named[1:])], np.int32)
        level = np.array([np.nan if name.level is None else name.level for name in named])
        top = np.zeros(len(variables) + 1)
        np.fmax.at(top, variable, level)
        level = np.where(top[variable] >= 2, 2 * level / np.maximum(top[variable], 1) - 1, np.nan)
        counts = np.bincount(records.symbol, minlength=len(vocabulary)) * (variable >= 0) * np.isnan(level)
        tracked = np.zeros(len(vocabulary), np.bool_)
        tracked[np.argsort(-counts, kind="stable")[: min(_MOST_SYMBOLS, np.count_nonzero(counts))]] = True
        return cls(variables, variable, level, tracked, step, memory)

    @cached_property
    def _lanes(self) -> np.ndarray:
        return np.unique(self.variable[~np.isnan(self.level)])

    @cached_property
    def owners(self) -> np.ndarray:
        """Each column's position in `variables`. The clock's column, the last, lies just past their end."""
        own = np.repeat(self.variable[self.tracked], _A_SYMBOL)
        return np.concatenate([own, np.repeat(self._lanes, _A_LANE), [len(self.variables)]]).astype(np.int64)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        column = np.where(self.tracked, (np.cumsum(self.tracked) - 1) * _A_SYMBOL, -1)
        return column, np.where(np.isnan(self.level), -1, np.searchsorted(self._lanes, self.variable))

    def fill(self, records: Records, steps: Steps, out: np.ndarray) -> None:
        """Write the evidence into the first columns of `out`, which must hold zeros."""
        lanes = np.empty((len(self._lanes), 9))
        timing = (steps.entity, steps.tc, self.step, self.memory)
        _summarise(*records, *timing, *self._places, self.level, self.tracked.sum() * _A_SYMBOL, lanes, out)
        out[:, len(self.owners) - 1] = np.log1p(steps.elapsed / self.step)


@kernel
def _summarise(
    offsets: np.ndarray,
    symbol: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    entity: np.ndarray,
    tc: np.ndarray,
    step: float,
    memory: float,
    column_of: np.ndarray,
    lane_of: np.ndarray,
    level: np.ndarray,
    first_lane_column: int,
    lanes: np.ndarray,
    out: np.ndarray,
) -> None:
    # For each symbol of the entity: its intervals, the next one not yet begun, and sums over those before.
    first, cursor = np.empty(len(level) + 1, np.int64), np.empty(len(level), np.int64)
    total, faded = np.empty(len(level)), np.empty(len(level))
    held = 0
    for row in range(len(tc)):
        now = tc[row]
        if row == 0 or entity[row] != entity[row - 1]:
            held = 0
            for at in range(offsets[entity[row]], offsets[entity[row] + 1]):
                if held == 0 or symbol[at] != symbol[at - 1]:
                    first[held], cursor[held], total[held], faded[held] = at, at, 0.0, 0.0
                    held += 1
            first[held] = offsets[entity[row] + 1]
        lanes[:] = 0
        for own in range(held):
            while cursor[own] < first[own + 1] and start[cursor[own]] < now:
                at = cursor[own]
                if at > first[own]:
                    total[own] += end[at - 1] - start[at - 1]
                    faded[own] = (faded[own] - 1) * np.exp((start[at - 1] - start[at]) / memory)
                    faded[own] += np.exp((end[at - 1] - start[at]) / memory)
                cursor[own] += 1
            at, count = cursor[own] - 1, cursor[own] - first[own]
            if count == 0:
                continue
            seen_until = min(end[at], now)
            recent = (faded[own] - 1) * np.exp((start[at] - now) / memory) + np.exp(
                (seen_until - now) / memory
            )
            recency = 1 / np.sqrt(1 + (now - seen_until) / step)
            column, lane, height = column_of[symbol[at]], lane_of[symbol[at]], level[symbol[at]]
            if column >= 0:
                if end[at] >= now:
                    out[row, column], out[row, column + 1] = 1, np.log1p((now - start[at]) / step)
                out[row, column + 2], out[row, column + 3], out[row, column + 4] = (
                    recency,
                    np.log1p(count),
                    recent,
                )
            if lane >= 0:
                sums, lasted = lanes[lane], total[own] + seen_until - start[at]
                sums[3] = max(sums[3], height) if sums[6] else height
                sums[4] = min(sums[4], height) if sums[6] else height
                if recency > sums[5]:
                    sums[0], sums[5] = height, recency
                sums[1], sums[7] = sums[1] + height * recent, sums[7] + recent
                sums[2], sums[8] = sums[2] + height * lasted, sums[8] + lasted
                sums[6] += count
        for lane in range(len(lanes)):
            sums = lanes[lane]
            if sums[6]:
                sums[1], sums[2], sums[6] = sums[1] / (sums[7] + 0.01), sums[2] / sums[8], np.log1p(sums[6])
                for column in range(_A_LANE):
                    out[row, first_lane_column + lane * _A_LANE + column] = sums[column]
