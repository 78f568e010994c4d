"""The items of long tables, which are their variables and symbols: named, counted and chosen."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL
from tirp_core.cohort.notices import first_few, listed
from tirp_core.errors import TirpError
from tirp_core.files.formats.meds import BIRTH, DEATH
from tirp_core.files.linked.dictionaries import Dictionary
from tirp_core.files.tables.reshaping import blocks, loaded, recoded, with_columns
from tirp_core.files.tables.table import Table

_ITEM_ROLES = ("variable", "code", "symbol")
_NAMED_ROLES = (*_ITEM_ROLES, "unit", "fixed")


class TableItems:
    """The items of tables that carry their roles."""

    def __init__(self, tables: Sequence[Table], events: Collection[str] = ()) -> None:
        self.tables = [
            table for table in tables if {"item_code", "item_name"}.isdisjoint(table.roles.values())
        ]
        self._dictionaries = [Dictionary.of(table) for table in tables if table not in self.tables]
        self._notices = [notice for table in tables if table not in self.tables for notice in table.notices]
        outcomes = (outcome for table in tables for outcome in (*table.outcomes, *table.milestones))
        self._reserved = [BIRTH, DEATH, *events, *outcomes]

    def counts(self) -> pd.DataFrame:
        found = []
        for table in self.tables:
            if column := _item_column(table):
                counted = [_rows_by_code(block, column) for block in blocks(table, [column])]
                rows = pd.concat(counted).groupby(level=0).sum()
                codes = pd.Series(rows.index, dtype="str")
                names = self._names(table, column, codes)
                items = pd.DataFrame({"item": names, "table": table.name, "rows": rows.to_numpy()})
                found.append(items[(codes != "") & ~self._is_reserved(codes) & (items["rows"] > 0)])
        counts = pd.concat(found) if found else pd.DataFrame(columns=["item", "table", "rows"])
        merged = counts.groupby("item", as_index=False).agg({"table": "first", "rows": "sum"})
        return merged.sort_values("rows", ascending=False, kind="stable", ignore_index=True)

    def chosen(self, wanted: Collection[str]) -> list[Table]:
        """The tables with all their rows of these items, under their names."""
        met: set[str] = set()
        tables = [self._named(self._of_items(table, wanted, met)) for table in self.tables]
        if not tables:
            raise TirpError("These tables are only dictionaries. Add the tables that use their codes.")
        spellings = pd.Series(sorted(met), dtype="str")
        absent = [item for item in wanted if not _matches(spellings, [item]).any()]
        if absent and len(absent) == len(wanted):
            near = difflib.get_close_matches(absent[0], spellings, 3, 0.5)
            hint = f" The nearest names are {first_few(near)}." if near else ""
            if not self._dictionaries and spellings.str.fullmatch(r"\d*").all():
                hint = " The tables have only codes: add the dictionary that names them."
            raise TirpError(f"No table has the item {first_few(absent)}.{hint}", "items")
        tables[0].notices += self._notices
        tables[0].notices += listed("absent_items", absent, "Chosen items that no table has: {}.", "items")
        return tables

    def _of_items(self, table: Table, wanted: Collection[str], met: set[str]) -> Table:
        """`met` gathers every spelling of every item on the way."""
        used = [name for name, role in table.roles.items() if role != "ignore"]
        column, symbol = _item_column(table), table.column_with("symbol")

        def is_wanted(rows: Table) -> np.ndarray:
            assert column
            at, codes = rows.distinct_labels(column)
            spellings = [codes, *(self._names(table, column, codes, apart) for apart in (True, False))]
            met.update(*(names.tolist() for names in spellings))
            kept = np.any([_matches(names, wanted) | self._is_reserved(names) for names in spellings], axis=0)
            if symbol is None:
                return kept[at]
            # In a table of intervals, the event's row is told by its symbol.
            at_symbol, symbols = rows.distinct_labels(symbol)
            return kept[at] | (self._is_reserved(symbols) | (symbols == EVENT_SYMBOL).to_numpy())[at_symbol]

        if not used:
            return replace(table, scan=None)
        result = loaded(table, used, is_wanted if wanted and column else None)
        return replace(
            result, roles={name: role for name, role in table.roles.items() if name in result.frame}
        )

    def _named(self, table: Table) -> Table:
        named = {}
        for column, role in table.roles.items():
            if role in _NAMED_ROLES and self._dictionaries:
                at, codes = table.distinct_labels(column)
                names = self._names(table, column, codes)
                if not names.equals(codes):
                    named[column] = recoded(at, names)
        return with_columns(table, named)

    def _names(self, table: Table, column: str, codes: pd.Series, apart: bool = True) -> pd.Series:
        """The names from the dictionaries whose code column is called like this one.

        A dictionary that is called like no column is for the items.
        """
        names = codes
        for dictionary in reversed(self._dictionaries):
            is_general = not any(
                dictionary.is_named_like(name) for each in self.tables for name in each.roles
            )
            if dictionary.is_named_like(column) or (is_general and column == _item_column(table)):
                names = (
                    codes.map(dictionary.names if apart else dictionary.labels).astype("str").fillna(names)
                )
        return codes.where(self._is_reserved(codes), names)

    def _is_reserved(self, codes: pd.Series) -> np.ndarray:
        prefixes = tuple(f"{name}//" for name in self._reserved)
        return (codes.isin(self._reserved) | codes.str.startswith(prefixes)).to_numpy()


def item_counts(tables: Sequence[tuple[Table, dict[str, str]]], events: Collection[str] = ()) -> pd.DataFrame:
    """Every `item` but the outcomes, with its `table` and its number of `rows`, the commonest first."""
    return TableItems([replace(table, roles=roles) for table, roles in tables], events).counts()


def commonest_items(
    tables: Sequence[tuple[Table, dict[str, str]]], count: int, events: Collection[str] = ()
) -> tuple[str, ...]:
    """The names to save in a mapping, so that new data keeps the same items and not its own commonest."""
    return tuple(item_counts(tables, events)["item"].head(count))


def _item_column(table: Table) -> str | None:
    return next(filter(None, map(table.column_with, _ITEM_ROLES)), None)


def _rows_by_code(table: Table, column: str) -> pd.Series:
    at, codes = table.distinct_labels(column)
    return pd.Series(np.bincount(at[at >= 0], minlength=len(codes)), codes)


def _matches(names: pd.Series, wanted: Collection[str]) -> np.ndarray:
    """In any case, with * for any text."""
    lower = names.str.lower()
    found = lower.isin([item.lower() for item in wanted])
    for item in wanted:
        if "*" in item:
            found |= lower.str.fullmatch(".*".join(map(re.escape, item.lower().split("*"))))
    return found.to_numpy()
