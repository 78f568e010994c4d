"""Cells that hold two numbers, as a blood pressure of 120/80 does."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.files.tables.reshaping import recoded, with_columns
from tirp_core.files.tables.table import Table

# Each cell is judged alone, so that a name never depends on the rest of the file.
_NUMBER = r"([1-9]\d{1,2}(?:\.\d+)?)"
_PAIR = rf"(?i)^{_NUMBER} ?/ ?{_NUMBER}(?: ?\(\d+\))?(?: ?mm ?hg)?(?: [hl])?$"
_PRESSURE = re.compile(r"\b(n?i?bp|abp|art|rr|ta)\b|pressure|druck", re.IGNORECASE)


def with_pairs_split(table: Table) -> Table:
    """Each number of a pair as a variable of its own: BP systolic and BP diastolic."""
    for column, role in table.roles.items():
        if role in ("measurement", "fixed", "value") and not table.is_numeric(column):
            at, texts = table.distinct(column)
            is_pair = texts.str.fullmatch(_PAIR)
            if not is_pair.any():
                continue
            halves = [texts.str.replace(_PAIR, group, regex=True) for group in (r"\1", r"\2")]
            if role != "value":
                columns = {
                    name: recoded(at, half.where(is_pair, ""))
                    for name, half in zip(_names(column), halves, strict=True)
                }
                table = with_columns(table, {**columns, column: recoded(at, texts.mask(is_pair, ""))})
                table.roles = table.roles | dict.fromkeys(columns, role)
            elif variable := table.column_with("variable"):
                table = _with_second_rows(table, variable, column, is_pair.to_numpy()[at], at, halves)
    return table


def pair_in(name: str, text: str) -> dict[str, str]:
    """One cell's two variables with their numbers; nothing if it is no pair."""
    found = re.fullmatch(_PAIR, text)
    return dict(zip(_names(name), found.groups(), strict=True)) if found else {}


def _with_second_rows(
    table: Table, variable: str, value: str, is_pair: np.ndarray, at: np.ndarray, halves: list[pd.Series]
) -> Table:
    """In a long table, a pair's row comes twice."""
    named, variables = table.distinct(variable)
    order = np.append(np.arange(len(table)), np.flatnonzero(is_pair))
    # 0 for a row that is no pair, 1 for a pair's first number and 2 for its second.
    half = np.append(is_pair.astype(int), np.full(is_pair.sum(), 2))
    firsts, seconds = zip(*map(_names, variables), strict=True)
    columns = {
        variable: recoded(
            named[order] % np.int64(len(variables)) + half * len(variables), [*variables, *firsts, *seconds]
        ).remove_unused_categories(),
        value: recoded(at[order] + (half == 2) * len(halves[0]), pd.concat(halves)),
    }
    frame = table.frame.take(order).assign(**columns)
    for other in (column for column, role in table.roles.items() if role == "value" and column != value):
        frame[other] = frame[other].mask(half > 0)
    return replace(table, frame=frame, bad=table.bad[order])


def _names(name: str) -> tuple[str, str]:
    first, second = (
        ("systolic", "diastolic") if _PRESSURE.search(name.replace("_", " ")) else ("first", "second")
    )
    return (f"{name} {first}", f"{name} {second}") if name else ("", "")
