"""A table as it stood in its file, and the problems found in its rows."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from tirp_core.cohort import Notice, canonical_id, counted
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.questions import BadRowsError
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import key

_PROBLEMS_KEPT = 10_000
_BROKEN = "is a formula that gave no value; correct it, or open and save the workbook"
Problem = tuple[int, str, str, str]
"""The row's number, the column, the cell and what is wrong with it."""


@dataclass(eq=False)
class Table:
    """Methods that read a column note its bad cells and carry on, so that all are reported together."""

    name: str
    frame: pd.DataFrame
    """Indexed by the file's row numbers, from 1."""
    has_header: bool = True
    decimal_mark: str = ""
    """The point or comma that its numbers show; ";" if only the separator hints at commas."""
    problems: list[Problem] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    parts: Sequence[tuple[str, int]] = ()
    """The name of each file that the table came from, and the number of rows before it."""

    is_sheet: bool = False
    """Whether it is text or Excel, where cells may have been escaped for a spreadsheet."""
    scan: Callable[[Collection[str]], Iterator[Table]] | None = None
    """For a large file, of which `frame` has only the first rows: all rows of some columns, in blocks."""

    source: object = None
    """The same for all the tables of one workbook, folder or zip."""

    kind: str | None = None
    """What a table in another tool's format is: raw data, intervals, events, event log, names, dictionary."""
    roles: dict[str, str] = field(default_factory=dict)
    """Every column's role, if the format is known."""
    implies: dict[str, Any] = field(default_factory=dict)
    """The settings of a study that follow from the format."""
    outcomes: tuple[str, ...] = ()
    """The symbols in it that end a record, as death does: each is the event, or competes with it."""
    milestones: tuple[str, ...] = ()
    """The symbols in it that may be chosen as the event, and are inputs otherwise."""
    lists_everyone: bool = False
    """Whether its IDs are who is followed, unless a table of stays says otherwise."""

    bad: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """Which rows have a problem."""

    def __post_init__(self) -> None:
        # Copies, so that a table made from another notes its problems for itself.
        self.problems, self.notices = list(self.problems), list(self.notices)
        self.parts = self.parts or [(self.name, 0)]
        self.bad = self.bad.copy() if self.bad.any() else np.zeros(len(self), bool)
        self._ragged = [text for _, column, text, _ in self.problems if not column]
        self._bad_cells: dict[str, np.ndarray] = {}
        self._mark_is_borrowed = False

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    @property
    def files(self) -> list[str]:
        return [name for name, _ in self.parts]

    def file_of(self, rows: pd.Index | pd.Series) -> np.ndarray:
        """The position among the `files` of each of these row numbers."""
        return np.searchsorted([before for _, before in self.parts], rows) - 1

    def trial(self) -> Table:
        """A copy to read ahead in, without its bad cells being noted here."""
        return replace(self)

    @property
    def bad_count(self) -> int:
        return int(self.bad.sum()) + len(self._ragged)

    def find(self, name: str) -> str | None:
        """The column of this name, in whatever case and spacing."""
        if name in self.frame:
            return name
        wanted = key(name)
        return next((column for column in self.columns if key(column) == wanted != ""), None)

    def column_with(self, role: str) -> str | None:
        return next((column for column, held in self.roles.items() if held == role), None)

    def has(self, *names: str) -> bool:
        return all(map(self.find, names))

    def require(self, *names: str) -> list[str]:
        if missing := [name for name in names if not self.find(name)]:
            raise TirpError(
                f"{self.name} has no column {' or '.join(missing)}. It needs {', '.join(names)}, "
                f"and has {first_few(self.columns)}."
            )
        return [self.find(name) or name for name in names]

    def flag(self, rows: np.ndarray, column: str, problem: str) -> None:
        """Note a problem in the rows under this mask."""
        if rows.any():
            found = self.frame[column].iloc[np.flatnonzero(rows)[:_PROBLEMS_KEPT]]
            self.problems += [
                (row, column, "" if pd.isna(cell) else str(cell).strip(), problem)
                for row, cell in found.items()
            ]
            self.bad |= rows
            self._bad_cells[column] = self._bad_cells.get(column, False) | rows

    def flag_texts(self, texts: np.ndarray, codes: np.ndarray, column: str, problem: str) -> None:
        """Note a problem in the rows that hold these of the column's `distinct` texts."""
        if texts.any():
            self.flag(texts[codes], column, problem)

    def bad_in(self, columns: Sequence[str]) -> np.ndarray:
        """The rows with a problem in any of these columns."""
        found = (self._bad_cells[column] for column in columns if column in self._bad_cells)
        return np.logical_or.reduce([np.zeros(len(self), bool), *found])

    def ragged_cells(self, column: str) -> set[str]:
        """What stands in this column's place in the rows that have too few or too many cells."""
        at = self.columns.index(column)
        split = (re.split(r"[,;\t|]", text)[at : at + 1] for text in self._ragged)
        return {canonical_id(cell.strip('" ')) for found in split for cell in found}

    def distinct(self, column: str) -> tuple[np.ndarray, pd.Series]:
        """Each row's position among the column's distinct texts, and those texts, the last of them ""."""
        values = self.frame[column]
        if isinstance(values.dtype, pd.CategoricalDtype):
            codes, found = values.cat.codes.to_numpy(), values.cat.categories
        else:
            codes, found = pd.factorize(
                values.map(str, na_action="ignore") if values.dtype == "O" else values
            )
        texts = pd.concat([pd.Series(found.astype("str")), pd.Series([""], dtype="str")], ignore_index=True)
        texts = cells.cleaned(texts)
        return codes, cells.rearmed(texts) if self.is_sheet else texts

    def distinct_labels(self, column: str) -> tuple[np.ndarray, pd.Series]:
        """As `distinct`, with whole numbers in one spelling, to match them with another table's."""
        codes, texts = self.distinct(column)
        return codes, cells.labels_of(texts).fillna(texts)

    def texts(self, column: str) -> pd.Series:
        """Each row's label as plain text, "" for a blank."""
        codes, labels = self.distinct_labels(column)
        return labels.take(codes).reset_index(drop=True)

    def is_blank(self, column: str) -> np.ndarray:
        if self.frame[column].dtype.kind in "iufM":
            return self.frame[column].isna().to_numpy()
        codes, texts = self.distinct(column)
        return cells.is_blank(texts)[codes]

    def labels(self, column: str, required: bool = True) -> pd.Categorical:
        """IDs or names, with the categories in `id_order`. Only a blank is missing: `NA` is an ID."""
        codes, texts = self.distinct(column)
        labels = cells.labels_of(texts)
        self.flag_texts(
            labels.isna().to_numpy(), codes, column, "is an ID that lost digits; export it as text"
        )
        self.flag_texts(cells.is_broken(texts), codes, column, _BROKEN)
        if required:
            self.flag((labels == "").to_numpy()[codes], column, "gives no ID or name")
        ordered = cells.in_id_order(pd.Index(labels[labels != ""].dropna().unique(), dtype="str"))
        found = pc.index_in(pa.array(labels), pa.array(ordered)).fill_null(-1).to_numpy()
        positions = pd.Categorical.from_codes(found, ordered).codes
        return pd.Categorical.from_codes(positions[codes], ordered, validate=False)

    def values(self, column: str) -> tuple[np.ndarray, pd.Categorical]:
        """Each cell as a number or else as text; a missing one is neither."""
        if self.is_numeric(column):
            numbers = self.frame[column].to_numpy(na_value=np.nan, dtype=np.float64)
            if self.frame[column].dtype == np.float32:
                # By way of text, so that 37.2 stays the 37.2 that a cut point or a CSV file means.
                codes, found = pd.factorize(self.frame[column], use_na_sentinel=False)
                numbers = found.to_numpy().astype(str).astype(np.float64)[codes]
            no_text = pd.Categorical.from_codes(np.full(len(self), -1, np.int8), pd.Index([], dtype="str"))
            return np.where(np.isfinite(numbers), numbers, np.nan), no_text
        codes, texts = self.distinct(column)
        numbers, words, unsure = cells.values_of(texts, self.decimal_mark)
        self.flag_texts(unsure, codes, column, cells.UNSURE_COMMA)
        self.flag_texts((texts == cells.UNCALCULATED).to_numpy(), codes, column, _BROKEN)
        self.note_unsure_point(column, texts)
        return numbers[codes], pd.Categorical(words).take(codes)

    def borrow_decimal_comma(self, others: Sequence[Table]) -> None:
        """Follow the others, if this table has semicolons and its own numbers show no decimal mark."""
        if self.decimal_mark == ";" and {table.decimal_mark for table in others} - {"", ";"} == {","}:
            self.decimal_mark, self._mark_is_borrowed = ",", True

    def note_unsure_point(self, column: str, texts: pd.Series) -> None:
        """Semicolons often come with thousands points."""
        if (self.decimal_mark == ";" or self._mark_is_borrowed) and (example := cells.unsure_point(texts)):
            meaning = (
                "a thousands mark, as in the other tables" if self._mark_is_borrowed else "a decimal point"
            )
            message = f"In column {column} of {self.name}, the point in {example} is read as {meaning}."
            self.notices.append(Notice("unsure_point", message))

    def numbers(self, column: str, required: bool = False) -> np.ndarray:
        numbers, texts = self.values(column)
        self.flag(texts.notna(), column, "is not a number")
        if required:
            self.flag(np.isnan(numbers) & ~self.bad, column, "gives no number")
        return numbers

    def flags(self, column: str) -> np.ndarray:
        """1, 0, or NaN where missing."""
        codes, texts = self.distinct(column)
        flags = cells.flags_of(texts)
        self.flag((np.isnan(flags) & ~cells.is_blank(texts))[codes], column, "is neither 0 nor 1")
        return flags[codes]

    def is_numeric(self, column: str) -> bool:
        """Whether the file itself stores the column as numbers."""
        return is_numeric_dtype(self.frame[column]) and not is_bool_dtype(self.frame[column])

    def report(self) -> pd.DataFrame:
        rows = pd.DataFrame(sorted(set(self.problems)), columns=["row", "column", "value", "problem"])
        names, before = zip(*self.parts, strict=True)
        part = self.file_of(rows["row"])
        rows.insert(0, "file", np.array(names)[part])
        return rows.assign(row=rows["row"] - np.array(before)[part])


def settle(tables: Sequence[Table], drop_bad_rows: bool | None) -> list[Notice]:
    """Raise all the tables' problems together, unless they are to be dropped. None: they cannot be."""
    count = sum(table.bad_count for table in tables)
    emptied = any(table.bad_count and table.bad.all() for table in tables)
    if count and (emptied or not drop_bad_rows):
        rows = pd.concat([table.report() for table in tables if table.problems], ignore_index=True)
        raise BadRowsError(rows, count, droppable=drop_bad_rows is not None and not emptied)
    return [
        *(notice for table in tables for notice in table.notices),
        *counted("bad_rows", count, "Bad rows, dropped as asked: {}."),
    ]
