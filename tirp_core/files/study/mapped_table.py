"""Tables with their roles, and with their IDs and times read."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import counted
from tirp_core.errors import TirpError
from tirp_core.files.study.dates import DAY, bare_dates, join_clock_times
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.study.roles import OUTCOME_ROLES, TIME_ROLES
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

# The year 9000. Databases write 9999-12-31 for what has not happened.
_NEVER = 221_845_392_000


class MappedTable:
    def __init__(self, table: Table, mapping: TableMapping, reader: TimeReader) -> None:
        self.table, self.mapping = table, mapping
        self.ids = table.labels(mapping.columns("id")[0])
        join_clock_times(table, mapping, bool(reader.time_format))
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


def mapped_tables(tables: Sequence[Table], reader: TimeReader) -> list[MappedTable]:
    """Those of the tables that have an ID and a further column in use."""
    used = []
    for table in tables:
        roles = TableMapping(table.name, table.roles)
        if not len(table) and roles.columns(*OUTCOME_ROLES) and not roles.column("time"):
            raise TirpError(f"{table.name} has a header but no outcomes. If no entity has any, leave it out.")
        # Only outcomes follow other tables: inputs must read the same with and without them.
        if not roles.columns("time", "fixed"):
            table.borrow_decimal_comma(tables)
        if roles.column("id") and len(set(table.roles.values()) - {"ignore"}) > 1:
            used.append((table, roles))
    sources = [MappedTable(table, roles, reader) for table, roles in used]
    if not any(source.has_times_of_day for source in sources):
        for source in sources:
            source.take_dates_as_exact()
    return sources
