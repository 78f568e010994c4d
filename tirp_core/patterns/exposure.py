"""Who is exposed to which pattern when each event comes: in whom that event would complete it."""

from typing import Literal, NamedTuple

import numpy as np

from tirp_core.cohort import Cohort, TimeGrid, add_time, record_bounds
from tirp_core.cohort.merging import merge_runs
from tirp_core.patterns.rates import RiskSets
from tirp_core.patterns.tree import PrefixTree

_SHARE_UNSILENT = 0.1


class FollowUp(NamedTuple):
    start: np.ndarray
    length: np.ndarray
    """Up to the record's end or a case's `silence`; -1 for an entity without a record."""
    is_case: np.ndarray
    silence: float
    """How long before their events nearly all cases' intervals stop, as where the event was appended."""
    sets: RiskSets

    @classmethod
    def of(cls, cohort: Cohort, grid: TimeGrid) -> FollowUp:
        start, end, event = record_bounds(cohort, grid)
        rows, last = cohort.intervals, np.full(len(cohort), np.nan)
        np.fmax.at(last, rows["entity"], np.maximum(rows["end"], add_time(rows["start"], grid.tick)))
        quiet = add_time(event, -last)
        quiet = quiet[~np.isnan(quiet)].clip(0)
        silence = float(np.quantile(quiet, _SHARE_UNSILENT, method="lower")) if len(quiet) else 0.0
        until = np.where(np.isnan(event), end, add_time(event, -silence))
        length = np.nan_to_num(add_time(until, -start), nan=-1)
        is_case = ~np.isnan(event) & (length > 0)
        return cls(start, length, is_case, silence, RiskSets.of(length, is_case))


class Exposure:
    """Counts of the exposed, and of their events, for a tree of predicting patterns.

    If cases fall silent before the event, all their intervals end then, which would make every ending look
    like a warning. So everyone is judged as if their record stopped as long before each event.
    """

    def __init__(self, tree: PrefixTree, follow_up: FollowUp, max_gap: float | None) -> None:
        self._follow_up = follow_up
        distinct, self._row_of_pattern = np.unique(tree.bodies, return_inverse=True)
        # A node's row as a last prefix, and as the prefix before it, whose open intervals a silence ends.
        self._rows = np.full((2, len(tree.nodes)), -1)
        self._rows[0, distinct] = np.arange(len(distinct))
        if follow_up.silence:
            ended = np.flatnonzero(tree.nodes["open"][tree.bodies] == 0)
            self._rows[1, tree.pair_node[tree.first_pair[ended + 1] - 2]] = self._row_of_pattern[ended]
        # The gap must reach the event itself, unless the silence alone would use it up.
        self._gap_used = follow_up.silence if follow_up.silence < (max_gap or np.inf) else 0.0
        self._changes, self._events = np.zeros((2, len(distinct), len(follow_up.sets.times) + 1), np.int32)

    def add(self, instances: np.ndarray) -> None:
        """Take in all the instances of some entities."""
        follow_up = self._follow_up
        kind, index = np.nonzero(self._rows[:, instances["node"]] >= 0)
        own = instances.take(index)
        row, entity = self._rows[kind, own["node"]], own["entity"]
        began = follow_up.start[entity]

        def reached(time: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
            return np.searchsorted(follow_up.sets.times, add_time(time, -began), side)

        last = np.searchsorted(follow_up.sets.times, follow_up.length, "right")[entity]
        lapsed = reached(own["limit"] - self._gap_used, "left")
        first, stop = reached(own["time"], "right"), np.minimum(reached(own["next_end"], "right"), lapsed)
        stop = np.minimum(stop, last)
        live = np.flatnonzero(first < stop)
        key = entity[live].astype(np.int64) * len(self._changes) + row[live]
        merged, ends = merge_runs(key, first[live].astype(float), stop[live].astype(float))
        spell, stop = live[merged], ends.astype(np.int64)
        np.add.at(self._changes, (row[spell], first[spell]), 1)
        np.add.at(self._changes, (row[spell], stop), -1)
        to_event = follow_up.is_case[entity[spell]] & (stop == last[spell])
        np.add.at(self._events, (row[spell][to_event], stop[to_event] - 1), 1)

    @property
    def exposed(self) -> np.ndarray:
        """[pattern, risk set]"""
        return self._changes.cumsum(axis=1, dtype=np.int32)[self._row_of_pattern, :-1]

    @property
    def events(self) -> np.ndarray:
        """[pattern, risk set]"""
        return self._events[self._row_of_pattern, :-1]
