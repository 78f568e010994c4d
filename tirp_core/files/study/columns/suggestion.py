"""A suggestion for the roles of foreign columns. It fits around what the user has stated."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from tirp_core.files.linked.suggestions import with_links
from tirp_core.files.study.columns import usual_names as called
from tirp_core.files.study.columns.sample import Sample
from tirp_core.files.study.columns.standard_layouts import unit_columns
from tirp_core.files.study.mapping import TableMapping
from tirp_core.files.study.roles import STATED_ROLES
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_LAYOUT_NAMES = {
    "variable": f"{called.VARIABLE}|{called.SYMBOL}",
    "value": called.VALUE,
    "symbol": called.SYMBOL,
}


def suggest_roles(table: Table, study: Sequence[Table], stated: Mapping[str, str]) -> TableMapping:
    if len(table.columns) == 1 and not stated:
        return TableMapping(table.name, {table.columns[0]: "remaining_life"}, table.has_header)
    roles = dict(stated)
    if len(roles) < len(table.columns):
        roles = with_links(_Suggestion(table, study, roles).completed(), table, study, stated)
    return TableMapping(table.name, {column: roles[column] for column in table.columns}, table.has_header)


def is_guess(column: str, suggestion: TableMapping, stated: Collection[str]) -> bool:
    """Whether the user must confirm this suggested role, since another would make another study."""
    role = suggestion.roles[column]
    if role == "symbol":
        # Beside a symbol no column is a measurement, and `treatment` may be one of a wide table's.
        unused = (other for other in suggestion.columns("ignore") if other not in stated)
        if not all(re.fullmatch(called.BOOKKEEPING, key(other)) for other in unused):
            return True
    if role in _LAYOUT_NAMES:
        return not re.fullmatch(_LAYOUT_NAMES[role], key(column))
    return role in STATED_ROLES


class _Suggestion:
    def __init__(self, table: Table, study: Sequence[Table], roles: dict[str, str]) -> None:
        self.table, self.roles = table, roles
        shared = [c for c in table.columns if all(other.find(c) for other in study if other.has_header)]
        for among in (shared, table.columns):
            for pattern in called.IDS:
                self._claim("id", pattern, among)
        self._claim("id", ".*", table.columns)
        self.sample = Sample(table, self._holder("id") or table.columns[0])

    def completed(self) -> dict[str, str]:
        self._claim("group", called.GROUP, self.table.columns)
        times = self._time_columns()
        self.roles = dict.fromkeys(unit_columns(self.table), "unit") | self.roles
        others = [column for column in self._free(self.table.columns) if column not in times]
        for role, pattern in called.STEADY_TIMES.items():
            self._claim(role, pattern, filter(self.sample.is_steady, times))
        self._claim("remaining_life", called.REMAINING_LIFE, others)
        self._claim("censored", called.CENSORED, (c for c in others if self.sample.flags(c) is not None))
        suggests_status = not any(map(self._holder, ("status", "class", "event_flag")))
        if suggests_status:
            self._claim("status", called.STATUS, filter(self.sample.has_few_values, others))
        for role, pattern in {"variable": called.VARIABLE, "symbol": called.SYMBOL}.items():
            self._claim(role, pattern, others)
        if not self._holder("value"):
            self.roles |= dict.fromkeys(self._free(others, called.VALUE), "value")

        words = [column for column in self._free(others) if self.sample.has_words(column)]
        is_record = self.sample.has_repeats or (words and not self.table.has_header)
        if is_record or any(map(self._holder, ("time", "symbol", "variable", "value"))):
            self._claim_clock(times)
            self._complete_layout(others, words, times)
        else:
            self._claim_follow_up(times)
        if suggests_status and (status := self._holder("status")):
            self.roles[status] = self._kind_of_status(status, times)
        return self.roles | {
            column: self._input_role(column, times) for column in self._free(self.table.columns)
        }

    def _holder(self, role: str) -> str | None:
        return next((column for column, held in self.roles.items() if held == role), None)

    def _free(self, columns: Iterable[str], pattern: str = ".*") -> list[str]:
        return [c for c in columns if c not in self.roles and re.fullmatch(pattern, key(c))]

    def _claim(self, role: str, pattern: str, among: Iterable[str]) -> None:
        """Give the role, if no column has it yet, to the first free column with such a name."""
        if not self._holder(role):
            self.roles |= dict.fromkeys(self._free(among, pattern)[:1], role)

    def _time_columns(self) -> dict[str, np.ndarray]:
        """The date-times or, without any, the numbers that are named like times or that run like a clock."""
        sample, columns = self.sample, self.table.columns
        for before, column in pairwise(columns):
            if sample.has_clock_times(column) and sample.has_bare_dates(before):
                self.roles.setdefault(column, "clock")
        dates = {
            c: found.times
            for c in filter(sample.has_dates, columns)
            if (found := sample.times(c)) and found.dated
        }
        if dates:
            return dates
        named = self._free(columns, called.TIME if self.table.has_header else ".*")
        numbers = {column: found.times for column in named if (found := sample.times(column))}
        if self._holder("time"):
            numbers = {c: times for c, times in numbers.items() if self.table.has_header}
        ordered = [column for column, times in numbers.items() if sample.is_ordered(times)]
        if not self.table.has_header:
            is_intervals = any(map(sample.has_words, self._free(columns)))
            return numbers if is_intervals else {column: numbers[column] for column in ordered[:1]}
        if ordered or self._holder("time"):
            # Beside a clock, a number that goes up and down is a measurement, as prothrombin time is.
            kept = [*ordered, *self._free(numbers, called.END), *filter(sample.is_steady, numbers)]
            return {column: times for column, times in numbers.items() if column in kept}
        return numbers

    def _claim_clock(self, times: dict[str, np.ndarray]) -> None:
        free = self._free(times)
        moving = [column for column in free if not self.sample.is_steady(column)] or free
        self._claim("time", called.START, moving)
        self._claim(
            "time", ".*", sorted(moving, key=lambda column: _usual_lag(times[column], times[moving[0]]))
        )
        if self._holder("time") and not self._holder("value"):
            self._claim("end", called.END if self.table.has_header else ".*", moving)

    def _claim_follow_up(self, times: dict[str, np.ndarray]) -> None:
        """In a table with a row for each entity, every time is about its follow-up."""
        self._claim("follow_start", called.START, times)
        # An event's time is blank where there was none, which the end of follow-up never is.
        self._claim("event_time", ".*", (column for column in times if np.isnan(times[column]).any()))
        self._claim("follow_end", ".*" if self._holder("status") else called.END, times)
        if not self._holder("status"):
            self._claim("event_time", ".*", times)

    def _complete_layout(self, others: list[str], words: list[str], times: dict[str, np.ndarray]) -> None:
        """Give a long table both its variable and its value, or a table of intervals its symbol."""
        names = [c for c in self._free(words) if not self.sample.is_steady(c) or not self.sample.has_repeats]
        numbers = [column for column in self._free(others) if column not in words]
        variable, value, symbol = map(self._holder, ("variable", "value", "symbol"))
        if symbol and value and not variable:
            self.roles[symbol] = "variable"
        elif variable and not value and not symbol:
            self.roles |= {numbers[0]: "value"} if numbers else {variable: "symbol"}
        elif value and not variable:
            values = [column for column, role in self.roles.items() if role == "value"]
            self.roles |= (
                {words[0]: "variable"} if self._free(words[:1]) else dict.fromkeys(values, "measurement")
            )
        elif names and not (variable or symbol or self._holder("status")):
            rest = self._free(others)
            if self._holder("end") or rest == names[:1]:
                self.roles[names[0]] = "symbol"
            elif len(rest) == 2 and rest[0] == names[0] and not self._free(rest[:1], called.BOOKKEEPING):
                self.roles |= {rest[0]: "variable", rest[1]: "value"}
        if self._holder("value"):
            self._claim("unit", called.UNIT, others)

    def _kind_of_status(self, column: str, times: dict[str, np.ndarray]) -> str:
        """A 0 is censoring where it comes with a time, unless that is a discharge."""
        if self.sample.flags(column) is None or self._holder("end"):
            return "status"
        if not self.sample.is_steady(column):
            return "event_flag"
        time = self._holder("event_time") or self._holder("follow_end")
        is_survival = time in times and np.isfinite(times[time]).all()
        return "status" if is_survival and not re.fullmatch(called.DISCHARGE, key(time or "")) else "class"

    def _input_role(self, column: str, times: dict[str, np.ndarray]) -> str:
        is_long = self._holder("symbol") or self._holder("value")
        if column in times or is_long or re.fullmatch(called.BOOKKEEPING, key(column)):
            return "ignore"
        if self._holder("time") and not (self.sample.has_repeats and self.sample.is_steady(column)):
            return "measurement"
        # Nothing shows when it became known: it may have been written afterwards, as a length of stay is.
        return "fixed" if re.fullmatch(called.KNOWN_AT_START, key(column)) else "ignore"


def _usual_lag(times: np.ndarray, reference: np.ndarray) -> float:
    """Infinite for a column that is never filled in on the same row as the reference."""
    lag = (times - reference)[np.isfinite(times) & np.isfinite(reference)]
    return float(np.median(lag)) if len(lag) else np.inf
