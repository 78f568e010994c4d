"""Edits to one entity's intervals. The scored steps and the outcome stay as they were."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.abstraction.cuts import state_words
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Cohort, record_bounds
from tirp_core.errors import TirpError
from tirp_core.views.player.record import Record

_NONE = ("", 0.0, 0.0)


def edited(
    record: Record, *, remove: int | None = None, add: tuple[str, float, float] | None = None
) -> Cohort:
    """The record without its interval at the position `remove`, and with `add`: a symbol, start and end.

    A variable is at one level at a time, so its other levels give way to an added one. Its measurements
    follow: they go with a removed state, and move into the range of an added one.
    """
    cohort = record.cohort
    table = pd.DataFrame(
        {"symbol": np.array(record.symbols, object)[record.symbol], "start": record.start, "end": record.end}
    )
    measured = cohort.measurements
    if remove is not None:
        measured = measured[
            ~_behind(record, measured, *table.loc[remove]) | _behind(record, measured, *add or _NONE)
        ]
        table = table.drop(index=remove)
    if add is not None:
        symbol, start, end = add
        if not end >= start:
            raise TirpError("The interval must not end before it starts.")
        name = cohort.name(symbol)
        levels = [other for other in record.symbols if cohort.name(other).variable == name.variable]
        rivals = table["symbol"].isin(levels if name.level is not None else [])
        added = pd.DataFrame([add], columns=table.columns)
        until = end if end > start else start + record.grid.tick
        table = pd.concat([table[~rivals], _outside(table[rivals], start, until), added], ignore_index=True)
        measured = _in_state(record, measured, symbol, start, until)

    bounds = record_bounds(cohort, record.grid)
    table = table[~(table["start"] >= bounds.event[0])].reset_index(drop=True)
    table.insert(0, "entity", np.zeros(len(table), np.int32))
    return replace(
        cohort,
        entities=cohort.entities.assign(
            start=bounds.start, end=bounds.end, event_time=bounds.event, event_follows=False
        ),
        measurements=measured.reset_index(drop=True),
        intervals=table.assign(symbol=pd.Categorical(table["symbol"], pd.Index(record.symbols, dtype="str"))),
    )


def _behind(record: Record, measured: pd.DataFrame, symbol: str, start: float, end: float) -> pd.Series:
    """Which measurements lie behind this state. None do if it is not a level of a numeric variable."""
    name = record.cohort.name(symbol)
    is_own = (measured["variable"] == name.variable) & (name.level is not None)
    return is_own & measured["time"].between(start, end, inclusive="left")


def _in_state(record: Record, measured: pd.DataFrame, symbol: str, start: float, end: float) -> pd.DataFrame:
    """The measurements with one at `start`, and all from there to `end` in the state's range."""
    name = record.cohort.name(symbol)
    if name.level is None or name.variable not in record.rules:
        return measured
    rule = record.rules[name.variable]
    if not (_behind(record, measured, symbol, start, end) & (measured["time"] == start)).any():
        first = pd.DataFrame({"entity": [0], "variable": name.variable, "time": start, "value": np.nan})
        measured = pd.concat([measured, first], ignore_index=True).astype(
            {"entity": np.int32, "variable": "category", "text": "category"}
        )
    level = np.searchsorted(rule.cuts or (), measured["value"], side="right")
    astray = _behind(record, measured, symbol, start, end) & (
        (level != name.level) | measured["value"].isna()
    )
    return measured.assign(value=measured["value"].mask(astray, _typical(rule, name.level)))


def _typical(rule: Variable, level: int) -> float:
    if rule.states != state_words(len(rule.states)):
        return float(rule.states[level])  # a variable of few values has a state for each
    lowest, highest = rule.usual_range
    cuts, reach = rule.cuts or (lowest,), (highest - lowest) / 10 or 1.0
    edges = [cuts[0] - reach, *cuts, cuts[-1] + reach]
    return (edges[level] + edges[level + 1]) / 2


def _outside(table: pd.DataFrame, start: float, end: float) -> pd.DataFrame:
    """The parts of the intervals that lie before `start` or after `end`."""
    parts = pd.concat(
        [table.assign(end=table["end"].clip(upper=start)), table.assign(start=table["start"].clip(lower=end))]
    )
    return parts[parts["start"] < parts["end"]]
