"""Text with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tirp_core import limits
from tirp_core.errors import LimitError, TirpError
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import ROWS_SEARCHED, find_header, key, known_names, usual_width
from tirp_core.files.tables.sheets import filler_rows, sheet_columns, sheet_table
from tirp_core.files.tables.sources import File, check_unpacked, open_large, refusing_damage
from tirp_core.files.tables.table import Problem, Table

_SAMPLE = 1024**2
_MOST_RAGGED = 10_000
_CELL = pa.dictionary(pa.int32(), pa.string())


@dataclass
class _Shape:
    """What the first rows of a text show."""

    delimiter: str
    first: int
    """The number of rows before the data."""
    names: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, name: str, text: str, delimiter: str, header: bool | None) -> _Shape:
        lines = csv.reader(io.StringIO(text[:_SAMPLE], newline=""), delimiter=delimiter)
        rows = [[cell.strip() for cell in row] for row in islice(lines, ROWS_SEARCHED)]
        return cls(delimiter, *find_header(name, rows, header), rows)

    @cached_property
    def width(self) -> int:
        """The header's width, unless only the header, or only the data, has separators at its end."""
        rows, header = self.rows[self.first :], self.names
        named = max((at + 1 for at, name in enumerate(header) if name), default=0)
        usual = usual_width(rows)
        padded = all(not any(row[len(header) :]) for row in rows if len(row) == usual)
        return usual if not header or (usual >= named and padded) else len(header)

    @cached_property
    def columns(self) -> list[str]:
        return sheet_columns(self.names, self.width)

    def options(self, threads: bool, encoding: str = "utf-8") -> pyarrow.csv.ReadOptions:
        return pyarrow.csv.ReadOptions(
            use_threads=threads,
            block_size=8 * _SAMPLE,
            column_names=self.columns,
            skip_rows_after_names=self.first,
            encoding=encoding,
        )


@dataclass
class _Ragged:
    """Notes the rows that the parser skips for having too few or too many cells."""

    delimiter: str
    skipped: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def note(self, row: pyarrow.csv.InvalidRow) -> str:
        number = row.number or 0
        self.skipped.append(number)
        if not re.fullmatch(r"[\s,;|\x1a]*", row.text):
            found = "1 cell" if row.actual_columns == 1 else f"{row.actual_columns} cells"
            self.problems.append((number, "", row.text, f"has {found} instead of {row.expected_columns}"))
        return "skip" if len(self.skipped) <= _MOST_RAGGED else "error"

    def options(self, has_quotes: bool) -> pyarrow.csv.ParseOptions:
        return pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=self.note,
        )

    def row_numbers(self, after: int, count: int) -> pd.Index:
        """The numbers of the next `count` rows that were not skipped."""
        numbers = pd.RangeIndex(after + 1, after + 1 + count + len(self.skipped))
        return numbers.difference(self.skipped)[:count] if self.skipped else numbers


def read_delimited(name: str, text: str, header: bool | None) -> Table:
    """Every cell as text, each distinct one stored once. Blank rows go, but count towards row numbers."""
    with refusing_damage(name, "a table"):
        delimiter = _delimiter(text[:_SAMPLE])
        if _is_padded(text, delimiter):
            text = _without_padding(text, delimiter)
        shape = _Shape.of(name, text, delimiter, header)
        if shape.width > limits.TABLE_COLUMNS:
            raise LimitError(f"{name} has more than {limits.TABLE_COLUMNS:,} columns. Use the long layout.")
        lines = max(text.count(end) for end in "\r\n" if end in text or end == "\n")
        check_unpacked(name, lines * shape.width * 32, len(text))
        frame, ragged = _parse(name, text.encode(), shape)
    if len(frame) and "\n" in str(frame.iloc[-1, -1]).strip() and text.count('"') % 2:
        raise TirpError(f"{name}, row {frame.index[-1]}: a quotation mark is opened and never closed.")
    titles = shape.rows[: shape.first - 1 if shape.names else shape.first]
    table = sheet_table(name, frame, shape.names, titles, ragged)
    sample = pd.Series([cell for row in shape.rows[shape.first :] for cell in row], dtype="str")
    table.decimal_mark = cells.decimal_mark(sample) or (";" if delimiter == ";" else "")
    return table


def read_large_delimited(file: File, text: str, header: bool | None, encoding: str) -> Table | None:
    """A large file's first rows, and the means to scan it all. None if it has to be read whole."""
    delimiter = _delimiter(text)
    if _is_padded(text, delimiter):
        return None
    shape = _Shape.of(file.name, text, delimiter, header)
    names = shape.columns
    # The file is cut at a line's end, which may lie within quotation marks.
    table = read_delimited(file.name, text + '"' if text.count('"') % 2 else text, header)

    def scan(columns: Collection[str]) -> Iterator[Table]:
        assert file.large
        keys, ragged = set(map(key, columns)), _Ragged(delimiter)
        wanted = [name for name in names if key(name) in keys]
        titles = [title for name, title in zip(names, shape.names, strict=False) if name in wanted]
        types = pyarrow.csv.ConvertOptions(include_columns=wanted, default_column_type=pa.large_string())
        last = shape.first
        with refusing_damage(file.name, f"a table in {encoding}"), open_large(file.large) as stream:
            for batch in pyarrow.csv.open_csv(
                stream, shape.options(False, encoding), ragged.options(has_quotes=True), types
            ):
                frame = batch.to_pandas().set_axis(ragged.row_numbers(last, len(batch)))
                last = max([last, *frame.index[-1:]])
                filler = filler_rows(frame, titles)
                problems, ragged.problems = ragged.problems, []
                yield Table(
                    file.name, frame[~filler] if filler.any() else frame, problems=problems, is_sheet=True
                )

    table.scan = scan
    return table


def _is_padded(text: str, delimiter: str) -> bool:
    return delimiter == " " or f'{delimiter} "' in text[:_SAMPLE]


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    trimmed = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    return csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True)


def _delimiter(sample: str) -> str:
    """The separator that reveals our column names, or else that splits most rows alike.

    `csv.Sniffer` is misled by title rows, blank rows and decimal commas.
    """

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


def _parse(name: str, utf8: bytes, shape: _Shape, threads: bool = True) -> tuple[pd.DataFrame, list[Problem]]:
    ragged, types = _Ragged(shape.delimiter), pyarrow.csv.ConvertOptions(default_column_type=_CELL)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(utf8), shape.options(threads), ragged.options(b'"' in utf8), types
        )
    except pa.ArrowInvalid:
        if not ragged.problems:
            raise
        if not threads:
            row, _, _, problem = ragged.problems[0]
            raise TirpError(
                f"{name} is not one table: row {row} {problem}, and thousands more differ too."
            ) from None
    if ragged.skipped and threads:
        # Threads hide the numbers of ragged rows.
        return _parse(name, utf8, shape, threads=False)
    return table.to_pandas().set_axis(ragged.row_numbers(shape.first, len(table))), ragged.problems
