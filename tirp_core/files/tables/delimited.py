"""Text with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tirp_core.cohort import counted
from tirp_core.errors import LimitError, TirpError
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import ROWS_SEARCHED, column_names, find_header, known_names, usual_width
from tirp_core.files.tables.sources import check_unpacked, decoding
from tirp_core.files.tables.table import Problem, Table

_MOST_COLUMNS = 20_000
_SAMPLE = 1024**2
_MOST_RAGGED = 10_000
_TOTAL = re.compile(r"\s*((grand )?totals?|sum)\W*", re.IGNORECASE)
_CELL = pa.dictionary(pa.int32(), pa.string())


def read_delimited(name: str, text: str, header: bool | None) -> Table:
    """Every cell as text, each distinct one stored once. Blank rows go, but count towards row numbers."""
    with decoding(name, "a table"):
        delimiter = _delimiter(text[:_SAMPLE])
        if delimiter == " " or f'{delimiter} "' in text[:_SAMPLE]:
            text = _without_padding(text, delimiter)
        lines = io.StringIO(text[:_SAMPLE], newline="")
        reader = csv.reader(lines, delimiter=delimiter)
        top = [([cell.strip() for cell in row], lines.tell()) for row in islice(reader, ROWS_SEARCHED)]
        rows = [row for row, _ in top]
        first, names = find_header(name, rows, header)
        width = _width(rows[first:], names)
        if width > _MOST_COLUMNS:
            raise LimitError(f"{name} has more than {_MOST_COLUMNS:,} columns. Use the long layout.")
        check_unpacked(name, max(text.count("\n"), text.count("\r")) * width * 32, len(text))
        before = len(text[: top[first - 1][1]].encode()) if first else 0
        frame, ragged = _parse(name, pa.py_buffer(text.encode())[before:], delimiter, width, first)
    if text.count('"') % 2 and len(frame) and "\n" in str(frame.iloc[-1, -1]).strip():
        raise TirpError(f"{name}, row {frame.index[-1]}: a quotation mark is opened and never closed.")
    table = text_table(name, frame, names, rows[: max(first - 1, 0) if names else first], ragged)
    table.decimal_mark = cells.decimal_mark(pd.Series([c for row in rows[first:] for c in row], dtype="str"))
    table.decimal_mark = table.decimal_mark or ";" * (delimiter == ";")
    return table


def text_table(
    name: str,
    frame: pd.DataFrame,
    header: Sequence[str],
    titles: Sequence[Sequence[str]],
    problems: list[Problem],
) -> Table:
    """A sheet's categorical cells as a table, without blank rows, blank columns and repeated headers."""
    names = column_names(
        cells.rearmed(cells.cleaned(pd.Series(header, dtype="str"))).tolist(), frame.shape[1]
    )
    frame = frame.set_axis(names, axis="columns")
    blank, repeated = np.ones(len(frame), bool), np.full(len(frame), bool(header))
    for at, column in enumerate(names):
        texts, codes = frame[column].cat.categories.astype("str").str.strip(), frame[column].cat.codes
        title = header[at] if at < len(header) else ""
        if not title and (texts == "").all():
            frame = frame.drop(columns=column)
        blank &= np.asarray(texts == "")[codes]
        repeated &= np.asarray(texts == title)[codes]
    if (blank | repeated).any():
        frame = frame[~(blank | repeated)].apply(_without_unused)
    notices = counted("titles", sum(map(any, titles)), f"Rows above the table, skipped: {{}} in {name}.")
    table = Table(name, frame, bool(header), problems=problems, notices=notices, is_sheet=True)
    for column in names[len(header) :] if header else ():
        if column in frame:
            table.flag((frame[column].str.strip() != "").to_numpy(), column, "is beyond the last column")
    if len(frame) > 1 and _TOTAL.fullmatch(last := str(frame.iloc[-1, 0])):
        only_last = (frame.iloc[:, 0] == last).to_numpy()
        table.flag(only_last & (only_last.sum() == 1), table.columns[0], "begins a row of totals, not data")
    return table


def _without_unused(column: pd.Series) -> pd.Series:
    # `remove_unused_categories` sorts every row to find them.
    is_used = (
        np.bincount(column.cat.codes.astype(np.int64) + 1, minlength=len(column.cat.categories) + 1)[1:] > 0
    )
    return column.cat.set_categories(column.cat.categories[is_used])


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    trimmed = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    return csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True)


def _delimiter(sample: str) -> str:
    """The separator that reveals our column names, or else that splits most rows alike."""

    def fit(delimiter: str) -> tuple[bool, float]:
        rows = [row for row in islice(_split(sample, delimiter), ROWS_SEARCHED) if any(row)]
        width = usual_width(rows)
        alike = sum(len(row) == width > 1 for row in rows) / max(len(rows), 1)
        # Spaces stand in titles and date-times too, so they only win where nothing else fits.
        return any(known_names(row) >= 2 for row in rows), alike * (0.4 if delimiter == " " else 1)

    return max("\t;|, ", key=fit)


def _without_padding(text: str, delimiter: str) -> str:
    tidy = io.StringIO()
    csv.writer(tidy, delimiter=delimiter).writerows(_split(text, delimiter))
    return tidy.getvalue()


def _width(rows: Sequence[Sequence[str]], header: Sequence[str]) -> int:
    """The header's width, unless only the header, or only the data, has separators at its end."""
    named = max((at + 1 for at, name in enumerate(header) if name), default=0)
    usual = usual_width(rows)
    padded = all(not any(row[len(header) :]) for row in rows if len(row) == usual)
    return usual if not header or (usual >= named and padded) else len(header)


def _parse(name: str, body: pa.Buffer, delimiter: str, width: int, before: int) -> tuple[pd.DataFrame, list]:
    skipped: list[int] = []
    ragged: list[Problem] = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if not re.fullmatch(r"[\s,;|\x1a]*", row.text):
            problem = f"has {row.actual_columns} cell{'s' * (row.actual_columns > 1)} instead of {width}"
            ragged.append((before + row.number, "", row.text, problem))
        return "skip" if len(skipped) <= _MOST_RAGGED else "error"

    names = list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body if body.size else b"\n"),
            # Threads would hide the numbers of ragged rows.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=8 * _SAMPLE),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, _CELL)),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise TirpError(
            f"{name} is not one table: row {ragged[0][0]} {ragged[0][3]}, and thousands more differ too."
        ) from None
    frame = table.to_pandas()
    numbers = pd.RangeIndex(1, len(frame) + len(skipped) + 1)
    return frame.set_axis((numbers.difference(skipped) if skipped else numbers) + before), ragged
