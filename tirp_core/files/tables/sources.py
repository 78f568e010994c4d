"""The bytes and text of a path, an upload or an archive, within the size limits."""

import codecs
import gzip
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import pyarrow as pa

from tirp_core import limits
from tirp_core.cohort import Notice
from tirp_core.cohort.notices import listed
from tirp_core.errors import LimitError, TirpError

Source = str | os.PathLike[str] | IO[bytes]

_ALWAYS_UNPACKED = 64 * 1024**2
_CHUNK = 1024**2
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP = b"\x1f\x8b"
_TABLE = re.compile(
    r".*\.(csv|tsv|psv|tab|txt|dat|parquet|xes|xls[xm]?|ods|dta|z?sav|sas7bdat|xpt)(\.gz)?", re.I
)
_PROSE = re.compile(r"(readme|licen[cs]e|changelog|sha256sums)\b.*", re.I)
_SYSTEM = re.compile(r"\._.*|\.DS_Store|\.git|.*\.crc|~\$.*|__MACOSX|_SUCCESS|_(common_)?metadata|Thumbs\.db")
_WESTERN = "windows-1252"
LARGE_BYTES = 256 * 1024**2
"""From this size on a file is read in blocks; from an eighth of it, if the file is packed."""


class File(NamedTuple):
    name: str
    data: bytes
    large: Path | None = None
    """Where the file is, if it is so large that `data` holds only its first lines."""

    def whole(self) -> "File":
        return File(self.name, read_bytes(self.large)) if self.large else self


def name_of(source: object) -> str:
    """What messages call a source: its file name, without the folder."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(path).name or str(path) if isinstance(path, str | os.PathLike) else "the table"


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    """Blame the file for whatever a format's library raises: each has many errors of its own."""
    try:
        yield
    except (TirpError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in the Excel library is no `Exception`.
        raise TirpError(f"{name} is damaged, cut short or not {kind}. Export it again.") from error


def check_unpacked(name: str, unpacked: int, packed: int | None = None) -> None:
    if unpacked > _room(packed):
        raise LimitError(
            f"{name} unpacks to more than {_room(packed) / 1024**2:,.0f} MB, the limit for a file of its "
            "size. Give it as plain CSV, or leave out entities or columns."
        )


def read_files(source: Source) -> tuple[list[File], list[Notice]]:
    """A source's file, or the tables in its folder or zip, unpacked; and a notice of its other members."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        found = {
            path.relative_to(source).as_posix(): path for path in Path(source).rglob("*") if not path.is_dir()
        }
        members, notices = _tables_among(
            name, {member: path.lstat().st_size for member, path in found.items()}
        )
        files, size = [], 0
        for member in members:
            files.append(_opened(member, found[member]))
            check_unpacked(name, size := size + len(files[-1].data))
        return files, notices
    file = _opened(name, source)
    if not file.data.startswith(_ZIP):
        return [file], []
    with decoding(name, "a zip or Excel file"), zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        check_unpacked(name, sum(member.file_size for member in archive.infolist()), len(file.data))
        sizes = {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}
        if "[Content_Types].xml" in sizes or "mimetype" in sizes:
            return [file], []
        members, notices = _tables_among(name, sizes)
        files, size = [], 0
        for member in members:
            files.append(File(member, _gunzipped(member, read_member(archive, member))))
            check_unpacked(name, size := size + len(files[-1].data), len(file.data))
        return files, notices


def open_large(path: Path) -> pa.NativeFile:
    with open(path, "rb") as file:
        return pa.input_stream(path, compression="gzip" if file.read(2) == _GZIP else None)


def _opened(name: str, source: Source) -> File:
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        path, size = Path(source), os.path.getsize(source)
        if size > LARGE_BYTES / 8:
            with decoding(name, "a table"), open_large(path) as stream:
                head, is_packed = stream.read(_CHUNK), isinstance(stream, pa.CompressedInputStream)
            if head.startswith(b"PAR1") and not is_packed:
                return File(name, head, path)
            lines = head[: head.rfind(b"\n") + 1]
            if (is_packed or size > LARGE_BYTES) and lines and b"\0" not in lines:
                return File(name, lines, path)
    return File(name, read_bytes(source))


def read_bytes(source: Source) -> bytes:
    """One file's content, unpacked if it is gzip."""
    name = name_of(source)
    try:
        if isinstance(source, str | os.PathLike):
            _check_size(name, os.path.getsize(source))
            with open(source, "rb") as file:
                data = file.read() if os.path.isfile(source) else _read_up_to(file, limits.FILE_BYTES)
        else:
            if source.seekable():
                source.seek(0)
            data = _read_up_to(source, limits.FILE_BYTES)
    except OSError as error:
        raise TirpError(f"Cannot open {error.filename or name}: {error.strerror}.") from None
    _check_size(name, len(data))
    return _gunzipped(name, data)


def _gunzipped(name: str, data: bytes) -> bytes:
    if not data.startswith(_GZIP):
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with decoding(name, "a gzip file"), gzip.GzipFile(fileobj=packed) as stream:
        while unpacked.write(stream.read(_CHUNK)):
            check_unpacked(name, unpacked.tell(), packed.tell())
    return unpacked.getvalue()


def text_of(file: File) -> str:
    return decoded(file)[0]


def decoded(file: File, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding: what a byte-order mark says, else UTF-8 if it is valid, else `encoding`."""
    from bs4 import UnicodeDammit

    if file.data in (b"", codecs.BOM_UTF8):
        raise TirpError(f"{file.name} is empty.")
    found = UnicodeDammit(file.data, user_encodings=["utf-8", _checked(encoding or _WESTERN)])
    text = found.unicode_markup
    if text is None or "\0\0\0" in text[:100] or text[:100].count("\0") > 10:
        raise TirpError(f"{file.name} is not text, Excel or Parquet. Save it as CSV in UTF-8.")
    if found.contains_replacement_characters:
        raise TirpError(
            f"{file.name} is not text in UTF-8 or {encoding or 'Windows-1252'}. "
            "Name its encoding, such as cp1251 or shift_jis, or save it as CSV in UTF-8.",
            "encoding",
        )
    return text, str(found.original_encoding)


def assumed_encoding(name: str, used: str, stated: str | None) -> list[Notice]:
    if used != _WESTERN or stated:
        return []
    message = (
        f"{name} is not Unicode, so it was read as Windows-1252 (Western European). "
        "If names look wrong, name its encoding, such as cp1251."
    )
    return [Notice("encoding", message, settings=("encoding",))]


def _checked(encoding: str) -> str:
    try:
        codecs.lookup(encoding)
    except (LookupError, ValueError):
        raise TirpError(
            f"'{encoding}' is not an encoding, as cp1251 and shift_jis are.", "encoding"
        ) from None
    return encoding


def _room(packed: int | None) -> int:
    by_ratio = (
        limits.UNPACKED_BYTES if packed is None else max(packed * limits.PACKING_RATIO, _ALWAYS_UNPACKED)
    )
    return min(by_ratio, limits.UNPACKED_BYTES)


def _read_up_to(file: IO[bytes], most: int) -> bytes:
    """All of a stream, or a little over `most` bytes. One `read(most)` would reserve that much memory."""
    buffer = io.BytesIO()
    while buffer.tell() <= most and (chunk := file.read(_CHUNK)):
        buffer.write(chunk)
    return buffer.getvalue()


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """In chunks, so that a member that lies about its size is never unpacked whole."""
    with archive.open(name) as member:
        return _read_up_to(member, archive.getinfo(name).file_size)


def _check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise LimitError(
            f"{name} is larger than the limit of {limits.FILE_BYTES / 1024**2:,.0f} MB. "
            "Save it as Parquet, or leave out entities or columns."
        )


def _tables_among(name: str, members: dict[str, int]) -> tuple[list[str], list[Notice]]:
    """The members, given with their sizes, that are tables.

    Of the others, only those that a system leaves behind go unmentioned.
    """
    if len(members) > limits.FILES_IN_A_ZIP:
        raise LimitError(f"{name} holds more than {limits.FILES_IN_A_ZIP:,} files. Join them into one table.")
    tables: list[str] = []
    others: list[str] = []
    for member, size in sorted(members.items()):
        path = PurePosixPath(member)
        if not any(map(_SYSTEM.fullmatch, path.parts)):
            is_table = _TABLE.fullmatch(path.name) and not _PROSE.fullmatch(path.name)
            is_hidden = any(part.startswith(".") for part in path.parts)
            (tables if is_table and size and not is_hidden else others).append(member)
    if not tables:
        raise TirpError(
            f"{name} looks like a model file, not a table. Open it as a model."
            if any(member.endswith(".json") for member in others)
            else f"{name} holds no table, such as a .csv, .parquet or .xlsx file."
        )
    return tables, listed("other_files", others, f"Files in {name} that are not tables, left out: {{}}.")
