"""Each table's rows as intervals and measurements."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tirp_core.cohort import SymbolName, counted, id_order
from tirp_core.files.formats.names import names_from_lanes
from tirp_core.files.study.inputs.ordering import stacked
from tirp_core.files.study.inputs.units import measurement_of
from tirp_core.files.study.mapped_table import MappedTable
from tirp_core.files.tables.table import Table

type Values = tuple[np.ndarray, pd.Categorical]
"""Each cell as a number, or else as a text."""


@dataclass
class InputRows:
    """What the model may see, gathered from all the tables. A measurement without a time is an attribute."""

    intervals: list[pd.DataFrame] = field(default_factory=list)
    measurements: list[pd.DataFrame] = field(default_factory=list)
    births: list[pd.Series] = field(default_factory=list)
    fixed: set[str] = field(default_factory=set)
    names: dict[str, SymbolName] = field(default_factory=dict)

    def add(self, source: MappedTable, is_outcome: np.ndarray) -> None:
        """Add a table's good rows, but for those whose symbol `is_outcome`."""
        table, mapping = source.table, source.mapping
        # Every column that can have a bad cell is read first, so that a bad row is left out whole.
        wide = mapping.columns("measurement", "fixed")
        written = {column: table.values(column) for column in wide if not table.is_numeric(column)}
        symbols, variables = source.symbols, None
        if column := mapping.column("variable"):
            variables = table.labels(column, required=symbols is None)
        values = _long_values(table, mapping.columns("value")) if mapping.column("value") else None
        _flag_bad_times(source, is_outcome, written)
        seen = _seen_from(source)

        if symbols is not None:
            kept = ~table.bad & ~is_outcome
            if variables is not None:
                symbols = self._named_by_variable(table, symbols, variables, kept)
            end = np.maximum(source.latest("end"), seen) if mapping.column("end") else seen
            found = pd.DataFrame({"id": source.ids, "symbol": symbols, "start": seen, "end": end}, copy=False)
            self.intervals.append(found if kept.all() else found[kept])
        if variables is not None and values is not None:
            self.measurements.append(_measurements(source, variables, seen, values, mapping.column("unit")))
            if not mapping.column("time"):
                self.fixed |= set(variables.categories)
        units = {measurement_of(column, table.columns): column for column in mapping.columns("unit")}
        for column in wide:
            name = pd.Categorical.from_codes(np.zeros(len(table), np.int8), pd.Index([column], dtype="str"))
            values = written.get(column) or table.values(column)
            found = _measurements(source, name, seen, values, units.get(column))
            if mapping.roles[column] == "fixed":
                self.fixed.add(column)
                found = _where_new(found)
            self.measurements.append(found)
        if mapping.column("birth"):
            self.births.append(
                pd.Series(source.earliest("birth"), source.ids.astype("str"))[~table.bad].dropna()
            )

    def stacked(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The intervals and the measurements, each as one table. To save memory, the parts are used up."""
        unit, taken = (
            [name] if any(name in part for part in self.measurements) else [] for name in ("unit", "taken")
        )
        measurements = stacked(
            self.measurements, ["id", "variable", "text", *unit], ["time", "value", *taken]
        )
        return stacked(self.intervals, ["id", "symbol"], ["start", "end"]), measurements

    def _named_by_variable(
        self, table: Table, symbols: pd.Categorical, variables: pd.Categorical, kept: np.ndarray
    ) -> pd.Categorical:
        """Name symbols by their variable. Words that several variables share, like "high", are told apart."""
        rows = pd.DataFrame({"symbol": symbols, "lane": variables}, copy=False)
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
        table.notices += counted("shared_symbols", len(shared), message)
        self.names |= names_from_lanes(dict(zip(pairs["symbol"], pairs["lane"], strict=True)))
        return symbols


def _flag_bad_times(source: MappedTable, is_outcome: np.ndarray, written: dict[str, Values]) -> None:
    table, mapping = source.table, source.mapping
    if (time := mapping.column("time")) and (undated := np.isnan(source.times[time]) & ~is_outcome).any():
        if not mapping.columns("symbol", "value", "event_flag"):
            # A baseline form has no date, and holds only attributes and outcomes.
            read = (written.get(column) or table.values(column) for column in mapping.columns("measurement"))
            undated &= np.any([~np.isnan(numbers) | texts.notna() for numbers, texts in read], axis=0)
        table.flag(undated & ~table.bad, time, "gives no time")
    if end := mapping.column("end"):
        table.flag(source.latest("end") < source.earliest("time"), end, "is before the interval's start")


def _seen_from(source: MappedTable) -> np.ndarray:
    """When each row became visible."""
    for column in source.mapping.columns("time", "known_at"):
        message = f"Rows with a date but no time in {column}, seen from the end of that day: {{}}."
        source.table.notices += counted("day_end", source.is_bare[column].sum(), message)
    if not source.mapping.column("known_at"):
        return source.latest("time")
    known_at = source.latest("known_at")
    late, unknown = known_at > source.earliest("time"), np.isnan(known_at)
    source.table.notices += [
        *counted("known_late", late.sum(), "Rows seen only from the time they were known: {}."),
        *counted("known_blank", unknown.sum(), "Rows with no 'known at' time, seen when taken: {}."),
    ]
    return np.where(late, known_at, source.latest("time"))


def _long_values(table: Table, columns: list[str]) -> Values:
    """Of several value columns, a number goes before a text."""
    numbers, texts = table.values(columns[0])
    for column in columns[1:]:
        more_numbers, more_texts = table.values(column)
        numbers = np.where(np.isnan(numbers), more_numbers, numbers)
        if len(more_texts.categories):
            both = texts.categories.union(more_texts.categories)
            texts = texts.set_categories(both).fillna(more_texts.set_categories(both))
        texts[~np.isnan(numbers)] = np.nan
    return numbers, texts


def _measurements(
    source: MappedTable, variable: pd.Categorical, seen: np.ndarray, values: Values, unit: str | None
) -> pd.DataFrame:
    numbers, texts = values
    columns = {"id": source.ids, "variable": variable, "time": seen, "value": numbers, "text": texts}
    if source.mapping.column("known_at"):
        columns["taken"] = np.fmin(source.latest("time"), seen)
    if unit:
        columns["unit"] = source.table.labels(unit, required=False)
    is_kept = (~np.isnan(numbers) | texts.notna()) & variable.notna() & ~source.table.bad
    kept = slice(None) if is_kept.all() else np.flatnonzero(is_kept)
    return pd.DataFrame({name: column[kept] for name, column in columns.items()}, copy=False)


def _where_new(measurements: pd.DataFrame) -> pd.DataFrame:
    """An attribute that is repeated on every row, kept only where it is new."""
    ids, texts = (measurements[name].cat.codes.to_numpy() for name in ("id", "text"))
    times = measurements["time"].fillna(-np.inf).to_numpy()
    values = measurements["value"].fillna(0).to_numpy()
    order = np.arange(len(ids))
    if not ((ids[1:] > ids[:-1]) | ((ids[1:] == ids[:-1]) & (times[1:] > times[:-1]))).all():
        order = np.lexsort((texts, values, times, ids))
    is_new = np.any([np.diff(column[order], prepend=np.nan) != 0 for column in (ids, texts, values)], axis=0)
    return measurements.take(order[is_new])
