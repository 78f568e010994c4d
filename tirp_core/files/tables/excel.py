"""Excel workbooks."""

import io
import re
import zipfile
from collections import Counter
from itertools import islice

import pandas as pd

from tirp_core.cohort import Notice
from tirp_core.errors import LimitError, TirpError
from tirp_core.files.tables.delimited import text_table
from tirp_core.files.tables.headers import ROWS_SEARCHED, find_header, known_names
from tirp_core.files.tables.sources import File, check_unpacked, decoding, read_member
from tirp_core.files.tables.table import Table

_MOST_CELLS = 20_000_000
_COLUMN = re.compile(rb"""\br\s*=\s*["']([A-Za-z]+)\d""")
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^<]*<(?:\w+:)?v>(\d+)""")
_ROW = re.compile(rb"""\br\s*=\s*["'][A-Za-z]*(\d+)""")


def read_excel(file: File, header: bool | None) -> Table:
    """The sheet that has our column names, or else the first that has anything."""
    from python_calamine import CalamineWorkbook

    with decoding(file.name, "an Excel workbook (.xlsx)"):
        _check_extent(file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        sheets = {}
        for title in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            if rows:
                sheets[title] = rows
    if not sheets:
        raise TirpError(f"{file.name} is empty.")
    tops = {
        title: [list(map(_text, row)) for row in islice(rows, ROWS_SEARCHED)]
        for title, rows in sheets.items()
    }
    title = max(tops, key=lambda title: max(map(known_names, tops[title])) >= 2)
    first, names = find_header(file.name, tops[title], header)
    rows = sheets[title]
    frame = pd.DataFrame(
        {at: pd.Categorical([_text(row[at]) for row in rows[first:]]) for at in range(len(rows[0]))},
        index=pd.RangeIndex(first + 1, len(rows) + 1),
    )
    table = text_table(file.name, frame, names, tops[title][: first - bool(names)], [])
    if len(sheets) > 1:
        table.notices.append(Notice("sheets", f"Of the sheets in {file.name}, only '{title}' was read."))
    return table


def _text(cell: object) -> str:
    # Excel keeps 15 digits of a number; the exponent lets a longer ID be recognised as damaged.
    return f"{cell:.16e}" if isinstance(cell, int | float) and abs(cell) >= 1e15 else str(cell).strip()


def _check_extent(file: File) -> None:
    """A sheet is held as a full rectangle, so one far-off cell or one long text could fill the memory."""
    cells, lengths, uses = 0, {}, Counter[bytes]()
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        archive.getinfo("xl/workbook.xml")
        for member in archive.namelist():
            xml = read_member(archive, member)
            if member.lower().endswith("sharedstrings.xml"):
                lengths = dict(enumerate(map(len, re.split(rb"<(?:\w+:)?si\b", xml)[1:])))
            uses.update(_SHARED_TEXT.findall(xml))
            last = max(set(_COLUMN.findall(xml)), key=lambda letters: (len(letters), letters), default=b"")
            width = sum((letter - 64) * 26**at for at, letter in enumerate(last.upper()[::-1]))
            cells += width * max(map(int, set(_ROW.findall(xml))), default=0)
    check_unpacked(file.name, sum(lengths.get(int(at), 0) * n for at, n in uses.items()), len(file.data))
    if cells > _MOST_CELLS:
        raise LimitError(f"{file.name} spans more than {_MOST_CELLS:,} cells. Save it as CSV or Parquet.")
