"""The bytes of a path, an upload or an archive, within the size limits."""

import gzip
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import charset_normalizer

from tirp_core import limits
from tirp_core.cohort import Notice
from tirp_core.errors import LimitError, TirpError

Source = str | os.PathLike[str] | IO[bytes]

# Measured data packs about 10 to 1. The ratio stops a bomb long before the absolute limit would.
_MOST_PACKED = 200
_ALWAYS_UNPACKED = 64 * 1024**2
_CHUNK = 1024**2
_MOST_MEMBERS = 200_000
_TABLE_SUFFIXES = (".psv", ".parquet", ".csv", ".tsv", ".xes", ".txt")
# With more code pages to choose from, the few accents of a table of numbers are often misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class File(NamedTuple):
    name: str
    data: bytes


def name_of(source: object) -> str:
    """What messages call a source: its file name, without the folder."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(path).name or str(path) if isinstance(path, str | os.PathLike) else "the table"


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    """Blame the file for whatever a format's library raises: each has many errors of its own."""
    try:
        yield
    except (TirpError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Excel library is no `Exception`.
        raise TirpError(f"{name} is damaged, cut short or not {kind}. Export it again.") from error


def check_unpacked(name: str, unpacked: int, packed: int | None = None) -> None:
    if unpacked > _room(packed):
        raise LimitError(
            f"{name} unpacks to more than {_room(packed) / 1024**2:,.0f} MB, the limit for a file of its "
            "size. Give it as plain CSV, or leave out entities or columns."
        )


def read_files(source: Source) -> list[File]:
    """A source's file, or the tables in its folder or zip, unpacked."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        found = {path.relative_to(source).as_posix(): path for path in Path(source).rglob("*")}
        files, size = [], 0
        for member in _tables_among(name, list(found)):
            files.append(File(member, read_bytes(found[member])))
            check_unpacked(name, size := size + len(files[-1].data))
        return files
    data = read_bytes(source)
    if not data.startswith(b"PK"):
        return [File(name, data)]
    with decoding(name, "a zip or Excel file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(name, sum(member.file_size for member in archive.infolist()), len(data))
        members = archive.namelist()
        if "[Content_Types].xml" in members or "mimetype" in members:
            return [File(name, data)]
        return [File(member, read_member(archive, member)) for member in _tables_among(name, members)]


def read_bytes(source: Source) -> bytes:
    """One file's content, unpacked if it is gzip."""
    name = name_of(source)
    try:
        if isinstance(source, str | os.PathLike):
            _check_size(name, os.path.getsize(source))
            with open(source, "rb") as file:
                data = _read_up_to(file, limits.FILE_BYTES)
        else:
            if source.seekable():
                source.seek(0)
            data = _read_up_to(source, limits.FILE_BYTES)
    except OSError as error:
        raise TirpError(f"Cannot open {error.filename or name}: {error.strerror}.") from None
    _check_size(name, len(data))
    if not data.startswith(b"\x1f\x8b"):
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with decoding(name, "a gzip file"), gzip.GzipFile(fileobj=packed) as stream:
        while unpacked.write(stream.read(_CHUNK)):
            check_unpacked(name, unpacked.tell(), packed.tell())
    return unpacked.getvalue()


def text_of(file: File) -> str:
    return decoded(file)[0]


def decoded(file: File) -> tuple[str, list[Notice]]:
    """The text, and a notice if its encoding had to be assumed."""
    match = charset_normalizer.from_bytes(file.data, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None or "\0\0\0" in str(match)[:100]:
        raise TirpError(f"{file.name} is not text, Excel or Parquet. Save it as CSV in UTF-8.")
    assumed = (
        f"{file.name} is not Unicode, so it was read as Windows-1252 (Western European). "
        "If names look wrong, save it as CSV in UTF-8."
    )
    return str(match), [Notice("encoding", assumed)] if match.encoding == "cp1252" else []


def _room(packed: int | None) -> int:
    by_ratio = limits.UNPACKED_BYTES if packed is None else max(packed * _MOST_PACKED, _ALWAYS_UNPACKED)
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


def _tables_among(name: str, members: list[str]) -> list[str]:
    """The files of the first table format found, without hidden files and a MEDS data set's metadata."""
    if len(members) > _MOST_MEMBERS:
        raise LimitError(f"{name} holds more than {_MOST_MEMBERS:,} files. Join them into one table.")
    visible = [
        member
        for member in sorted(members)
        if not any(part.startswith(".") or part == "metadata" for part in PurePosixPath(member).parts)
    ]
    for suffix in _TABLE_SUFFIXES:
        if tables := [member for member in visible if member.lower().endswith((suffix, f"{suffix}.gz"))]:
            return tables
    is_model = any(member.endswith(".json") for member in visible)
    raise TirpError(
        f"{name} looks like a model file, not a table. Open it as a model."
        if is_model
        else f"{name} holds no table ({', '.join(_TABLE_SUFFIXES)})."
    )
