"""One mapped table's rows as intervals and measurements."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import SymbolName, counted, id_order
from tirp_core.files.formats.names import names_from_lanes
from tirp_core.files.study.dates import DAY, bare_dates, join_clock_times
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.study.roles import TIME_ROLES
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

# The year 9000. Databases write 9999-12-31 for what has not happened.
_NEVER = 221_845_392_000


@dataclass
class InputRows:
    """What the model may see, gathered from all the tables. A measurement without a time is an attribute."""

    intervals: list[pd.DataFrame] = field(default_factory=list)
    measurements: list[pd.DataFrame] = field(default_factory=list)
    births: list[pd.Series] = field(default_factory=list)
    fixed: set[str] = field(default_factory=set)
    names: dict[str, SymbolName] = field(default_factory=dict)


class MappedTable:
    """A table with its IDs and times read."""

    def __init__(self, table: Table, mapping: TableMapping, reader: TimeReader) -> None:
        self.table, self.mapping = table, mapping
        self.ids = table.labels(mapping.columns("id")[0])
        join_clock_times(table, mapping)
        self.times = reader.read(table, mapping.columns(*TIME_ROLES))
        self.is_bare = {column: np.zeros(len(table), bool) for column in self.times}
        """For each time column, which rows give only a day."""
        if reader.dated:
            for column in mapping.columns("event_time", "follow_end", "end"):
                never = self.times[column] >= _NEVER
                self.times[column] = np.where(never, np.nan, self.times[column])
                message = f"Dates such as 9999-12-31 in {column}, taken to mean never: {{}}."
                table.notices += counted("never", never.sum(), message)
            self.is_bare = {c: bare_dates(table, c, times) for c, times in self.times.items()}

    @property
    def has_times_of_day(self) -> bool:
        """Outcomes have no say: inputs must read the same with and without them."""
        columns = self.mapping.columns("time", "known_at", "end", "follow_start")
        return any((np.isfinite(self.times[column]) & ~self.is_bare[column]).any() for column in columns)

    def take_dates_as_exact(self) -> None:
        """For a study that counts in whole days."""
        self.is_bare = {column: np.zeros(len(self.table), bool) for column in self.times}

    def earliest(self, role: str) -> np.ndarray:
        """The times as written: a bare date is its day's start."""
        column = self.mapping.column(role)
        return self.times[column] if column else np.full(len(self.table), np.nan)

    def latest(self, role: str) -> np.ndarray:
        """The times by which each had surely come: a bare date is its day's end."""
        column, times = self.mapping.column(role), self.earliest(role)
        return times + DAY * self.is_bare[column] if column and self.is_bare[column].any() else times

    @cached_property
    def symbols(self) -> pd.Categorical | None:
        column = self.mapping.column("symbol")
        return None if column is None else self.table.labels(column)

    def add_to(self, inputs: InputRows, outcomes: np.ndarray) -> None:
        """Add the good rows' inputs. `outcomes` marks the rows whose symbol is an outcome, and no input."""
        table, mapping = self.table, self.mapping
        # Every column is read before any is added, so that a bad row is left out whole.
        wide = {
            c: table.values(c) for c in mapping.columns("measurement", "fixed") if not table.is_numeric(c)
        }
        symbols, variables = self.symbols, None
        if column := mapping.column("variable"):
            variables = table.labels(column, required=symbols is None)
        values = self._long_values() if mapping.column("value") else None
        self._flag_times(outcomes, wide)
        seen = self._seen()

        if symbols is not None:
            kept = ~table.bad & ~outcomes
            symbols = self._name_lanes(symbols, variables, kept, inputs)
            end = np.maximum(self.latest("end"), seen) if mapping.column("end") else seen
            found = pd.DataFrame({"id": self.ids, "symbol": symbols, "start": seen, "end": end}, copy=False)
            inputs.intervals.append(found if kept.all() else found[kept])
        if variables is not None and values is not None:
            inputs.measurements.append(self._measurements(variables, seen, *values, mapping.column("unit")))
            if not mapping.column("time"):
                inputs.fixed |= set(variables.categories)
        for column in mapping.columns("measurement", "fixed"):
            name = pd.Categorical.from_codes(np.zeros(len(table), np.int8), pd.Index([column], dtype="str"))
            found = self._measurements(
                name, seen, *(wide.get(column) or table.values(column)), self._unit_of(column)
            )
            if mapping.roles[column] == "fixed":
                inputs.fixed.add(column)
                found = _changes(found)
            inputs.measurements.append(found)
        if mapping.column("birth"):
            inputs.births.append(
                pd.Series(self.earliest("birth"), self.ids.astype("str"))[~table.bad].dropna()
            )

    def _flag_times(self, outcomes: np.ndarray, wide: dict[str, tuple[np.ndarray, pd.Categorical]]) -> None:
        table, mapping = self.table, self.mapping
        if (time := mapping.column("time")) and (undated := np.isnan(self.times[time]) & ~outcomes).any():
            if not mapping.columns("symbol", "value", "event_flag"):
                # A baseline form has no date, and holds only attributes and outcomes.
                read = (wide.get(column) or table.values(column) for column in mapping.columns("measurement"))
                undated &= np.any([~np.isnan(numbers) | texts.notna() for numbers, texts in read], axis=0)
            table.flag(undated & ~table.bad, time, "gives no time")
        if end := mapping.column("end"):
            table.flag(self.latest("end") < self.earliest("time"), end, "is before the interval's start")

    def _seen(self) -> np.ndarray:
        """When each row became visible."""
        seen, known_at = self.latest("time"), self.latest("known_at")
        for column in self.mapping.columns("time", "known_at"):
            message = f"Rows with a date but no time in {column}, seen from the end of that day: {{}}."
            self.table.notices += counted("day_end", self.is_bare[column].sum(), message)
        if not self.mapping.column("known_at"):
            return seen
        late, unknown = known_at > self.earliest("time"), np.isnan(known_at)
        self.table.notices += [
            *counted("known_late", late.sum(), "Rows seen only from the time they were known: {}."),
            *counted("known_blank", unknown.sum(), "Rows with no 'known at' time, seen when taken: {}."),
        ]
        return np.where(late, known_at, seen)

    def _unit_of(self, column: str) -> str | None:
        following = self.table.columns[self.table.columns.index(column) + 1 :][:1]
        return next((unit for unit in following if self.mapping.roles.get(unit) == "unit"), None)

    def _long_values(self) -> tuple[np.ndarray, pd.Categorical]:
        """Of several value columns, a number goes before a text."""
        first, *others = self.mapping.columns("value")
        numbers, texts = self.table.values(first)
        for column in others:
            more_numbers, more_texts = self.table.values(column)
            numbers = np.where(np.isnan(numbers), more_numbers, numbers)
            if len(more_texts.categories):
                both = texts.categories.union(more_texts.categories)
                texts = texts.set_categories(both).fillna(more_texts.set_categories(both))
            texts[~np.isnan(numbers)] = np.nan
        return numbers, texts

    def _measurements(
        self,
        variable: pd.Categorical,
        seen: np.ndarray,
        numbers: np.ndarray,
        texts: pd.Categorical,
        unit: str | None,
    ) -> pd.DataFrame:
        columns = {"id": self.ids, "variable": variable, "time": seen, "value": numbers, "text": texts}
        if self.mapping.column("known_at"):
            columns["taken"] = np.fmin(self.latest("time"), seen)
        if unit:
            columns["unit"] = self.table.labels(unit, required=False)
        is_kept = (~np.isnan(numbers) | texts.notna()) & variable.notna() & ~self.table.bad
        kept = slice(None) if is_kept.all() else np.flatnonzero(is_kept)
        return pd.DataFrame({name: values[kept] for name, values in columns.items()}, copy=False)

    def _name_lanes(
        self, symbols: pd.Categorical, lanes: pd.Categorical | None, kept: np.ndarray, inputs: InputRows
    ) -> pd.Categorical:
        """Name symbols by their variable. Words that several variables share, like "high", are told apart."""
        if lanes is None:
            return symbols
        rows = pd.DataFrame({"symbol": symbols, "lane": lanes}, copy=False)
        pairs = rows[kept].drop_duplicates().dropna().sort_values("lane", ascending=False).astype("str")
        shared = pairs["symbol"][pairs["symbol"].duplicated()].drop_duplicates()
        if not shared.str.isdigit().all():
            plain = rows["symbol"].astype("str")
            qualified = (rows["lane"].astype("str") + " " + plain).fillna(plain)
            symbols = pd.Categorical(qualified, sorted(qualified.dropna().unique(), key=id_order))
            pairs = pairs.assign(symbol=pairs["lane"] + " " + pairs["symbol"])
            message = "Symbols that several variables share, so all are named with their variable: {}."
        else:
            message = "Symbol numbers found under several variables, each still taken as one symbol: {}."
        self.table.notices += counted("shared_symbols", len(shared), message)
        inputs.names |= names_from_lanes(dict(zip(pairs["symbol"], pairs["lane"], strict=True)))
        return symbols


def _changes(measurements: pd.DataFrame) -> pd.DataFrame:
    """An attribute that is repeated on every row, kept only where it is new."""
    ids, texts = (measurements[name].cat.codes.to_numpy() for name in ("id", "text"))
    times, values = (
        measurements["time"].fillna(-np.inf).to_numpy(),
        measurements["value"].fillna(0).to_numpy(),
    )
    order = np.arange(len(ids))
    if not ((ids[1:] > ids[:-1]) | ((ids[1:] == ids[:-1]) & (times[1:] > times[:-1]))).all():
        order = np.lexsort((texts, values, times, ids))
    is_new = np.any([np.diff(column[order], prepend=np.nan) != 0 for column in (ids, texts, values)], axis=0)
    return measurements.take(order[is_new])
