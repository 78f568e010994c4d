"""Every variable's states as one table of intervals, built without copies of the whole."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tirp_core.abstraction.series import Series
from tirp_core.abstraction.variable import StateSpans, Variable
from tirp_core.parallel import in_threads, kernel

_ROWS_WORTH_THREADS = 100_000


def with_states(
    given: pd.DataFrame,
    rules: Mapping[str, Variable],
    symbols: Mapping[str, tuple[str, ...]],
    measured: dict[str, Series],
    ends: np.ndarray,
) -> pd.DataFrame:
    """The `given` intervals and the states, up to each entity's end. `measured` is used up."""
    every = [*given["symbol"].cat.categories, *(symbol for own in symbols.values() for symbol in own)]
    code_of = {symbol: code for code, symbol in enumerate(dict.fromkeys(every))}

    def within_record(name: str) -> StateSpans:
        entity, state, start, end = rules[name].spans(measured.pop(name))
        codes = np.array([code_of[symbol] for symbol in symbols[name]], np.int32)
        spans = StateSpans(entity, codes[state], start, np.minimum(end, ends[entity]))
        inside = spans.start < spans.end
        return spans if inside.all() else StateSpans(*(column[inside] for column in spans))

    names = [name for name in rules if name in measured]
    is_large = sum(measured[name].size for name in names) > _ROWS_WORTH_THREADS
    kinds = {"entity": np.int32, "symbol": np.int32, "start": float, "end": float}
    own = given.assign(symbol=given["symbol"].cat.codes)
    parts = [StateSpans(*(own[name].to_numpy(kind, copy=True) for name, kind in kinds.items()))]
    parts += in_threads(within_record, names) if is_large else map(within_record, names)

    counts = sum(
        (np.bincount(part.entity, minlength=len(ends)) for part in parts), np.zeros(len(ends), np.int64)
    )
    code, start, end = np.empty(counts.sum(), np.int32), np.empty(counts.sum()), np.empty(counts.sum())
    next_row = np.cumsum(counts) - counts
    while parts:
        _place(*parts.pop(0), next_row, code, start, end)
    table = {
        "entity": np.repeat(np.arange(len(ends), dtype=np.int32), counts),
        "symbol": pd.Categorical.from_codes(code, pd.Index(list(code_of), dtype="str"), validate=False),
        "start": start,
        "end": end,
    }
    return pd.DataFrame(table, copy=False)


@kernel
def _place(
    entity: np.ndarray,
    code: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    next_row: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> None:
    for at in range(len(entity)):
        row = next_row[entity[at]]
        codes[row], starts[row], ends[row] = code[at], start[at], end[at]
        next_row[entity[at]] = row + 1
