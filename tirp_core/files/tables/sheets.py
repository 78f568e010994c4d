"""The cells of a text file or a workbook's sheet, tidied into a table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core.cohort import counted
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import column_names
from tirp_core.files.tables.reshaping import without_unused
from tirp_core.files.tables.table import Problem, Table

_TOTAL = re.compile(r"\s*((grand )?totals?|sum)\W*", re.IGNORECASE)


def sheet_table(
    name: str,
    frame: pd.DataFrame,
    header: Sequence[str],
    titles: Sequence[Sequence[str]],
    problems: list[Problem],
) -> Table:
    """A sheet's categorical cells as a table, without blank rows, blank columns and repeated headers."""
    names = sheet_columns(header, frame.shape[1])
    frame = frame.set_axis(names, axis="columns")
    if (filler := filler_rows(frame, header)).any():
        frame = without_unused(frame[~filler])
    unnamed = [column for at, column in enumerate(names) if at >= len(header) or not header[at]]
    frame = frame.drop(columns=[column for column in unnamed if _equals(frame[column], "").all()])
    notices = counted("titles", sum(map(any, titles)), f"Rows above the table, skipped: {{}} in {name}.")
    table = Table(name, frame, bool(header), problems=problems, notices=notices, is_sheet=True)
    for column in names[len(header) :] if header else ():
        if column in frame:
            table.flag(~_equals(frame[column], ""), column, "is beyond the last column")
    if len(frame) > 1 and _TOTAL.fullmatch(last := str(frame.iloc[-1, 0])):
        only_last = (frame.iloc[:, 0] == last).to_numpy()
        table.flag(only_last & (only_last.sum() == 1), table.columns[0], "begins a row of totals, not data")
    return table


def sheet_columns(header: Sequence[str], width: int) -> list[str]:
    return column_names(cells.rearmed(cells.cleaned(pd.Series(header, dtype="str"))).tolist(), width)


def filler_rows(frame: pd.DataFrame, header: Sequence[str]) -> np.ndarray:
    """Which rows are blank, or the header once more."""
    blank, repeated = np.ones(len(frame), bool), np.full(len(frame), bool(header))
    for at, (_, column) in enumerate(frame.items()):
        if blank.any():
            blank &= _equals(column, "")
        if repeated.any():
            repeated &= _equals(column, header[at] if at < len(header) else "")
    return blank | repeated


def _equals(column: pd.Series, text: str) -> np.ndarray:
    if column.dtype == "category":
        same = np.asarray(column.cat.categories.astype("str").str.strip() == text)
        return same[column.cat.codes] if same.any() else np.zeros(len(column), bool)
    return (column.str.strip() == text).to_numpy()
