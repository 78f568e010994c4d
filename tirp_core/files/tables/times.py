"""Columns of times: plain numbers, or date-times however they are spelled."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from tirp_core.cohort import Notice, to_datetimes, to_seconds
from tirp_core.errors import TirpError
from tirp_core.files.questions import AmbiguousDateError, AmbiguousZoneError
from tirp_core.files.tables import cells
from tirp_core.files.tables.table import Table

AS_WRITTEN = "ignore"
"""The `timezone` that takes clock times as they are written, whatever zone they name."""

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_FIRST = r"^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})"
_YEAR_LAST = r"^([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})\b,?"
_NAMED_MONTH = (
    rf"(?i)^(?:[a-z]+,? )?(?:[0-9]+[a-z. -]*{_MONTH}|{_MONTH}\.? [0-9]+[a-z]*[, ])[., -]*[0-9]{{2}}"
)
_COMPACT = r"(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])(T?[0-9]{6}Z?)?"
_ZONE = r"(?::[0-9.]+ ?(?:[AaPp][Mm] ?)?)(?:Z|UTC|GMT|(?:UTC|GMT)?[-+][0-9]{1,2}(?::?[0-9]{2})?)$"
_UTC = r"(?:Z|UTC|GMT|[-+]00(?::?00)?)$"
_NO_TIME = ["none", "-"]
_SERIAL_DAYS = (30_000, 55_000)
_LARGEST = 2**53


@dataclass
class TimeReader:
    """Reads all the time columns of a study, and sees to it that they share one axis."""

    day_first: bool | None = None
    timezone: str | None = None
    examples: dict[str, str] = field(default_factory=dict)
    """Where each kind of time was first met: number, local, utc or offset."""

    def __post_init__(self) -> None:
        try:
            self._zone = None if self.timezone in (None, "", AS_WRITTEN) else ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise TirpError(f"'{self.timezone}' is not a time zone. Use a name like Europe/Berlin.") from None

    @property
    def dated(self) -> bool:
        return bool(self.examples.keys() - {"number"})

    @property
    def converted(self) -> bool:
        if self.timezone == AS_WRITTEN:
            return False
        return "offset" in self.examples or ("local" in self.examples and str(self._zone or "UTC") != "UTC")

    def read(self, table: Table, columns: Sequence[str]) -> dict[str, np.ndarray]:
        """Each column's times, NaN where missing. One table's columns share a date order."""
        typed = [c for c in columns if table.is_numeric(c) or is_datetime64_any_dtype(table.frame[c])]
        written = {column: table.distinct(column) for column in columns if column not in typed}
        day_first = self._date_order(table, [texts for _, texts in written.values()])
        times = {column: self._typed(table, column) for column in typed}
        times |= {c: self._written(table, c, *written[c], day_first) for c in written}
        for column, values in times.items():
            table.flag(
                np.abs(values) > _LARGEST, column, "is too large for an exact time; use a coarser unit"
            )
        ends = pd.Series([end for values in times.values() for end in pd.Series(values).agg(["min", "max"])])
        if not self.dated and ends.count() and ends.dropna().between(*_SERIAL_DAYS).all():
            message = (
                f"The times in {table.name} were read as plain numbers, but look like a spreadsheet's day "
                "numbers. If they are dates, format them as dates."
            )
            table.notices.append(Notice("serial_dates", message))
        return times

    def settle(self) -> list[Notice]:
        """Refuse times that cannot be compared."""
        met = self.examples
        if "number" in met and self.dated:
            dated = next(where for kind, where in met.items() if kind != "number")
            raise TirpError(
                f"Times are plain numbers in {met['number']}, but date-times in {dated}. Use one kind in all."
            )
        if "local" not in met or self.timezone:
            return [Notice("converted", "Times were converted to UTC, and are shown in it.")] * self.converted
        if "offset" in met:
            raise AmbiguousZoneError(
                f"Times have a time zone in {met['offset']}, but none in {met['local']}. "
                "Name the zone of those without, such as Europe/Berlin or UTC.",
                "timezone",
            )
        message = f"Times without a zone, as in {met['local']}, were taken to be UTC like the others."
        return [Notice("zone", message)] if "utc" in met else []

    def _met(self, kind: str, found: object, table: Table, column: str) -> None:
        if np.any(np.asarray(found)):
            self.examples.setdefault(kind, f"column {column} of {table.name}")

    def _typed(self, table: Table, column: str) -> np.ndarray:
        values = table.frame[column]
        if table.is_numeric(column):
            self._met("number", values.notna(), table, column)
            return table.numbers(column)
        if self.timezone == AS_WRITTEN:
            values = values.dt.tz_localize(None)
        zone = values.dt.tz
        kind = "local" if zone is None else "utc" if str(zone) == "UTC" else "offset"
        self._met(kind, values.notna(), table, column)
        return to_seconds(self._localized(values) if zone is None else values)

    def _localized(self, moments: pd.Series) -> pd.Series:
        """An hour that the clock repeats is taken as the later one, so nothing is seen too early."""
        if self._zone is None:
            return moments
        later = np.zeros(len(moments), bool)
        return moments.dt.tz_localize(self._zone, ambiguous=later, nonexistent="shift_forward")

    def _written(
        self, table: Table, column: str, codes: np.ndarray, texts: pd.Series, day_first: bool
    ) -> np.ndarray:
        missing = cells.is_missing(texts) | texts.str.lower().isin(_NO_TIME).to_numpy()
        missing &= ~texts.str.startswith("#").to_numpy() | (texts == "#N/A").to_numpy()
        numbers, unsure = cells.numbers_of(texts, table.decimal_mark)
        if texts[~missing].str.fullmatch(_COMPACT).all():
            numbers[:] = np.nan
        moments = np.full(len(texts), np.nan)
        rest = np.isnan(numbers) & ~missing
        if rest.any():
            moments[rest] = self._moments(texts[rest], day_first)
        dated = np.isfinite(moments)[codes].sum() > np.isfinite(numbers)[codes].sum()
        times = moments if dated else numbers
        if dated:
            zoned, utc = (texts[np.isfinite(times)].str.contains(pattern) for pattern in (_ZONE, _UTC))
            for kind, found in {"local": ~zoned, "utc": zoned & utc, "offset": zoned & ~utc}.items():
                self._met(kind, found, table, column)
            problem = "is not a date-time such as 2024-03-01 14:30"
        else:
            self._met("number", np.isfinite(times), table, column)
            problem = "is not a number" + " or a date-time" * (not np.isfinite(times).any())
        table.flag(unsure[codes], column, cells.UNSURE_COMMA)
        table.note_unsure_point(column, texts)
        table.flag((np.isnan(times) & ~missing & ~unsure)[codes], column, problem)
        return times[codes]

    def _moments(self, texts: pd.Series, day_first: bool) -> np.ndarray:
        if (year_last := texts.str.contains(_YEAR_LAST.replace("([", "(?:["))).any():
            iso = texts[year_last].str.replace(
                _YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True
            )
            iso = iso.str.replace(r"^([0-6][0-9]-)", r"20\1", regex=True)
            texts = texts.mask(year_last, iso.str.replace(r"^([7-9][0-9]-)", r"19\1", regex=True))
        texts = texts.str.replace(_YEAR_FIRST, r"\1-\2-\3", regex=True)
        texts = texts.str.replace(r"(:[0-9]{2}),([0-9])", r"\1.\2", regex=True)
        if self.timezone == AS_WRITTEN:
            texts = texts.str.replace(_ZONE.replace("(?:", "(", 1), r"\1", regex=True)
        texts = texts.str.replace(r"([A-Za-z][0-9]{4}):", r"\1 ", regex=True)
        # dateutil would read GMT+1 as one hour behind.
        texts = texts.str.replace(r" ?(?:UTC|GMT)([-+])", r"\1", regex=True)
        # Only whole dates: the parser would fill a missing part in from today's.
        whole = texts.str.match(rf"[0-9]{{4}}-(0?[1-9]|1[0-2])-[0-9]|{_COMPACT}$") | texts.str.match(
            _NAMED_MONTH
        )
        whole &= texts.str.len() < 60
        moments = pd.to_datetime(texts.where(whole), format="ISO8601", utc=True, errors="coerce")
        seconds = to_seconds(moments)
        if (others := (whole & moments.isna()).to_numpy()).any():
            with warnings.catch_warnings(action="ignore"):
                spelled = pd.to_datetime(texts[others], format="mixed", utc=True, errors="coerce")
            seconds[others] = to_seconds(spelled)
        if self._zone:
            local = ~texts.str.contains(_ZONE).to_numpy()
            seconds[local] = to_seconds(self._localized(pd.Series(to_datetimes(seconds[local]))))
        return seconds

    def _date_order(self, table: Table, columns: list[pd.Series]) -> bool:
        """Whether the day is first in dates like 01/02/2024. The table's own evidence comes first."""
        dates = {
            match[0]: (int(match[1]), int(match[2]))
            for texts in columns
            for text in texts[texts.str.match(_YEAR_LAST)].str[:12].unique()
            if (match := re.match(_YEAR_LAST, text))
        }
        day_first = any(second <= 12 < first <= 31 for first, second in dates.values())
        month_first = any(first <= 12 < second <= 31 for first, second in dates.values())
        if day_first != month_first:
            return day_first
        unsure = [text for text, (first, second) in dates.items() if first != second]
        if unsure and self.day_first is None:
            raise AmbiguousDateError(table.name, unsure[0])
        return bool(self.day_first)
