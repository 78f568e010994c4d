"""Tables made from other tables. Rows keep their numbers, so that a bad one is still found in its file."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tirp_core import limits
from tirp_core.cohort import Notice
from tirp_core.errors import LimitError
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_ROWS_A_PART = 2**32
_TEXTS = pa.dictionary(pa.int32(), pa.large_string())


def taken(table: Table, rows: np.ndarray) -> Table:
    """The rows under a mask, with their problems and those of rows that were never read."""
    if rows.all():
        return table
    gone = set(table.frame.index[~rows & table.bad])
    problems = [problem for problem in table.problems if problem[0] not in gone]
    return replace(table, frame=without_unused(table.frame[rows]), problems=problems, bad=table.bad[rows])


def part_of(table: Table, rows: np.ndarray, title: str) -> Table:
    """Some rows as a further table. What is to be said of the whole file stays with `table`."""
    in_cells = [problem for problem in table.problems if problem[1]]
    return taken(replace(table, name=f"{table.name} [{title}]", problems=in_cells, notices=[]), rows)


def with_columns(table: Table, columns: Mapping[str, Any]) -> Table:
    return replace(table, frame=table.frame.assign(**columns))


def with_roles(
    table: Table, kind: str, roles: Mapping[str, str], others: str = "ignore", **implies: Any
) -> Table:
    """The table as one of a known format. `roles` may name columns that it lacks."""
    known = {table.find(name): role for name, role in roles.items()}
    every = {
        column: known.get(column, "ignore" if is_unnamed(column) else others) for column in table.columns
    }
    return replace(table, kind=kind, roles=every, implies=implies)


def is_unnamed(column: str) -> bool:
    """An unnamed column is mostly a row number, which can give the outcome away."""
    return bool(re.fullmatch(r"Column \d+|Unnamed: \d+|index|.* \(column \d+\)", column))


def constant(table: Table, text: str) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(len(table), np.int8), pd.Index([text], dtype="str"))


def encoded(texts: Any) -> pd.Categorical:
    """Each distinct text stored once."""
    positions, distinct = pd.factorize(pd.Series(texts, dtype="str"))
    return pd.Categorical.from_codes(positions.astype(np.int32), distinct)


def recoded(codes: np.ndarray, texts: Any) -> pd.Categorical:
    """A column from what `Table.distinct` gave, with its texts changed."""
    return encoded(texts)[codes]


def first_filled(table: Table, columns: Sequence[str]) -> pd.Categorical:
    """In each row, the cell of the first of these columns that has one."""
    chosen = np.full(len(table), -1)
    every: list[pd.Series] = []
    for column in reversed(columns):
        codes, texts = table.distinct(column)
        filled = ~cells.is_blank(texts)[codes]
        chosen[filled] = codes[filled].astype(np.int64) + sum(map(len, every))
        every.append(texts)
    return recoded(chosen, pd.concat(every)).remove_unused_categories()


def changed(table: Table, change: Callable[[Table], Table], needs: Collection[str] = ()) -> Table:
    """A table changed row by row: at once or, if it is large, whenever it is scanned."""
    result, scan = change(table), table.scan
    if scan is None:
        return result

    def scan_changed(columns: Collection[str]) -> Iterator[Table]:
        return (change(replace(block, parts=table.parts)) for block in scan([*columns, *needs]))

    return replace(result, scan=scan_changed)


def blocks(table: Table, columns: Collection[str]) -> Iterator[Table]:
    """All the rows of these columns, under these very names."""
    if table.scan is None:
        yield table
        return
    spelling = {key(column): column for column in columns}
    for block in table.scan(columns):
        frame = block.frame.rename(columns=lambda name: spelling.get(key(name), name))
        yield replace(block, frame=frame[list(columns)], decimal_mark=table.decimal_mark)


def loaded(
    table: Table, columns: Collection[str], keep: Callable[[Table], np.ndarray] | None = None
) -> Table:
    """The table with all its rows, or those that `keep` marks. A large one has only these columns then."""
    if table.scan is None:
        return taken(table, keep(table)) if keep else table
    kept, size = [], 0
    for block in blocks(table, columns):
        block = taken(block, keep(block)) if keep else block
        texts = block.frame.select_dtypes("str")
        kept.append(with_columns(block, {name: encoded(column) for name, column in texts.items()}))
        if (size := size + kept[-1].frame.memory_usage().sum()) > limits.UNPACKED_BYTES:
            raise LimitError(
                f"{table.name} takes more than {limits.UNPACKED_BYTES / 1024**2:,.0f} MB. "
                "Choose the items to keep, or leave out entities or columns.",
                "items",
                "top_items",
            )
    frame = _stacked([block.frame for block in kept]) if kept else table.frame[list(columns)]
    problems = [problem for block in kept for problem in block.problems]
    bad = np.concatenate([np.zeros(0, bool), *(block.bad for block in kept)])
    # What was counted in the first rows is counted again in the blocks.
    counts = _summed([notice for block in kept for notice in block.notices])
    notices = [notice for notice in table.notices if notice.kind not in {each.kind for each in counts}]
    return replace(table, frame=frame, problems=problems, notices=notices + counts, bad=bad, scan=None)


def joined(name: str, tables: Sequence[Table]) -> Table:
    """The shards of one table."""
    if len(tables) == 1:
        return replace(tables[0], name=name)
    spans = (table.parts[-1][1] + _ROWS_A_PART for table in tables[:-1])
    shifts = list(accumulate(spans, initial=0))
    shifted = list(map(_shifted, tables, shifts, strict=True))

    def scan(columns: Collection[str]) -> Iterator[Table]:
        keys = set(map(key, columns))
        for table, shift in zip(tables, shifts, strict=True):
            present = [column for column in table.columns if key(column) in keys]
            yield from (_shifted(block, shift) for block in blocks(table, present))

    spelling = {key(column): column for column in reversed(tables[0].columns)}
    frames = [
        table.frame.rename(
            columns=lambda column: column if column in tables[0].frame else spelling[key(column)]
        )
        for table in shifted
    ]
    return replace(
        tables[0],
        name=name,
        frame=_stacked(frames),
        decimal_mark=next(
            (t.decimal_mark for t in tables if t.decimal_mark in (".", ",")), tables[0].decimal_mark
        ),
        problems=[problem for table in shifted for problem in table.problems],
        bad=np.concatenate([table.bad for table in tables]),
        notices=[notice for table in tables for notice in table.notices],
        parts=[
            (part, before + shift)
            for table, shift in zip(tables, shifts, strict=True)
            for part, before in table.parts
        ],
        scan=scan if any(table.scan for table in tables) else None,
    )


def without_unused(frame: pd.DataFrame) -> pd.DataFrame:
    """`remove_unused_categories` would sort every row to find them."""
    pruned = {}
    for name, column in frame.items():
        if column.dtype == "category":
            codes, texts = column.cat.codes.to_numpy(), column.cat.categories
            is_used = np.zeros(len(texts) + 1, bool)
            is_used[codes] = True
            positions = np.append(np.cumsum(is_used[:-1]) - 1, -1).astype(codes.dtype)
            pruned[name] = pd.Categorical.from_codes(positions[codes], texts[is_used[:-1]], validate=False)
    return pd.DataFrame(
        {name: pruned.get(name, column) for name, column in frame.items()}, frame.index, copy=False
    )


def _summed(notices: Sequence[Notice]) -> list[Notice]:
    totals: Counter[tuple[str, str]] = Counter()
    for notice in notices:
        totals[notice.kind, notice.message.rpartition(": ")[0]] += notice.count
    return [Notice(kind, f"{words}: {count:,}.", count) for (kind, words), count in totals.items()]


def _shifted(table: Table, rows: int) -> Table:
    problems = [(row + rows, column, cell, problem) for row, column, cell, problem in table.problems]
    return replace(table, frame=table.frame.set_axis(table.frame.index + rows), problems=problems)


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    index, columns = frames[0].index.append([frame.index for frame in frames[1:]]), {}
    for name in frames[0]:
        pieces = [frame[name] for frame in frames]
        if all(piece.dtype == "category" and piece.cat.categories.dtype == "str" for piece in pieces):
            columns[name] = (
                pa.chunked_array([pa.array(piece).cast(_TEXTS) for piece in pieces]).to_pandas().array
            )
        else:
            columns[name] = pd.concat(pieces).array
    return pd.DataFrame(columns, index, copy=False)
