"""The workspace as a project file, and back."""

import io
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from tirp_app.state.results import Results, Split
from tirp_app.state.undo import Snapshot
from tirp_app.state.views import CARD_DRAFT, UNREAD, is_shared
from tirp_app.state.workspace import ENTITY_WORD, EVENT_WORD
from tirp_core.cohort import hold_out
from tirp_core.errors import TirpError
from tirp_core.evaluation.tuner import Trial
from tirp_core.files.project.project_file import Project, load_project, model_in, save_project
from tirp_core.files.project.uploads import Upload
from tirp_core.model import SETTINGS, load_model
from tirp_core.progress import Progress, part
from tirp_core.scorecard import Line
from tirp_core.synthetic.demo import demo_cohort

FILE_NAME = "study.tirproj"
_OBJECTS = ("timeline", "open_timeline", CARD_DRAFT)
_TEXTS = (
    ENTITY_WORD,
    EVENT_WORD,
    *(f"train.{name}" for name, one in SETTINGS.items() if one.kind == "duration"),
)
_JSON: TypeAdapter[Any] = TypeAdapter(JsonValue)


@dataclass
class Notes:
    """What a project holds beside its files and its model."""

    is_demo: bool = False
    model_uploaded: bool = False
    pins: list[Trial] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    timeline: tuple[str, Split] | None = None
    """The entity last on view."""
    card_edits: tuple[tuple[str, ...], tuple[Line, ...]] | None = None
    """Lines struck and added, but not yet applied. Applied ones are in the model."""

    def __post_init__(self) -> None:
        # The keys of unread column changes hold hashes, which find no control after a restart.
        self.settings = {
            key: value
            for key, value in self.settings.items()
            if key not in _OBJECTS and not key.startswith(UNREAD)
        }
        if not all(isinstance(self.settings.get(key, ""), str) for key in _TEXTS):
            raise ValueError("a typed setting is not text")


def project_bytes(work: Snapshot, view: dict[str, Any]) -> bytes:
    """`view` is the settings of the tab that saves."""
    model = io.BytesIO()
    if work.results.model is not None:
        work.results.model.save(model)
    settings, attachments = {}, {}
    for key, value in {**view, **work.shared_settings}.items():
        if isinstance(value, tuple) and value and isinstance(value[0], Upload):
            attachments[key] = value
        else:
            # What is not plain, such as a worked-out timeline, follows from the rest.
            with suppress(ValidationError):
                settings[key] = _JSON.validate_python(value)
    shown = view.get("timeline")
    timeline = (shown.entity, shown.split) if shown else None
    origin, edits = view.get(CARD_DRAFT, (None, None))
    draft = (edits.strike, edits.add) if origin is work.origin else None
    notes = Notes(work.is_demo, work.model_uploaded, work.pins, settings, timeline, draft)
    stored = TypeAdapter(Notes).dump_python(notes, mode="json")
    file = io.BytesIO()
    save_project(Project(work.loaded.study, model.getvalue() or None, stored, attachments), file)
    return file.getvalue()


def open_project(file: Upload, progress: Progress) -> tuple[Snapshot, Notes]:
    project = load_project(file.open())
    try:
        notes = TypeAdapter(Notes).validate_python(project.notes)
    except ValueError as error:
        raise TirpError(f"The settings in {file.name} are damaged.") from error
    model = None if project.model is None else load_model(model_in(file.open()))
    loaded = project.read(part(progress, 0.1, 1))
    train, test = hold_out(demo_cohort()) if notes.is_demo else (loaded.train, loaded.test)
    settings = {**notes.settings, **project.attachments}
    shared = {key: value for key, value in settings.items() if is_shared(key)}
    results = Results(train, test, model, loaded.new)
    work = Snapshot(results, loaded, loaded.patterns, notes.pins, shared, notes.is_demo, notes.model_uploaded)
    return work, notes
