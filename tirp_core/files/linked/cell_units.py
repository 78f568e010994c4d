"""Cells that hold a number with its unit, such as 5.2 mg/dL, made into a number and a column of units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, listed
from tirp_core.files.tables.cells import FLAG_OR_UNIT, split_units, values_of
from tirp_core.files.tables.reshaping import recoded, with_columns
from tirp_core.files.tables.table import Table

_NUMBER_AND_WORD = r"^-?[0-9]+(?:[.,][0-9]+)? ?([^0-9 .,:/-].*)$"
_FEW_CATEGORIES = 5


def with_units_split(table: Table) -> Table:
    """A cell's own unit goes before that of the table's unit column."""
    for column, role in table.roles.items():
        if role in ("measurement", "fixed", "value") and not table.is_numeric(column):
            at, texts = table.distinct(column)
            amounts, units = split_units(texts)
            table.notices += _unknown_unit(table, column, amounts)
            if (units != "").any():
                own = _unit_of_rows(table, role, at, texts, units).mask(_is_outranked(table, column), "")
                table = _with_units(with_columns(table, {column: recoded(at, amounts)}), column, own)
    return table


def _unit_of_rows(table: Table, role: str, at: np.ndarray, texts: pd.Series, units: pd.Series) -> pd.Series:
    named_in = table.column_with("variable") if role == "value" else None
    variable = table.distinct(named_in)[0] if named_in else np.zeros(len(table), int)
    found = units.take(at).reset_index(drop=True)
    for letter, kin in FLAG_OR_UNIT.items():
        has_letter = texts.str.fullmatch(f"(?i)[0-9.,]+ ?{letter}").to_numpy()[at]
        has_kin = np.isin(variable, variable[units.str.fullmatch(kin).to_numpy()[at]])
        found = found.mask(has_letter & has_kin, letter)
    return found


def _is_outranked(table: Table, column: str) -> np.ndarray:
    """The rows whose number comes from an earlier column of values, and so has none of this one's units."""
    values = [name for name, role in table.roles.items() if role == "value"]
    outranked = np.zeros(len(table), bool)
    for earlier in values[: values.index(column)] if column in values else ():
        outranked |= ~np.isnan(table.trial().values(earlier)[0])
    return outranked


def _with_units(table: Table, column: str, units: pd.Series) -> Table:
    """A long table has one column of units. In a wide one, each follows its measurement."""
    after = table.columns.index(column) + 1
    candidates = table.columns if table.roles[column] == "value" else table.columns[after : after + 1]
    if stated := next((name for name in candidates if table.roles.get(name) == "unit"), None):
        return with_columns(table, {stated: units.mask(units == "", table.texts(stated)).array})
    frame, name = table.frame.copy(deep=False), f"unit of {column}"
    frame.insert(after, name, units.array)
    return replace(table, frame=frame, roles=table.roles | {name: "unit"})


def _unknown_unit(table: Table, column: str, texts: pd.Series) -> list[Notice]:
    """Many different numbers before one word are likelier amounts than names."""
    texts = texts[texts.str.fullmatch(_NUMBER_AND_WORD)]
    if len(texts) <= _FEW_CATEGORIES:
        return []
    words = values_of(texts)[1].dropna()
    counts = words.str.replace(_NUMBER_AND_WORD, r"\1", regex=True).value_counts()
    return listed(
        "unknown_unit",
        counts.index[counts > _FEW_CATEGORIES].tolist(),
        f"In column {column} of {table.name}, numbers before these words are read as text: {{}}. If such a "
        "word is a unit, put it in a column of its own.",
    )
