"""The files of a folder or zip: those with the same columns are the parts of one table."""

import io
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

from tirp_core.files.tables.headers import key
from tirp_core.files.tables.reshaping import changed, constant, joined, with_columns
from tirp_core.files.tables.sources import File, decoded
from tirp_core.files.tables.table import Table

_MANY_FILES = 20
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_alike(
    files: Sequence[File], read: Callable[[File], list[Table]], encoding: str | None
) -> list[Table]:
    """Each file's tables. Many texts with one header are parsed as one: file by file would take minutes."""
    by_first_line = defaultdict(list)
    for file in files:
        stands_alone = file.large or "=" in file.name
        by_first_line[file.name if stands_alone else _first_line(file)].append(file)
    tables = []
    for alike in by_first_line.values():
        first = read(alike[0])
        if len(alike) >= _MANY_FILES and _begins_with_header(alike[0], first[0]):
            tables.append(_read_as_one(alike, read, encoding))
        else:
            tables += [*first, *(table for file in alike[1:] for table in read(file))]
    return tables


def joined_alike(source: str, tables: Sequence[Table]) -> list[Table]:
    """One table for each set of columns. A lone file is called by its own name, without its folders."""
    by_columns = defaultdict(list)
    for table in tables:
        by_columns[*sorted(map(key, table.columns))].append(table)
    groups = [group for alike in by_columns.values() for group in _by_decimal_mark(alike)]
    if len(groups) == 1:
        return [joined(source, groups[0])]
    names = [_name(source, group) for group in groups]
    shared = Counter(names)
    return [
        joined(name if shared[name] == 1 else group[0].name, group)
        for name, group in zip(names, groups, strict=True)
    ]


def with_partitions(table: Table) -> Table:
    """A folder such as `Class=1` stands for a column that the files in it leave out."""
    folders = (folder.partition("=") for folder in PurePosixPath(table.name).parts[:-1])
    values = {
        unquote(name): "" if value == _NO_PARTITION else unquote(value)
        for name, equals, value in folders
        if name and equals and not table.find(unquote(name))
    }
    if not values:
        return table
    return changed(table, lambda rows: with_columns(rows, {n: constant(rows, v) for n, v in values.items()}))


def _by_decimal_mark(tables: list[Table]) -> list[list[Table]]:
    """1.200 means one thing beside 1,5 and another beside 1.5, so such files stay apart."""
    with_points = [table for table in tables if table.decimal_mark == "."]
    if with_points and any(table.decimal_mark == "," for table in tables):
        return [with_points, [table for table in tables if table.decimal_mark != "."]]
    return [tables]


def _name(source: str, group: Sequence[Table]) -> str:
    paths = [part.lstrip("/") for table in group for part in table.files]
    if len(paths) == 1:
        return posixpath.basename(paths[0])
    folders = [folder for folder in posixpath.commonpath(paths).split("/") if folder and "=" not in folder]
    return f"{source} [{folders[-1] if folders else posixpath.basename(paths[0]) + ' and others'}]"


def _first_line(file: File) -> bytes:
    return file.data[:4000].partition(b"\n")[0]


def _begins_with_header(file: File, table: Table) -> bool:
    line = _first_line(file).decode(errors="ignore")
    return table.is_sheet and table.has_header and key(line) == key("".join(table.columns))


def _read_as_one(files: Sequence[File], read: Callable[[File], list[Table]], encoding: str | None) -> Table:
    texts, parts, notices, before = [], [], [], 0
    for file in files:
        text = decoded(file, encoding)
        texts.append(io.StringIO(text.content, newline=None).read().removesuffix("\n") + "\n")
        parts.append((file.name, before))
        notices += text.notices
        before += _row_count(texts[-1])
    (table,) = read(File(files[0].name, "".join(texts).encode()))
    return replace(table, parts=parts, notices=table.notices + notices[:1])


def _row_count(text: str) -> int:
    # A line that ends within quotation marks does not end its row.
    return sum(piece.count("\n") for piece in text.split('"')[::2])
