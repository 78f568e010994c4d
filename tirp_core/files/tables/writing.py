"""Writing tables, safely for spreadsheets and without ever damaging an existing file."""

import gzip
import io
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.api.types import is_numeric_dtype

from tirp_core.errors import TirpError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only once it is written in full."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device such as /dev/stdout cannot be replaced.
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with _removed_if_ended(draft), open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.close()
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TirpError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from None


@contextmanager
def _removed_if_ended(draft: Path) -> Iterator[None]:
    """SIGTERM and a closed terminal end Python without running `finally`, which would leave the draft."""

    def end(number: int, _: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    endings = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    may_handle = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in endings if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV, or by the file's name `.tsv`, `.gz` or `.parquet`.

    Parameters
    ----------
    frame : the table. Its index is not written.
    path : the file, which is replaced only once the new one is complete.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"Note": ["=1+1"]}), Path(folder, "notes.csv"))
    ...     Path(folder, "notes.csv").read_text().split()
    ['Note', "'=1+1"]
    """
    name = Path(path).name.lower()
    if name.endswith((".xlsx", ".xls")):
        raise TirpError(f"Cannot write {Path(path).name}: use .csv, which Excel opens, or .parquet.")
    delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    with atomic_write(path) as file:
        if name.endswith(".parquet"):
            pd.DataFrame(dict(frame.items())).to_parquet(file, index=False)
        elif name.endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                _write_csv(frame, packed, delimiter)
        else:
            _write_csv(frame, file, delimiter)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run gets an apostrophe, which the readers take off."""
    buffer = io.BytesIO()
    _write_csv(frame, buffer, ",")
    return buffer.getvalue()


def _write_csv(frame: pd.DataFrame, file: IO[bytes] | gzip.GzipFile, delimiter: str) -> None:
    names = _disarmed(pd.Series(frame.columns.map(str), dtype="str"))
    columns = [_cells(values) for _, values in frame.items()]
    texts = [column.dictionary for column in columns if isinstance(column, pa.DictionaryArray)]

    def quoting(texts: list[pa.Array]) -> str:
        return (
            "needed"
            if any(pd.Series(text, dtype="str").str.contains('[,\t"\r\n]').any() for text in texts)
            else "none"
        )

    options = pyarrow.csv.WriteOptions(
        delimiter=delimiter, quoting_style=quoting(texts), quoting_header=quoting([pa.array(names)])
    )
    pyarrow.csv.write_csv(pa.table(columns, names.tolist()), file, options)


def _cells(values: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as text, each distinct one checked once."""
    if is_numeric_dtype(values):
        return pa.array(values)
    codes, distinct = pd.factorize(values.astype("str") if values.dtype == "O" else values)
    texts = _disarmed(pd.Series(distinct).astype("str"))
    return pa.DictionaryArray.from_arrays(
        codes, pa.array(texts.to_numpy(object), pa.string()), mask=codes < 0
    )


def _disarmed(texts: pd.Series) -> pd.Series:
    formula = texts.str.match(r"\s*'*[=+\-@]") & ~texts.str.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?")
    return texts.mask(formula, "'" + texts.str.lstrip()) if formula.any() else texts
