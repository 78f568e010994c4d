"""Dates without a time of day. Among date-times, such a row may be from any moment of its day."""

import math

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from tirp_core.cohort.time import SECONDS
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.study.roles import TIME_ROLES
from tirp_core.files.tables.table import Table

DAY = float(SECONDS["day"])
_TIME_OF_DAY = r"\d:\d\d|\d[T_]\d\d|^[\d-]{8,10} \d\d|^\d{10}|\d ?[AaPp][Mm]|\d \d?\d[.h]\d\d"
_MIDNIGHT = r"[T ]0?0:00(?::00(?:\.0+)?)?(?:Z|[-+]\d\d:?\d\d)?$"
# Fewer times than this may all be at midnight by chance.
_FEW_MIDNIGHTS = 3


def bare_dates(table: Table, column: str, times: np.ndarray) -> np.ndarray:
    """Which rows of a column of date-times give only the day."""
    written, is_filled = table.frame[column], np.isfinite(times)
    if is_datetime64_any_dtype(written):
        # A format's column may be a few rows out of many with times of day.
        is_telling = not table.kind or written.nunique() >= _FEW_MIDNIGHTS
        return is_filled & (is_telling and (written.dropna() == written.dropna().dt.normalize()).all())
    codes, texts = table.distinct(column)
    has_time = texts.str.contains(_TIME_OF_DAY)
    is_midnight = has_time & texts.str.contains(_MIDNIGHT)
    if is_midnight.sum() == has_time.sum() >= _FEW_MIDNIGHTS:
        # Databases pad dates with 00:00:00.
        return is_filled
    is_bare = ~has_time.to_numpy()[codes] & is_filled
    if is_bare.any() and not is_midnight.any() and _are_midnights(times[is_filled & ~is_bare], is_bare.sum()):
        return np.zeros(len(times), bool)
    return is_bare


def _are_midnights(timed: np.ndarray, bare: int) -> bool:
    """Some programs leave 00:00 out. Whether this many such rows are about what the others would lead to."""
    resolution = math.gcd(int(np.gcd.reduce(np.rint(timed).astype(np.int64))), SECONDS["hour"])
    expected = len(timed) * resolution / DAY
    return expected >= 1 and bare <= expected + 3 * math.sqrt(expected)


def date_of_clock(clock: str, columns: list[str], mapping: TableMapping) -> str:
    """The time column before a column of times of day, or else the one after it."""
    at = columns.index(clock)
    return next(c for c in [*reversed(columns[:at]), *columns[at:]] if mapping.roles.get(c) in TIME_ROLES)


def join_clock_times(table: Table, mapping: TableMapping, has_format: bool) -> None:
    """Write each time of day into the cell of its date. With a stated format, it stays as it is written."""
    for clock in mapping.columns("clock"):
        date = date_of_clock(clock, table.columns, mapping)
        (date_at, dates), (clock_at, clocks) = table.distinct(date), table.distinct(clock)
        clocks = clocks if has_format else _with_colons(table, clock, clock_at, clocks)
        dates = dates.str.replace(_MIDNIGHT, "", regex=True).to_numpy()
        pair_at, pairs = pd.factorize(
            date_at % np.int64(len(dates)) * len(clocks) + clock_at % np.int64(len(clocks))
        )
        days, times = dates[pairs // len(clocks)], clocks.to_numpy()[pairs % len(clocks)]
        joined = pd.Categorical(
            pd.Series(np.where(days == "", "", days + " " + times), dtype="str").str.strip()
        )
        table.frame = table.frame.assign(**{date: joined.take(pair_at)})


def _with_colons(table: Table, column: str, codes: np.ndarray, clocks: pd.Series) -> pd.Series:
    """Times of day that are numbers, as 8, 830 and 0830 are, written as a clock shows them."""
    is_number = clocks.str.fullmatch(r"\d{1,4}([.,]\d+)?")
    numbers = pd.to_numeric(clocks[is_number].str.replace(",", "."))
    has_minutes = clocks.str.fullmatch(r"\d{3,4}(\.0)?").any()
    hours, minutes = divmod(numbers if has_minutes else numbers * 100, 100)
    # 8.30 may be half past eight, or eighteen minutes past.
    is_time = (numbers % 1 == 0) & (hours * 60 + minutes <= 24 * 60) & (minutes < 60)
    is_bad = clocks.index.isin(numbers.index[~is_time])
    table.flag_texts(is_bad, codes, column, "is not a time of day; write it as 8, 830 or 08:30")
    written = clocks.copy()
    written[is_number] = [
        f"{h:02.0f}:{m:02.0f}" for h, m in zip(hours * is_time, minutes * is_time, strict=True)
    ]
    return written


def within_day(day: pd.Series, last_seen: pd.Series) -> pd.Series:
    """When an event most likely came on its day: just after the data, if that stops on the day; else noon."""
    stops_then = (last_seen >= day) & (last_seen < day + DAY)
    return np.fmin(last_seen + SECONDS["minute"], (last_seen + day + DAY) / 2).where(
        stops_then, day + DAY / 2
    )
