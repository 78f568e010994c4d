"""Edits to one entity's record. The scored steps and the outcome stay as they were.

An edit names what it changes by symbol and time, so that any one of several can be taken back.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.abstraction import Abstraction
from tirp_core.abstraction.cuts import state_words
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Cohort, record_bounds, scored_steps
from tirp_core.errors import TirpError
from tirp_core.views.player.record import Record


class Interval(NamedTuple):
    symbol: str
    start: float
    end: float


@dataclass(frozen=True)
class IntervalEdit:
    """An interval that is removed, one that is added, or both for a change."""

    removed: Interval | None = None
    added: Interval | None = None


@dataclass(frozen=True)
class ValueEdit:
    """A measurement that is changed or added; without a value, one that is removed."""

    variable: str
    time: float
    value: float | None


Edit = IntervalEdit | ValueEdit


def in_words(edit: Edit, record: Record) -> str:
    when = record.cohort.axis.label

    def described(interval: Interval) -> str:
        if record.cohort.name(interval.symbol).variable in record.cohort.fixed:
            return f"{record.label(interval.symbol)} throughout"
        end = "on" if math.isinf(interval.end) else f"to {when(interval.end)}"
        return f"{record.label(interval.symbol)} from {when(interval.start)} {end}"

    if isinstance(edit, ValueEdit):
        value = "not measured" if edit.value is None else f"{edit.value:g}"
        return f"{edit.variable} {value} at {when(edit.time)}"
    # The end of a recorded interval may lie after the current time, so it is not told.
    if edit.removed is None:
        assert edit.added is not None
        return f"Added {described(edit.added)}"
    old = f"{record.label(edit.removed.symbol)} from {when(edit.removed.start)}"
    if edit.added is None:
        return f"Removed {old}"
    if edit.added.end == edit.removed.end:
        return f"{old} became {record.label(edit.added.symbol)} from {when(edit.added.start)}"
    return f"{old} became {described(edit.added)}"


def exclusive_variables(cohort: Cohort) -> frozenset[str]:
    """The variables that no entity of this prepared cohort has in two states at once."""
    table = cohort.intervals
    names = [cohort.name(symbol) for symbol in table["symbol"].cat.categories]
    variable_codes, variables = pd.factorize(pd.Index([name.variable for name in names], dtype="str"))
    symbol, entity, start, end = (
        column.to_numpy()
        for column in (table["symbol"].cat.codes, table["entity"], table["start"], table["end"])
    )
    variable = variable_codes[symbol]
    order = np.lexsort((start, variable, entity))
    one, following = order[:-1], order[1:]
    same_lane = (entity[one] == entity[following]) & (variable[one] == variable[following])
    overlaps = same_lane & (symbol[one] != symbol[following]) & (start[following] < end[one])
    return frozenset(variables.delete(np.unique(variable[one[overlaps]])))


def edited(
    record: Record, edits: Iterable[Edit], abstraction: Abstraction | None, exclusive: frozenset[str]
) -> Cohort:
    """The record after these edits, in order.

    The other states of an `exclusive` variable give way to an added one. Measurements go with a removed
    state and move into the range of an added one, and states are made anew from an edited measurement.
    """
    draft = _Draft(record, exclusive)
    for edit in edits:
        if isinstance(edit, ValueEdit):
            assert abstraction is not None
            draft.set_value(edit, abstraction)
        else:
            draft.change(edit.removed, edit.added)
    return draft.cohort()


class _Draft:
    """A record's intervals and measurements while they are being edited."""

    def __init__(self, record: Record, exclusive: frozenset[str]) -> None:
        self.record, self.exclusive, self.name = record, exclusive, record.cohort.name
        self.bounds = record_bounds(record.cohort, record.grid)
        self.last_step = scored_steps(record.cohort, record.grid).tc[-1]
        symbols = np.array(record.symbols, object)[record.symbol]
        self.intervals = pd.DataFrame({"symbol": symbols, "start": record.start, "end": record.end})
        self.measured = record.cohort.measurements

    def cohort(self) -> Cohort:
        cohort, (start, end, event) = self.record.cohort, self.bounds
        table = self.intervals[~(self.intervals["start"] >= event[0])].reset_index(drop=True)
        table["symbol"] = pd.Categorical(table["symbol"], pd.Index(self.record.symbols, dtype="str"))
        table.insert(0, "entity", np.zeros(len(table), np.int32))
        return replace(
            cohort,
            entities=cohort.entities.assign(start=start, end=end, event_time=event, event_follows=False),
            measurements=self.measured.sort_values("time", kind="stable", ignore_index=True),
            intervals=table,
        )

    def change(self, removed: Interval | None, added: Interval | None) -> None:
        if removed is not None:
            self._clear([removed.symbol], removed.start, removed.end)
            still_needed = self._behind(added) if added else False
            self.measured = self.measured[~self._behind(removed) | still_needed]
        if added is not None:
            self._add(added)

    def set_value(self, edit: ValueEdit, abstraction: Abstraction) -> None:
        self._check_is_seen(edit.time)
        is_old = (self.measured["variable"] == edit.variable) & (self.measured["time"] == edit.time)
        if edit.value is None and not is_old.any():
            raise TirpError(f"{edit.variable} was not measured at {self.record.grid.axis.label(edit.time)}.")
        self.measured = self.measured[~is_old]
        if edit.value is not None:
            self._measure(edit.variable, edit.time, edit.value)
        own = self.measured[self.measured["variable"] == edit.variable].dropna(subset="value")
        own = own.sort_values("time", kind="stable")
        self._clear(abstraction.symbols_[edit.variable], -np.inf, np.inf)
        if len(own):
            states = abstraction.states_of(edit.variable, own["time"].tolist(), own["value"].tolist())
            made = pd.DataFrame(dict(zip(self.intervals.columns, states, strict=True)))
            self.intervals = pd.concat([self.intervals, made], ignore_index=True)

    def _check_is_seen(self, time: float) -> None:
        if time >= self.last_step:
            when = self.record.grid.axis.label(time)
            raise TirpError(f"The record has no forecast after {when}, so none would see this edit.")

    def _add(self, added: Interval) -> None:
        symbol, start, end = added
        if not end >= start:
            raise TirpError("The interval must not end before it starts.")
        self._check_is_seen(start)
        name = self.name(symbol)
        if name.variable in self.record.cohort.fixed:
            added = Interval(symbol, min(start, self.bounds.start[0]), np.inf)
        lasting = added if added.end > added.start else added._replace(end=start + self.record.grid.tick)
        if name.level is not None or name.variable in self.exclusive:
            states = [other for other in self.record.symbols if self.name(other).variable == name.variable]
            self._clear(states, lasting.start, lasting.end)
        self.intervals = pd.concat([self.intervals, pd.DataFrame([added])], ignore_index=True)
        if name.level is not None and name.variable in self.record.rules:
            self._move_values_into(lasting, self.record.rules[name.variable], name.level)

    def _clear(self, symbols: Iterable[str], start: float, end: float) -> None:
        """Keep only those parts of these symbols' intervals that lie before `start` or after `end`."""
        is_own = self.intervals["symbol"].isin(symbols)
        own = self.intervals[is_own]
        before, after = own.assign(end=own["end"].clip(upper=start)), own.assign(start=own["start"].clip(end))
        parts = pd.concat([before, after])
        self.intervals = pd.concat(
            [self.intervals[~is_own], parts[parts["start"] < parts["end"]]], ignore_index=True
        )

    def _behind(self, state: Interval) -> pd.Series:
        """Which measurements lie behind this state. None do if it is not a level of a numeric variable."""
        name = self.name(state.symbol)
        is_own = (self.measured["variable"] == name.variable) & (name.level is not None)
        return is_own & self.measured["time"].between(state.start, state.end, inclusive="left")

    def _move_values_into(self, state: Interval, rule: Variable, level: int) -> None:
        if not (self._behind(state) & (self.measured["time"] == state.start)).any():
            self._measure(rule.name, state.start, _typical(rule, level))
        values = self.measured["value"]
        elsewhere = (np.searchsorted(rule.cuts or (), values, side="right") != level) | values.isna()
        self.measured = self.measured.assign(
            value=values.mask(self._behind(state) & elsewhere, _typical(rule, level))
        )

    def _measure(self, variable: str, time: float, value: float) -> None:
        row = pd.DataFrame({"entity": [0], "variable": variable, "time": time, "value": float(value)})
        self.measured = pd.concat([self.measured, row], ignore_index=True).astype(
            {"entity": np.int32, "variable": "category", "text": "category"}
        )


def _typical(rule: Variable, level: int) -> float:
    if rule.states != state_words(len(rule.states)):
        return float(rule.states[level])  # a variable of few values has a state for each
    lowest, highest = rule.usual_range
    cuts, reach = rule.cuts or (lowest,), (highest - lowest) / 10 or 1.0
    edges = [cuts[0] - reach, *cuts, cuts[-1] + reach]
    return (edges[level] + edges[level + 1]) / 2
