"""Mining frequent patterns, with settings that adapt to the data unless they are given."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tirp_core import limits
from tirp_core.cohort import (
    Cohort,
    Duration,
    Notice,
    TimeAxis,
    TimeGrid,
    fit_grid,
    pack,
    record_bounds,
    round_duration,
)
from tirp_core.cohort.names import TRENDS, scaled_levels
from tirp_core.errors import LimitError, TirpError
from tirp_core.patterns.closure import is_closed
from tirp_core.patterns.holdings import gap_length
from tirp_core.patterns.pattern import Pattern
from tirp_core.patterns.search import Search
from tirp_core.patterns.tree import from_tieps
from tirp_core.progress import Progress, silent

_TRIAL_ENTITIES = 200
_ADAPTIVE_PATTERNS = 15_000
_ADAPTIVE_INSTANCES_IN_ALL = 400_000_000
_ADAPTIVE_INSTANCES_AN_ENTITY = (5_000, 40_000)


@dataclass(frozen=True)
class Mining:
    """The patterns found, and the settings that found them."""

    patterns: list[Pattern]
    min_support: float
    max_size: int
    max_gap: float | None
    left_out: int
    """How many ordinary states were not mined."""
    notices: list[Notice]

    def notice(self, patterns: int, entities: int, among: str, axis: TimeAxis) -> Notice:
        size = "any size" if self.max_size == limits.PATTERN_SIZE else f"up to {self.max_size} intervals"
        gap = "any gap" if self.max_gap is None else f"gaps under {axis.in_words(self.max_gap)}"
        source = f"{entities:,} {'cases' if among == 'cases' else 'entities'}"
        message = f"Mined {patterns:,} patterns from {source}: support {self.min_support:.3g}, {size}, {gap}."
        if self.left_out:
            message += f" Ordinary states, such as 'medium', were left out: {self.left_out:,}."
        return Notice("mined", message, patterns)


def mine(
    cohort: Cohort,
    min_support: float | None = None,
    *,
    max_size: int | None = None,
    max_gap: Duration | None = None,
    among: str = "cases",
    keep: str = "event",
    closed: bool = False,
    grid: TimeGrid | None = None,
    horizon: float | None = None,
    slack: float = 1.0,
    progress: Progress = silent,
) -> Mining:
    """Every pattern held by at least `min_support` of the cases, or of all entities.

    Parameters
    ----------
    cohort : intervals. Read it with `keep_touching=True` to count as KarmaLego does.
    min_support : a share. Without it, it and any other unset setting adapt to the data.
    max_size : the most intervals in a pattern, with the event.
    max_gap : each next start must come sooner than this after an instance's earliest end.
    among : "cases" or "all".
    keep : "event" for the patterns that predict the event, or "all".
    closed : leave out a pattern if a longer one holds it and has the same entities.
    horizon : the shortest gap that adapting may choose.
    slack : lowers the threshold by this factor, so that the result holds whatever would be frequent in a
        part of the cohort that large.

    Examples
    --------
    >>> import pandas as pd
    >>> from tirp_core import build_cohort
    >>> rows = pd.DataFrame({"id": 7, "symbol": ["A", "B", "999"], "start": [0, 3, 9], "end": [5, 4, 9]})
    >>> [pattern.in_words() for pattern in mine(build_cohort(rows), 1.0, closed=True).patterns]
    ['B during A, then 999']
    """
    _check(cohort, min_support, max_size, among, keep)
    grid = grid or fit_grid(cohort)
    gap = gap_length(cohort, max_gap)
    mined = cohort.take(cohort.is_case) if among == "cases" else cohort
    symbols = mined.symbols
    predicting = keep == "event"
    if min_support is None:
        min_support, max_size, gap, symbols = _adapt(cohort, mined, grid, max_size, gap, horizon, predicting)
    vocabulary = [cohort.event_symbol, *symbols]
    max_size = max_size or limits.PATTERN_SIZE
    least = least_holders(min_support, len(mined) * slack)
    search = Search(least, max_size, gap, predicting, limits.MINED_INSTANCES, limits.MINED_PATTERNS)
    found = search.run(pack(mined, grid, vocabulary), progress)
    if found is None:
        raise LimitError(
            f"Mining at a support of {min_support:g} would pass {limits.MINED_PATTERNS:,} patterns or "
            f"{limits.MINED_INSTANCES:,} instances, or need too much memory. "
            "Raise the support, or lower the size or the gap.",
            "min_support",
            "max_size",
            "max_gap",
        )
    patterns = [
        Pattern(*from_tieps(path, vocabulary), entities / len(mined), instances / entities)
        for path, entities, instances in zip(*found, strict=True)
    ]
    if closed:
        patterns = list(compress(patterns, is_closed(patterns, found.entities)))
    mining = Mining(
        sorted(patterns, key=len), min_support, max_size, gap, len(mined.symbols) - len(symbols), []
    )
    mining.notices.append(mining.notice(len(patterns), len(mined), among, cohort.axis))
    return mining


def least_holders(min_support: float, entities: float) -> int:
    """How many of the entities a pattern needs; 0.1 of 30 is 3, whatever binary fractions make of it."""
    return max(1, math.ceil(round(min_support * entities, 9)))


def _check(cohort: Cohort, min_support: float | None, max_size: int | None, among: str, keep: str) -> None:
    if among not in ("cases", "all") or keep not in ("event", "all"):
        raise TirpError("Mine among 'cases' or 'all', and keep 'event' or 'all'.")
    if min_support is not None and not 0 < min_support <= 1:
        raise TirpError(
            f"The support must be a share above 0 and up to 1, not {min_support:g}.", "min_support"
        )
    if max_size is not None and not 1 <= max_size <= limits.PATTERN_SIZE:
        raise TirpError(f"The size must be from 1 to {limits.PATTERN_SIZE}, not {max_size}.", "max_size")
    if not cohort.is_case.any() and (among, keep) != ("all", "all"):
        raise TirpError(
            f"No entity has the event (symbol {cohort.event_symbol}). Name the event's symbol, "
            "or mine without one, among all entities and keeping all patterns.",
            "event",
            "among",
            "keep",
        )


def _adapt(
    cohort: Cohort,
    mined: Cohort,
    grid: TimeGrid,
    max_size: int | None,
    max_gap: float | None,
    horizon: float | None,
    predicting: bool,
) -> tuple[float, int, float | None, list[str]]:
    """The most generous (support, size, gap, symbols) whose trial on a sample stays within budget."""
    trial = mined.take(np.random.default_rng(0).permutation(len(mined))[:_TRIAL_ENTITIES])
    instances = len(trial) * np.clip(_ADAPTIVE_INSTANCES_IN_ALL / len(cohort), *_ADAPTIVE_INSTANCES_AN_ENTITY)
    busiest = int(np.bincount(cohort.intervals["entity"], minlength=1).max())
    gaps = [max_gap] if max_gap else [None, *_shrinking_gaps(cohort, grid, horizon)]
    off_middle, outer = (_notable_symbols(mined, reach) for reach in (0, 0.5))
    ladder = [(0.1, size, gap, off_middle) for gap in gaps for size in (4, 3)]
    lowest = round(float(np.clip(20 / len(mined), 0.03, 0.1)), 2)
    ladder += [(support, 3, gaps[-1], outer) for support in sorted({lowest, 0.1, 0.2, 0.35, 0.5})]
    ladder.append((0.05, 2, gaps[-1], off_middle))
    for support, size, gap, symbols in ladder:
        support, size = min(1.0, max(support, 3 / len(mined))), max_size or size
        # Without a gap, instances grow as a power of a record's length, and new records may be longer.
        if gap is None and math.comb(2 * busiest, size - 1) > limits.INSTANCES_PER_ENTITY:
            continue
        search = Search(
            least_holders(support, len(trial)), size, gap, predicting, instances, _ADAPTIVE_PATTERNS
        )
        if search.run(pack(trial, grid, [cohort.event_symbol, *symbols])) is not None:
            break
    return support, size, gap, symbols


def _notable_symbols(cohort: Cohort, reach: float) -> list[str]:
    """The symbols, less ordered states within `reach` of their scale's middle, and then less trends too."""
    levels = scaled_levels(cohort.names)
    return [
        symbol
        for symbol in cohort.symbols
        if abs(levels.get(symbol, 1)) > reach and not (reach and cohort.name(symbol).state in TRENDS)
    ]


def _shrinking_gaps(cohort: Cohort, grid: TimeGrid, horizon: float | None) -> Iterator[float]:
    start, end, _ = record_bounds(cohort, grid)
    length = float(np.nanmedian(end - start))
    shortest = horizon or max(2 * grid.step, length / 50)
    while (length := length / 2) > 1.5 * shortest:
        yield round_duration(length, grid.axis)
    yield shortest
