"""One variable's measurements as flat arrays."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, limits_of, offsets_of
from tirp_core.parallel import kernel


class Series(NamedTuple):
    """Measurements sorted by entity and time, as in `Cohort`. A `text` is a position in `texts`, or -1."""

    entity: np.ndarray
    time: np.ndarray
    value: np.ndarray
    text: np.ndarray
    texts: Sequence[str] = ()

    @property
    def size(self) -> int:
        return len(self.time)

    @property
    def is_first(self) -> np.ndarray:
        """Which rows are their entity's first."""
        return changes(self.entity)

    @property
    def stray_text(self) -> int:
        """How many rows give no number."""
        return int((~np.isfinite(self.value)).sum())

    @property
    def is_numeric(self) -> bool:
        """Results such as <40 have no say: they stand among numbers, but also among bands such as 40-60."""
        return int((self.text < 0).sum()) > self.stray_text

    def take(self, rows: np.ndarray) -> Series:
        return Series(self.entity[rows], self.time[rows], self.value[rows], self.text[rows], self.texts)

    def in_order(self) -> Series:
        late = (self.time[1:] < self.time[:-1]) & (self.entity[1:] == self.entity[:-1])
        return self.take(np.lexsort((self.time, self.entity))) if late.any() else self

    def numbers(self) -> Series:
        """The numeric rows. Several at one time become their mid-range, whatever their order or repeats."""
        finite = np.isfinite(self.value)
        series = self if finite.all() else self.take(finite)
        first = np.flatnonzero(changes(series.entity, series.time))
        if len(first) == series.size:
            return series
        low, high = (extreme.reduceat(series.value, first) for extreme in (np.minimum, np.maximum))
        return series.take(first)._replace(value=low / 2 + high / 2)

    def as_text(self) -> Series:
        """Every row as text, with `texts` cut down to those that occur, in alphabetical order."""
        is_text = self.text >= 0
        used, text_at = np.unique(self.text[is_text], return_inverse=True)
        numbers, number_at = np.unique(self.value[~is_text], return_inverse=True)
        spelled = [self.texts[code] for code in used.tolist()] + [spell(number) for number in numbers]
        position = {text: place for place, text in enumerate(sorted(set(spelled)))}
        text = np.empty(self.size, np.int64)
        text[is_text], text[~is_text] = text_at, number_at + len(used)
        recoded = np.array([position[text] for text in spelled], np.int64)
        return self._replace(text=recoded[text], texts=list(position))

    def comparable(self) -> Series:
        """The variable as numbers: its own, or one for each text."""
        if self.is_numeric:
            return self.numbers()._replace(texts=())
        series = self.as_text()
        return series._replace(value=series.text.astype(np.float64))


def by_variable(cohort: Cohort) -> dict[str, Series]:
    """Each measured variable's series, in alphabetical order."""
    table = cohort.measurements
    columns = (table["entity"], table["time"], table["value"], table["text"].cat.codes)
    arrays = [column.to_numpy() for column in columns]
    whole = Series(arrays[0], arrays[1], arrays[2], arrays[3], table["text"].cat.categories.tolist())
    return {name: whole.take(rows).in_order() for name, rows in rows_by_label(table["variable"])}


def rows_by_label(column: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Each label that occurs in a categorical column, in alphabetical order, with its rows."""
    codes, labels = column.cat.codes.to_numpy(), column.cat.categories.tolist()
    order = np.argsort(codes, kind="stable")
    offsets = offsets_of(codes[order].astype(np.int32), len(labels))
    for code in sorted(np.flatnonzero(np.diff(offsets)), key=labels.__getitem__):
        yield labels[code], order[offsets[code] : offsets[code + 1]]


def of_one_entity(times: Sequence[float], values: Sequence[float | str]) -> Series:
    """The series of numbers and texts as they came."""
    is_text = np.array([isinstance(value, str) for value in values], bool)
    numbers = np.array([np.nan if isinstance(value, str) else value for value in values], np.float64)
    texts = [value for value in values if isinstance(value, str)]
    numbers[is_text] = limits_of(texts)
    series = Series(
        np.zeros(len(times), np.int32),
        np.asarray(times, np.float64),
        numbers,
        np.where(is_text, np.cumsum(is_text) - 1, -1),
        texts,
    )
    return series.take(is_text | ~np.isnan(numbers)).in_order()


def latest_rows(series: Series, entity: np.ndarray, time: np.ndarray) -> np.ndarray:
    """For each entity and time, the row of its latest measurement before then; -1 if there is none."""
    entity = entity.astype(series.entity.dtype)
    firsts, stops = np.searchsorted(series.entity, entity), np.searchsorted(series.entity, entity, "right")
    return _latest_rows(firsts, stops, series.time, time)


@kernel
def _latest_rows(firsts: np.ndarray, stops: np.ndarray, times: np.ndarray, now: np.ndarray) -> np.ndarray:
    rows = np.full(len(now), -1)
    for at in range(len(now)):
        earlier = np.searchsorted(times[firsts[at] : stops[at]], now[at])
        if earlier:
            rows[at] = firsts[at] + earlier - 1
    return rows


def changes(*columns: np.ndarray) -> np.ndarray:
    """Which rows differ from the one before in any column. The first row does."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def spell(number: float) -> str:
    return f"{number + 0.0:.12g}"
