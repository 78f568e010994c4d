"""What a feed's cells mean, by the standard column names and those of a model's study."""

import math
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort.notices import shortened
from tirp_core.cohort.time import rounded_times
from tirp_core.errors import TirpError
from tirp_core.files.linked.pairs import pair_in
from tirp_core.files.study.dates import DAY, bare_dates
from tirp_core.files.study.inputs.units import measurement_of
from tirp_core.files.study.mapping import StudyMapping, TableMapping
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader
from tirp_core.live.inputs import PLAIN_NUMBER, ModelInputs, read_name, read_value
from tirp_core.live.stream import Cells

_STANDARD = {
    "seriesid": "id",
    "timestamp": "time",
    "knownat": "known_at",
    "varid": "variable",
    "varval": "value",
    "symbolid": "symbol",
    "starttime": "start",
    "endtime": "end",
    "eventtime": "event_time",
    "unit": "unit",
} | dict.fromkeys(("", "class", "censored", "competing", "group", "remaininglife"), "ignore")
_TIMES = ("time", "known_at", "start", "end", "event_time", "follow_start", "follow_end")
_NOT_LIVE = ("birth", "clock")
_TRANSITIONS = ("start", "complete")


class Measurement(NamedTuple):
    variable: str
    value: float | str
    is_attribute: bool


class Row(NamedTuple):
    entity: str
    times: dict[str, float]
    """Those that are given, by role."""
    symbol: str
    lane: str
    measurements: list[Measurement]


class RowReader:
    def __init__(self, study: StudyMapping, inputs: ModelInputs) -> None:
        self._study, self._inputs, self._grid = study, inputs, inputs.grid
        self._ids = {"seriesid", *map(key, study.columns("id"))}
        pairs = (text.rpartition("=")[::2] for text in study.missing)
        self._missing = {(key(name), read_value(value)) for name, value in pairs}
        self._measured_in = {
            key(unit): key(measurement_of(unit, list(table.roles)))
            for table in study.tables
            if not table.column("value")
            for unit in table.columns("unit")
        }
        self._times: dict[str, float] = {}
        self.is_id = lru_cache(4_096)(lambda name: key(name) in self._ids)
        self._roles = lru_cache(256)(self._find_roles)

    def look_ahead(self, rows: Iterable[Cells]) -> None:
        """Read these rows' times together, which is far quicker than one by one."""
        texts = {
            cells[column] for cells in rows for column, role in self._roles(tuple(cells)) if role in _TIMES
        }
        plain = [] if self._grid.axis.dated else list(filter(PLAIN_NUMBER.fullmatch, texts))
        self._times = dict(zip(plain, rounded_times(np.array(plain, np.float64)).tolist(), strict=True))
        self._times |= self._written_times(texts.difference(plain, [""]))

    def read(self, cells: Cells) -> Row:
        """One of the rows that were looked ahead at."""
        given: dict[str, str] = {}
        times: dict[str, float] = {}
        wide: list[tuple[str, str, str]] = []
        units: dict[str, str] = {}
        for column, role in self._roles(tuple(cells)):
            text = cells[column]
            if role in ("measurement", "fixed"):
                wide.append((column, text, role))
            elif role == "unit" and key(column) in self._measured_in:
                units[self._measured_in[key(column)]] = text
            elif role == "unit" and wide:
                units[key(wide[-1][0])] = text
            elif not text:
                continue
            elif role in _NOT_LIVE:
                raise TirpError(f"Column {column} has the role '{role}', which a feed cannot have.")
            elif role not in _TIMES:
                given.setdefault(role, text)
            elif not math.isnan(time := self._times[text]):
                times[role] = time
            elif read_value(text) is not None:
                raise TirpError(f"Column {column}: '{shortened(text)}' is not {self._expected_time}.")
        if "id" not in given:
            raise TirpError("The row gives no SeriesID.")
        if "lifecycle" in given and "time" in times:
            if (transition := given["lifecycle"].lower()) not in _TRANSITIONS:
                raise TirpError(f"An activity can only start or complete, not '{shortened(transition)}'.")
            times[transition] = times.pop("time")
        if "code" in given:
            given["variable" if "value" in given else "symbol"] = given["code"]
        if "value" in given:
            if "variable" not in given:
                raise TirpError("The row gives a value, but no VarID.")
            wide.append((given["variable"], given["value"], "measurement"))
            units[key(given["variable"])] = given.get("unit", "")
        measurements = [
            found
            for name, text, role in wide
            for part, value in (pair_in(name, text) or {name: text}).items()
            if value and (found := self._measurement(part, value, units.get(key(part), ""), role))
        ]
        return Row(
            read_name(given["id"]), times, given.get("symbol", ""), given.get("variable", ""), measurements
        )

    def _measurement(self, name: str, text: str, unit: str, role: str) -> Measurement | None:
        try:
            variable, value = self._inputs.in_unit(name, text, unit)
        except TirpError as error:
            raise TirpError(f"{name}: {error}") from None
        if value is None or (self._missing and self._missing & {("", value), (key(name), value)}):
            return None
        return Measurement(variable, value, role == "fixed")

    def _find_roles(self, columns: tuple[str, ...]) -> list[tuple[str, str]]:
        def shared(table: TableMapping) -> int:
            return len(set(map(key, table.roles)).intersection(map(key, columns)))

        # A column means what it does in the training table that is most like this row.
        stated: dict[str, str] = {}
        for table in sorted(self._study.tables, key=shared):
            lasts = bool(table.column("symbol") and table.column("end"))
            stated |= {
                key(c): "start" if lasts and role == "time" else role for c, role in table.roles.items()
            }
        if "seriesid" in map(key, columns):
            stated |= {name: role for name, role in _STANDARD.items() if name != "unit" or name not in stated}
        roles = [stated.get(key(column)) for column in columns]
        other = "ignore" if {"variable", "symbol", "code"}.intersection(roles) else "measurement"
        return [
            (column, role or other) for column, role in zip(columns, roles, strict=True) if role != "ignore"
        ]

    def _written_times(self, texts: Collection[str]) -> dict[str, float]:
        """NaN for a text that is no time of the model's kind."""
        if not texts:
            return {}
        study, axis = self._study, self._grid.axis
        reader = TimeReader(study.day_first, study.timezone, study.time_format, axis.unit)
        table = Table("the feed", pd.DataFrame({"time": sorted(texts)}, dtype="str"))
        try:
            times = reader.read(table, ["time"])["time"]
        except TirpError:
            times = np.full(len(table), np.nan)
        lacks_zone = axis.converted and not study.timezone and "local" in reader.examples
        if reader.dated != axis.dated or lacks_zone:
            if len(texts) > 1:
                return {text: self._written_times([text])[text] for text in texts}
            times = np.full(len(table), np.nan)
        elif axis.dated and self._grid.tick < DAY:
            times = times + DAY * bare_dates(table, "time", times)
        times = np.where(table.bad, np.nan, rounded_times(times))
        return dict(zip(table.frame["time"], times.tolist(), strict=True))

    @property
    def _expected_time(self) -> str:
        if not self._grid.axis.dated:
            return "a number"
        needs_zone = self._grid.axis.converted and not self._study.timezone
        return f"a date-time such as 2024-03-01 14:30{'+01:00, with its zone' if needs_zone else ''}"
