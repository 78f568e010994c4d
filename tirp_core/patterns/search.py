"""The miner's depth-first search, which grows a prefix tree with the same step that detection uses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import EVENT_CODE, Records
from tirp_core.parallel import WORKERS, in_threads, kernel
from tirp_core.patterns.detection import FULL, INSTANCE, extend, first_at_least, gap_limits, put_root
from tirp_core.patterns.tree import END, NODE, SAME_STAGE, link
from tirp_core.progress import Progress, silent

_MOST_HELD_AT_ONCE = 25_000_000
"""Instances, which then take 1 GB."""
_OVER_BUDGET = -2
_WORK, _PATTERNS = 0, 1


class FrequentPaths(NamedTuple):
    paths: list[list[int]]
    entities: list[int]
    instances: list[int]


@dataclass(frozen=True)
class Search:
    least_entities: int
    max_size: int
    max_gap: float | None
    only_predicting: bool
    most_instances: float
    most_patterns: int

    def run(self, records: Records, progress: Progress = silent) -> FrequentPaths | None:
        """Every frequent pattern, or None as soon as the search is over budget."""
        limit = gap_limits(records, self.max_gap)
        entities = len(records.offsets) - 1
        by_start = np.lexsort((records.start, np.repeat(np.arange(entities), np.diff(records.offsets))))
        in_time_order = (records.symbol[by_start], records.start[by_start])
        symbols = int(records.symbol.max(initial=0)) + 1
        width = 2 * self.max_size
        budget = np.array([self.most_instances, self.most_patterns], np.int64)
        spent = np.zeros((symbols, 2), np.int64)

        def below(root: int, capacity: int) -> np.ndarray | None:
            """None if `capacity` instances are too few."""
            left = budget - spent.sum(axis=0)
            found = np.empty((max(left[_PATTERNS], 0) + 2, width + 2), np.int32)
            own, path = np.zeros(2, np.int64), np.zeros(width + 1, NODE)
            if left.min() >= 0:
                settings = (root, symbols, self.least_entities, self.only_predicting)
                out = np.empty(entities + len(limit) + capacity, INSTANCE)
                status = _search(*records, limit, *in_time_order, *settings, path, out, found, own, left)
                if status == FULL and capacity < _MOST_HELD_AT_ONCE:
                    return None
                spent[root] = own if status >= 0 else budget + 1
            return found[: own[_PATTERNS]].copy()  # a view would keep the whole buffer

        share = _MOST_HELD_AT_ONCE // (WORKERS + 1)
        tried = in_threads(lambda root: below(root, share), range(symbols), progress, "Mining patterns")
        # What overflows a thread's share of the memory is searched alone, with all of it.
        results = [
            below(root, _MOST_HELD_AT_ONCE) if rows is None else rows for root, rows in enumerate(tried)
        ]
        if (spent.sum(axis=0) > budget).any():
            return None
        rows = np.concatenate([rows for rows in results if rows is not None])
        paths = [[tiep for tiep in path if tiep >= 0] for path in rows[:, 2:].tolist()]
        return FrequentPaths(paths, *rows[:, :2].T.tolist())


@kernel
def _search(
    offsets: np.ndarray,
    symbol: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    limit: np.ndarray,
    ordered_symbol: np.ndarray,
    ordered_start: np.ndarray,
    root: int,
    symbols: int,
    least: int,
    only_predicting: bool,
    path: np.ndarray,
    out: np.ndarray,
    found: np.ndarray,
    spent: np.ndarray,
    budget: np.ndarray,
) -> int:
    """Record the frequent patterns that begin with `root`, as (entities, instances, tieps...)."""
    max_size = len(path) // 2
    # By depth: the instances, the intervals begun, the next tiep to try, and each tiep's support at most.
    stop, size = np.zeros(len(path) + 1, np.int64), np.zeros(len(path), np.int64)
    cursor, hope = np.zeros(len(path), np.int64), np.zeros((len(path), 4 * symbols), np.int64)
    last_holder = np.empty(4 * symbols, np.int64)
    for entity in range(len(offsets) - 1):
        put_root(out, entity, entity)
    stop[1], hope[0, 4 * root] = len(offsets) - 1, least
    depth = 0
    while depth >= 0:
        tiep = cursor[depth]
        while tiep < 4 * symbols and hope[depth, tiep] < least:
            tiep += 1
        if tiep >= 4 * symbols or depth + 1 == len(path):
            depth -= 1
            continue
        cursor[depth] = tiep + 1
        before, child = path[depth]["tiep"], depth + 1
        if tiep & SAME_STAGE and (
            tiep & END > before & END or (tiep & END == before & END and tiep <= before)
        ):
            continue  # the same stage is reached with its tieps in their proper order
        path[child]["parent"], path[child]["tiep"] = depth, tiep
        link(path, child)
        first = stop[child]
        used = extend(path, child, offsets, symbol, start, end, limit, out, stop[depth], first, first)
        if used == FULL:
            return FULL
        holders = 0
        for index in range(first, used):
            holders += index == first or out[index]["entity"] != out[index - 1]["entity"]
        spent[_WORK] += used - first
        if spent[_WORK] > budget[_WORK] or spent[_PATTERNS] > budget[_PATTERNS]:
            return _OVER_BUDGET
        if holders < least:
            continue
        depth = child
        stop[depth + 1], size[depth], cursor[depth] = used, size[depth - 1] + (not tiep & END), 0
        if not path[depth]["open"] and (not only_predicting or (tiep >> 2 == EVENT_CODE and size[depth] > 1)):
            row = found[spent[_PATTERNS]]
            row[0], row[1] = holders, used - first
            for level in range(1, len(path)):
                row[level + 1] = path[level]["tiep"] if level <= depth else -1
            spent[_PATTERNS] += 1

        hope[depth, :] = 0
        for level in range(1, depth + 1):
            if path[depth]["open"] >> level & 1:
                closing = (path[level]["tiep"] >> 2) * 4 + END
                hope[depth, closing] = hope[depth, closing + SAME_STAGE] = least
        if only_predicting and size[depth] == max_size - 1:
            hope[depth, 4 * EVENT_CODE] = hope[depth, 4 * EVENT_CODE + SAME_STAGE] = least
        elif size[depth] < max_size:
            last_holder[:] = -1
            for index in range(first, used):
                instance = out[index]
                entity, until = instance["entity"], min(instance["next_end"], instance["limit"])
                at = first_at_least(ordered_start, offsets[entity], offsets[entity + 1], instance["time"])
                later = first_at_least(ordered_start, at, offsets[entity + 1], until)
                spent[_WORK] += (later - at) >> 4
                for interval in range(at, later):
                    opening = 4 * ordered_symbol[interval] + (ordered_start[interval] == instance["time"])
                    hope[depth, opening] += last_holder[opening] != entity
                    last_holder[opening] = entity
                if spent[_WORK] > budget[_WORK]:
                    return _OVER_BUDGET
    return 0
