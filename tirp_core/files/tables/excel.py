"""Workbooks: .xlsx, .xls and .ods."""

import io
from collections.abc import Callable

import pandas as pd

from tirp_core.cohort.notices import listed
from tirp_core.errors import TirpError
from tirp_core.files.tables.headers import ROWS_SEARCHED, find_header
from tirp_core.files.tables.sheet_survey import SheetSurvey, survey_sheets
from tirp_core.files.tables.sheets import sheet_table
from tirp_core.files.tables.sources import File, decoding
from tirp_core.files.tables.table import Table

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_OLD_KIND = "readable, being an old or password-protected Excel file"


def read_workbook(file: File, header_of: Callable[[str], bool | None]) -> list[Table]:
    """A table for every sheet that shows anything. Among several, one is called "ward.xlsx [Vitals]"."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    is_old = file.data.startswith(OLD_EXCEL)
    sheets, hidden = {}, []
    with decoding(file.name, _OLD_KIND if is_old else "a workbook (.xlsx or .ods)"):
        surveys = {} if is_old else survey_sheets(file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                hidden.append(about.name)
            elif about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=is_old)
                survey = SheetSurvey(merged=sheet.merged_cell_ranges) if is_old else surveys[about.name]
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                texts = _with_cells([list(map(_text, row)) for row in rows], survey.unread)
                if any(map(any, texts)):
                    sheets[about.name] = texts, survey
    if not sheets:
        raise TirpError(f"{file.name} is empty.")
    tables = []
    for title, (texts, survey) in sheets.items():
        name = file.name if len(sheets) == 1 else f"{file.name} [{title}]"
        tables.append(_table(name, texts, survey, header_of(name)))
    tables[0].notices += listed("hidden_sheets", hidden, f"Hidden sheets of {file.name}, left out: {{}}.")
    return tables


def _table(name: str, rows: list[list[str]], survey: SheetSurvey, header: bool | None) -> Table:
    start = next(at for at, row in enumerate(rows) if any(row))
    first, names = find_header(name, rows[start : start + ROWS_SEARCHED], header)
    first += start
    for (top, left), (bottom, _) in survey.merged:
        if first <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                # A merge alone does not make a row of data.
                row[left] = rows[top][left] if any(row) else ""
    frame = pd.DataFrame(
        {at: _column([row[at] for row in rows[first:]]) for at in range(len(rows[0]))},
        index=pd.RangeIndex(first + 1, len(rows) + 1),
    )
    return sheet_table(name, frame, names, rows[: first - 1 if names else first], [])


def _column(cells: list[str]) -> pd.Categorical:
    """A workbook stores midnight as it does a bare date. Where most dates have a time, it is midnight."""
    texts = pd.Series(cells, dtype="str")
    is_bare, is_timed = (texts.str.fullmatch(r"\d{4}-\d\d-\d\d" + rest) for rest in ("", " .+"))
    return pd.Categorical(
        texts.mask(is_bare, texts + " 00:00:00") if is_timed.sum() > is_bare.sum() else texts
    )


def _with_cells(rows: list[list[str]], cells: dict[tuple[int, int], str]) -> list[list[str]]:
    """The rows with these cells filled in, and grown to hold them."""
    if cells:
        height = max(len(rows), *(row + 1 for row, _ in cells))
        width = max(len(rows[0]) if rows else 0, *(column + 1 for _, column in cells))
        rows = [row + [""] * (width - len(row)) for row in [*rows, *[[]] * (height - len(rows))]]
        for (row, column), text in cells.items():
            rows[row][column] = text
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        # Excel keeps 15 digits of a number; the exponent lets a longer ID be recognised as damaged.
        return f"{cell:.16e}" if abs(cell) >= 1e15 else str(cell).removesuffix(".0")
    return str(getattr(cell, "value", cell)).strip()
