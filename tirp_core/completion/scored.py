"""Scored instances, and their probabilities and times step by step, a bounded block at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tirp_core.completion.bins import DurationBins, bin_of
from tirp_core.completion.observed import Observed
from tirp_core.parallel import kernel

_BLOCK_ROWS = 1_000_000
_LEAST_ODDS, _MOST_ODDS = np.float32(1e-6), np.float32(1e6)


class Curves(NamedTuple):
    """An item's value after a wait in bin `b` is `scale[item] * table[row[item], b]`."""

    scale: np.ndarray
    row: np.ndarray
    table: np.ndarray


class Scored(NamedTuple):
    """A row for each item: an instance of a pair that is live at `tc[first:stop]`."""

    instance: np.ndarray
    pair: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    since: np.ndarray
    odds: Curves
    time: Curves

    def only(self, kept: np.ndarray) -> Scored:
        """The items under a mask: the others are never live."""
        return self._replace(stop=np.where(kept, self.stop, self.first))


class Block(NamedTuple):
    """A row for each item at each step. `steps[i]` has the rows `offsets[i]:offsets[i + 1]`, never none."""

    steps: np.ndarray
    offsets: np.ndarray
    item: np.ndarray
    probability: np.ndarray
    time: np.ndarray

    def spread(self, per_step: np.ndarray) -> np.ndarray:
        """Each step's value on each of its rows."""
        return np.repeat(per_step, np.diff(self.offsets))

    def total(self, per_row: np.ndarray) -> np.ndarray:
        """The sum over each step's rows."""
        return np.add.reduceat(per_row, self.offsets[:-1], dtype=np.float64)


def curves_from(factors: np.ndarray, first_row: np.ndarray, seen: Observed) -> Curves:
    """Multiply out each item's gaps, which leaves only its wait to look up."""
    scale, row = np.empty(len(seen.items.pair), np.float32), np.empty(len(seen.items.pair), np.int32)
    _multiply_gaps(factors, first_row, *seen.items, seen.gaps, scale, row)
    return Curves(scale, row, factors)


def blocks(scored: Scored, tc: np.ndarray, bins: DurationBins) -> Iterator[Block]:
    if not len(scored.pair):
        return
    low, high = scored.first.min(), scored.stop.max()
    born, died = (np.bincount(edge - low, minlength=high - low + 1) for edge in (scored.first, scored.stop))
    offsets = np.append(0, np.cumsum(np.cumsum(born - died)[:-1]))
    first = 0
    while offsets[first] < offsets[-1]:
        stop = min(np.searchsorted(offsets, offsets[first] + _BLOCK_ROWS), high - low)
        local = offsets[first : stop + 1] - offsets[first]
        out = [np.empty(local[-1], kind) for kind in (np.int32, np.float32, np.float32)]
        timing = (scored.first, scored.stop, scored.since, tc, 1 / bins.step, bins.lookup)
        _expand(*timing, *scored.odds, *scored.time, low + first, local[:-1].copy(), *out)
        filled = np.flatnonzero(np.diff(local))
        yield Block(low + first + filled, np.append(local[filled], local[-1]), *out)
        first = stop


@kernel
def _multiply_gaps(
    factors: np.ndarray,
    first_row: np.ndarray,
    item_live: np.ndarray,
    item_pair: np.ndarray,
    gaps: np.ndarray,
    scale: np.ndarray,
    wait_row: np.ndarray,
) -> None:
    for item in range(len(item_pair)):
        first, last = first_row[item_pair[item]], first_row[item_pair[item] + 1] - 1
        product = 1.0
        for row in range(first, last):
            product *= factors[row, gaps[item_live[item], row - first]]
        scale[item], wait_row[item] = min(max(product, 1e-12), 1e12), last


@kernel
def _expand(
    first: np.ndarray,
    stop: np.ndarray,
    since: np.ndarray,
    tc: np.ndarray,
    per_step: float,
    lookup: np.ndarray,
    odds_scale: np.ndarray,
    odds_row: np.ndarray,
    odds_table: np.ndarray,
    time_scale: np.ndarray,
    time_row: np.ndarray,
    time_table: np.ndarray,
    low: int,
    cursor: np.ndarray,
    out_item: np.ndarray,
    out_probability: np.ndarray,
    out_time: np.ndarray,
) -> None:
    # Unsigned indexes spare a test for negative ones in the product's hottest loop.
    for item in range(len(first)):
        odds_at, time_at = np.uint32(odds_row[item]), np.uint32(time_row[item])
        item_odds, item_time, item_since = odds_scale[item], time_scale[item], since[item]
        for step in range(max(first[item], low), min(stop[item], low + len(cursor))):
            wait = bin_of(tc[np.uint64(step)] - item_since, per_step, lookup)
            odds = min(max(item_odds * odds_table[odds_at, wait], _LEAST_ODDS), _MOST_ODDS)
            row = np.uint64(cursor[np.uint64(step - low)])
            cursor[np.uint64(step - low)] += 1
            out_item[row] = item
            out_probability[row] = odds / (np.float32(1) + odds)
            out_time[row] = item_time * time_table[time_at, wait]
