"""What a workbook's XML shows and its reader does not: extent, merged cells and formulas without values."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tirp_core import limits
from tirp_core.errors import LimitError
from tirp_core.files.tables.cells import UNCALCULATED
from tirp_core.files.tables.sources import File, check_unpacked, read_member

Cell = tuple[int, int]
"""A row and a column, from 0."""

_COLUMN = re.compile(rb"""\br\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""\br\s*=\s*["'][A-Za-z]*(\d+)""")
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^<]*<(?:\w+:)?v>(\d+)""")
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\b[^<>]*(?:/>|></(?:\w+:)?c>)")
_EMPTY_ROW = re.compile(rb"<(?:\w+:)?row\b[^<>]*(?:/>|></(?:\w+:)?row>)")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
# A formula that gave an empty text has its value, and says so by its type.
_BARE_FORMULA = re.compile(
    rb"""<c\b(?![^<>]*t="str"[^<>]*><f\b[^<]*(?:</f>)?<v)[^<>]*\br="([A-Z]+)(\d+)"[^<>]*>"""
    rb"<f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>"
)


@dataclass
class SheetSurvey:
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    unread: dict[Cell, str] = field(default_factory=dict)
    """Cells that the reader takes for blank though they are not."""
    area: int = 0


def survey_sheets(file: File) -> dict[str, SheetSurvey]:
    """Each sheet by its title. A sheet is held as a full rectangle, so one far-off cell could fill memory."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_unpacked(file.name, sum(member.file_size for member in archive.infolist()), len(file.data))
        surveys = _open_document(archive) if "content.xml" in archive.namelist() else _excel(file, archive)
    if sum(survey.area for survey in surveys.values()) > limits.WORKBOOK_CELLS:
        raise LimitError(
            f"{file.name} spans more than {limits.WORKBOOK_CELLS:,} cells. Save it as CSV or Parquet."
        )
    return surveys


def _excel(file: File, archive: zipfile.ZipFile) -> dict[str, SheetSurvey]:
    by_member, lengths, uses = {}, {}, Counter[bytes]()
    for member in archive.namelist():
        xml = read_member(archive, member)
        if member.lower().endswith("sharedstrings.xml"):
            lengths = dict(enumerate(map(len, re.split(rb"<(?:\w+:)?si\b", xml)[1:])))
        uses.update(_SHARED_TEXT.findall(xml))
        by_member[member] = xml
    check_unpacked(file.name, sum(lengths.get(int(at), 0) * n for at, n in uses.items()), len(file.data))
    targets = {
        link.get("Id"): posixpath.join("/xl", link.get("Target")).lstrip("/")
        for link in _xml(by_member["xl/_rels/workbook.xml.rels"])
    }
    return {
        sheet.get("name"): _excel_sheet(by_member[targets[_attributes(sheet)["id"]]])
        for sheet in _xml(by_member["xl/workbook.xml"]).iterfind("{*}sheets/{*}sheet")
    }


def _excel_sheet(xml: bytes) -> SheetSurvey:
    filled = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", xml))
    width = max(map(_column_number, set(_COLUMN.findall(filled))), default=0)
    height = max(map(int, set(_ROW.findall(filled))), default=0)
    merged = [(_cell(left, top), _cell(right, bottom)) for left, top, right, bottom in _MERGED.findall(xml)]
    bare = _BARE_FORMULA.findall(xml) if b"<f" in xml else []
    return SheetSurvey(merged, {_cell(*place): UNCALCULATED for place in bare}, width * height)


def _open_document(archive: zipfile.ZipFile) -> dict[str, SheetSurvey]:
    sheets = _xml(read_member(archive, "content.xml")).iterfind(".//{*}spreadsheet/{*}table")
    return {_attributes(sheet)["name"]: _open_document_sheet(sheet) for sheet in sheets}


def _open_document_sheet(sheet: Any) -> SheetSurvey:
    survey, top, height, width = SheetSurvey(), 0, 0, 0
    for row in sheet.iterfind(".//{*}table-row"):
        left, rows = 0, int(_attributes(row).get("number-rows-repeated", 1))
        for cell in row:
            about = _attributes(cell)
            columns = int(about.get("number-columns-repeated", 1))
            if about.keys() & {"value-type", "formula"}:
                height, width = top + rows, max(width, left + columns)
            if "formula" in about and about.get("value-type", "error") == "error":
                survey.unread[top, left] = "".join(cell.itertext()).strip() or UNCALCULATED
            if spanned := int(about.get("number-rows-spanned", 1)) - 1:
                survey.merged.append(((top, left), (top + spanned, left)))
            left += columns
        top += rows
    survey.area = height * width
    return survey


def _xml(data: bytes) -> Any:
    from defusedxml import ElementTree

    return ElementTree.fromstring(data)


def _attributes(element: Any) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _cell(letters: bytes, row: bytes) -> Cell:
    return int(row) - 1, _column_number(letters) - 1


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters.upper()[::-1]))
