"""Any source as a table. The format is told from the content, not from the file's name."""

import re
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from tirp_core.errors import TirpError
from tirp_core.files.formats import karmalego
from tirp_core.files.tables.delimited import read_delimited
from tirp_core.files.tables.excel import read_excel
from tirp_core.files.tables.parquet import frame_table, read_parquet
from tirp_core.files.tables.sources import File, Source, decoded, name_of, read_files, text_of
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.xes import read_xes

TableSource: TypeAlias = Source | pd.DataFrame
_STAY_HEADER = re.compile(rb"(?![^\n]*patient_id)[^\n]*ICULOS")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel",
    b"%PDF": "a PDF",
    rb'\[?\s*{\s*"': "a JSON",
}


def read_table(source: TableSource, header: bool | None = None) -> Table:
    """`header` says whether the first row holds names; None lets that row tell."""
    if isinstance(source, pd.DataFrame):
        return frame_table("the table", source)
    files = read_files(source)
    if files[0].name.lower().endswith(".psv") and _STAY_HEADER.match(files[0].data):
        tables = [_stays(name_of(source), files)]
    else:
        tables = [_read_file(file, header) for file in files]
    # Arrow would otherwise keep the parser's scratch memory, several times the table's size.
    pa.default_memory_pool().release_unused()
    return tables[0] if len(tables) == 1 else _joined(name_of(source), tables)


def preview(source: TableSource, header: bool | None = None, rows: int = 20) -> pd.DataFrame:
    """A table's first rows as text, under the column names that a mapping uses."""
    return read_table(source, header).frame.head(rows).astype("str")


def _read_file(file: File, header: bool | None) -> Table:
    if file.data.startswith(b"PAR1"):
        return read_parquet(file)
    if file.data.startswith(b"PK\x03\x04"):
        return read_excel(file, header)
    for mark, kind in _OTHER_FORMATS.items():
        if re.match(mark, file.data):
            raise TirpError(f"{file.name} is {kind} file. Save the table as CSV, .xlsx or Parquet.")
    text, notices = decoded(file)
    if re.match(r"\s*<(\?xml|log\b|!)", text[:4000]):
        # XML declares its own encoding.
        return read_xes(file)
    table = _read_text(file, text, header)
    table.notices += notices
    return table


def _read_text(file: File, text: str, header: bool | None) -> Table:
    top = text[:4000]
    if karmalego.INTERVALS_MARK.search(top):
        return karmalego.read_karmalego_intervals(file.name, text)
    if karmalego.PATTERN_LINE.search("\n".join(top.strip().splitlines()[:2])) and "[" in top:
        return karmalego.read_miner_output(file.name, text)
    return read_delimited(file.name, text, header)


def _joined(name: str, tables: list[Table]) -> Table:
    """The shards of one table."""
    for table in tables:
        if set(table.columns) != set(tables[0].columns):
            raise TirpError(
                f"{name} holds different tables, such as {tables[0].name} and {table.name}. "
                "Give them as separate files."
            )
    lengths = (max([0, *table.frame.index[-1:], *(row for row, *_ in table.problems)]) for table in tables)
    shifted = list(zip(tables, accumulate(lengths, initial=0), strict=False))
    return Table(
        name,
        pd.concat(table.frame.set_axis(table.frame.index + before) for table, before in shifted),
        tables[0].has_header,
        tables[0].decimal_mark,
        [(row + before, *rest) for table, before in shifted for row, *rest in table.problems],  # type: ignore[misc]
        notices=[notice for table in tables for notice in table.notices],
        parts=[(table.name, before) for table, before in shifted],
        is_sheet=tables[0].is_sheet,
    )


def _stays(name: str, files: list[File]) -> Table:
    """PhysioNet's one file a stay, parsed as one text: file by file would take minutes."""
    blocks, parts, before, header = [], [], 0, None
    for file in files:
        lines = file.data.removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]
        header = header or lines[0]
        if lines[0] != header:
            raise TirpError(f"{file.name} does not begin with the same header as {files[0].name}.")
        stay = PurePosixPath(file.name).stem.encode(errors="replace") + b"|"
        blocks.append(
            b"\n".join([b"patient_id|" + header, *(line.strip() and stay + line for line in lines[1:])])
        )
        parts.append((file.name, before))
        before += len(lines)
    table = read_delimited(name, text_of(File(name, b"\n".join(blocks))), True)
    table.parts = parts
    return table
