"""Hugobot's files: raw values, classes, states, and the intervals made of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.files.tables.reshaping import loaded, part_of, taken, with_roles
from tirp_core.files.tables.table import Table

_ENTITY, _PROPERTY, _VALUE = "EntityID", "TemporalPropertyID", "TemporalPropertyValue"
_RAW = {_ENTITY: "id", _PROPERTY: "variable", "TimeStamp": "time", _VALUE: "value"}
_INTERVALS = {
    _ENTITY: "id",
    _PROPERTY: "variable",
    "StateID": "symbol",
    "StartTime": "time",
    "EndTime": "end",
}
_POINTS = {_ENTITY: "id", _PROPERTY: "variable", "StateID": "symbol", "TimeStamp": "time"}
_CLASSES = {_ENTITY: "id", "ClassID": "class"}
_CLASS_PROPERTY = -1


def recognise(tables: list[Table]) -> list[Table]:
    return [part for table in tables for part in _recognised(table)]


def _recognised(table: Table) -> list[Table]:
    if table.has(*_RAW):
        return _raw(loaded(table, table.require(*_RAW)))
    for roles, kind in ((_INTERVALS, "intervals"), (_POINTS, "intervals"), (_CLASSES, "events")):
        if table.has(*roles):
            return [with_roles(table, kind, roles)]
    if table.has("StateID", _PROPERTY, "BinLow", "BinHigh"):
        return [_names(table)]
    return [table]


def _raw(table: Table) -> list[Table]:
    """Rows of property -1 hold the entity's class, which must never be a variable."""
    is_class = table.trial().values(table.require(_PROPERTY)[0])[0] == _CLASS_PROPERTY
    raw = with_roles(taken(table, ~is_class), "raw data", _RAW)
    if not is_class.any():
        return [raw]
    return [raw, with_roles(part_of(table, is_class, "classes"), "events", {_ENTITY: "id", _VALUE: "class"})]


def _names(table: Table) -> Table:
    """The states as a names file."""
    symbol, variable, low, high = table.require("StateID", _PROPERTY, "BinLow", "BinHigh")
    lows, highs = (table.trial().values(column)[0] for column in (low, high))
    properties = pd.Series(table.labels(variable), dtype="str")
    level = pd.Series(np.nan_to_num(lows, nan=-np.inf)).groupby(properties).rank(method="first") - 1
    ranges = list(map(_range, lows, highs, strict=True))
    label = table.find("BinLabel")
    title = table.find("TemporalPropertyName")
    names = {
        "SymbolID": table.frame[symbol].array,
        "Variable": table.frame[title].array if title else ("Variable " + properties).array,
        "State": table.frame[label].array if label else ranges,
        "Detail": ranges if label else "",
        "Level": level.array,
    }
    return with_roles(replace(table, frame=pd.DataFrame(names, table.frame.index)), "names", {})


def _range(low: float, high: float) -> str:
    if np.isnan(low):
        return "any value" if np.isnan(high) else f"under {high:.4g}"
    return f"{low:.4g} or more" if np.isnan(high) else f"{low:.4g} to {high:.4g}"
