"""Bringing files in. A change is a draft until it has been read, so a bad file replaces nothing."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tirp_app.runtime import internals
from tirp_app.runtime.jobs import Job
from tirp_app.state import changes
from tirp_app.state.workspace import READING, TRAINING, Workspace, current
from tirp_app.ui.job_display import QUICK_SECONDS
from tirp_app.ui.project_controls import start_opening
from tirp_core.errors import LimitError, TirpError
from tirp_core.files.project.project_file import is_project
from tirp_core.files.project.uploads import HELD_OUT_PERCENT, Slot, Upload, Uploads


def uploader(
    label: str, then: Callable[[tuple[Upload, ...]], None], *, several: bool = False, **options: Any
) -> None:
    """A drop zone that hands its files to `then` and empties, so it never shows a file that is not in use."""
    turn, store = f"uploads to {options.pop('key', label)}", internals.session_store()
    key = f"{turn} {store.setdefault(turn, 0)}"
    given = st.file_uploader(label, accept_multiple_files=several, key=key, **options)
    if not given:
        return
    # Not in a callback, and emptied last: a run that is stopped here leaves the files for the next one.
    files = given if isinstance(given, list) else [given]
    then(tuple(Upload(file.name, file.getvalue()) for file in files))
    store[turn] += 1
    internals.forget_uploads(file.file_id for file in files)
    st.rerun()


def latest() -> Uploads:
    """The draft if there is one, and otherwise the study in use."""
    workspace = current()
    return workspace.draft or workspace.loaded.study


def propose(study: Uploads) -> None:
    """Read this study. Each slot that can be read is used, and the others stay in the draft."""
    workspace = current()
    saved = workspace.model if workspace.model_uploaded else None

    def apply(read: changes.Read) -> None:
        changes.use(workspace, read.loaded)
        workspace.asking = next(iter(read.errors), None)
        workspace.draft = study if read.errors else None
        if workspace.asking:
            workspace.jobs[READING] = Job.failed(read.errors[workspace.asking])

    workspace.draft = study
    work = partial(changes.read, workspace.loaded, study, saved)
    workspace.start(READING, work, apply, on=()).wait(QUICK_SECONDS)


def discard() -> None:
    """Give up the files that are asked about, or the whole draft if none is."""
    workspace = current()
    rest = _without_asked(workspace) if _error(workspace) else workspace.loaded.study
    workspace.draft = None
    workspace.drop_job(READING)
    if rest.differences(workspace.loaded.study):
        propose(rest)


def answer(**answers: Any) -> None:
    """Read the draft again, with these answers for the files that were asked about."""
    workspace, study = current(), latest()
    if workspace.asking is None:
        return
    # What is said of the training files' layout holds for the test files that wait with them.
    if workspace.asking == "train" and "test" in study.differences(workspace.loaded.study):
        layout = {name: one for name, one in answers.items() if name not in ("drop_bad_rows", "confirmed")}
        study = study.changed("test", **layout)
    propose(study.changed(workspace.asking, **answers))


def give(slot: str, files: tuple[Upload, ...]) -> None:
    """Put files in a slot, in place of what was there. No files empties it."""
    if len(files) == 1 and is_project(files[0].open()):
        start_opening(files)
        return
    workspace = current()
    study = _base(workspace, slot)
    old: Slot = getattr(study, slot)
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
    study = _base(current(), slot)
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


def _error(workspace: Workspace) -> TirpError | None:
    job = workspace.jobs.get(READING)
    return job.error if job and workspace.asking else None


def _without_asked(workspace: Workspace) -> Uploads:
    in_use, slot = workspace.loaded.study, workspace.asking
    assert slot is not None
    study = replace(latest(), **{slot: getattr(in_use, slot)})
    return (
        replace(study, held_out=in_use.held_out, split_by=in_use.split_by)
        if slot in ("train", "test")
        else study
    )


def _base(workspace: Workspace, slot: str) -> Uploads:
    """What a new file adds to. Files that wait on a question stay; those that were refused go."""
    is_refused = type(_error(workspace)) in (TirpError, LimitError)
    return _without_asked(workspace) if is_refused and workspace.asking != slot else latest()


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
    remembered = remembered or {"tables": [], "event": event}
    if slot == "new":
        remembered = remembered | {"all_fail": False, "unfinished": "running"}
    return replace(files, study=json.dumps(remembered))
