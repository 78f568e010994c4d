"""A first guess at the roles of foreign columns, for the user to correct."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis
from tirp_core.files.study.mapping import OUTCOME_ROLES, StudyMapping, TableMapping
from tirp_core.files.study.standard import standard_mapping
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

_SAMPLE_ROWS = 20_000
# From the narrowest to the widest: with a stay and a patient, the stay is the entity.
_EPISODES = r"series|(icu)?stay|encounter|enc|visit|h?adm(ission)?|episode|case|run"
_OWNERS = r"patient|pat|pt|subject|person|mrn|entity|unit|machine|engine|device|customer|user"
_ID = r"(id|no|nr|num|number|key|ref)?"
_NAMED = {
    "remaining_life": r"rul|remaining.*|timetofailure|ttf",
    "censored": r"(is)?censor.*|lost.*",
    "class": r"class|label|outcome|target|status|event|died|dead|death|failed|failure|.*expireflag|.*label",
    "group": r"group(id)?",
    "value": r"(var|num|numeric|text|lab|result|obs)?val(ue)?(num)?|result|reading",
    "variable": r"var(iable)?(id|name)?|item(id|name)?|(lab)?test(name|code)?|lab(name)?|param(eter)?|analyte"
    r"|measure(ment)?|vital(sign|name)?|signal|sensor|feature|code|assay|metric",
    "symbol": r"symbol(id)?|(drug|med|medication|treatment|procedure|activity|event)(name|type|code)?|state",
}
_STATUS = rf"{_NAMED['class']}|(event)?(flag|status|indicator|occurred|observed)"
_STORED = r"(known|stored?|(report|record|enter|chart|result|verifi|fil)ed|available)(at|on|day|hour)?"
_TIME_NAME = r".*(time|date|stamp|dttm).*|t|ts|cycles?|hours?|days?|weeks?|minutes?|step"
_TIMES_NAMED = {
    "event_time": r"event(time|date|at)|.*(death|died|onset|outcome|fail|sepsis|arrest|shock).*|dod",
    "follow_end": r".*(disch|followup|lastseen|lastcontact|censor).*|futime|outtime|fuend",
    "follow_start": r".*(admit|admission|enrol|baseline|entry|indexdate).*|intime",
}
_DATE = re.compile(r"\d[-/. ]+\w+[-/., ]+\d|^(19|20)\d{6}(T?\d{6})?$")
_START, _END = r"(start|begin|from).*|.*(start|started|begin)", r"(end|stop|until|finish).*|to|.*(end|stop)"


def suggest(tables: Sequence[Table]) -> tuple[StudyMapping, list[TableMapping]]:
    """The mapping, and the tables in it that the user has to confirm."""
    settings: dict[str, Any] = {}
    mapped, unsure = [], []
    for table in tables:
        standard = standard_mapping(table)
        if standard is None:
            mapped.append(_guess(table, tables))
        else:
            mapped.append(_ask_about_status(table, _ask_about_times(table, standard.tables[0])))
            chosen = (
                field for field in fields(standard)[1:] if getattr(standard, field.name) != field.default
            )
            settings |= {field.name: getattr(standard, field.name) for field in chosen}
        if standard is None or mapped[-1].question:
            unsure.append(mapped[-1])
    if any(table.columns("event_time", "class", "status", "remaining_life") for table in mapped):
        # A format's usual outcome, such as death, yields to the one that the user brings.
        settings.pop("event", None)
    return StudyMapping(tuple(mapped), **settings), unsure


def _sample(table: Table) -> Table:
    """A copy of the first rows, on which trying a column out flags nothing."""
    head = table.frame.head(_SAMPLE_ROWS).apply(
        lambda column: column.cat.remove_unused_categories() if column.dtype == "category" else column
    )
    return Table(table.name, head, decimal_mark=table.decimal_mark)


def _times(sample: Table, column: str) -> tuple[np.ndarray, bool] | None:
    """The column's times and whether they are date-times, if nearly all of its cells are such."""
    trial = Table(sample.name, sample.frame[[column]], decimal_mark=sample.decimal_mark)
    reader = TimeReader(day_first=True)
    times = reader.read(trial, [column])[column]
    return (times, reader.dated) if np.isfinite(times).sum() > 9 * trial.bad.sum() else None


def _has_dates(sample: Table, column: str) -> bool:
    """A quick look, since a wide table can have thousands of columns."""
    return any(_DATE.search(str(cell)) for cell in sample.frame[column].dropna().unique()[:5])


def _ask_about_times(table: Table, mapping: TableMapping) -> TableMapping:
    """Where another column holds later times than the rows' own, propose it as the time they were known."""
    time = mapping.column("time")
    others = mapping.columns("ignore", "measurement")
    if time is None or not others or mapping.columns("known_at", "symbol", "code"):
        return mapping
    sample = _sample(table)
    own = _times(sample, time)
    lags = {}
    for column in others if own else ():
        named = re.search("(time|stamp|_at| at)$", column.lower()) or re.fullmatch(_STORED, key(column))
        found = _times(sample, column) if named or _has_dates(sample, column) else None
        if own and found and found[1] == own[1]:
            lag = found[0] - own[0]
            varies = pd.Series(found[0]).groupby(sample.labels(mapping.columns("id")[0])).nunique().max() > 1
            # A time that is the same on all of an entity's rows is not when each row was stored.
            if varies and (lag > 0).any() and (own[1] or (lag < 0).mean() < 0.1):
                lags[column] = lag[np.isfinite(lag)]
    if not own or not lags:
        return mapping
    axis = TimeAxis(own[1])
    latest = max(lags, key=lambda column: np.mean(lags[column]))
    sentences = [
        f"{column} is later than {time} in {(lag > 0).mean():.0%} of rows, by a median of "
        f"{axis.in_words(float(np.median(lag[lag > 0])))} and at most {axis.in_words(lag.max())}."
        for column, lag in lags.items()
    ]
    question = (
        f"{table.name} has several time columns. {' '.join(sentences)} When did a row become known? "
        f"If at {latest}, give that column the role known_at; if at once, ignore it."
    )
    roles = mapping.roles | dict.fromkeys(lags, "ignore") | {latest: "known_at"}
    return replace(mapping, roles=roles, question=question)


def _ask_about_status(table: Table, mapping: TableMapping) -> TableMapping:
    """Survival data gives everyone a time, and says beside it who had the event then."""
    time = mapping.column("event_time")
    named = [c for c in mapping.columns("ignore", "measurement") if re.fullmatch(_STATUS, key(c))]
    if time is None or not named or mapping.columns("follow_end", "class"):
        return mapping
    flags = [column for column in named if _is_flag(table, column) and (table.flags(column) == 0).any()]
    if not flags or not (times := _times(table, time)) or np.isnan(times[0]).any():
        return mapping
    question = (
        f"Every entity of {table.name} has a time in {time}, even where {flags[0]} is 0. If 0 means that "
        f"follow-up ended then without the event, give {flags[0]} the role status; if all had it, ignore it."
    )
    return replace(mapping, roles=mapping.roles | {flags[0]: "status"}, question=question)


def _guess(table: Table, study: Sequence[Table]) -> TableMapping:
    sample = _sample(table)
    roles: dict[str, str] = {}

    def claim(role: str, pattern: str, among: Sequence[str] = table.columns) -> str | None:
        free = (column for column in among if column not in roles and re.fullmatch(pattern, key(column)))
        if role in roles.values() or (column := next(free, None)) is None:
            return None
        roles[column] = role
        return column

    if len(table.columns) == 1:
        return TableMapping(table.name, {table.columns[0]: "remaining_life"}, table.has_header)
    shared = [c for c in table.columns if all(other.find(c) for other in study if other.has_header)]
    for among in (shared, table.columns):
        for pattern in (f"({_EPISODES}){_ID}", f"({_OWNERS}){_ID}", ".*id"):
            claim("id", pattern, among)
    claim("id", ".*")
    claim("group", f"(patient|pat|pt|subject|person|mrn){_ID}")
    ids = sample.labels(next(iter(roles)))
    repeats = pd.Series(ids).duplicated().any()

    def steady(column: str) -> bool:
        numbers, texts = sample.values(column)
        per_entity = pd.DataFrame({"number": numbers, "text": texts}).groupby(ids)
        return bool(per_entity.nunique().to_numpy().max(initial=0) <= 1)

    named = [c for c in table.columns if re.fullmatch(f"{_TIME_NAME}|{_START}|{_END}", key(c))]
    found = {
        column: _times(sample, column)
        for column in table.columns
        if column not in roles and (column in named or not table.has_header or _has_dates(sample, column))
    }
    times = {column: each[0] for column, each in found.items() if each and each[1]}
    times = times or {column: each[0] for column, each in found.items() if each and column in named}
    for role, pattern in _TIMES_NAMED.items():
        claim(role, pattern, [column for column in times if steady(column)])
    words = [
        c for c in table.columns if c not in roles and c not in times and sample.values(c)[1].notna().any()
    ]
    if not times and repeats and not table.has_header:
        times = {column: each[0] for column, each in found.items() if each and not steady(column)}
        times = dict(list(times.items())[:1])
    for role, pattern in _NAMED.items():
        fitting = [c for c in table.columns if role not in ("class", "censored") or _is_flag(sample, c)]
        claim(role, pattern, [column for column in fitting if column not in times])
    if (label := _holder(roles, "class")) and not steady(label):
        roles[label] = "event_flag"

    free = [column for column in times if column not in roles]
    has_inputs = (
        repeats
        or (words and not table.has_header)
        or not {"symbol", "variable", "value"}.isdisjoint(roles.values())
    )
    if has_inputs and free:
        earliest = min(free, key=lambda column: (steady(column), _usual_lag(times[column], times[free[0]])))
        claim("time", _START, free) or claim("time", ".*", [earliest])
        if not _holder(roles, "value") and (words or _holder(roles, "symbol")):
            rest = [column for column in free if column not in roles]
            claim("end", _END, rest) or (not table.has_header and claim("end", ".*", rest))
        _complete_layout(roles, [column for column in table.columns if column not in times], words)
    elif free:
        claim("follow_start", _START, free)
        claim("follow_end", ".*" if _holder(roles, "class") else _END, free)
        if not _holder(roles, "class"):
            # An event's time is blank where there was none, which an admission's never is.
            claim(
                "event_time", "(?!.*(birth|dob)).*", sorted(free, key=lambda c: np.isfinite(times[c]).all())
            )

    if _holder(roles, "follow_end") and (label := _holder(roles, "class")) and key(label) == "status":
        roles[label] = "status"

    used = set(roles.values())
    for column in table.columns:
        if column in roles:
            continue
        if column in times or re.fullmatch(r"unnamed\d+|index|row|.*(id|name|comment|notes?)", key(column)):
            roles[column] = "ignore"
        elif "time" not in used:
            # Beside the outcome, a column may have been written afterwards, as a length of stay is.
            roles[column] = "ignore" if repeats or (used - {"group"}) & OUTCOME_ROLES else "fixed"
        elif used & {"symbol", "value"}:
            roles[column] = "ignore"
        else:
            roles[column] = "fixed" if repeats and steady(column) else "measurement"
    mapping = TableMapping(table.name, {column: roles[column] for column in table.columns}, table.has_header)
    return _ask_about_times(table, mapping)


def _usual_lag(times: np.ndarray, reference: np.ndarray) -> float:
    """Infinite for a column that is never filled in on the same row as the reference."""
    lag = (times - reference)[np.isfinite(times) & np.isfinite(reference)]
    return float(np.median(lag)) if len(lag) else np.inf


def _complete_layout(roles: dict[str, str], columns: list[str], words: list[str]) -> None:
    """Give a long table both its variable and its value, or a table of intervals its symbol."""
    names = [column for column in words if column not in roles]
    numbers = [column for column in columns if column not in roles and column not in words]
    variable, value, symbol = (_holder(roles, role) for role in ("variable", "value", "symbol"))
    if symbol and value and not variable:
        roles[symbol] = "variable"
    elif variable and not value and not symbol:
        roles |= {numbers[0]: "value"} if numbers else {variable: "symbol"}
    elif value and not variable:
        roles |= {names[0]: "variable"} if names else {value: "measurement"}
    elif not (variable or symbol) and names:
        if _holder(roles, "end") or (len(names) == 1 and not numbers):
            roles[names[0]] = "symbol"
        elif len(names) + len(numbers) == 2 and columns.index(names[0]) < columns.index(
            [*names, *numbers][1]
        ):
            roles |= {names[0]: "variable", [*names, *numbers][1]: "value"}


def _holder(roles: dict[str, str], role: str) -> str | None:
    return next((column for column, held in roles.items() if held == role), None)


def _is_flag(sample: Table, column: str) -> bool:
    trial = Table(sample.name, sample.frame[[column]])
    trial.flags(column)
    return not trial.bad.any()
