"""What a workbook's XML shows and its reader does not: how far its sheets reach, and failed formulas."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

lazy from defusedxml import ElementTree

from tirp_core import limits
from tirp_core.errors import LimitError
from tirp_core.files.tables.cells import UNCALCULATED
from tirp_core.files.tables.sources import File, check_unpacked, read_member

Cell = tuple[int, int]
"""A row and a column, from 0."""

# The letter comes before the look behind, since a pattern that begins with one is found far sooner.
_COLUMN = re.compile(rb"""r(?<!\wr)\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""r(?<!\wr)\s*=\s*["'][A-Za-z]*(\d+)""")
_SHARED_TEXT = re.compile(rb"""t(?<!\wt)=["']s["'][^<]*<(?:\w+:)?v>(\d+)""")
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\b[^<>]*(?:/>|></(?:\w+:)?c>)")
_EMPTY_ROW = re.compile(rb"<(?:\w+:)?row\b[^<>]*(?:/>|></(?:\w+:)?row>)")
# A formula that gave an empty text has its value, and says so by its type.
_BARE_FORMULA = re.compile(
    rb"""<c\b(?![^<>]*t="str"[^<>]*><f\b[^<]*(?:</f>)?<v)[^<>]*\br="([A-Z]+)(\d+)"[^<>]*>"""
    rb"<f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>"
)


@dataclass
class SheetSurvey:
    unread: dict[Cell, str] = field(default_factory=dict)
    """Cells that the reader takes for blank though they are not."""
    merged: list[tuple[Cell, Cell]] | None = None
    """Only for .ods, where the reader does not give them."""


def survey_sheets(file: File) -> dict[str, SheetSurvey]:
    """Each sheet by its title. A sheet is held as a full rectangle, so one far-off cell could fill memory."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_unpacked(file.name, sum(member.file_size for member in archive.infolist()), len(file.data))
        members = {name: read_member(archive, name) for name in archive.namelist()}
    surveys, area = (
        _open_document(members["content.xml"]) if "content.xml" in members else _excel(file, members)
    )
    if area > limits.WORKBOOK_CELLS:
        raise LimitError(
            f"{file.name} spans more than {limits.WORKBOOK_CELLS:,} cells. Save it as CSV or Parquet."
        )
    return surveys


def _excel(file: File, members: dict[str, bytes]) -> tuple[dict[str, SheetSurvey], int]:
    check_unpacked(file.name, _size_of_texts(members), len(file.data))
    targets = {
        link.get("Id"): posixpath.join("/xl", link.get("Target")).lstrip("/")
        for link in ElementTree.fromstring(members["xl/_rels/workbook.xml.rels"])
    }
    sheets = {
        sheet.get("name"): members[targets[_attributes(sheet)["id"]]]
        for sheet in ElementTree.fromstring(members["xl/workbook.xml"]).iterfind("{*}sheets/{*}sheet")
    }
    area = sum(map(_area, sheets.values()))
    if area > limits.WORKBOOK_CELLS:
        # Cells that are only formatted take no room.
        area = sum(_area(_EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", xml))) for xml in sheets.values())
    return {title: SheetSurvey(_bare_formulas(xml)) for title, xml in sheets.items()}, area


def _size_of_texts(members: dict[str, bytes]) -> int:
    """A text is stored once, but read once for each cell that shows it."""
    lengths, uses = {}, Counter[bytes]()
    for name, xml in members.items():
        if name.lower().endswith("sharedstrings.xml"):
            lengths = dict(enumerate(map(len, re.split(rb"<(?:\w+:)?si\b", xml)[1:])))
        uses.update(_SHARED_TEXT.findall(xml))
    return sum(lengths.get(int(at), 0) * count for at, count in uses.items())


def _area(xml: bytes) -> int:
    width = max(map(_column_number, set(_COLUMN.findall(xml))), default=0)
    return width * max(map(int, set(_ROW.findall(xml))), default=0)


def _bare_formulas(xml: bytes) -> dict[Cell, str]:
    places = _BARE_FORMULA.findall(xml) if b"<f" in xml else []
    return {(int(row) - 1, _column_number(letters) - 1): UNCALCULATED for letters, row in places}


def _open_document(xml: bytes) -> tuple[dict[str, SheetSurvey], int]:
    surveys, area = {}, 0
    for sheet in ElementTree.fromstring(xml).iterfind(".//{*}spreadsheet/{*}table"):
        unread, merged, top, height, width = {}, [], 0, 0, 0
        for row in sheet.iterfind(".//{*}table-row"):
            left, rows = 0, int(_attributes(row).get("number-rows-repeated", 1))
            for cell in row:
                about = _attributes(cell)
                columns = int(about.get("number-columns-repeated", 1))
                if about.keys() & {"value-type", "formula"}:
                    height, width = top + rows, max(width, left + columns)
                if "formula" in about and about.get("value-type", "error") == "error":
                    unread[top, left] = "".join(cell.itertext()).strip() or UNCALCULATED
                if spanned := int(about.get("number-rows-spanned", 1)) - 1:
                    merged.append(((top, left), (top + spanned, left)))
                left += columns
            top += rows
        surveys[_attributes(sheet)["name"]] = SheetSurvey(unread, merged)
        area += height * width
    return surveys, area


def _attributes(element: Any) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters.upper()[::-1]))
