"""Columns beside the stated ones that would change the study: further times, a unit, a status."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis
from tirp_core.cohort.notices import first_few
from tirp_core.files.study.columns import usual_names as called
from tirp_core.files.study.columns.sample import Sample
from tirp_core.files.study.dates import date_of_clock
from tirp_core.files.study.inputs.units import measurement_of, unit_spelling
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.study.outcomes.meanings import with_counts
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_NEARLY_AGREES = 0.75
# A column whose name says nothing must rise within a day this often to pass for the hour.
_FEW_RISES = 10


class ColumnQuestion(NamedTuple):
    column: str
    role: str
    """The role that is suggested."""
    text: str
    """Empty if the role changes nothing in this data, so that nobody need be asked."""
    otherwise: str = "ignore"


def column_questions(table: Table, mapping: TableMapping, stated: Collection[str]) -> list[ColumnQuestion]:
    # A format knows what it leaves out, but may take whatever else it finds for measurements.
    unsure = ("ignore", "measurement", "fixed") if table.kind in (None, "events") else ("measurement",)
    spare = [column for column in mapping.columns(*unsure) if column not in stated]
    if not spare or not (ids := mapping.column("id")):
        return []
    sample, questions = Sample(table, ids), []
    for about in (_times_of_day, _known_at, _second_clocks, _units, _status):
        found = list(about(sample, mapping, spare))
        mapping = mapping.with_roles({question.column: question.role for question in found})
        spare = [column for column in spare if all(column != question.column for question in found)]
        questions += found
    return questions


def _times_of_day(sample: Sample, mapping: TableMapping, spare: list[str]) -> Iterator[ColumnQuestion]:
    """Without its hour, every row of a day would be seen at once."""
    time, columns = mapping.column("time"), sample.columns
    with_clock = {date_of_clock(clock, columns, mapping) for clock in mapping.columns("clock")}
    if not time or time in with_clock or not sample.times(time):
        return
    is_dated = sample.has_dates(time)
    if is_dated and not sample.has_bare_dates(time):
        return
    for column in spare:
        if not _is_time_of_day(sample, column, _same_moment(mapping), is_dated):
            continue
        date = date_of_clock(column, columns, mapping)
        if is_dated and date not in with_clock and sample.has_bare_dates(date):
            with_clock.add(date)
            text = (
                f"In {mapping.name}, {date} has only dates. If {column} is their time of day, give it the "
                "role clock; if not, ignore it or give it the role measurement."
            )
            yield ColumnQuestion(column, "clock", text, _as_it_was(mapping, column, sample))
        elif not is_dated:
            text = (
                f"In {mapping.name}, {column} seems to order the rows that share a {time}, but they would "
                f"all be seen at once. Put both in one time column, or ignore {column} if {time} is enough."
            )
            yield ColumnQuestion(column, "ignore", text, _as_it_was(mapping, column, sample))
        if time in with_clock:
            return


def _is_time_of_day(sample: Sample, column: str, moment: list[str], is_dated: bool) -> bool:
    """Whether it holds 08:30, or numbers such as 8 or 830 that are named so or that rise within each day."""
    is_named = bool(re.fullmatch(called.TIME_OF_DAY, key(column)))
    may_be_named = is_named or bool(re.fullmatch(called.TIME_OF_DAY_OR_DURATION, key(column)))
    is_written = sample.has_clock_times(column)
    if not (is_written or sample.has_hours(column, may_have_minutes=may_be_named)):
        return False
    if is_dated and (is_written or is_named or (may_be_named and sample.moves(column, moment).any())):
        return True
    return sample.rises(column, moment) >= (1 if is_written or may_be_named else _FEW_RISES)


def _same_moment(mapping: TableMapping) -> list[str]:
    """Rows that agree in these would be one measurement or interval, but for a finer clock."""
    return mapping.columns("time", "end", "variable", "symbol", "code")


def _as_it_was(mapping: TableMapping, column: str, sample: Sample) -> str:
    return "ignore" if sample.has_clock_times(column) else mapping.roles[column]


def _known_at(sample: Sample, mapping: TableMapping, spare: list[str]) -> Iterator[ColumnQuestion]:
    time = mapping.column("time")
    if not time or mapping.columns("known_at", "symbol", "code") or not (own := sample.times(time)):
        return
    lags = {}
    for column in spare:
        named = re.search("(time|stamp|_at| at)$", column.lower()) or re.fullmatch(called.STORED, key(column))
        found = sample.times(column) if named or sample.has_dates(column) else None
        # A time that is the same on all of an entity's rows is not when each row was stored.
        if found and found.dated == own.dated and not sample.is_steady(column):
            lag = (found.times - own.times)[np.isfinite(found.times - own.times)]
            if (lag > 0).any() and (own.dated or ((lag < 0).mean() < 0.1 and sample.is_ordered(found.times))):
                lags[column] = lag
    if not lags:
        return
    axis = TimeAxis(own.dated)
    latest = max(lags, key=lambda column: np.mean(lags[column]))
    sentences = [
        f"{column} is later than {time} in {(lag > 0).mean():.0%} of rows, by a median of "
        f"{axis.in_words(float(np.median(lag[lag > 0])))} and at most {axis.in_words(lag.max())}."
        for column, lag in lags.items()
    ]
    text = (
        f"{mapping.name} has several time columns. {' '.join(sentences)} When did a row become known? "
        f"If at {latest}, give that column the role known_at; if at once, ignore it."
    )
    yield ColumnQuestion(latest, "known_at", text)
    yield from (ColumnQuestion(column, "ignore", "") for column in lags if column != latest)


def _second_clocks(sample: Sample, mapping: TableMapping, spare: list[str]) -> Iterator[ColumnQuestion]:
    """Further times that would become measurements, or that are finer than the rows' own."""
    if not (time := mapping.column("time")) or not (own := sample.times(time)):
        return
    for column in spare:
        is_input = mapping.roles[column] == "measurement"
        is_clock = is_input and sample.has_written_times(column)
        is_named = re.fullmatch(f"{called.TIME}|{called.ELAPSED}", key(column))
        if is_named and (is_input or sample.has_bare_dates(time)) and sample.keeps_pace(column, own.times):
            # An engine's hours or the days on a ventilator only rise too, but are inputs.
            is_finer = (sample.moves(column, _same_moment(mapping)) != 0).sum() >= _FEW_RISES
            is_clock |= is_finer or (is_input and sample.repeats_clock(column, own.times))
        if is_clock:
            text = (
                f"In {mapping.name}, {column} holds times, as {time} does. Ignore it, or give it the role "
                "that it has: time if it is the better clock, measurement if it is an input."
            )
            yield ColumnQuestion(column, "ignore", text, mapping.roles[column])


def _units(sample: Sample, mapping: TableMapping, spare: list[str]) -> Iterator[ColumnQuestion]:
    """Columns that hold units, whatever they are called."""
    variable = mapping.column("variable") if mapping.column("value") else None
    if variable and mapping.column("unit"):
        return
    for column in filter(sample.has_units, spare):
        measured = measurement_of(column, sample.columns)
        if not variable and mapping.roles.get(measured) != "measurement":
            continue
        names = sample.labels(variable) if variable else measured
        pairs = pd.DataFrame({"name": names, "unit": sample.labels(column)}).dropna().drop_duplicates()
        text = ""
        for name, own in pairs.astype("str").groupby("name")["unit"]:
            if own.map(unit_spelling).nunique() > 1:
                text = (
                    f"In {mapping.name}, {name} comes with {first_few(own.tolist())} in {column}. If these "
                    f"are its units, give {column} the role unit, so that they are kept apart."
                )
                break
        if text or variable or sample.goes_with(column, measured):
            yield ColumnQuestion(column, "unit", text, mapping.roles[column])
        if variable:
            return


def _status(sample: Sample, mapping: TableMapping, spare: list[str]) -> Iterator[ColumnQuestion]:
    """A column with few values, beside a time for the outcome."""
    time = mapping.column("event_time") or mapping.column("follow_end")
    told = ("status", "class", "censored", "event_flag", "remaining_life")
    if not time or mapping.columns(*told) or not (found := sample.times(time)):
        return
    has_time = pd.Series(np.isfinite(found.times)).groupby(sample.ids).transform("any").to_numpy(bool)
    few = [c for c in spare if sample.has_few_values(c) and sample.is_steady(c) and len(sample.counts(c)) > 1]
    named = [column for column in few if re.fullmatch(called.STATUS, key(column))]
    if time == mapping.column("follow_end"):
        for column in named[:1]:
            text = (
                f"{mapping.name} has an end of follow-up but no outcome. If {column} is that, give it the "
                "role status."
            )
            yield ColumnQuestion(column, "status", text)
    elif has_time.all():
        # Survival data gives everyone a time, and says beside it who had the event then.
        likely = named or [column for column in few if not re.fullmatch(called.KNOWN_AT_START, key(column))]
        for column in likely[:1]:
            text = (
                f"Every entity of {mapping.name} has a time in {time}, whatever its {column}: "
                f"{with_counts(sample.counts(column))}. If {column} says who had the event then, give it the "
                "role status; if all had it, ignore that column."
            )
            yield ColumnQuestion(column, "status", text)
    else:
        for column in [c for c in few if _contradicts(sample.flags(c), has_time, c in named)][:1]:
            text = (
                f"In {mapping.name}, {column} does not always agree with whether {time} is filled in. "
                f"If {column} says who had the event, give it the role class; if not, ignore it."
            )
            yield ColumnQuestion(column, "class", text)


def _contradicts(flags: np.ndarray | None, has_time: np.ndarray, is_named: bool) -> bool:
    """Whether a flag differs from having a time, though its name or its likeness says it is the outcome."""
    if flags is None or ((flags == 1) == has_time).all():
        return False
    return is_named or bool(
        ((flags == 1) & has_time).sum() >= _NEARLY_AGREES * ((flags == 1) | has_time).sum()
    )
