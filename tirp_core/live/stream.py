"""A stream's bytes as rows of named cells: CSV under its latest header, or JSON lines."""

import csv
import json
from collections.abc import Callable, Iterator
from io import BufferedIOBase

from tirp_core.errors import TirpError

Cells = dict[str, str]
_BYTES_AT_ONCE = 64 * 1024
_LONGEST_LINE = 1024**2
_DELIMITERS = ",;\t|"


def arrivals(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """The whole lines that have come, without waiting for more."""
    rest = b""
    while chunk := stream.read1(_BYTES_AT_ONCE):
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[: _LONGEST_LINE + 1]
        yield lines
    yield [rest]


class CellReader:
    """`is_id` tells a column of IDs by its name, and so a header from a row."""

    def __init__(self, is_id: Callable[[str], bool], encoding: str) -> None:
        self._is_id, self._encoding = is_id, encoding
        self._header: list[str] = []
        self._delimiter = ","

    def cells(self, line: bytes) -> Cells | None:
        """None for a header or a blank line."""
        if len(line) > _LONGEST_LINE:
            raise TirpError(f"The line is longer than {_LONGEST_LINE:,} bytes.")
        try:
            text = line.decode(self._encoding).lstrip("\ufeff").strip(" \r")
        except UnicodeDecodeError:
            raise TirpError(f"The line is not {self._encoding} text.") from None
        if text.startswith("{"):
            return _of_json(text)
        found = _split(text, self._delimiter)
        if not any(found):
            return None
        # A new header may bring another delimiter.
        delimiter = self._delimiter if len(found) > 1 else max(_DELIMITERS, key=text.count)
        names = found if delimiter == self._delimiter else _split(text, delimiter)
        if any(map(self._is_id, names)):
            self._header, self._delimiter = names, delimiter
            return None
        if not self._header:
            raise TirpError("The line is no JSON object, and no CSV header with SeriesID has come before it.")
        if len(found) != len(self._header):
            raise TirpError(f"The header has {len(self._header)} cells, but the row has {len(found)}.")
        return dict(zip(self._header, found, strict=True))


def _split(text: str, delimiter: str) -> list[str]:
    """Line by line, so that a stray quote cannot swallow the rows after it."""
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter), [])]
    except csv.Error as error:
        raise TirpError(f"The line is not CSV: {error}.") from None


def _of_json(text: str) -> Cells:
    try:
        row = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise TirpError(f"The line is not valid JSON: {error}.") from None
    if nested := [name for name, value in row.items() if isinstance(value, list | dict)]:
        raise TirpError(f"{nested[0]} must be a number or a text.")
    return {name: "" if value is None else str(value).strip() for name, value in row.items()}
