"""One file an entity, named by the file."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from tirp_core.files.tables.headers import key
from tirp_core.files.tables.reshaping import (
    changed,
    constant,
    joined,
    recoded,
    with_columns,
    with_roles,
)
from tirp_core.files.tables.table import Table

FILE_COLUMN = "File"
_CLOCKS = {"timestamp": "", "hours": "hour"}
_MOST_REPEATED = 0.1
"""With more rows at one time, a file holds several entities or is a long table."""
_ID_LIKE = re.compile(r"(?!varid).*(id|patient|subject|person|entity|stay|case|unit|mrn)(no|nr|number)?")


def recognise(tables: list[Table]) -> list[Table]:
    # Such files belong together though they are given one by one, or though some lack a variable.
    for clock in _CLOCKS:
        alike = [table for table in tables if _is_one_record(table) and key(table.columns[0]) == clock]
        if len(alike) > 1:
            columns = {key(column): column for table in alike for column in table.columns}.values()
            whole = joined(f"{alike[0].files[0]} and others", [_with_all(table, columns) for table in alike])
            tables = [whole if table is alike[0] else table for table in tables if table not in alike[1:]]
    return [_by_file(table, tables) if _may_lack_ids(table) else table for table in tables]


def with_file_column(table: Table, column: str, names: Sequence[str] | None = None) -> Table:
    """The table with a first column that names each row's file."""
    names = names or _spellings(table)[0]

    def add(rows: Table) -> Table:
        frame = rows.frame.copy(deep=False)
        frame.insert(0, column, recoded(rows.file_of(rows.frame.index), names))
        return replace(rows, frame=frame)

    return changed(table, add)


def _with_all(table: Table, columns: Collection[str]) -> Table:
    lacking = [column for column in columns if not table.find(column)]
    return changed(table, lambda rows: with_columns(rows, dict.fromkeys(lacking, constant(rows, ""))))


def _may_lack_ids(table: Table) -> bool:
    is_known = table.kind or table.find("SeriesID") or table.find(FILE_COLUMN)
    return not is_known and (len(table.files) > 1 or _is_one_record(table))


def _is_one_record(table: Table) -> bool:
    """Whether the table begins with its time, as one does that has no need of an ID."""
    has_id = any(_ID_LIKE.fullmatch(key(column)) for column in table.columns)
    return not (table.kind or has_id) and any(key(column) in _CLOCKS for column in table.columns[:1])


def _by_file(table: Table, study: list[Table]) -> Table:
    """The files' names become a column. It is the ID only where nothing else could be."""
    elsewhere = {
        label
        for other in study
        if other is not table
        for column in other.columns[:3]
        for label in other.distinct(column)[1].str.removesuffix(".0")
    }
    names = max(_spellings(table), key=lambda names: len(elsewhere.intersection(names)))
    named = with_file_column(table, FILE_COLUMN, names)
    if len(table.files) < 2 or not _is_one_record(table):
        return named
    clock = table.columns[0]
    long = {"VarID": "variable", "VarVal": "value"} if table.has("VarID", "VarVal") else {}
    if named.frame.duplicated([FILE_COLUMN, clock, *named.require(*long)]).mean() > _MOST_REPEATED:
        return named
    unit = {"time_unit": _CLOCKS[key(clock)]} if _CLOCKS[key(clock)] else {}
    roles = {FILE_COLUMN: "id", clock: "time"} | long
    return with_roles(named, "raw data", roles, "ignore" if long else "measurement", **unit)


def _spellings(table: Table) -> list[list[str]]:
    """The ways in which other tables may name the files: 7_vitals, 7_vitals.csv or 7."""
    paths = [PurePosixPath(name) for name in table.files]
    stems = [PurePosixPath(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) < len(stems):
        # A folder for each entity.
        stems = [
            str(path.parent) if len(set(stems)) == 1 else f"{path.parent}/{stem}"
            for path, stem in zip(paths, stems, strict=True)
        ]
    # What all names share is cut only at a number's edge, so 101 and 102 stay whole.
    end = _shared_start([stem[::-1] for stem in stems])
    without_end = [stem[: len(stem) - end] for stem in stems]
    start = _shared_start(without_end)
    found = [[path.name for path in paths], without_end, [stem[start:] for stem in without_end]]
    return [stems, *(names for names in found if len(set(names) - {""}) == len(names))]


def _shared_start(names: list[str]) -> int:
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return len("".join(letters[0] for letters in alike).rstrip("0123456789"))
