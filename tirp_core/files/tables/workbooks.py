"""Workbooks: .xlsx, .xls and .ods."""

import io
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tirp_core.cohort.notices import listed
from tirp_core.errors import TirpError
from tirp_core.files.tables.cells import decimal_mark
from tirp_core.files.tables.headers import ROWS_SEARCHED, find_header
from tirp_core.files.tables.reshaping import recoded
from tirp_core.files.tables.sheet_survey import Cell, SheetSurvey, survey_sheets
from tirp_core.files.tables.sheets import sheet_table
from tirp_core.files.tables.sources import File, refusing_damage
from tirp_core.files.tables.table import Table

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_OLD_KIND = "readable, being an old or password-protected Excel file"


class _Sheet(NamedTuple):
    rows: list[list[str]]
    merged: list[tuple[Cell, Cell]]
    decimal_mark: str


def read_workbook(file: File, header_of: Callable[[str], bool | None]) -> list[Table]:
    """A table for every sheet that shows anything. Among several, one is called "ward.xlsx [Vitals]"."""
    is_old = file.data.startswith(OLD_EXCEL)
    sheets, hidden = {}, []
    with refusing_damage(file.name, _OLD_KIND if is_old else "a workbook (.xlsx or .ods)"):
        surveys = {} if is_old else survey_sheets(file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                hidden.append(about.name)
            elif about.typ == SheetTypeEnum.WorkSheet:
                sheet = _sheet(workbook, about.name, SheetSurvey() if is_old else surveys[about.name])
                if any(map(any, sheet.rows)):
                    sheets[about.name] = sheet
    if not sheets:
        raise TirpError(f"{file.name} is empty.")
    tables = []
    for title, sheet in sheets.items():
        name = file.name if len(sheets) == 1 else f"{file.name} [{title}]"
        tables.append(_table(name, sheet, header_of(name)))
    tables[0].notices += listed("hidden_sheets", hidden, f"Hidden sheets of {file.name}, left out: {{}}.")
    return tables


def _sheet(workbook: Any, title: str, survey: SheetSurvey) -> _Sheet:
    """Every cell as text. Only numbers that were typed as text can show a decimal comma."""
    sheet = workbook.get_sheet_by_name(title, load_merged_cells=survey.merged is None)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    typed = pd.Series(list({cell.strip() for row in cells for cell in row if type(cell) is str}), dtype="str")
    has_commas = decimal_mark(typed[typed.str.contains(",")]) == ","
    spelled = cache(lambda number: _spelled(number, has_commas))
    rows = [[spelled(cell) if type(cell) is float else str(cell).strip() for cell in row] for row in cells]
    return _Sheet(
        _filled_in(rows, survey.unread) if survey.unread else rows,
        sheet.merged_cell_ranges if survey.merged is None else survey.merged,
        "," if decimal_mark(typed) == "," else "",
    )


def _table(name: str, sheet: _Sheet, header: bool | None) -> Table:
    rows = sheet.rows
    start = next(at for at, row in enumerate(rows) if any(row))
    first, names = find_header(name, rows[start : start + ROWS_SEARCHED], header)
    first += start
    for (top, left), (bottom, _) in sheet.merged:
        if first <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                # A merge alone does not make a row of data.
                row[left] = rows[top][left] if any(row) else ""
    frame = pd.DataFrame(
        {at: _column([row[at] for row in rows[first:]]) for at in range(len(rows[0]))},
        index=pd.RangeIndex(first + 1, len(rows) + 1),
    )
    table = sheet_table(name, frame, names, rows[: first - 1 if names else first], [])
    table.decimal_mark = sheet.decimal_mark
    return table


def _column(cells: list[str]) -> pd.Categorical:
    """A workbook stores midnight as it does a bare date. Where most dates have a time, it is midnight."""
    codes, distinct = pd.factorize(np.array(cells, object))
    texts = pd.Series(distinct, dtype="str")
    is_bare, is_timed = (texts.str.fullmatch(r"\d{4}-\d\d-\d\d" + rest).to_numpy() for rest in ("", " .+"))
    if is_timed[codes].sum() > is_bare[codes].sum():
        texts = texts.mask(is_bare, texts + " 00:00:00")
    return recoded(codes, texts)


def _filled_in(rows: list[list[str]], unread: dict[Cell, str]) -> list[list[str]]:
    """The rows with the cells that the reader missed, and grown to hold them."""
    height = max(len(rows), *(row + 1 for row, _ in unread))
    width = max(len(rows[0]) if rows else 0, *(column + 1 for _, column in unread))
    rows = [row + [""] * (width - len(row)) for row in [*rows, *[[]] * (height - len(rows))]]
    for (row, column), text in unread.items():
        rows[row][column] = text
    return rows


def _spelled(number: float, among_commas: bool) -> str:
    # Excel keeps 15 digits of a number; the exponent lets a longer ID be recognised as damaged.
    if abs(number) >= 1e15:
        return f"{number:.16e}"
    text = str(number).removesuffix(".0")
    # Among decimal commas, 1.234 would be read as 1234.
    return f"{text}0" if among_commas and text[-4:-3] == "." and "e" not in text else text
