"""Merging of one symbol's overlapping or touching intervals."""

import numpy as np

from tirp_core.parallel import kernel


def merge_runs(
    key: np.ndarray, start: np.ndarray, end: np.ndarray, keep_touching: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each merged interval, ordered by key and start, and that interval's end."""
    order = np.argsort(key, kind="stable")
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
