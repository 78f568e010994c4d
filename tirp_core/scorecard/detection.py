"""The one detector of lines, for training, batch forecasts, the monitor and the timeline.

A sign becomes intervals, a prefix of several signs is found by the pattern detector, and a line holds at `tc`
if such an occurrence began before `tc` and lasted into the window.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Records, Steps, add_time, offsets_of
from tirp_core.cohort.merging import merge_runs
from tirp_core.cohort.time import ROUNDING
from tirp_core.evidence.base import Packed, Past, of_entities
from tirp_core.evidence.series_summaries import NO_SERIES
from tirp_core.parallel import kernel
from tirp_core.patterns import Pattern
from tirp_core.patterns.detection import Detector, lineages
from tirp_core.patterns.tree import PrefixTree
from tirp_core.scorecard.line import MOST_SIGNS, SO_FAR, Line, Sign

_END = "end"
# A sign that is going on, and the members of one instance for each of a line's endpoints.
_MOST_CARRIED = MOST_SIGNS * (1 + 2 * MOST_SIGNS)


class Spans(NamedTuple):
    """Occurrences, sorted by entity and start. One is seen just after its start."""

    entity: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def take(self, rows: np.ndarray) -> Spans:
        return Spans(self.entity[rows], self.start[rows], self.end[rows])

    def merged(self) -> Spans:
        first, end = merge_runs(self.entity.astype(np.int64), self.start, self.end)
        return Spans(self.entity[first], self.start[first], end)


class LineDetector:
    """Finds lines at some steps. Adjacent lines that differ only in their window share the work."""

    def __init__(self, packed: Packed, steps: Steps) -> None:
        self._packed, self._steps = packed, steps
        self._codes = {symbol: code for code, symbol in enumerate(packed.vocabulary)}
        offsets = packed.records.offsets
        first, stop = (steps.entity[0], steps.entity[-1] + 1) if len(steps) else (0, 0)
        rows = slice(offsets[first], offsets[stop])
        entity = np.repeat(np.arange(first, stop, dtype=np.int32), np.diff(offsets[first : stop + 1]))
        self._intervals = Spans(entity, packed.records.start[rows], packed.records.end[rows])
        # Numbers this small are sorted in one pass.
        symbol = packed.records.symbol[rows].astype(np.min_scalar_type(len(self._codes)))
        self._by_symbol = np.argsort(symbol, kind="stable")
        self._first_of_symbol = np.append(0, np.cumsum(np.bincount(symbol, minlength=len(self._codes))))

    def holds(self, lines: Sequence[Line]) -> np.ndarray:
        """[line, step]"""
        table = np.ones((len(lines), len(self._steps)), np.bool_)
        parts = [(row, line.window, part) for row, line in enumerate(lines) for part in _parts(line)]
        for part, uses in groupby(parts, itemgetter(2)):
            since = _time_since(*self._occurrences(part)[0], self._steps.entity, self._steps.tc)
            if (ended := self._packed.past.get(("ended", part))) is not None:
                since = np.fmin(since, self._steps.tc - ended[self._steps.entity])
            for row, window, _ in uses:
                table[row] &= since < np.inf if window is SO_FAR else since <= window * (1 + ROUNDING)
        table[[line.absent for line in lines]] ^= True
        return table

    def witnesses(self, line: Line) -> np.ndarray:
        """[step, sign, start or end]: the line's latest occurrence before each step, or NaN.

        An end that is not yet seen is infinite.
        """
        found = []
        for part in _parts(line):
            spans, members = self._occurrences(part, with_members=True)
            latest = _latest(*spans, self._steps.entity, self._steps.tc)
            seen = np.flatnonzero(latest >= 0)
            times = members[latest[seen]]
            own = np.full((len(self._steps), len(part.signs), 2), np.nan)
            own[seen] = np.where(times < self._steps.tc[seen, None, None], times, np.inf)
            found.append(own)
        return np.concatenate(found, axis=1)

    def carried(self, lines: Sequence[Line]) -> Past:
        """What stands for all that these lines read before each entity's one step.

        That is when each last occurred, and the few runs of its signs that a later occurrence may need.
        """
        cut = self._steps.tc
        past: dict[Hashable, np.ndarray] = {"cut": cut}
        for line in dict.fromkeys(part for own in lines for part in _parts(own)):
            spans, ended = self._occurrences(line)[0], np.full(len(cut), np.nan)
            spans = spans.take(spans.start < cut[spans.entity])
            np.fmax.at(ended, spans.entity, np.minimum(spans.end, cut[spans.entity]))
            past["ended", line] = np.fmax(ended, self._packed.past.get(("ended", line), np.nan))
            if line.relations or line.lasting:
                past["runs", line] = self._needed_runs(line)
        return past

    def _needed_runs(self, line: Line) -> np.ndarray:
        """[entity, run, sign or start or end], with NaN to fill up."""
        cut, records = self._steps.tc, _records(self._runs(line), len(self._packed.ids))
        entity = np.repeat(self._steps.entity, np.diff(records.offsets))
        needed = (records.start < cut[entity]) & (records.end >= cut[entity])
        for instances in self._detected(line, records) if line.relations else ():
            now = cut[instances["entity"]]
            live = np.flatnonzero((instances["time"] < now) & (now <= instances["next_end"]))
            # Live instances at one node differ only in how long they can wait, so the most patient will do.
            live = live[np.argsort(-instances["limit"][live], kind="stable")]
            _, best = np.unique(instances[["entity", "node"]][live], return_index=True)
            members = lineages(instances, live[best])["interval"]
            needed[members[members >= 0]] = True
        runs = np.column_stack([records.symbol, records.start, np.minimum(records.end, cut[entity])])
        table, entity = np.full((len(cut), _MOST_CARRIED, 3), np.nan), entity[needed]
        table[entity, np.arange(len(entity)) - np.searchsorted(entity, entity)] = runs[needed]
        return table

    def _runs(self, line: Line) -> list[Spans]:
        """The unbroken runs of each of the line's distinct signs."""
        runs, carried = [], self._packed.past.get(("runs", line))
        for code, sign in enumerate(dict.fromkeys(line.signs), 1):
            spans = self._spans(sign)
            if carried is not None:
                # What ended before the cut may have lost its beginning.
                spans = spans.take(~(spans.end < self._packed.past["cut"][spans.entity]))
                entity, run = np.nonzero(carried[:, :, 0] == code)
                spans = _joined([Spans(entity.astype(np.int32), *carried[entity, run, 1:].T), spans])
            runs.append(spans.merged())
        return runs

    def _detected(self, line: Line, records: Records) -> Iterator[np.ndarray]:
        detector = Detector.of(_tree(line), records, line.gap, self._packed.ids)
        return (chunk.instances for chunk in detector.chunks(self._steps.entities))

    def _occurrences(self, line: Line, with_members: bool = False) -> tuple[Spans, np.ndarray]:
        """Where a line of one sign or of related signs occurs, and [occurrence, sign, start or end]."""
        if line.relations:
            return self._instances(line, with_members)
        (sign,) = line.signs
        if line.lasting:
            (runs,) = self._runs(line)
            long_enough_at = add_time(runs.start, line.lasting)
            kept = runs.end > long_enough_at
            members = runs.take(kept)
            spans = members._replace(start=long_enough_at[kept])
        else:
            members = spans = self._spans(sign)
            if sign.is_measured and line.window != 0:
                members = spans = spans._replace(end=spans.start)
        return spans, np.column_stack(members[1:])[:, None] if with_members else np.empty(0)

    def _spans(self, sign: Sign) -> Spans:
        if sign.symbols:
            codes = [self._codes[symbol] for symbol in sign.symbols if self._codes.get(symbol)]
            rows = [self._by_symbol[slice(*self._first_of_symbol[code : code + 2])] for code in codes]
            spans = self._intervals.take(np.concatenate([np.arange(0), *rows]))
            return spans.merged() if len(rows) > 1 else spans
        series = of_entities(self._packed.measured.get(sign.variable, NO_SERIES), self._steps)
        return Spans(*_passing(*series[:3], *sign.passing))

    def _instances(self, line: Line, with_members: bool) -> tuple[Spans, np.ndarray]:
        tree, records = _tree(line), _records(self._runs(line), len(self._packed.ids))
        node = tree.pair_node[line.stages_seen - 1]
        found, members = [], [np.empty((0, len(line.signs), 2))]
        for instances in self._detected(line, records):
            index = np.flatnonzero((instances["node"] == node) & (instances["next_end"] > instances["time"]))
            found.append(instances[index])
            if with_members and len(index):
                begun = lineages(instances, index)["interval"]
                begun = begun[begun >= 0].reshape(len(index), -1)
                members.append(np.stack([records.start[begun], records.end[begun]], axis=2))
        if not found:
            return self._intervals.take(np.arange(0)), members[0]
        every = np.concatenate(found)
        order = np.lexsort((every["time"], every["entity"]))
        spans = Spans(
            every["entity"], every["time"], every["next_end" if tree.nodes[node]["open"] else "time"]
        )
        return spans.take(order), np.concatenate(members)[order] if with_members else members[0]


@lru_cache(1_024)
def _parts(line: Line) -> tuple[Line, ...]:
    """What must occur for the line to hold: its related signs together, or else each sign alone.

    Lines with the same occurrences have equal parts. A measured sign's depend on whether there is a window.
    """
    if line.relations:
        return (Line(line.signs, line.relations, line.stages, line.gap),)
    return tuple(
        Line((sign,), window=SO_FAR if sign.is_measured and line.window != 0 else 0, lasting=line.lasting)
        for sign in line.signs
    )


@lru_cache(256)
def _tree(line: Line) -> PrefixTree:
    signs = list(dict.fromkeys(line.signs))
    symbols = tuple(str(signs.index(sign) + 1) for sign in line.signs)
    # The tree marks the stages before a pattern's last interval, so the line's get one to end in.
    return PrefixTree([Pattern((*symbols, _END), line.relations + "b" * len(symbols))], _END)


def _joined(parts: list[Spans]) -> Spans:
    return Spans(*map(np.concatenate, zip(*parts, strict=True)))


def _records(signs: list[Spans], entities: int) -> Records:
    entity, start, end = _joined(signs)
    code = np.repeat(np.arange(1, len(signs) + 1, dtype=np.int32), [len(spans.start) for spans in signs])
    order = np.argsort(entity, kind="stable")
    return Records(offsets_of(entity[order], entities), code[order], start[order], end[order])


@kernel
def _passing(
    entity: np.ndarray, time: np.ndarray, value: np.ndarray, low: float, high: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each value within the limits until its entity's next value."""
    owner, start, end = np.empty(len(time), np.int32), np.empty(len(time)), np.empty(len(time))
    count = 0
    for row in range(len(time)):
        has_next = row + 1 < len(time) and entity[row + 1] == entity[row]
        # Written whether it passes or not, which spares a branch that the processor cannot guess.
        owner[count], start[count], end[count] = entity[row], time[row], time[row + 1] if has_next else np.inf
        count += (low <= value[row]) & (value[row] < high)
    return owner[:count], start[:count], end[:count]


@kernel
def _time_since(
    owner: np.ndarray, start: np.ndarray, end: np.ndarray, entity: np.ndarray, tc: np.ndarray
) -> np.ndarray:
    """At each step, the time since the latest end of a span that began before it: 0 or less during one."""
    since = np.empty(len(tc))
    span, latest = 0, -np.inf
    for step in range(len(tc)):
        if step and entity[step] != entity[step - 1]:
            latest = -np.inf
        while span < len(owner) and owner[span] < entity[step]:
            span += 1
        while span < len(owner) and owner[span] == entity[step] and start[span] < tc[step]:
            latest = max(latest, end[span])
            span += 1
        since[step] = tc[step] - latest
    return since


@kernel
def _latest(
    owner: np.ndarray, start: np.ndarray, end: np.ndarray, entity: np.ndarray, tc: np.ndarray
) -> np.ndarray:
    """At each step, the last to begin of the spans that are going on, or else the last to end; -1 if none."""
    latest = np.full(len(tc), -1)
    # Spans that have begun, each of which outlasts those above it.
    stack = np.empty(len(owner), np.int64)
    span = height = 0
    for step in range(len(tc)):
        if step and entity[step] != entity[step - 1]:
            height = 0
        while span < len(owner) and owner[span] < entity[step]:
            span += 1
        while span < len(owner) and owner[span] == entity[step] and start[span] < tc[step]:
            while height and end[stack[height - 1]] <= end[span]:
                height -= 1
            stack[height] = span
            height += 1
            span += 1
        while height > 1 and end[stack[height - 1]] < tc[step]:
            height -= 1
        if height:
            latest[step] = stack[height - 1]
    return latest
