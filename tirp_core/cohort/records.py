"""Records as the flat arrays that kernels read."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort.cohort import Cohort, offsets_of
from tirp_core.cohort.grid import TimeGrid, record_bounds
from tirp_core.cohort.merging import merge_runs
from tirp_core.cohort.time import add_time
from tirp_core.parallel import in_threads

EVENT_CODE = 0
_ROWS_AT_ONCE = 300_000


class Records(NamedTuple):
    """Intervals sorted by entity, symbol and start. One symbol's intervals never overlap.

    Nor do they touch, unless the cohort `keeps_touching`.
    """

    offsets: np.ndarray
    symbol: np.ndarray
    """Positions in a vocabulary that begins with the event."""
    start: np.ndarray
    end: np.ndarray


def pack(cohort: Cohort, grid: TimeGrid, vocabulary: Sequence[str]) -> Records:
    """The cohort's intervals, the event's among them. Symbols outside the vocabulary are left out."""
    table = cohort.intervals
    known = pd.Index(vocabulary[1:], dtype="str").get_indexer(table["symbol"].cat.categories)
    codes, event = table["symbol"].cat.codes.to_numpy(), record_bounds(cohort, grid).event
    entity, start, end = (table[name].to_numpy() for name in ("entity", "start", "end"))
    first_row = offsets_of(entity, len(cohort))

    def of_entities(edges: tuple[int, int]) -> Records:
        rows = np.arange(first_row[edges[0]], first_row[edges[1]])
        rows = rows[known[codes[rows]] >= 0]
        own = (entity[rows] - edges[0], known[codes[rows]] + 1, start[rows], end[rows], event[slice(*edges)])
        return pack_arrays(*own, grid.tick, cohort.keeps_touching)

    # In parts, since sorting all at once takes several times the memory of the result.
    edges = np.linspace(0, len(cohort), len(table) // _ROWS_AT_ONCE + 2).astype(np.int64).tolist()
    offsets, *columns = zip(*in_threads(of_entities, pairwise(edges)), strict=True)
    lengths = np.concatenate([np.diff(own) for own in offsets])
    return Records(np.append(0, np.cumsum(lengths)), *map(np.concatenate, columns))


def pack_arrays(
    entity: np.ndarray,
    symbol: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    event: np.ndarray,
    tick: float,
    keep_touching: bool = False,
) -> Records:
    """Widen instants, end everything by its entity's `event` time, add the event itself, and merge."""
    cases = np.flatnonzero(~np.isnan(event))
    latest = np.append(event[entity], np.full(len(cases), np.nan))
    entity, symbol = np.append(entity, cases), np.append(symbol, np.full(len(cases), EVENT_CODE))
    start, end = np.append(start, event[cases]), np.append(end, event[cases])
    instant = start == end
    end[instant] = np.maximum(add_time(start[instant], tick), np.nextafter(start[instant], np.inf))
    key = entity.astype(np.int64) * (symbol.max(initial=0) + 1) + symbol
    first, end = merge_runs(key, start, np.fmin(end, latest), keep_touching)
    return Records(offsets_of(entity[first], len(event)), symbol[first].astype(np.int32), start[first], end)
