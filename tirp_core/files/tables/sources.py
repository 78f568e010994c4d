"""The bytes and text of a path, an upload or an archive, within the size limits."""

import codecs
import gzip
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import pyarrow as pa
lazy from bs4 import UnicodeDammit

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
PARQUET = re.compile(rb"PAR1(?![^\0-\x08\x0e-\x1f]*[\r\n])")
"""How a Parquet file begins, unlike a line of text that begins with the same letters."""
LARGE_BYTES = 256 * 1024**2
"""From this size on a file is read in blocks; from an eighth of it, if the file is packed."""


class File(NamedTuple):
    name: str
    data: bytes
    large: Path | None = None
    """Where the file is, if it is so large that `data` holds only its first lines."""

    def whole(self) -> File:
        return File(self.name, read_bytes(self.large)) if self.large else self


class Text(NamedTuple):
    content: str
    encoding: str
    notices: list[Notice]


def name_of(source: object) -> str:
    """What messages call a source: its file name, without the folder."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(path).name or str(path) if isinstance(path, str | os.PathLike) else "the table"


@contextmanager
def refusing_damage(name: str, kind: str) -> Iterator[None]:
    """Blame the file for whatever a format's library raises: each has many errors of its own."""
    try:
        yield
    except TirpError, ImportError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:  # A panic in the Excel library is no `Exception`.
        raise TirpError(f"{name} is damaged, cut short or not {kind}. Export it again.") from error


def check_unpacked(name: str, unpacked: int, packed: int | None = None) -> None:
    room = limits.UNPACKED_BYTES
    if packed is not None:
        room = min(room, max(packed * limits.PACKING_RATIO, _ALWAYS_UNPACKED))
    if unpacked > room:
        raise LimitError(
            f"{name} unpacks to more than {room / 1024**2:,.0f} MB, the limit for a file of its size. "
            "Give it as plain CSV, or leave out entities or columns."
        )


def read_files(source: Source) -> tuple[list[File], list[Notice]]:
    """A source's file, or the tables in its folder or zip, unpacked; and a notice of its other members."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        paths = {
            path.relative_to(source).as_posix(): path for path in Path(source).rglob("*") if not path.is_dir()
        }
        sizes = {member: path.lstat().st_size for member, path in paths.items()}
        return _read_members(name, sizes, lambda member: _opened(member, paths[member]))
    file = _opened(name, source)
    if not file.data.startswith(_ZIP):
        return [file], []
    with refusing_damage(name, "a zip or Excel file"), zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}
        if "[Content_Types].xml" in sizes or "mimetype" in sizes:
            return [file], []
        check_unpacked(name, sum(member.file_size for member in archive.infolist()), len(file.data))

        def read(member: str) -> File:
            return File(member, _content(member, read_member(archive, member)))

        return _read_members(name, sizes, read, len(file.data))


def open_large(path: Path) -> pa.NativeFile:
    with open(path, "rb") as file:
        return pa.input_stream(path, compression="gzip" if file.read(2) == _GZIP else None)


def _opened(name: str, source: Source) -> File:
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        path, size = Path(source), os.path.getsize(source)
        if size > LARGE_BYTES / 8:
            with refusing_damage(name, "a table"), open_large(path) as stream:
                head, is_packed = stream.read(_CHUNK), isinstance(stream, pa.CompressedInputStream)
            if PARQUET.match(head) and not is_packed:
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
    return _content(name, data)


def _content(name: str, data: bytes) -> bytes:
    if data.startswith(_GZIP):
        packed, unpacked = io.BytesIO(data), io.BytesIO()
        with refusing_damage(name, "a gzip file"), gzip.GzipFile(fileobj=packed) as stream:
            while unpacked.write(stream.read(_CHUNK)):
                check_unpacked(name, unpacked.tell(), packed.tell())
        data = unpacked.getvalue()
    if data in (b"", codecs.BOM_UTF8):
        raise TirpError(f"{name} is empty.")
    return data


def text_of(file: File) -> str:
    return decoded(file).content


def decoded(file: File, encoding: str | None = None) -> Text:
    """What a byte-order mark says, else UTF-8 if it is valid, else `encoding`. Any other gets a notice."""
    found = UnicodeDammit(file.data, user_encodings=["utf-8", encoding or _WESTERN])
    used, advice = str(found.original_encoding), "name its encoding, such as cp1251 or shift_jis."
    if found.contains_replacement_characters:
        raise TirpError(f"{file.name} is not text in UTF-8. Save it so, or {advice}", "encoding")
    message = f"{file.name} is not Unicode, so it was read as {used.title()}. If names look wrong, {advice}"
    is_assumed = not used.startswith("utf") and used != (encoding or "").lower()
    notices = [Notice("encoding", message, settings=("encoding",))] if is_assumed else []
    return Text(found.unicode_markup or "", used, notices)


def _read_up_to(file: IO[bytes], most: int) -> bytes:
    """All of a stream, or a little over `most` bytes. One `read(most)` would reserve that much memory."""
    buffer = io.BytesIO()
    while buffer.tell() <= most and (chunk := file.read(_CHUNK)):
        buffer.write(chunk)
    return buffer.getvalue()


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than its stated size: `ZipFile.read` would first unpack all of a member that lies."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise LimitError(
            f"{name} is larger than the limit of {limits.FILE_BYTES / 1024**2:,.0f} MB. "
            "Save it as Parquet, or leave out entities or columns."
        )


def _read_members(
    name: str, sizes: dict[str, int], read: Callable[[str], File], packed: int | None = None
) -> tuple[list[File], list[Notice]]:
    """The members that are tables. Of the others, only those that a system leaves behind go unmentioned."""
    if len(sizes) > limits.FILES_IN_A_ZIP:
        raise LimitError(f"{name} holds more than {limits.FILES_IN_A_ZIP:,} files. Join them into one table.")
    files, others, unpacked = [], [], 0
    for member, size in sorted(sizes.items()):
        path = PurePosixPath(member)
        if any(map(_SYSTEM.fullmatch, path.parts)):
            continue
        is_hidden = any(part.startswith(".") for part in path.parts)
        if size and _TABLE.fullmatch(path.name) and not (is_hidden or _PROSE.fullmatch(path.name)):
            files.append(read(member))
            unpacked += len(files[-1].data)
            check_unpacked(name, unpacked, packed)
        else:
            others.append(member)
    if not files:
        raise TirpError(
            f"{name} looks like a model file, not a table. Open it as a model."
            if any(member.endswith(".json") for member in others)
            else f"{name} holds no table, such as a .csv, .parquet or .xlsx file."
        )
    return files, listed("other_files", others, f"Files in {name} that are not tables, left out: {{}}.")
