"""Output files, which are checked before the long work that fills them."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from tirp_core.cli.console import say
from tirp_core.errors import TirpError
from tirp_core.files import atomic_write, write_table


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Refuse an output that cannot be written, or that would replace another of the command's files."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise TirpError(f"Cannot write {path}: this command already uses that file. Choose another name.")
        taken.add(path.resolve())
        if path.suffix.lower() in (".xlsx", ".xls"):
            raise TirpError(f"Cannot write {path}: Excel files are only read. Excel opens a .csv table.")
        if path.is_dir():
            raise TirpError(f"Cannot write {path}: it is a folder. Give a file name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise TirpError(f"Cannot write {path}: it is read-only.")
        if path.exists() and not path.is_file():
            continue  # A pipe or a device, such as /dev/stdout, needs no draft beside it.
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise TirpError(f"Cannot write {path} in the folder {path.parent}: {error.strerror}.") from None


def write(table: pd.DataFrame, path: Path) -> None:
    write_table(table, path)
    say(f"Wrote {path}: {len(table):,} rows.")


def write_text(text: str, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())
    say(f"Wrote {path}.")
