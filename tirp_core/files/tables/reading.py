"""Any sources as tables. The format is told from the content, not from the file's name."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa

from tirp_core.cohort import Notice
from tirp_core.cohort.notices import first_few, listed
from tirp_core.errors import TirpError
from tirp_core.files.formats import meds, registry
from tirp_core.files.tables.delimited import read_delimited, read_large_delimited
from tirp_core.files.tables.folders import joined_alike, read_alike, with_partitions
from tirp_core.files.tables.headers import known_names
from tirp_core.files.tables.parquet import frame_table, read_parquet
from tirp_core.files.tables.reshaping import loaded
from tirp_core.files.tables.sources import PARQUET, File, Source, decoded, name_of, read_files
from tirp_core.files.tables.statistical import read_statistical
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.workbooks import OLD_EXCEL, read_workbook

type TableSource = Source | pd.DataFrame
_REFUSED = {
    rb"%PDF-": "a PDF file",
    rb'\[?\s*{\s*"': "a JSON file",
    # Zero bytes near the start, unless it is the mark of UTF-16 or UTF-32.
    rb"(?s)(?!\xff\xfe|(\0\0)?\xfe\xff).{0,100}\0.?\0": "not text, Excel or Parquet",
}


def read_tables(
    sources: Sequence[TableSource],
    headers: Mapping[str, bool | None] | None = None,
    encoding: str | None = None,
    split: str | None = None,
) -> list[Table]:
    """Every table of every source, under distinct names. Those in other tools' formats come with roles.

    `headers` says, by a table's name, whether its first row holds names; otherwise that row tells.
    """
    reader = _Reader((headers or {}).get, encoding)
    tables = [table for source in sources for table in reader.tables(source)]
    return _named_apart(meds.of_split(registry.recognised(tables), split))


def read_table(source: TableSource, encoding: str | None = None) -> Table:
    """A source that is to be one table, with all its rows. Of several, the one with our column names."""
    tables = registry.recognised(_Reader(lambda _: None, encoding).tables(source))
    ours = [table for table in tables if table.roles or known_names(table.columns) >= 2]
    if len(tables) > 1 and len(ours) != 1:
        raise TirpError(
            f"{name_of(source)} holds different tables: {first_few([table.name for table in tables])}. "
            "Give the one that is meant as a file of its own."
        )
    table = (ours or tables)[0]
    others = [other.name for other in tables if other is not table]
    table.notices += listed("sheets", others, f"Only {table.name} was read, and not {{}}.")
    return loaded(table, table.columns)


@dataclass(frozen=True)
class _Reader:
    header_of: Callable[[str], bool | None]
    encoding: str | None

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError, ValueError:
            message = f"'{self.encoding}' is not an encoding, as cp1251 and shift_jis are."
            raise TirpError(message, "encoding") from None

    def tables(self, source: TableSource) -> list[Table]:
        if isinstance(source, pd.DataFrame):
            return [frame_table("the table", source)]
        if hasattr(source, "__arrow_c_stream__"):
            return [frame_table("the table", pa.table(source).to_pandas())]
        files, notices = read_files(source)
        name = name_of(source)
        if len(files) == 1:
            tables = self._in_file(files[0], name)
        else:
            tables = joined_alike(
                name, read_alike(files, lambda file: self._in_file(file, name), self.encoding)
            )
        # Arrow would otherwise keep the parser's scratch memory, several times the table's size.
        pa.default_memory_pool().release_unused()
        token = object()
        return [replace(table, source=token) for table in _without_notes(tables, notices)]

    def _in_file(self, file: File, source: str) -> list[Table]:
        def header_of(name: str) -> bool | None:
            said = map(self.header_of, (name, PurePosixPath(name).name, source))
            return next((header for header in said if header is not None), None)

        if file.data.startswith((b"PK\x03\x04", OLD_EXCEL)):
            return read_workbook(file.whole(), header_of)
        table = read_parquet(file) if PARQUET.match(file.data) else read_statistical(file, self.encoding)
        if table is None:
            table = self._text_table(file, header_of(file.name))
        return [with_partitions(table)]

    def _text_table(self, file: File, header: bool | None) -> Table:
        for mark, kind in _REFUSED.items():
            if re.match(mark, file.data):
                raise TirpError(f"{file.name} is {kind}. Save the table as CSV in UTF-8, .xlsx or Parquet.")
        text = decoded(file, self.encoding)
        table = registry.parsed(file, text.content)
        if table is None and file.large:
            # First lines that are plain ASCII say nothing of the rest.
            encoding = self.encoding if self.encoding and file.data.isascii() else text.encoding
            table = read_large_delimited(file, text.content, header, encoding)
            if table is None:
                return self._text_table(file.whole(), header)
        if table is None:
            table = read_delimited(file.name, text.content, header)
        table.notices += text.notices
        return table


def _without_notes(tables: list[Table], notices: list[Notice]) -> list[Table]:
    """Beside real tables, a single column of words is a sheet of notes."""
    notes = [table for table in tables if len(table.columns) == 1 and table.has_header and _is_words(table)]
    kept = [table for table in tables if table not in notes]
    if not kept:
        kept, notes = tables, []
    names = [table.name for table in notes]
    notices += [notice for table in notes for notice in table.notices]
    max(kept, key=len).notices += [*notices, *listed("sheets", names, "Left out as notes, not tables: {}.")]
    return kept


def _is_words(table: Table) -> bool:
    return not table.frame.iloc[:20, 0].astype("str").str.fullmatch(r"[-0-9.,]+").any()


def _named_apart(tables: list[Table]) -> list[Table]:
    seen: Counter[str] = Counter()
    for table in tables:
        seen[table.name] += 1
        if seen[table.name] > 1:
            name = f"{table.name} ({seen[table.name]})"
            if table.files == [table.name]:
                table.parts = [(name, 0)]
            table.name = name
    return tables
