"""Columns of times: plain numbers, elapsed times, or date-times however they are spelled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_timedelta64_dtype

from tirp_core.cohort import Notice, TimeAxis, to_seconds
from tirp_core.errors import TirpError
from tirp_core.files.questions import AmbiguousZoneError
from tirp_core.files.tables import cells, dates
from tirp_core.files.tables.table import Table

AS_WRITTEN = "ignore"
"""The `timezone` that takes clock times as they are written, whatever zone they name."""

_NO_TIME = ["none", "-"]
_FIRST_SERIAL, _LAST_SERIAL = 30_000, 55_000
_DAY = 86_400
_FIRST_COMPACT = 19_00_01_01
_LARGEST = 2**53


@dataclass
class TimeReader:
    """Reads all the time columns of a study, and sees to it that they share one axis."""

    day_first: bool | None = None
    timezone: str | None = None
    time_format: str | None = None
    """A `strptime` format, tried before the usual ones."""
    unit: str = ""
    """The unit of plain-number times. Elapsed times such as 26:30 are put in it, or else make it hours."""
    examples: dict[str, str] = field(default_factory=dict)
    """Where each kind of time was first met: number, elapsed, local, utc or offset."""

    def __post_init__(self) -> None:
        self._unit_is_stated = bool(self.unit)
        self.found_day_first: bool | None = None
        """The order of day and month that a table's own dates showed, for reading later files alike."""
        try:
            self._zone = None if self.timezone in (None, "", AS_WRITTEN) else ZoneInfo(self.timezone)
        except KeyError, ValueError, OSError:
            raise TirpError(
                f"'{self.timezone}' is not a time zone. Use a name like Europe/Berlin.", "timezone"
            ) from None

    @property
    def dated(self) -> bool:
        return bool(self.examples.keys() - {"number", "elapsed"})

    @property
    def converted(self) -> bool:
        if self.timezone == AS_WRITTEN:
            return False
        return "offset" in self.examples or ("local" in self.examples and str(self._zone or "UTC") != "UTC")

    def read(self, table: Table, columns: Sequence[str]) -> dict[str, np.ndarray]:
        """Each column's times, NaN where missing. One table's columns share a date order."""
        typed = [column for column in columns if self._is_typed(table, column)]
        written = {column: table.distinct(column) for column in columns if column not in typed}
        every = pd.concat(
            [pd.Series(dtype="str"), *(texts for _, texts in written.values())], ignore_index=True
        )
        day_first = dates.is_day_first(table.name, every, self.day_first, self.time_format)
        if day_first != self.day_first:
            self.found_day_first = day_first
        times = {column: self._typed(table, column) for column in typed}
        times |= {c: self._written(table, c, *written[c], bool(day_first)) for c in written}
        self._check_range(table, times)
        return times

    def settle(self) -> list[Notice]:
        """Refuse times that cannot be compared."""
        met = self.examples
        plain = next((kind for kind in ("number", "elapsed") if kind in met), None)
        if plain and self.dated:
            dated = next(where for kind, where in met.items() if kind not in ("number", "elapsed"))
            spelled = "plain numbers" if plain == "number" else "elapsed times"
            raise TirpError(
                f"Times are {spelled} in {met[plain]}, but date-times in {dated}. Use one kind in all."
            )
        if met.keys() == {"number", "elapsed"} and not self._unit_is_stated:
            raise TirpError(
                f"Times are elapsed times in {met['elapsed']}, but plain numbers in {met['number']}. "
                "Say what unit the numbers are in.",
                "time_unit",
            )
        if "local" not in met or self.timezone:
            message = "Times were converted to UTC, and are shown in it."
            return [Notice("converted", message)] if self.converted else []
        if "offset" in met:
            raise AmbiguousZoneError(
                f"Times have a time zone in {met['offset']}, but none in {met['local']}. "
                "Name the zone of those without, such as Europe/Berlin or UTC.",
                "timezone",
            )
        message = f"Times without a zone, as in {met['local']}, were taken to be UTC like the others."
        return [Notice("zone", message)] if "utc" in met else []

    def _check_range(self, table: Table, times: dict[str, np.ndarray]) -> None:
        extremes = []
        for column, values in times.items():
            low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
            extremes += [] if np.isnan(low) else [low, high]
            if low < -_LARGEST or high > _LARGEST:
                problem = "is too large for an exact time; use a coarser unit"
                table.flag(abs(values) > _LARGEST, column, problem)
        if not self.dated and extremes and all(_FIRST_SERIAL <= time <= _LAST_SERIAL for time in extremes):
            message = (
                f"The times in {table.name} were read as plain numbers, but look like a spreadsheet's day "
                "numbers. If they are dates, format them as dates."
            )
            table.notices.append(Notice("serial_dates", message))

    def _met(self, kind: str, found: object, table: Table, column: str) -> None:
        if np.any(np.asarray(found)):
            self.examples.setdefault(kind, f"column {column} of {table.name}")

    def _is_typed(self, table: Table, column: str) -> bool:
        """Whether the file stores the times as such. Numbers such as 202403011430 are not what they seem."""
        values = table.frame[column]
        if table.is_numeric(column):
            return not (self.time_format or _are_compact(values.head(1000).dropna().astype("str")))
        return is_datetime64_any_dtype(values) or is_timedelta64_dtype(values)

    def _in_unit(self, seconds: np.ndarray, table: Table, column: str) -> np.ndarray:
        self._met("elapsed", np.isfinite(seconds), table, column)
        self.unit = self.unit or "hour"
        return seconds / TimeAxis(dated=True).duration(f"1{self.unit}")

    def _typed(self, table: Table, column: str) -> np.ndarray:
        values = table.frame[column]
        if table.is_numeric(column):
            self._met("number", values.notna(), table, column)
            return table.numbers(column)
        if is_timedelta64_dtype(values):
            return self._in_unit(values.dt.total_seconds().to_numpy(), table, column)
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
        missing = cells.is_blank(texts) | texts.str.lower().isin(_NO_TIME).to_numpy()
        texts, numbers, unsure = _numbers(table, column, codes, texts, missing)
        moments, offsets, elapsed = np.full((3, len(texts)), np.nan)
        if (rest := ~missing & (np.isnan(numbers) | bool(self.time_format))).any():
            local, offsets[rest] = dates.moments_of(texts[rest], day_first, self.time_format)
            moments[rest] = self._seconds(local, offsets[rest])
        if (rest := ~missing & np.isnan(numbers) & np.isnan(moments)).any():
            elapsed[rest] = dates.elapsed_seconds(texts[rest])

        # The column is of the kind that most of its rows are, and the others are bad.
        kinds = [kind for kind in (moments, numbers, elapsed) if np.isfinite(kind).any()] or [numbers]
        times = max(kinds, key=lambda kind: np.isfinite(kind)[codes].sum()) if kinds[1:] else kinds[0]
        if not np.isfinite(times).any():
            problem = "is not a number or a date-time; if it is one, state its time format"
        elif times is moments:
            offsets = offsets[np.isfinite(times)]
            self._met("local", np.isnan(offsets), table, column)
            self._met("utc", offsets == 0, table, column)
            self._met("offset", abs(offsets) > 0, table, column)
            problem = "is not a date-time such as 2024-03-01 14:30"
        elif times is elapsed:
            if not self._unit_is_stated:
                _refuse_times_of_day(table, column, elapsed[codes])
            times, problem = self._in_unit(elapsed, table, column), "is not an elapsed time such as 26:30"
        else:
            self._met("number", True, table, column)
            problem = "is not a number"
        table.flag_texts(unsure, codes, column, cells.UNSURE_COMMA)
        table.note_unsure_point(column, texts)
        table.flag_texts(np.isnan(times) & ~missing & ~unsure, codes, column, problem)
        return times[codes]

    def _seconds(self, local: pd.Series, offset: np.ndarray) -> np.ndarray:
        if self.timezone == AS_WRITTEN:
            return to_seconds(local)
        in_utc = local - pd.to_timedelta(np.nan_to_num(offset).astype(np.int64), unit="s")
        return np.where(np.isnan(offset), to_seconds(self._localized(local)), to_seconds(in_utc))


def _numbers(
    table: Table, column: str, codes: np.ndarray, texts: pd.Series, missing: np.ndarray
) -> tuple[pd.Series, np.ndarray, np.ndarray]:
    """The texts, their plain numbers, and which are unsure. Compact date-times come back as digits."""
    nothing = np.full(len(texts), np.nan)
    if texts[~missing].str.contains(":", regex=False).all():
        return texts, nothing, np.zeros(len(texts), bool)
    numbers, unsure = cells.numbers_of(texts, table.decimal_mark)
    if (is_long := numbers >= _FIRST_COMPACT).any():
        rounded = cells.labels_of(texts).isna().to_numpy()
        table.flag_texts(rounded, codes, column, "is a time that lost digits; export it as text")
        # A spreadsheet may have written 202403011430 as 202,403,011,430.
        digits = texts.mask(is_long & (numbers % 1 == 0), pd.Series(numbers).map("{:.0f}".format))
        if _are_compact(digits[~missing]):
            return digits, nothing, unsure
    return texts, numbers, unsure


def _refuse_times_of_day(table: Table, column: str, seconds: np.ndarray) -> None:
    """Times that start again at midnight are a clock's. As elapsed times they would shuffle the record."""
    entity = table.column_with("id")
    if entity is None or np.nanmax(seconds) >= _DAY:
        return
    wraps = np.flatnonzero((np.diff(seconds) < -_DAY / 2) & (np.diff(table.distinct(entity)[0]) == 0))
    if len(wraps):
        before, after = table.frame[column].iloc[wraps[0] : wraps[0] + 2]
        raise TirpError(
            f"In column {column} of {table.name}, {after} follows {before}, as if these were times of day. "
            "If so, they need a column of dates. If they are elapsed times, say that the unit is the hour.",
            "time_unit",
        )


def _are_compact(texts: pd.Series) -> bool:
    """Whether these numbers are date-times. A few that are not must not turn the rest into plain numbers."""
    return len(texts) > 0 and texts.str.fullmatch(rf"{dates.COMPACT}(\.0)?").mean() > 0.6
