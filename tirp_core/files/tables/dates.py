"""Texts as date-times and as elapsed times. Each part of a text is parsed by a list of strict formats."""

import contextlib
import re
import warnings
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tirp_core.errors import TirpError
from tirp_core.files.questions import AmbiguousDateError

_DAY = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_BARE_CLOCK = r"(?:[01]\d|2[0-3])(?:[0-5]\d(?:[0-5]\d(?:\.\d+)?)?)?"
_CLOCK = r"\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?(?: ?[AaPp][Mm])?|\d{1,2} ?[AaPp][Mm]"
_ZONE = r" ?(?P<zone>Z|(?:UTC|GMT)?(?:[-+]\d{1,2}(?::?\d\d)?)?)"
_SPELLED_OUT = rf"^(?P<day>.*?)(?:[ T,:_]+(?:at )?(?P<clock>{_CLOCK}){_ZONE})?$"
_RUN_TOGETHER = rf"^(?P<day>{_DAY}|\d{{4}}-\d\d-\d\d)[T _]?(?P<clock>{_BARE_CLOCK}){_ZONE}$"
COMPACT = rf"{_DAY}(?:{_BARE_CLOCK})?"
"""A date-time that looks like a number."""

_SEPARATORS = ("-", "/", ".", ". ")
_YEAR_FIRST = [f"%Y{s}%m{s}%d" for s in _SEPARATORS]
_SHORT_MONTH = ["%d-%b-%y", "%d %b %y", "%d%b%y", "%d%b%Y", "%Y-%b-%d"]
_YEAR_LAST = r"^(?P<first>\d{1,2})[-/.] ?(?P<second>\d{1,2})[-/.] ?(?P<year>\d{4}|\d\d)\b"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NAMED_MONTH = rf"(?i)(?:[a-z]+,? )?(?:\d+[a-z. -]*{_MONTH}|{_MONTH}\.? \d+[a-z]*[, ])[., -]*\d\d(\d\d)?"
_CLOCKS = [
    *("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%H:%M:%S,%f", "%H", "%H%M", "%H%M%S", "%H%M%S.%f"),
    *(f"{clock}{gap}%p" for clock in ("%I:%M", "%I:%M:%S", "%I:%M:%S.%f", "%I") for gap in (" ", "")),
]
_HOURS_MINUTES = r"[-+]?\d{1,6}:[0-5]\d"
_UNITS = "d|days?|h|hrs?|hours?|mins?|minutes?|s|secs?|seconds?"
_DURATION = (
    rf"(-?\d+ days?,? \+?)?{_HOURS_MINUTES}:[0-5]\d(\.\d+)?|-?(\d+(\.\d+)? ?({_UNITS}) ?)+(\d+m)?"
    r"|-?P(\d+[WD])*(T(\d+[HM])*([\d.]+S)?)?"
)


def moments_of(texts: pd.Series, day_first: bool, stated: str | None) -> tuple[pd.Series, np.ndarray]:
    """Date-times as their clocks show them, and the seconds that each one's zone is ahead of UTC.

    NaT where a text is no date-time, and NaN where it has no zone. Texts that do not fit the `stated` format
    may still be in a usual one.
    """
    texts = texts.reset_index(drop=True)
    if not stated:
        with contextlib.suppress(pa.ArrowInvalid):
            # Arrow reads ISO 8601 many times faster, in a column that holds nothing else.
            in_utc = texts.str.endswith("Z").all()
            local = pa.array(texts.str.removesuffix("Z") if in_utc else texts).cast(pa.timestamp("us"))
            return local.to_pandas(), np.full(len(texts), 0.0 if in_utc else np.nan)
    parts = _extracted(texts, _RUN_TOGETHER).combine_first(_extracted(texts, _SPELLED_OUT)).fillna("")
    days = _each_once(parts["day"], lambda days: _days(days, day_first))
    local = days + _since_midnight(parts["clock"])
    offset = _each_once(parts["zone"], _offsets).to_numpy(np.float64)
    if stated:
        fitting = _by_stated_format(texts, stated)
        fits = fitting.notna().to_numpy()
        local = fitting.where(fits, local)
        offset = np.where(fits, 0 if "%z" in stated.lower() else np.nan, offset)
    return local, offset


def elapsed_seconds(texts: pd.Series) -> np.ndarray:
    """Elapsed times, such as 26:30, "1 day, 2:30:00", 90 min or PT2H; NaN for other texts."""
    texts = texts.mask(texts.str.fullmatch(_HOURS_MINUTES), texts + ":00")
    # Only known spellings: pandas would take a bare number for nanoseconds, and months for minutes.
    texts = texts.where(texts.str.fullmatch(_DURATION) & texts.str.contains(r"\d"))
    with warnings.catch_warnings(action="ignore"):
        return pd.to_timedelta(texts, errors="coerce").dt.total_seconds().to_numpy(np.float64)


def is_day_first(file: str, texts: pd.Series, answer: bool | None, stated: str | None) -> bool | None:
    """Whether the day is first in dates like 01/02/2024: by their own evidence, or else by the answer."""
    texts = texts[texts.str.match(_YEAR_LAST)]
    if stated:
        texts = texts[_by_stated_format(texts, stated).isna()]
    if texts.empty:
        return answer
    found = _extracted(texts, _YEAR_LAST).assign(text=texts.to_numpy())
    found = found.drop_duplicates(["first", "second", "year"])
    first, second = found["first"].astype(int), found["second"].astype(int)
    day_first = ((second <= 12) & first.between(13, 31)).any()
    month_first = ((first <= 12) & second.between(13, 31)).any()
    if answer is None and not stated and (found["year"].str.len() == 2).all():
        _refuse_short_years(file, found)
    if day_first != month_first:
        return bool(day_first)
    if answer is None and (first != second).any():
        raise AmbiguousDateError(file, found["text"][first != second].iloc[0].split()[0].rstrip(","))
    return answer


def _refuse_short_years(file: str, found: pd.DataFrame) -> None:
    """24-03-13 and 24-03-14 are a day apart with the year first, and a year apart with it last."""
    dates = found["first"].str.zfill(2) + "-" + found["second"] + "-" + found["year"]
    spans = {}
    for layout in ("%y-%m-%d", "%d-%m-%y", "%m-%d-%y"):
        days = pd.to_datetime(dates, format=layout, errors="coerce")
        spans[layout] = days.max() - days.min() if days.notna().mean() > 0.9 else pd.Timedelta.max
    if spans.pop("%y-%m-%d") < min(spans.values()):
        raise TirpError(
            f"In {file}, dates such as '{found['text'].iloc[0]}' may have the year first or last. "
            "State their format, such as %y-%m-%d %H:%M, or write years with four digits.",
            "time_format",
        )


def _days(texts: pd.Series, day_first: bool) -> pd.Series:
    first, second = ("%d", "%m") if day_first else ("%m", "%d")
    year_last = [f"{first}{s}{second}{s}{year}" for s in _SEPARATORS for year in ("%y", "%Y")]
    days = _by_formats(texts, [*_YEAR_FIRST, *year_last, *_SHORT_MONTH])
    days = days.fillna(_by_formats(texts.where(texts.str.fullmatch(_DAY)), ["%Y%m%d"]))
    # Only whole dates: the free parser would fill a missing part in from today's.
    if (named := days.isna() & texts.str.fullmatch(_NAMED_MONTH) & (texts.str.len() < 60)).any():
        with warnings.catch_warnings(action="ignore"):
            days[named] = pd.to_datetime(texts[named], format="mixed", errors="coerce")
    # The year 55 would be 2055. A birth in 1955 is likelier, but that is for the user to say.
    return days.mask((days.dt.year > date.today().year + 10) & ~texts.str.contains(r"\d{4}"))


def _since_midnight(clocks: pd.Series) -> pd.Series:
    since = _each_once(clocks, lambda texts: _by_formats(texts, _CLOCKS) - pd.Timestamp(1900, 1, 1))
    is_end_of_day = clocks.isin(["24:00", "24:00:00"])
    return since.mask(clocks == "", pd.Timedelta(0)).mask(is_end_of_day, pd.Timedelta(days=1))


def _offsets(zones: pd.Series) -> pd.Series:
    parts = _extracted(zones, r"(?P<sign>[-+])(?P<hours>\d\d??):?(?P<minutes>\d\d)?$").replace("", "0")
    seconds = parts["hours"].astype(float) * 3600 + parts["minutes"].astype(float) * 60
    return seconds.mask(parts["sign"] == "-", -seconds).fillna(0).where(zones != "")


def _by_stated_format(texts: pd.Series, stated: str) -> pd.Series:
    if not ("%y" in stated.lower() and ("%d" in stated or "%j" in stated)):
        raise TirpError(
            f"The time format '{stated}' needs a year and a day, as in %d/%m/%Y %H:%M.", "time_format"
        )
    try:
        moments = pd.to_datetime(texts, format=stated, utc=True, errors="coerce")
    except (ValueError, re.error) as error:
        raise TirpError(f"'{stated}' is not a time format: {error}.", "time_format") from None
    return moments.dt.tz_localize(None).astype("datetime64[us]")


def _by_formats(texts: pd.Series, formats: Sequence[str]) -> pd.Series:
    """Each text by the first format that fits it."""
    found = pd.Series(pd.NaT, texts.index, "datetime64[us]")
    waiting = texts[texts.str.len() > 0]
    for layout in formats:
        if len(waiting):
            parsed = pd.to_datetime(waiting, format=layout, errors="coerce", cache=False)
            found[waiting.index] = parsed.astype("datetime64[us]")
            waiting = waiting[parsed.isna()]
    return found


def _each_once(texts: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Days and clock times repeat far more than whole date-times do. pandas reads "now" in any format."""
    codes, distinct = pd.factorize(texts.mask(texts.isin(["now", "today"]), "?"), use_na_sentinel=False)
    return parse(pd.Series(distinct, dtype="str")).take(codes).set_axis(texts.index)


def _extracted(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """As `str.extract`, at Arrow's speed."""
    groups = pc.extract_regex(pa.array(texts, pa.large_string()), pattern)
    return pd.DataFrame(
        {field.name: pc.struct_field(groups, field.name).to_pandas().astype("str") for field in groups.type}
    )
