"""A look at a table's first rows, for suggestions and questions. It flags nothing in the table itself."""

import re
from functools import cache

import numpy as np
import pandas as pd

from tirp_core.files.study.outcomes.meanings import BLANK
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

_ROWS = 20_000
_MOST_STATUS_VALUES = 8
_DATE = re.compile(r"\d[-/. ]+\w+[-/., ]+\d|^(19|20)\d{6}(T?\d{4,6})?Z?$")
_CLOCK = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[AaPp][Mm])?")


class Sample:
    def __init__(self, table: Table, id_column: str) -> None:
        self._table, self._head = table, table.frame.head(_ROWS)
        self.ids = pd.Series(self._trial(id_column).labels(id_column))
        self.has_repeats = bool(self.ids.duplicated().any())
        self.times, self.values = cache(self._times), cache(self._values)

    def _trial(self, column: str) -> Table:
        cells = self._head[column]
        cells = cells.cat.remove_unused_categories() if cells.dtype == "category" else cells
        return Table(self._table.name, cells.to_frame(), decimal_mark=self._table.decimal_mark)

    def _times(self, column: str) -> tuple[np.ndarray, bool] | None:
        """The column's times and whether they are date-times, if nearly all of its cells are such."""
        trial, reader = self._trial(column), TimeReader(day_first=True)
        times = reader.read(trial, [column])[column]
        return (times, reader.dated) if np.isfinite(times).sum() > 9 * trial.bad.sum() else None

    def _values(self, column: str) -> pd.DataFrame:
        numbers, texts = self._trial(column).values(column)
        return pd.DataFrame({"number": numbers, "text": texts})

    def _examples(self, column: str) -> list[str]:
        """A few cells, since a wide table can have thousands of columns to look at."""
        return [text for cell in self._head[column].dropna().unique()[:5] if (text := str(cell).strip())]

    def has_dates(self, column: str) -> bool:
        return any(map(_DATE.search, self._examples(column)))

    def has_bare_dates(self, column: str) -> bool:
        examples = [text.removesuffix(" 00:00:00") for text in self._examples(column)]
        return self.has_dates(column) and not any(":" in text for text in examples)

    def has_clock_times(self, column: str) -> bool:
        examples = self._examples(column)
        return bool(examples) and all(map(_CLOCK.fullmatch, examples))

    def has_words(self, column: str) -> bool:
        return bool(self.values(column)["text"].notna().any())

    def is_steady(self, column: str) -> bool:
        """Whether no entity has two values."""
        return bool(self.values(column).groupby(self.ids).nunique().to_numpy().max(initial=0) <= 1)

    def is_ordered(self, times: np.ndarray) -> bool:
        """Whether these times move on, and hardly ever back, down each entity's rows."""
        moves = pd.Series(times).groupby(self.ids).diff()
        return bool((moves > 0).sum() > 50 * (moves < 0).sum())

    def flags(self, column: str) -> np.ndarray | None:
        """The column as 1, 0 and NaN, if it holds nothing else."""
        trial = self._trial(column)
        flags = trial.flags(column)
        return None if trial.bad.any() else flags

    def has_few_values(self, column: str) -> bool:
        return len(self.values(column).drop_duplicates()) <= _MOST_STATUS_VALUES

    def counts(self, column: str) -> pd.Series:
        """How many entities have each value, the commonest first, and how many have none."""
        labels = pd.Series(self._trial(column).labels(column, required=False))
        counts = self.ids.groupby(labels).nunique().sort_values(ascending=False, kind="stable")
        blank = self.ids.nunique() - self.ids[labels.notna()].nunique()
        return pd.concat([counts, pd.Series({BLANK: blank})]) if blank else counts
