"""The project file: a zip of a JSON header, the files as they were given, and the model file.

It holds patients' data. It holds no code, and none of it is trusted.
"""

import io
import json
import zipfile
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import IO, Any

lazy from pydantic import TypeAdapter

from tirp_core import limits
from tirp_core.cohort import Cohort
from tirp_core.errors import LimitError, TirpError
from tirp_core.files.project.uploads import SLOTS, Loaded, Slot, Upload, Uploads
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.tables.sources import Source, name_of, read_member
from tirp_core.files.tables.writing import atomic_write
from tirp_core.progress import Progress, silent

FORMAT, VERSION = "tirp-explorer project", 1
_HEADER, _MODEL = "project.json", "model.tirp"
_MOST_HEADER_BYTES = 20 * 1024**2
_ANSWERS = [one.name for one in fields(Slot) if one.name not in ("tables", "events", "mapping")]
_FALLBACKS = {"new": ("new", "test", "train"), "test": ("test",), "train": ("train",)}


@dataclass(frozen=True)
class Project:
    uploads: Uploads = field(default_factory=Uploads)
    model: bytes | None = None
    """A model file, which holds the edits of its card too."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What else the app wants back, such as pins and settings, as plain JSON values."""
    attachments: dict[str, tuple[Upload, ...]] = field(default_factory=dict)
    """Files that are no part of the study, such as other tools' forecasts."""

    def read(self, progress: Progress = silent) -> Loaded:
        loaded = Loaded().holding_out(self.uploads.held_out, self.uploads.split_by)
        for done, (slot, contents) in enumerate(SLOTS.items()):
            progress(f"Reading {contents}", done / len(SLOTS))
            loaded = loaded.with_slot(slot, getattr(self.uploads, slot))
        return loaded


def save_project(project: Project, target: str | Path | IO[bytes]) -> None:
    files = [*project.uploads.files, *(file for group in project.attachments.values() for file in group)]

    def listed(group: tuple[Upload, ...]) -> list[tuple[str, int]]:
        return [(file.name, files.index(file)) for file in group]

    def stored(slot: Slot) -> _StoredSlot:
        return _StoredSlot(
            tables=listed(slot.tables),
            events=listed((slot.events,) if slot.events else ()),
            mapping=json.loads(slot.mapping.to_json()) if slot.mapping else None,
            answers={name: getattr(slot, name) for name in _ANSWERS},
        )

    header = _ProjectHeader(
        slots={name: stored(getattr(project.uploads, name)) for name in SLOTS},
        held_out=project.uploads.held_out,
        split_by=project.uploads.split_by,
        attachments={key: listed(group) for key, group in project.attachments.items()},
        notes=project.notes,
    )
    opened = atomic_write(target) if isinstance(target, str | Path) else nullcontext(target)
    with opened as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, json.dumps({"format": FORMAT, "version": VERSION, **asdict(header)}))
        for number, upload in enumerate(files):
            archive.writestr(f"files/{number}", upload.data)
        if project.model is not None:
            archive.writestr(_MODEL, project.model)


def load_project(source: Source, *, with_files: bool = True) -> Project:
    """Open a project file. One that is damaged, too large or from a newer version is refused."""
    name = name_of(source)
    try:
        with zipfile.ZipFile(source) as archive:
            _check_sizes(name, archive)
            stored = json.loads(read_member(archive, _HEADER))
            if stored["format"] != FORMAT or stored["version"] < 1:
                raise ValueError("not a project")
            if stored["version"] <= VERSION:
                model = read_member(archive, _MODEL) if _MODEL in archive.namelist() else None
                return _project_of(stored, archive, model) if with_files else Project(model=model)
    except LimitError, MemoryError:
        raise
    except Exception as error:
        raise TirpError(f"{name} is not a TIRP Explorer project, or it is damaged or cut short.") from error
    raise TirpError(
        f"{name} is from a newer TIRP Explorer: its format is version {stored['version']}, and this one "
        f"reads up to {VERSION}. Upgrade to open it."
    )


def is_project(source: Source) -> bool:
    try:
        with zipfile.ZipFile(source) as archive:
            return _HEADER in archive.namelist()
    except zipfile.BadZipFile, OSError, ValueError, NotImplementedError:
        return False


def model_in(source: Source) -> IO[bytes]:
    """A project's model file."""
    model = load_project(source, with_files=False).model
    if model is None:
        raise TirpError(f"The project {name_of(source)} has no model. Train one, and save it again.")
    return Upload(name_of(source), model).open()


def cohort_in(source: Source, part: str) -> tuple[Cohort, str]:
    """A project's "train", "test" or "new" entities, and which they are: without new ones, the next best."""
    loaded = load_project(source).read()
    for found in _FALLBACKS[part]:
        if (cohort := getattr(loaded, found)) is not None:
            return cohort, SLOTS[found]
    raise TirpError(f"The project {name_of(source)} does not hold {SLOTS[part]}.")


@dataclass
class _StoredSlot:
    tables: list[tuple[str, int]]
    """Each file's name, and its number in the archive."""
    events: list[tuple[str, int]]
    mapping: dict[str, Any] | None
    answers: dict[str, Any]


@dataclass
class _ProjectHeader:
    slots: dict[str, _StoredSlot]
    held_out: int
    split_by: str | None
    attachments: dict[str, list[tuple[str, int]]]
    notes: dict[str, Any]


def _check_sizes(name: str, archive: zipfile.ZipFile) -> None:
    most = {_HEADER: _MOST_HEADER_BYTES, _MODEL: limits.MODEL_BYTES}
    members = archive.infolist()
    if sum(member.file_size for member in members) > limits.UNPACKED_BYTES or any(
        member.file_size > most.get(member.filename, limits.FILE_BYTES) for member in members
    ):
        raise LimitError(f"{name} unpacks to more than a project may hold.")


def _project_of(stored: dict[str, Any], archive: zipfile.ZipFile, model: bytes | None) -> Project:
    header = TypeAdapter(_ProjectHeader).validate_python(stored)
    if not 0 <= header.held_out < 100:
        raise ValueError("not a percentage")
    content = cache(lambda number: read_member(archive, f"files/{number}"))

    def files(listed: list[tuple[str, int]]) -> tuple[Upload, ...]:
        return tuple(Upload(name, content(number)) for name, number in listed)

    def slot(one: _StoredSlot) -> Slot:
        mapping = one.mapping and StudyMapping.load(io.BytesIO(json.dumps(one.mapping).encode()))
        answers = TypeAdapter(Slot).validate_python(
            {name: one.answers[name] for name in _ANSWERS if name in one.answers}
        )
        return replace(
            answers,
            tables=files(one.tables),
            events=next(iter(files(one.events)), None),
            mapping=mapping or None,
        )

    uploads = Uploads(
        **{name: slot(header.slots[name]) for name in SLOTS},
        held_out=header.held_out,
        split_by=header.split_by,
    )
    attachments = {key: files(listed) for key, listed in header.attachments.items()}
    return Project(uploads, model, header.notes, attachments)
