"""Copy: the code and the command that train the model on screen again."""

import json

import streamlit as st

from tirp_app.screens.out_of_fold import training_data
from tirp_app.state.workspace import Workspace
from tirp_app.ui.widgets import download
from tirp_core.files import StudyMapping, csv_bytes, patterns_table
from tirp_core.model import Aggregation, EventPredictor
from tirp_core.views.tuning_recipe import Sources, as_command, as_python

_DEMO_FILES = ("input/demo_raw.csv", "input/demo_intervals.csv", "input/demo_events.csv")
_MAPPING_FILE, _PATTERNS_FILE = "mapping.json", "patterns.csv"


def copy_button(workspace: Workspace, model: EventPredictor, how: Aggregation, key: str) -> None:
    code = st.popover("Copy", icon=":material/code:", key=key, on_change="rerun")
    if code.open:
        with code.container(width=620):
            _show_code(workspace, model, how)


def _show_code(workspace: Workspace, model: EventPredictor, how: Aggregation) -> None:
    sources = _sources_of(workspace, model)
    python, command = st.tabs(["Python", "Command"])
    python.code(as_python(model, how, sources), "python", wrap_lines=True)
    command.code(as_command(model, how, sources), "sh", wrap_lines=True)
    folder = "input/" if workspace.is_demo else "your files"
    st.caption(f"Run it in the folder that holds {folder}. It trains this model again, with this setting.")
    study, patterns = workspace.loaded.study, model.patterns
    if mapping := _mapping_of(workspace):
        download("The column roles that it reads", mapping.to_json, _MAPPING_FILE)
    if patterns is not None and not study.patterns.tables:
        download("The patterns that it reads", lambda: csv_bytes(patterns_table(patterns)), _PATTERNS_FILE)


def _mapping_of(workspace: Workspace) -> StudyMapping | None:
    """The answers given about the training files, or those that a saved model gave for them."""
    slot = workspace.loaded.study.train
    if slot.mapping is None and slot.study is not None:
        return StudyMapping.from_study(json.loads(slot.study))
    return slot.mapping


def _sources_of(workspace: Workspace, model: EventPredictor) -> Sources:
    study = workspace.loaded.study
    patterns = next((file.name for file in study.patterns.tables), _PATTERNS_FILE)
    options = {name: getattr(study.train, name) for name in ("event", "day_first", "timezone")}
    options["drop_bad_rows"] = study.train.drop_bad_rows or study.patterns.drop_bad_rows or None
    is_split = workspace.is_demo or training_data(workspace, model) is not workspace.loaded.whole
    return Sources(
        _DEMO_FILES if workspace.is_demo else tuple(file.name for file in study.train.files),
        patterns=None if model.patterns is None else patterns,
        names=next((file.name for file in study.names.tables), None),
        mapping=_MAPPING_FILE if _mapping_of(workspace) else None,
        options={name: value for name, value in options.items() if value is not None},
        held_out=study.held_out / 100 if is_split else 0,
        split_by=study.split_by,
    )
