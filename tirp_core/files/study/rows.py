"""One mapped table's rows as intervals, measurements and outcomes."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tirp_core.cohort import counted, id_order
from tirp_core.files.formats.names import names_from_lanes
from tirp_core.files.study.mapping import TIME_ROLES, TableMapping
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

BIRTH = "MEDS_BIRTH"


@dataclass
class Inputs:
    """What the model may see, gathered from all the tables. A measurement without a time is an attribute."""

    intervals: list[pd.DataFrame] = field(default_factory=list)
    measurements: list[pd.DataFrame] = field(default_factory=list)
    fixed: set[str] = field(default_factory=set)
    names: dict = field(default_factory=dict)


class Rows:
    """A table with its IDs and times read. `seen` is when each row became visible."""

    def __init__(self, table: Table, mapping: TableMapping, reader: TimeReader) -> None:
        self.table, self.mapping = table, mapping
        self.ids = table.labels(mapping.columns("id")[0])
        times = reader.read(table, mapping.columns(*TIME_ROLES))
        self.times = {mapping.roles[column]: values for column, values in times.items()}
        self.taken = self.times.get("time", np.full(len(table), np.nan))
        self.seen = self.taken
        if (time := mapping.column("time")) and not mapping.column("code"):
            table.flag(np.isnan(self.taken) & ~table.bad, time, "gives no time")
        if (known_at := self.times.get("known_at")) is not None:
            self.seen = np.fmax(self.taken, known_at)
            late, unknown = (known_at > self.taken).sum(), np.isnan(known_at).sum()
            table.notices += [
                *counted("known_late", late, "Rows seen only from the time they were known: {}."),
                *counted("known_blank", unknown, "Rows with no 'known at' time, seen when taken: {}."),
            ]

    def add_to(self, inputs: Inputs, event: str) -> np.ndarray:
        """Add the good rows' inputs. Returns which rows are the event's own."""
        table, mapping = self.table, self.mapping
        # Every column is read before any is added, so that a bad row is left out whole.
        wide = {
            c: table.values(c) for c in mapping.columns("measurement", "fixed") if not table.is_numeric(c)
        }
        named = {role: table.labels(c) for role in ("symbol", "code") if (c := mapping.column(role))}
        if column := mapping.column("variable"):
            named["variable"] = table.labels(column, required="symbol" not in named)
        values = self._long_values()
        if (end := mapping.column("end")) is not None:
            table.flag(self.times["end"] < self.taken, end, "is before the interval's start")

        if "symbol" in named:
            symbols = self._name_lanes(named["symbol"], named.get("variable"), inputs, event)
            inputs.intervals.append(self._intervals(symbols, ~table.bad, event))
        if "code" in named:
            self._add_codes(named["code"], values, inputs, event)
        elif mapping.column("value"):
            inputs.measurements.append(self._measurements(named["variable"], *values))
        for column in mapping.columns("measurement", "fixed"):
            name = pd.Categorical.from_codes(np.zeros(len(table), np.int8), pd.Index([column], dtype="str"))
            found = self._measurements(name, *(wide.get(column) or table.values(column)))
            if mapping.roles[column] == "fixed":
                inputs.fixed.add(column)
                found = _changes(found)
            inputs.measurements.append(found)
        symbols = named.get("symbol", named.get("code"))
        return np.zeros(len(table), bool) if symbols is None else np.asarray(symbols == event)

    def _long_values(self) -> tuple[np.ndarray, pd.Categorical]:
        """Of several value columns, a number goes before a text."""
        numbers = np.full(len(self.table), np.nan)
        texts = pd.Categorical.from_codes(np.full(len(numbers), -1, np.int8), pd.Index([], dtype="str"))
        for column in self.mapping.columns("value"):
            more_numbers, more_texts = self.table.values(column)
            numbers = np.where(np.isnan(numbers), more_numbers, numbers)
            if len(more_texts.categories):
                both = texts.categories.union(more_texts.categories)
                texts = texts.set_categories(both).fillna(more_texts.set_categories(both))
        texts[~np.isnan(numbers)] = np.nan
        return numbers, texts

    def _measurements(
        self, variable: pd.Categorical, numbers: np.ndarray, texts: pd.Categorical
    ) -> pd.DataFrame:
        kept = np.flatnonzero((~np.isnan(numbers) | texts.notna()) & variable.notna() & ~self.table.bad)
        columns = {"id": self.ids, "variable": variable, "time": self.seen, "value": numbers, "text": texts}
        if self.seen is not self.taken:
            columns["taken"] = self.taken
        return pd.DataFrame({name: values[kept] for name, values in columns.items()}, copy=False)

    def _intervals(self, symbols: pd.Categorical, kept: np.ndarray, event: str) -> pd.DataFrame:
        # The event came when it came, whenever it was written down.
        start = self.seen if self.seen is self.taken else np.where(symbols == event, self.taken, self.seen)
        end = np.maximum(self.times.get("end", start), start)
        found = pd.DataFrame({"id": self.ids, "symbol": symbols, "start": start, "end": end}, copy=False)
        if column := self.mapping.column("lifecycle"):
            steps = self.table.labels(column, required=False).astype("str")
            return _paired(found.assign(step=pd.Series(steps, dtype="str").str.lower())[kept])
        return found if kept.all() else found[kept]

    def _name_lanes(
        self, symbols: pd.Categorical, lanes: pd.Categorical | None, inputs: Inputs, event: str
    ) -> pd.Categorical:
        """Name symbols by their variable. Words that several variables share, like "high", are told apart."""
        if lanes is None:
            return symbols
        rows = pd.DataFrame({"symbol": symbols, "lane": lanes}, copy=False)
        pairs = rows.drop_duplicates().dropna().sort_values("lane", ascending=False).astype("str")
        pairs = pairs[pairs["symbol"] != event]
        shared = pairs["symbol"][pairs["symbol"].duplicated()].drop_duplicates()
        if not shared.str.isdigit().all():
            qualified = (rows["lane"].astype("str") + " " + rows["symbol"].astype("str")).mask(
                symbols == event
            )
            qualified = qualified.fillna(rows["symbol"].astype("str"))
            symbols = pd.Categorical(qualified, sorted(qualified.dropna().unique(), key=id_order))
            pairs = pairs.assign(symbol=pairs["lane"] + " " + pairs["symbol"])
            message = "Symbols that several variables share, so all are named with their variable: {}."
        else:
            message = "Symbol numbers found under several variables, each still taken as one symbol: {}."
        self.table.notices += counted("shared_symbols", len(shared), message)
        inputs.names |= names_from_lanes(dict(zip(pairs["symbol"], pairs["lane"], strict=True)))
        return symbols

    def _add_codes(
        self, codes: pd.Categorical, values: tuple[np.ndarray, pd.Categorical], inputs: Inputs, event: str
    ) -> None:
        """MEDS: a row without a time is an attribute, and one without a value is an instant."""
        numbers, texts = values
        timed, good = ~np.isnan(self.taken), ~self.table.bad
        bare = (np.isnan(numbers) & texts.isna()) | (codes == event)
        born = np.asarray(codes == BIRTH)
        inputs.intervals.append(self._intervals(codes, good & bare & timed & ~born, event))
        valued = codes.copy()
        valued[bare] = np.nan
        measured = self._measurements(valued, numbers, texts)
        static = good & bare & ~timed & ~born
        parts = [code.rpartition("//") for code in codes[static]]
        attributes = pd.DataFrame(
            {
                "id": self.ids[static],
                "variable": pd.Categorical([name or state for name, _, state in parts]),
                "text": pd.Categorical([state if name else "true" for name, _, state in parts]),
            }
        )
        # A birth would start the record decades early, so it becomes the age at the first data.
        born = born & good & timed
        births = pd.DataFrame({"id": self.ids[born], "variable": BIRTH, "value": self.taken[born]})
        inputs.measurements += [measured, attributes, births]
        inputs.fixed |= {*attributes["variable"], *measured["variable"][measured["time"].isna()]}


def _changes(measurements: pd.DataFrame) -> pd.DataFrame:
    """An attribute that is repeated on every row, kept only where it is new."""
    ordered = measurements.sort_values(["id", "time", "value", "text"])
    codes = (ordered[name].cat.codes.to_numpy() for name in ("id", "text"))
    values = np.column_stack([*codes, ordered["value"].fillna(0)])
    return ordered[np.diff(values, axis=0, prepend=np.nan).any(axis=1)]


def _paired(events: pd.DataFrame) -> pd.DataFrame:
    """An activity's start and its next completion as one interval. Every other row stays an instant."""
    if not (events["step"] == "start").any():
        return events.drop(columns="step")
    events = events.sort_values("start", kind="stable")
    end, kept = events["end"].to_numpy(copy=True), np.ones(len(events), bool)
    running: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for at, (case, activity, step) in enumerate(events[["id", "symbol", "step"]].itertuples(index=False)):
        if step == "start":
            running[case, activity].append(at)
            end[at] = np.nan
        elif step == "complete" and running[case, activity]:
            end[running[case, activity].popleft()] = end[at]
            kept[at] = False
    return events.assign(end=end)[kept].drop(columns="step")
