"""The model file: a zip of a JSON header and NumPy arrays. It holds no code, and none of it is trusted."""

import io
import json
import zipfile
import zlib
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import IO

import numpy as np
from pydantic import TypeAdapter

from tirp_core import limits
from tirp_core.errors import LimitError, TirpError
from tirp_core.files import atomic_write
from tirp_core.files.project.project_file import is_project, model_in
from tirp_core.model.parts import ModelParts
from tirp_core.model.storage.arrays import Arrays
from tirp_core.model.storage.header import Header, restore, take_apart
from tirp_core.model.storage.migrations import MIGRATIONS

FORMAT, VERSION = "tirp-explorer model", 2
_HEADER = "model.json"
_MOST_HEADER_BYTES = 100 * 1024**2


def write_model(model: ModelParts, target: str | Path | IO[bytes]) -> None:
    if not isinstance(model.model, str) or callable(model.aggregation_.rule):
        raise TirpError(
            "A model with a classifier or a rule of your own cannot be saved: model files hold no code."
        )
    described, arrays = take_apart(model)
    header = {"format": FORMAT, "version": VERSION, **asdict(described)}
    opened = atomic_write(target) if isinstance(target, str | Path) else nullcontext(target)
    with opened as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            # A `ZipInfo` has a fixed date, so that the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        add(_HEADER, json.dumps(header, default=np.generic.item).encode())
        for name, array in arrays.items():
            content = io.BytesIO()
            np.save(content, np.ascontiguousarray(array), allow_pickle=False)
            add(f"{name}.npy", content.getvalue())


def read_model(source: str | Path | IO[bytes], model: ModelParts) -> None:
    """Give a new `model` the file's settings and parts."""
    name = Path(str(source if isinstance(source, str | Path) else getattr(source, "name", "The file"))).name
    if isinstance(source, str | Path) and not Path(source).is_file():
        raise TirpError(f"There is no file {source}.")
    if is_project(source):
        source = model_in(source)
    try:
        with zipfile.ZipFile(source) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > limits.MODEL_BYTES or archive.getinfo(_HEADER).file_size > _MOST_HEADER_BYTES:
                raise LimitError(
                    f"{name} unpacks to over {limits.MODEL_BYTES // 1024**2:,} MB: too large a model."
                )
            stored = json.loads(archive.read(_HEADER))
            if stored["format"] != FORMAT or stored["version"] < 1:
                raise ValueError("not a model")
            if stored["version"] <= VERSION:
                arrays = Arrays(archive)
                for version in range(stored["version"], VERSION):
                    stored = MIGRATIONS[version](stored, arrays)
                return restore(model, TypeAdapter(Header).validate_python(stored), arrays)
    except LimitError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        ArithmeticError,
        EOFError,
        OSError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise TirpError(f"{name} is not a TIRP Explorer model, or it is damaged or cut short.") from error
    raise TirpError(
        f"{name} is from a newer TIRP Explorer: its format is version {stored['version']}, and this one "
        f"reads up to {VERSION}. Upgrade to open it."
    )
