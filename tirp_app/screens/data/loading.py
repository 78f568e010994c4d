"""Bringing files in. A change is a draft until it has been read, so a bad file replaces nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tirp_app.state.uploads import HELD_OUT_PERCENT, Loaded, Reading, Study, Upload
from tirp_app.state.workspace import READING, TRAINING, Workspace, current
from tirp_app.ui.job_display import QUICK_SECONDS
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.progress import Progress


def uploader(
    label: str, then: Callable[[tuple[Upload, ...]], None], *, several: bool = False, **options: Any
) -> None:
    """A drop zone that hands its files to `then` and empties, so it never shows a file that is not in use."""
    turn = f"uploads to {label}"
    key = f"{turn} {st.session_state.setdefault(turn, 0)}"
    given = st.file_uploader(label, accept_multiple_files=several, key=key, **options)
    if not given:
        return
    # Not in a callback, and emptied last: a run that is stopped here leaves the files for the next one.
    files = given if isinstance(given, list) else [given]
    then(tuple(Upload(file.name, file.getvalue()) for file in files))
    st.session_state[turn] += 1
    context = get_script_run_ctx()
    assert context is not None
    for file in files:
        # Streamlit would keep its own copy until the tab closes.
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    st.rerun()


def latest() -> Study:
    """The draft if there is one, and otherwise the study in use."""
    workspace = current()
    return workspace.draft or workspace.loaded.study


def propose(study: Study) -> None:
    """Read this study, and use it if that succeeds."""
    workspace = current()
    before, model = workspace.loaded, workspace.model if workspace.model_uploaded else None

    def work(progress: Progress) -> Loaded:
        loaded = before.updated(study, progress)
        if model is None or loaded.whole is None or loaded.whole is before.whole:
            return loaded
        # Given a saved model's own training file, hold out what was held out from the model.
        with suppress(TirpError):
            known = model.trained_on(loaded.whole).mean()
            if known >= 0.5:
                return loaded.updated(replace(study, held_out=5 * round(20 * (1 - known))), progress)
        return loaded

    workspace.draft = study
    workspace.start(READING, work, lambda loaded: _use(workspace, loaded)).wait(QUICK_SECONDS)


def discard() -> None:
    workspace = current()
    workspace.draft = None
    workspace.drop_job(READING)


def answer(**answers: Any) -> None:
    """Read the draft again, with these answers for the files that are new in it."""
    study = latest()
    for slot in study.differences(current().loaded.study):
        study = study.changed(slot, **answers)
    propose(study)


def give(slot: str, files: tuple[Upload, ...]) -> None:
    """Put files in a slot, in place of what was there. No files empties it."""
    workspace = current()
    study = _base(workspace, slot)
    old: Reading = getattr(study, slot)
    # Outcomes belong to the tables that they came with, unless they came first.
    new = Reading(files, None if old.tables else old.events)
    if slot == "test":
        new = _read_like_training(new, workspace, study)
        if workspace.model is None and TRAINING not in workspace.jobs:
            study = replace(study, held_out=0 if files else HELD_OUT_PERCENT)
    elif slot == "train":
        study = replace(study, held_out=0 if study.test.tables else study.held_out or HELD_OUT_PERCENT)
    propose(study.changed(slot, **vars(new)))


def give_events(slot: str, files: tuple[Upload, ...]) -> None:
    study = _base(current(), slot)
    propose(study.changed(slot, events=files[0] if files else None, mapping=None, drop_bad_rows=False))


def change_both(study: Study, **answers: Any) -> None:
    """Read the training and the test files in one new way."""
    for slot in ("train", "test"):
        if getattr(study, slot).tables:
            study = study.changed(slot, **answers)
    propose(study)


def _base(workspace: Workspace, slot: str) -> Study:
    """What a new file adds to: a draft still being read, or one whose fault is in this very slot."""
    draft, job = workspace.draft, workspace.jobs.get(READING)
    if (
        draft
        and job
        and (job.running or job.succeeded or draft.differences(workspace.loaded.study) == [slot])
    ):
        return draft
    return workspace.loaded.study


def _read_like_training(test: Reading, workspace: Workspace, study: Study) -> Reading:
    if study.train.tables:
        return replace(study.train, tables=test.tables, events=test.events, drop_bad_rows=False)
    return replace(
        test, event=workspace.model.event_symbol_ if workspace.model_uploaded and workspace.model else None
    )


def _use(workspace: Workspace, loaded: Loaded) -> None:
    before, settings = workspace.loaded, dict(workspace.settings)
    workspace.loaded, workspace.draft = loaded, None
    if loaded.patterns is not before.patterns:
        workspace.set_patterns(loaded.patterns)
    if loaded.train is not before.train or loaded.test is not before.test:
        workspace.set_data(loaded.train, loaded.test)
    same_tables = set(loaded.study.train.tables) & set(before.study.train.tables)
    # Typed durations mean something else in another unit.
    if same_tables and loaded.whole and before.whole and loaded.whole.axis == before.whole.axis:
        workspace.settings |= _still_valid(settings, loaded.whole)


def _still_valid(settings: dict[str, Any], cohort: Cohort) -> dict[str, Any]:
    """The typed settings that survive another reading or hold-out of the same tables."""
    kept = {key: value for key, value in settings.items() if key.startswith(("prepare.", "train."))}
    variables = cohort.measurements["variable"].cat.categories
    for key in kept.keys() & {"prepare.cut_points", "prepare.stale_after"}:
        kept[key] = {name: value for name, value in kept[key].items() if name in variables}
    return kept
