"""Hospital databases, whose tables are described as data in `databases/*.toml`."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files

import numpy as np

from tirp_core.cohort import counted
from tirp_core.files.tables.reshaping import (
    changed,
    constant,
    first_filled,
    part_of,
    recoded,
    taken,
    with_columns,
    with_roles,
)
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

_OUTCOME = "What happened"


@dataclass(frozen=True)
class TableLayout:
    """One way to read one table of a database. A table may be read in several."""

    needs: list[str]
    """The columns that tell the table from all others."""
    roles: dict[str, str]
    """Columns that are not listed are ignored, and those that a table lacks do no harm."""
    first_of: dict[str, list[str]] = field(default_factory=dict)
    """Columns that take, in each row, the first of several that is filled in."""
    blank: dict[str, str] = field(default_factory=dict)
    """Codes that mean "not known"."""
    outcome: str = ""
    """Each row with a time is this outcome."""
    ends_record: bool = False
    """Whether the outcome rules out all others, as death does. If not, it can be an input."""
    cancelled_if_reversed: bool = False
    """An interval that ends before it starts is an order that never ran."""
    lists_everyone: bool = False
    """Its IDs are who is followed, unless a table of stays says otherwise."""

    def applied(self, table: Table) -> Table:
        sources = [column for columns in self.first_of.values() for column in columns]
        result = changed(table, self._changed, [*sources, *self.blank, *self.roles])
        roles = self.roles | ({_OUTCOME: "symbol"} if self.outcome else {})
        kind = "dictionary" if "item_code" in roles.values() else "raw data"
        result = replace(with_roles(result, kind, roles), lists_everyone=self.lists_everyone)
        if self.ends_record:
            return replace(result, outcomes=(self.outcome,))
        return replace(result, milestones=(self.outcome,) if self.outcome else ())

    def _changed(self, table: Table) -> Table:
        for name, code in self.blank.items():
            if column := table.find(name):
                at, labels = table.distinct_labels(column)
                table = with_columns(table, {column: recoded(at, labels.mask(labels == code, ""))})
        for name, sources in self.first_of.items():
            if present := [column for source in sources if (column := table.find(source))]:
                table = with_columns(table, {table.find(name) or name: first_filled(table, present)})
        for name in self.blank:
            if self.roles[name] != "unit" and (column := table.find(name)):
                table = _without(table, table.is_blank(column), "unnamed", "name no known item, left out")
        start, end = (table.find(self._column(role)) for role in ("time", "end"))
        if self.outcome and start:
            table = taken(table, ~table.is_blank(start))
            table = with_columns(table, {_OUTCOME: constant(table, self.outcome)})
        if self.cancelled_if_reversed and start and end:
            times = TimeReader(day_first=True).read(table.trial(), [start, end])
            table = _without(table, times[end] < times[start], "cancelled", "end before they start, left out")
        return table

    def _column(self, role: str) -> str:
        return next((column for column, held in self.roles.items() if held == role), "")


def _without(table: Table, rows: np.ndarray, kind: str, reason: str) -> Table:
    notices = counted(kind, rows.sum(), f"Rows of {table.name} that {reason}: {{}}.")
    return replace(taken(table, ~rows), notices=table.notices + notices)


def recognise(tables: list[Table]) -> list[Table]:
    return [part for table in tables for part in _read_by_layouts(table)]


def _read_by_layouts(table: Table) -> list[Table]:
    fitting = [] if table.kind else [layout for layout in _layouts() if table.has(*layout.needs)]
    if not fitting:
        return [table]
    return [fitting[0].applied(table), *(_further(table, layout) for layout in fitting[1:])]


def _further(table: Table, layout: TableLayout) -> Table:
    """A second reading of a table, with only the columns that it uses."""
    result = layout.applied(part_of(table, np.ones(len(table), bool), layout.outcome))
    roles = {column: role for column, role in result.roles.items() if role != "ignore"}
    return replace(result, frame=result.frame[list(roles)], roles=roles)


@cache
def _layouts() -> list[TableLayout]:
    paths = sorted(files(__package__).joinpath("databases").iterdir(), key=str)
    databases = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return [TableLayout(**table) for database in databases for table in database.values()]
