"""Bringing files in. A change is a draft until it has been read, so a bad file replaces nothing."""

from dataclasses import replace
from functools import partial
from typing import Any

from tirp_app.state import changes
from tirp_app.state.draft import Draft
from tirp_app.state.views import UNREAD
from tirp_app.state.workspace import READING, TRAINING, Workspace, current
from tirp_app.ui.project_controls import start_opening
from tirp_core.errors import LimitError, TirpError
from tirp_core.files.project.project_file import is_project
from tirp_core.files.project.uploads import HELD_OUT_PERCENT, Slot, Upload, Uploads

TABLE_SLOTS = ("train", "test", "new")


def latest() -> Uploads:
    """The draft's study if there is one, and otherwise the study in use."""
    workspace = current()
    return workspace.draft.study if workspace.draft else workspace.loaded.study


def propose(study: Uploads) -> None:
    """Read this study. Each slot that can be read is used, once any cost is accepted; the others wait."""
    workspace = current()
    saved = workspace.model if workspace.model_uploaded else None

    def apply(read: Draft) -> None:
        workspace.draft = read
        if not cost():
            accept()

    workspace.draft = Draft(study, latest())
    workspace.start(READING, partial(changes.read, workspace.loaded, workspace.draft, saved), apply, on=())


def cost() -> list[str]:
    """The work that `accept` would set aside, in words."""
    workspace = current()
    loaded = workspace.draft and workspace.draft.loaded
    return workspace.cost_of(partial(changes.use, loaded=loaded)) if loaded else []


def accept() -> None:
    """Use what was read of the draft."""
    workspace = current()
    if (draft := workspace.draft) and draft.loaded:
        changes.use(workspace, draft.loaded)
        workspace.draft = replace(draft, loaded=None) if draft.errors else None


def decline() -> None:
    """Take back the change that made the draft."""
    if draft := current().draft:
        _go_back_to(draft.previous)


def discard() -> None:
    """Give up the files that are asked about, or the whole draft if none is."""
    _go_back_to(_without_asked() or current().loaded.study)


def answer(**answers: Any) -> None:
    """Read the draft again, with these answers for the files that were asked about."""
    workspace, study = current(), latest()
    slot = workspace.draft.slot if workspace.draft else None
    if slot is None:
        return
    # What is said of the training files' layout holds for the test files that wait with them.
    if slot == "train" and "test" in study.differences(workspace.loaded.study):
        layout = {name: one for name, one in answers.items() if name not in ("drop_bad_rows", "confirmed")}
        study = study.changed("test", **layout)
    propose(study.changed(slot, **answers))


def give(slot: str, files: tuple[Upload, ...]) -> None:
    """Put files in a slot, in place of what was there. No files empties it."""
    if len(files) == 1 and is_project(files[0].open()):
        start_opening(files)
        return
    workspace = current()
    study = _base(slot)
    old: Slot = getattr(study, slot)
    if slot in TABLE_SLOTS and old.files and set(old.files).isdisjoint(files):
        workspace.settings.forget(UNREAD)
    # Outcomes belong to the tables that they came with, unless they came first.
    new = Slot(files, None if old.tables else old.events)
    if slot in ("test", "new") and files:
        new = _read_like_training(slot, new, workspace, study)
    if slot == "test" and workspace.model is None and TRAINING not in workspace.jobs:
        study = replace(study, held_out=0 if files else HELD_OUT_PERCENT)
    elif slot == "train" and files:
        study = replace(
            study, held_out=0 if study.test.tables else study.held_out or HELD_OUT_PERCENT, split_by=None
        )
    propose(study.changed(slot, **vars(new)))


def give_events(slot: str, files: tuple[Upload, ...]) -> None:
    events = files[0] if files else None
    study = _base(slot)
    propose(study.changed(slot, events=events, mapping=None, drop_bad_rows=False, confirmed=False))


def forecast_instead() -> None:
    """Take the training files that are asked about as new entities."""
    files = latest().train.files
    discard()
    give("new", files)


def change_both(study: Uploads, **answers: Any) -> None:
    """Read the training and the test files in one new way."""
    for slot in ("train", "test"):
        if getattr(study, slot).tables:
            study = study.changed(slot, **{"confirmed": False, **answers})
    propose(study)


def _go_back_to(study: Uploads) -> None:
    workspace = current()
    workspace.draft = None
    workspace.drop_job(READING)
    if study.differences(workspace.loaded.study):
        propose(study)


def _without_asked() -> Uploads | None:
    """The draft's study, with the files in use in place of those that are asked about, if any are."""
    draft, in_use = current().draft, current().loaded.study
    if draft is None or draft.slot is None:
        return None
    study = replace(draft.study, **{draft.slot: getattr(in_use, draft.slot)})
    if draft.slot in ("train", "test"):
        return replace(study, held_out=in_use.held_out, split_by=in_use.split_by)
    return study


def _base(slot: str) -> Uploads:
    """What a new file in this slot adds to. Files that wait on a question stay; refused ones go."""
    draft = current().draft
    is_refused = draft and draft.slot != slot and type(draft.error) in (TirpError, LimitError)
    return (_without_asked() if is_refused else None) or latest()


def _read_like_training(slot: str, files: Slot, workspace: Workspace, study: Uploads) -> Slot:
    """A remembered study asks nothing again, and allows for records that lack outcomes or still run."""
    model, whole = workspace.model, workspace.loaded.whole
    if study.train != workspace.loaded.study.train and study.train.tables:
        # The training files still wait on a question, whose answer will be for both.
        return replace(
            study.train, tables=files.tables, events=files.events, drop_bad_rows=False, confirmed=False
        )
    if whole is not None and (slot == "test" or model is None):
        remembered, event = whole.study, whole.event_symbol
    elif model is not None and (slot == "new" or not workspace.is_demo):
        remembered, event = model.study_, model.event_symbol_
    else:
        return files
    return replace(files, study=changes.study_for(slot, remembered, event))
