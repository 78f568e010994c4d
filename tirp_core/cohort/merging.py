"""Merging of one symbol's overlapping or touching intervals."""

import numpy as np

from tirp_core.parallel import kernel


def may_merge(entity: np.ndarray, symbol: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For rows in order of entity: those of entities in which an interval begins before its last one is over.

    Most entities have none, and this test costs a fraction of merging them.
    """
    order = np.argsort(symbol, kind="stable")
    ordered = entity[order]
    clashes = (start[order[1:]] <= end[order[:-1]]) & (ordered[1:] == ordered[:-1])
    has_clash = np.zeros(entity.max(initial=0) + 1, bool)
    has_clash[ordered[1:][clashes]] = True
    return has_clash[entity]


def merge_runs(
    key: np.ndarray, start: np.ndarray, end: np.ndarray, keep_touching: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each merged interval, ordered by key and start, and that interval's end."""
    order = np.argsort(key, kind="stable")
    if not len(order):
        # Loading the kernel would take longer than reading a small file.
        return order, end
    # Files are mostly in time order already, which spares the much slower sort by two keys.
    if ((np.diff(start[order]) < 0) & (np.diff(key[order]) == 0)).any():
        order = np.lexsort((start, key))
    merged_end = end[order]
    opens = _sweep(key[order], start[order], merged_end, keep_touching)
    return order[opens], merged_end[opens]


@kernel
def _sweep(key: np.ndarray, start: np.ndarray, end: np.ndarray, keep_touching: bool) -> np.ndarray:
    opens = np.zeros(len(key), np.bool_)
    first = -1
    for row in range(len(key)):
        joins = start[row] < end[first] if keep_touching else start[row] <= end[first]
        if first >= 0 and key[row] == key[first] and joins:
            end[first] = max(end[first], end[row])
        else:
            opens[row] = True
            first = row
    return opens
