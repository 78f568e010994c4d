"""Columns beside the stated ones that would change the study: a time of day, a later time, a status."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis
from tirp_core.files.study.columns import usual_names as called
from tirp_core.files.study.columns.sample import Sample
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.study.outcomes.meanings import with_counts
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_NEARLY_AGREES = 0.75


def with_overlooked(table: Table, mapping: TableMapping, stated: Collection[str]) -> TableMapping:
    """The mapping with a role suggested for such a column, and a question that says why."""
    spare = [column for column in mapping.columns("ignore", "measurement", "fixed") if column not in stated]
    if not spare or not (ids := mapping.column("id")):
        return mapping
    sample = Sample(table, ids)
    mapping = _with_clock(sample, mapping, spare)
    spare = [column for column in spare if mapping.roles[column] != "clock"]
    return _with_status(sample, _with_known_at(sample, mapping, spare), spare)


def _with_clock(sample: Sample, mapping: TableMapping, spare: list[str]) -> TableMapping:
    time = mapping.column("time")
    if not time or mapping.columns("clock") or not sample.has_bare_dates(time):
        return mapping
    for column in filter(sample.has_clock_times, spare):
        question = (
            f"In {mapping.name}, {time} has only dates. If {column} is their time of day, give it the role "
            "clock; if not, ignore it."
        )
        return _asking(mapping, {column: "clock"}, question)
    return mapping


def _with_known_at(sample: Sample, mapping: TableMapping, spare: list[str]) -> TableMapping:
    time = mapping.column("time")
    if not time or mapping.columns("known_at", "symbol", "code") or not (own := sample.times(time)):
        return mapping
    lags = {}
    for column in spare:
        named = re.search("(time|stamp|_at| at)$", column.lower()) or re.fullmatch(called.STORED, key(column))
        found = sample.times(column) if named or sample.has_dates(column) else None
        # A time that is the same on all of an entity's rows is not when each row was stored.
        if found and found[1] == own[1] and not sample.is_steady(column):
            lag = (found[0] - own[0])[np.isfinite(found[0] - own[0])]
            if (lag > 0).any() and (own[1] or ((lag < 0).mean() < 0.1 and sample.is_ordered(found[0]))):
                lags[column] = lag
    if not lags:
        return mapping
    axis = TimeAxis(own[1])
    latest = max(lags, key=lambda column: np.mean(lags[column]))
    sentences = [
        f"{column} is later than {time} in {(lag > 0).mean():.0%} of rows, by a median of "
        f"{axis.in_words(float(np.median(lag[lag > 0])))} and at most {axis.in_words(lag.max())}."
        for column, lag in lags.items()
    ]
    question = (
        f"{mapping.name} has several time columns. {' '.join(sentences)} When did a row become known? "
        f"If at {latest}, give that column the role known_at; if at once, ignore it."
    )
    return _asking(mapping, dict.fromkeys(lags, "ignore") | {latest: "known_at"}, question)


def _with_status(sample: Sample, mapping: TableMapping, spare: list[str]) -> TableMapping:
    time = mapping.column("event_time") or mapping.column("follow_end")
    told = ("status", "class", "censored", "event_flag", "remaining_life")
    if not time or mapping.columns(*told) or not (times := sample.times(time)):
        return mapping
    has_time = pd.Series(np.isfinite(times[0])).groupby(sample.ids).transform("any").to_numpy(bool)
    few = [c for c in spare if sample.has_few_values(c) and sample.is_steady(c) and len(sample.counts(c)) > 1]
    named = [column for column in few if re.fullmatch(called.STATUS, key(column))]
    if time == mapping.column("follow_end"):
        question = "{} has an end of follow-up but no outcome. If {} is that, give it the role status."
        return (
            _asking(mapping, {named[0]: "status"}, question.format(mapping.name, named[0]))
            if named
            else mapping
        )
    if has_time.all():
        # Survival data gives everyone a time, and says beside it who had the event then.
        unlikely = [column for column in few if re.fullmatch(called.KNOWN_AT_START, key(column))]
        for column in named or [column for column in few if column not in unlikely]:
            question = (
                f"Every entity of {mapping.name} has a time in {time}, whatever its {column}: "
                f"{with_counts(sample.counts(column))}. If {column} says who had the event then, give it the "
                "role status; if all had it, ignore that column."
            )
            return _asking(mapping, {column: "status"}, question)
        return mapping
    for column in few:
        flags = sample.flags(column)
        if flags is None or ((flags == 1) == has_time).all():
            continue
        if column in named or _mirrors(flags == 1, has_time):
            question = (
                f"In {mapping.name}, {column} does not always agree with whether {time} is filled in. "
                f"If {column} says who had the event, give it the role class; if not, ignore it."
            )
            return _asking(mapping, {column: "class"}, question)
    return mapping


def _mirrors(flag: np.ndarray, has_time: np.ndarray) -> bool:
    """Whether the flag is far too like having a time to be anything but the outcome."""
    return bool((flag & has_time).sum() >= _NEARLY_AGREES * (flag | has_time).sum())


def _asking(mapping: TableMapping, roles: dict[str, str], question: str) -> TableMapping:
    return replace(mapping, roles=mapping.roles | roles, question=f"{mapping.question} {question}".strip())
