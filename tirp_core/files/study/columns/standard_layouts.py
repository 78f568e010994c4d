"""The layouts that state their study themselves: our own column names, and other tools' formats."""

import re
from itertools import pairwise

from tirp_core.files.study.columns import usual_names as called
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.table_kinds import kind_of
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.reshaping import is_unnamed
from tirp_core.files.tables.table import Table

_FOLLOW_UP = {
    "SeriesID": "id",
    "EventTime": "event_time",
    "Class": "class",
    "RemainingLife": "remaining_life",
    "StartTime": "follow_start",
    "EndTime": "follow_end",
    "Censored": "censored",
    "Competing": "competing",
    "Group": "group",
}
_WIDE = _FOLLOW_UP | {"TimeStamp": "time", "KnownAt": "known_at"}
_LONG = _WIDE | {"VarID": "variable", "VarVal": "value"}
_INTERVALS = {
    "SeriesID": "id",
    "VarID": "variable",
    "SymbolID": "symbol",
    "StartTime": "time",
    "EndTime": "end",
    "KnownAt": "known_at",
    "Group": "group",
}


def standard_roles(table: Table) -> TableMapping | None:
    """The roles of a table in a known layout."""
    if table.roles:
        return TableMapping(table.name, dict(table.roles))
    kind = kind_of(table)
    if kind == "intervals" and table.has("SeriesID"):
        table.require("SeriesID", "SymbolID", "StartTime", "EndTime")
        return _mapped(table, _INTERVALS)
    if kind == "raw data" and table.has("SeriesID") and (table.has("VarVal") or table.has("VarID")):
        table.require("SeriesID", "VarID", "TimeStamp", "VarVal")
        units = [column for column in table.columns if re.fullmatch(called.UNIT, key(column))]
        return _mapped(table, _LONG | dict.fromkeys(units[:1], "unit"))
    if kind == "raw data" and table.has("SeriesID", "TimeStamp") and not table.has("value"):
        return _mapped(table, _WIDE | dict.fromkeys(unit_columns(table), "unit"), "measurement")
    return _mapped(table, _FOLLOW_UP) if kind == "events" else None


def unit_columns(table: Table) -> list[str]:
    """In a wide table, those such as weight_unit that follow their measurement."""
    return [
        column
        for before, column in pairwise(table.columns)
        if re.fullmatch(f"{re.escape(key(before))}(units?|uom)", key(column))
    ]


def _mapped(table: Table, roles: dict[str, str], others: str = "ignore") -> TableMapping:
    known = {table.find(name): role for name, role in roles.items()}
    return TableMapping(
        table.name, {c: known.get(c, "ignore" if is_unnamed(c) else others) for c in table.columns}
    )
