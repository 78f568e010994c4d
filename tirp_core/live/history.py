"""Running records as the arrays that batch forecasts read, and the cut that keeps those arrays short.

Before a record's cut, each reader carries a summary of fixed size in place of the rows. Rows stay only as far
back as a window reaches, with each variable's last two and each symbol's last interval.
"""

from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from tirp_core.abstraction.series import Series, changes, latest_rows
from tirp_core.abstraction.variable import MEMORY
from tirp_core.cohort import Records, Steps, add_time, offsets_of, pack_arrays
from tirp_core.cohort.grid import Bounds
from tirp_core.evidence.base import Kind, Packed, Past
from tirp_core.evidence.series_summaries import NO_SERIES
from tirp_core.live.inputs import ModelInputs
from tirp_core.live.record import AT_THE_START, RunningRecord
from tirp_core.scorecard import Line
from tirp_core.scorecard.detection import LineDetector


class History:
    """`patience` is how long an ended interval can stay in a live pattern instance: 0 if none are read."""

    def __init__(
        self, inputs: ModelInputs, kinds: Sequence[Kind], lines: Sequence[Line], patience: float
    ) -> None:
        self._inputs, self._kinds, self._lines, self._patience = inputs, kinds, lines, patience
        self._window = max((kind.window for kind in kinds), default=0.0)
        self._texts = list(inputs.texts)
        states = inputs.abstraction.symbols_ if inputs.abstraction else {}
        self._codes = {
            name: np.array([inputs.symbols.get(symbol, -1) for symbol in own]) for name, own in states.items()
        }
        self._variable_of = np.full(len(inputs.vocabulary), -1)
        for name, codes in self._codes.items():
            self._variable_of[codes[codes > 0]] = inputs.variables[name]
        self._layout: dict[Hashable, tuple[slice, tuple[int, ...]]] = {}
        self._no_past = np.empty(0)

    def pack(self, records: Sequence[RunningRecord], ids: Sequence[str]) -> tuple[Packed, dict[str, Series]]:
        """The records, and the rows of every variable that they hold."""
        for record in records:
            record.absorb()
        past, series = self._past(records), self._series(records)
        parts = [
            self._states(records, series, past),
            _gathered([record.intervals for record in records]),
            _gathered([np.reshape(record.going_on, (-1, 3)) for record in records]),
        ]
        entity, rows = map(np.concatenate, zip(*parts, strict=True))
        known, no_event = rows[:, 0] > 0, np.full(len(records), np.nan)
        code, start, end = rows[known].T
        merged = pack_arrays(
            entity[known], code.astype(np.int32), start, end, no_event, self._inputs.grid.tick
        )
        measured = {name: series[name].numbers() for name in self._inputs.valued if name in series}
        return Packed(ids, self._inputs.vocabulary, merged, measured, past), series

    def cut(self, records: Sequence[RunningRecord], ids: Sequence[str], cut: np.ndarray) -> None:
        """Keep of each record only what forecasts from its `cut` on can need."""
        packed, series = self.pack(records, ids)
        steps = steps_of([[time] for time in cut], [record.zero for record in records])
        past = dict(LineDetector(packed, steps).carried(self._lines))
        first_kept = np.empty((len(self._inputs.variables), len(records)))
        old = {}
        for name, code in self._inputs.variables.items():
            own = series.get(name, NO_SERIES)
            numbers = own.numbers()
            first_kept[code] = _second_last(own, cut - self._window)
            if name in self._inputs.valued:
                first_kept[code] = np.minimum(first_kept[code], _second_last(numbers, cut - self._window))
                old[name] = numbers.take(numbers.time < first_kept[code, numbers.entity])
            if name in self._inputs.rules:
                past["states", name] = self._memory_at(name, numbers, packed.past, first_kept[code])
        old_intervals = self._cut_intervals(records, packed.records, cut)
        for kind in self._kinds:
            past |= kind.carried(packed._replace(records=old_intervals, measured=old), steps)
        entity, rows = self._measured(records)
        kept = rows[:, 1] >= first_kept[rows[:, 0].astype(np.int64), entity]
        measured = _dealt(entity[kept], rows[kept], len(records))
        for record, own_rows, carried, time in zip(records, measured, self._flat(past), cut, strict=True):
            record.measured, record.past, record.cut = own_rows, carried.copy(), float(time)
            record.rows_after_cutting = record.rows

    def _measured(self, records: Sequence[RunningRecord]) -> tuple[np.ndarray, np.ndarray]:
        entity, rows = _gathered([record.measured for record in records])
        untimed = np.flatnonzero(rows[:, 1] == AT_THE_START)
        rows[untimed, 1] = np.array([min(own.earliest, own.zero) for own in records])[entity[untimed]]
        return entity, rows

    def _series(self, records: Sequence[RunningRecord]) -> dict[str, Series]:
        entity, rows = self._measured(records)
        # Numbers this small are sorted in one pass.
        variable = rows[:, 0].astype(np.min_scalar_type(len(self._inputs.variables)))
        order = np.argsort(variable, kind="stable")
        whole = Series(entity, rows[:, 1], rows[:, 2], rows[:, 3].astype(np.int64), self._texts)
        edges = offsets_of(variable[order], len(self._inputs.variables)).tolist()
        return {
            name: whole.take(order[first:stop])
            for name, (first, stop) in zip(self._inputs.variables, pairwise(edges), strict=True)
            if first < stop
        }

    def _states(
        self, records: Sequence[RunningRecord], series: dict[str, Series], past: Past
    ) -> tuple[np.ndarray, np.ndarray]:
        """The states from each cut on. Only those of variables with new rows are found again."""
        outdated = np.zeros(len(self._inputs.variables), bool)
        outdated[list(set().union(*(record.outdated for record in records)))] = True
        entity, rows = _gathered([record.states for record in records])
        current = ~outdated[self._variable_of[rows[:, 0].astype(np.int64)]]
        parts = [(entity[current], rows[current])]
        for name, rule in self._inputs.rules.items():
            if name in series and outdated[self._inputs.variables[name]]:
                spans = rule.spans(series[name], _memory(name, series[name].numbers(), past))
                found = np.column_stack([self._codes[name][spans.state], spans.start, spans.end])
                parts.append((spans.entity, found))
        entity, rows = map(np.concatenate, zip(*parts, strict=True))
        cut = np.array([record.cut for record in records])
        kept = np.flatnonzero((rows[:, 0] > 0) & (rows[:, 2] >= cut[entity]))
        for record, states in zip(records, _dealt(entity[kept], rows[kept], len(records)), strict=True):
            record.states, record.outdated = states, set()
        return entity[kept], rows[kept]

    def _memory_at(self, name: str, numbers: Series, past: Past, time: np.ndarray) -> np.ndarray:
        """What the variable's rule remembers at each entity's measurement of that time."""
        memory, carried = _memory(name, numbers, past), np.full((len(time), MEMORY), np.nan)
        if numbers.size:
            self._inputs.rules[name].spans(numbers, memory)
        rows = numbers.time == time[numbers.entity]
        carried[numbers.entity[rows]] = memory[rows]
        return carried

    def _cut_intervals(self, records: Sequence[RunningRecord], merged: Records, cut: np.ndarray) -> Records:
        """Drop the old intervals. Returns them, with the first of each symbol that stays."""
        entity = np.repeat(np.arange(len(records), dtype=np.int32), np.diff(merged.offsets))
        has_begun, is_first = merged.start < cut[entity], changes(entity, merged.symbol)
        leaves = np.roll(has_begun & ~is_first, -1) & (add_time(merged.end, self._patience) <= cut[entity])
        # What goes on past the cut may yet change, so that part still comes from its own rows.
        settled = np.column_stack([merged.symbol, merged.start, np.minimum(merged.end, cut[entity])])
        stays = has_begun & ~leaves
        owner, fed = _gathered([record.intervals for record in records])
        end = np.where(fed[:, 1] == fed[:, 2], add_time(fed[:, 1], self._inputs.grid.tick), fed[:, 2])
        unsettled = (fed[:, 0] > 0) & ((end > cut[owner]) | (fed[:, 1] >= cut[owner]))
        kept = np.append(entity[stays], owner[unsettled]), np.vstack([settled[stays], fed[unsettled]])
        for record, intervals in zip(records, _dealt(*kept, len(records)), strict=True):
            record.intervals = intervals
        old = is_first | np.roll(leaves, 1)
        return Records(offsets_of(entity[old], len(records)), *(column[old] for column in merged[1:]))

    def _flat(self, past: Past) -> np.ndarray:
        """One row of numbers for each entity, which is quick to gather."""
        edges = np.cumsum([0, *(table[0].size for table in past.values())]).tolist()
        self._layout = {
            key: (slice(*columns), table.shape[1:])
            for (key, table), columns in zip(past.items(), pairwise(edges), strict=True)
        }
        self._no_past = np.full(edges[-1], np.nan)
        return np.hstack([table.reshape(len(table), -1) for table in past.values()])

    def _past(self, records: Sequence[RunningRecord]) -> Past:
        if all(record.past is None for record in records):
            return {}
        flat = np.array([self._no_past if record.past is None else record.past for record in records])
        return {
            key: flat[:, columns].copy().reshape(-1, *shape) for key, (columns, shape) in self._layout.items()
        }


def steps_of(times: Sequence[Sequence[float]], zeros: Sequence[float]) -> Steps:
    """Each running record's current times, which must be in order."""
    entity = np.repeat(np.arange(len(times), dtype=np.int32), [len(own) for own in times])
    bounds = Bounds(np.array(zeros), np.array([own[-1] for own in times]), np.full(len(times), np.nan))
    return Steps(entity, np.concatenate(times), bounds, np.zeros(len(times), np.bool_))


def _memory(name: str, numbers: Series, past: Past) -> np.ndarray:
    memory = np.full((numbers.size, MEMORY), np.nan)
    if ("states", name) in past:
        first = np.flatnonzero(numbers.is_first)
        memory[first] = past["states", name][numbers.entity[first]]
    return memory


def _second_last(series: Series, before: np.ndarray) -> np.ndarray:
    """For each entity, its last time but one before then; minus infinity if it has none."""
    entity, times = np.arange(len(before)), np.append(series.time, -np.inf)
    return times[latest_rows(series, entity, times[latest_rows(series, entity, before)])]


def _gathered(tables: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's entity, and the rows."""
    entity = np.repeat(np.arange(len(tables), dtype=np.int32), [len(table) for table in tables])
    return entity, np.concatenate(tables)


def _dealt(entity: np.ndarray, rows: np.ndarray, entities: int) -> list[np.ndarray]:
    """Each entity's rows as an array of its own, since a view would keep all the others alive."""
    order = np.argsort(entity, kind="stable")
    return [rows[order[first:stop]] for first, stop in pairwise(offsets_of(entity[order], entities).tolist())]
