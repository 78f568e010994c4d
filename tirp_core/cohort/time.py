"""Times and durations. Both are float64; date-times are seconds since 1970, in UTC if they had a zone."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tirp_core.errors import TirpError

Duration = float | str | timedelta
Moment = float | str | datetime

ROUNDING = 1e-6
"""Where a kernel subtracts times, a duration within this share of another is taken as equal to it."""
SECONDS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_UNIT_SECONDS = {"year": 365.25 * 86_400, "week": 7 * 86_400, **SECONDS}
_DURATION = re.compile(r"([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([a-z]*)")
_SHORT_UNITS = {"hr": "hour", "hrs": "hour", "mins": "minute", "secs": "second", "ms": None}


class Length(float):
    """A duration that is already in the data's own unit, and so can be given back as a setting."""


def add_time(time: ArrayLike, duration: ArrayLike) -> np.ndarray:
    """The sum without binary rounding noise, so that 0.1 + 0.2 is the very time that a file calls 0.3."""
    return rounded_times(np.add(time, duration, dtype=np.float64))


def rounded_times(times: ArrayLike) -> np.ndarray:
    """Times to nine decimals, or six if large. Those read and those computed must be rounded alike."""
    values = np.asarray(times, dtype=np.float64)
    if (values == np.rint(values)).all():
        return values
    size = np.abs(values)
    scale = np.where(size < 1e5, 1e9, 1e6)
    return np.where(size < 4e9, np.rint(values * scale) / scale, values)


def to_seconds(moments: Any) -> np.ndarray:
    """Date-times as times. A missing one becomes NaN."""
    index = pd.DatetimeIndex(moments)
    return np.where(index.isna(), np.nan, index.as_unit("us").asi8 / 1e6)


def to_datetimes(times: ArrayLike) -> np.ndarray:
    """Times as date-times. NaN and an open end become NaT."""
    seconds = np.asarray(times, dtype=np.float64)
    return np.rint(np.where(np.isfinite(seconds), seconds, np.nan) * 1e6).astype("datetime64[us]")


@dataclass(frozen=True)
class TimeAxis:
    """How times are read from the user and shown to them."""

    dated: bool = False
    unit: str = ""
    """What one unit of plain-number time is, in the singular ("hour"), if that is known."""
    converted: bool = field(default=False, compare=False)
    """Whether date-times were moved to UTC from another zone, so that a bare clock time would mislead."""

    @property
    def unit_seconds(self) -> float | None:
        """How many seconds one unit of time lasts; None for plain numbers of no known unit."""
        return 1 if self.dated else _UNIT_SECONDS.get(self.unit)

    def duration(self, value: Duration, name: str = "The duration") -> float:
        """A positive duration in the data's own unit, from `10`, `"12h"` or a timedelta."""
        if isinstance(value, Length):
            return value
        if str(value).strip().endswith("M"):
            raise TirpError(
                f"{name} '{value}' could be minutes or months. Write min, or give it in days (d)."
            )
        text = f"{value.total_seconds()}s" if isinstance(value, timedelta) else str(value).strip().lower()
        match = _DURATION.fullmatch(text)
        amount = float(pd.to_numeric(match[1], errors="coerce")) if match else math.nan
        if not match or not 0 < amount < math.inf:
            raise TirpError(f"{name} must be a positive number, such as 10 or 12h, not '{value}'.")
        if not match[2]:
            if self.dated:
                raise TirpError(f"{name} needs a unit, as in {text}h or {text}d: the data has date-times.")
            return Length(amount)
        spelled = _SHORT_UNITS.get(match[2], match[2])
        units = [unit for unit in _UNIT_SECONDS if spelled and f"{unit}s".startswith(spelled)]
        if not units:
            raise TirpError(f"{name} has the unknown unit '{match[2]}'. Use s, min, h, d, w or y.")
        if self.unit_seconds is None:
            raise TirpError(
                f"{name} cannot have a unit: the data's times are plain numbers. Give it in their own unit, "
                "or say what that unit is.",
                "time_unit",
            )
        return Length(amount * _UNIT_SECONDS[units[0]] / self.unit_seconds)

    def setting(self, duration: float) -> str:
        """A duration as the user would type it; `duration` reads it back."""
        if not self.dated:
            return f"{duration:.12g}"
        unit = next((unit for unit, size in SECONDS.items() if duration % size == 0), "second")
        return f"{duration / SECONDS[unit]:.12g}{'min' if unit == 'minute' else unit[0]}"

    def in_words(self, duration: float) -> str:
        """A duration such as "12 hours", rounded for reading."""
        unit = self.unit or "time unit"
        if self.dated:
            fitting = (
                unit for unit, size in SECONDS.items() if abs(duration) >= 2 * size or duration == size
            )
            unit = next(fitting, "second")
            duration /= SECONDS[unit]
        amount = f"{duration:,.0f}" if abs(duration) >= 100 else f"{duration:.3g}"
        return f"{amount} {unit}{'' if amount == '1' else 's'}"

    def moment(self, value: Moment, name: str = "The time") -> float:
        """A time from a number or, with date-times, from an ISO date-time."""
        try:
            as_date = self.dated and isinstance(value, str | datetime | np.datetime64)
            time = float(to_seconds([pd.to_datetime(value, format="ISO8601")])[0] if as_date else value)  # type: ignore[arg-type]
        except TypeError, ValueError:
            time = math.nan
        if not math.isfinite(time):
            expected = "a date-time such as 2024-03-01 14:30" if self.dated else "a number"
            raise TirpError(f"{name} must be {expected}, not '{value}'.")
        if self.converted and isinstance(value, str) and pd.Timestamp(value).tz is None:
            raise TirpError(f"{name} needs its zone, as in '{value}+01:00': the data was converted to UTC.")
        return float(rounded_times(time))

    def shown(self, times: ArrayLike) -> np.ndarray:
        """Times for a table: date-times, whole numbers or fractions. An open end becomes missing."""
        values = np.asarray(times, dtype=np.float64)
        if self.dated:
            return to_datetimes(values)
        if np.isfinite(values).all() and (values == np.rint(values)).all():
            return values.astype(np.int64)
        return np.where(np.isfinite(values), values, np.nan)

    def exported(self, times: ArrayLike) -> pd.Index:
        """As `shown`, for a file: date-times that were converted name their zone."""
        column = pd.Index(self.shown(times))
        return pd.DatetimeIndex(column, tz="UTC") if self.converted else column

    def label(self, time: float) -> str:
        """One time as text."""
        if self.dated:
            return str(pd.Timestamp(to_datetimes([time])[0], tz="UTC" if self.converted else None))
        return f"{time:.0f}" if float(time).is_integer() else f"{time:.15g}"
