"""A look at a table's first rows, for suggestions and questions. It flags nothing in the table itself."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.files.study.outcomes.meanings import BLANK
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

_ROWS = 20_000
_MOST_STATUS_VALUES = 8
_DATE = re.compile(r"\d[-/. ]+\w+[-/., ]+\d|^(19|20)\d{6}(T?\d{4,6})?Z?$")
_CLOCK = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[AaPp][Mm])?")
_ELAPSED = re.compile(r"(\d+ days?,? )?\d+(:[0-5]\d){1,2}")
_CALENDAR = r"(?i)(day|week|month|year)s?"
_SAME_CLOCK = 0.995
_HOURS = re.compile(r"\d{1,4}([.,]\d+)?")


class Times(NamedTuple):
    times: np.ndarray
    dated: bool


class Sample:
    def __init__(self, table: Table, id_column: str) -> None:
        self._table, self._head, self.columns = table, table.frame.head(_ROWS), table.columns
        self.ids = self.labels(id_column)
        self.has_repeats = bool(self.ids.duplicated().any())
        self.times, self.values = cache(self._times), cache(self._values)
        self._examples = cache(self._first_cells)

    def _trial(self, column: str) -> Table:
        own = self._head[column]
        own = own.cat.remove_unused_categories() if own.dtype == "category" else own
        return Table(self._table.name, own.to_frame(), decimal_mark=self._table.decimal_mark)

    def _times(self, column: str) -> Times | None:
        """The column's times, if nearly all of its cells are such."""
        trial, reader = self._trial(column), TimeReader(day_first=True)
        times = reader.read(trial, [column])[column]
        return Times(times, reader.dated) if np.isfinite(times).sum() > 9 * trial.bad.sum() else None

    def _values(self, column: str) -> pd.DataFrame:
        """Each row's `number`, without any unit, or else its `text`."""
        trial = self._trial(column)
        numbers, texts = trial.values(column)
        if len(texts.categories):
            codes, written = trial.distinct(column)
            numbers, words, _ = cells.values_of(cells.split_units(written)[0], trial.decimal_mark)
            numbers, texts = numbers[codes], pd.Categorical(words).take(codes)
        return pd.DataFrame({"number": numbers, "text": texts})

    def _first_cells(self, column: str) -> list[str]:
        """Only a few, since a wide table can have thousands of columns to look at."""
        return [text for cell in self._head[column].dropna().unique()[:5] if (text := str(cell).strip())]

    def labels(self, column: str) -> pd.Series:
        return pd.Series(self._trial(column).labels(column, required=False))

    def has_dates(self, column: str) -> bool:
        return any(map(_DATE.search, self._examples(column)))

    def has_bare_dates(self, column: str) -> bool:
        examples = [text.removesuffix(" 00:00:00") for text in self._examples(column)]
        return self.has_dates(column) and not any(":" in text for text in examples)

    def has_clock_times(self, column: str) -> bool:
        examples = self._examples(column)
        return bool(examples) and all(map(_CLOCK.fullmatch, examples))

    def has_hours(self, column: str, may_have_minutes: bool) -> bool:
        """Whether every number is an hour of the day or, with minutes, like 830."""
        examples = self._examples(column)
        if len(examples) < 2 or not all(map(_HOURS.fullmatch, examples)):
            return False
        numbers = self.values(column)["number"].dropna()
        with_minutes = may_have_minutes and ((numbers <= 2400) & (numbers % 100 < 60)).all()
        return bool(with_minutes or (numbers <= 24).all())

    def has_written_times(self, column: str) -> bool:
        """Whether it holds dates, or times such as 8:30. A few without a year may be titres or versions."""
        examples = self._examples(column)
        if self.has_dates(column) and (found := self.times(column)):
            has_year = any(re.search(r"\d{4}", text) for text in examples)
            return found.dated and (has_year or not self.has_few_values(column))
        is_written = self.has_clock_times(column) or (examples and all(map(_ELAPSED.fullmatch, examples)))
        return bool(is_written) and not self.has_few_values(column)

    def has_units(self, column: str) -> bool:
        """Whether most of its texts are units. A lone letter is likelier a sex or a flag, but for C and F."""
        if not any(re.search(r"[^-+\d.,]", text) for text in self._examples(column)):
            return False
        words = self.values(column)["text"].cat.categories.to_series().astype("str")
        if set(words) == {"C", "F"}:
            return True
        is_unit = (cells.split_units("1 " + words)[1] != "") & ((words.str.len() > 1) | (words == "%"))
        if not re.search("unit|uom", key(column)):
            # A plan by the month, or the day shift.
            is_unit &= ~words.str.fullmatch(_CALENDAR)
        return bool(2 * is_unit.sum() > (words.str.len() > 1).sum())

    def goes_with(self, column: str, measurement: str) -> bool:
        """Whether it is filled in beside nearly all of the measurement's numbers."""
        return bool(self.labels(column)[self.values(measurement)["number"].notna()].notna().mean() > 0.9)

    def has_words(self, column: str) -> bool:
        return bool(self.values(column)["text"].notna().any())

    def is_steady(self, column: str) -> bool:
        """Whether no entity has two values."""
        return bool(self.values(column).groupby(self.ids).nunique().to_numpy().max(initial=0) <= 1)

    def is_ordered(self, times: np.ndarray) -> bool:
        """Whether these times move on, and hardly ever back, down each entity's rows."""
        return _rises(pd.Series(times).groupby(self.ids).diff()) > 0

    def rises(self, column: str, within: list[str]) -> int:
        """How often it rises among an entity's rows that agree in other columns; 0 if it also falls."""
        return _rises(self.moves(column, within))

    def moves(self, column: str, within: list[str]) -> pd.Series:
        """Its changes, as a time, among an entity's rows that agree in other columns."""
        if not (found := self.times(column)):
            return pd.Series(dtype=float)
        return pd.Series(found.times).groupby([self.ids, *map(self.labels, within)]).diff().dropna()

    def keeps_pace(self, column: str, times: np.ndarray) -> bool:
        """Whether its numbers move on with these times, and hardly ever back."""
        rows = self._beside(column, times).sort_values(["time", "number"])
        return _rises(rows.groupby("id")["number"].diff()) > 0

    def repeats_clock(self, column: str, times: np.ndarray) -> bool:
        """Whether its numbers say no more than these times do, or the time since each entity's first."""
        rows = self._beside(column, times)
        rows["elapsed"] = rows["time"] - rows.groupby("id")["time"].transform("min")
        return bool(rows.corr(numeric_only=True)["number"].drop("number").max() > _SAME_CLOCK)

    def _beside(self, column: str, times: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"id": self.ids, "time": times, "number": self.values(column)["number"]}).dropna()

    def flags(self, column: str) -> np.ndarray | None:
        """The column as 1, 0 and NaN, if it holds nothing else."""
        trial = self._trial(column)
        flags = trial.flags(column)
        return None if trial.bad.any() else flags

    def has_few_values(self, column: str) -> bool:
        return len(self.values(column).drop_duplicates()) <= _MOST_STATUS_VALUES

    def counts(self, column: str) -> pd.Series:
        """How many entities have each value, the commonest first, and how many have none."""
        labels = self.labels(column)
        counts = self.ids.groupby(labels).nunique().sort_values(ascending=False, kind="stable")
        blank = self.ids.nunique() - self.ids[labels.notna()].nunique()
        return pd.concat([counts, pd.Series({BLANK: blank})]) if blank else counts


def _rises(moves: pd.Series) -> int:
    forward = int((moves > 0).sum())
    return forward if forward > 50 * (moves < 0).sum() else 0
