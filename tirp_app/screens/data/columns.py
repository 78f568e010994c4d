"""The Columns tab: the tables of a study, and what the visitor says of them."""

import json
from dataclasses import replace
from functools import partial

import streamlit as st

from tirp_app.screens.data import loading
from tirp_app.screens.data.items import choose_items
from tirp_app.screens.data.roles_form import TableForm, ask_questions, list_roles
from tirp_app.screens.data.settings_form import ask_settings
from tirp_app.state.views import UNREAD
from tirp_app.state.workspace import READING, current
from tirp_app.ui.messages import escape, message, say, user_errors
from tirp_app.ui.uploader import uploader
from tirp_app.ui.widgets import download, pressed, remember
from tirp_core.errors import TirpError
from tirp_core.files import NeedsMappingError, StudyMapping, TableMapping
from tirp_core.files.project.uploads import SLOTS, Slot, Upload
from tirp_core.files.study.columns import assignment, saved_roles
from tirp_core.files.study.columns.standard_layouts import standard_roles
from tirp_core.files.study.stated_study import mapped_kinds
from tirp_core.files.tables.reading import read_tables
from tirp_core.files.tables.table import Table


def show_columns() -> None:
    workspace, study = current(), loading.latest()
    draft, job = workspace.draft, workspace.jobs.get(READING)
    filled = [slot for slot in loading.TABLE_SLOTS if getattr(study, slot).tables]
    if not filled:
        st.caption("Once you upload tables, this is where you say what their columns are.")
        return
    if job and job.running:
        return
    slot = draft.slot if draft and draft.slot in filled else filled[0]
    error = draft and draft.error
    # Folded away, so that the question above stays in view.
    is_folded = error and not isinstance(error, NeedsMappingError)
    with st.expander("What you have said of the columns") if is_folded else st.container(), user_errors():
        _files(slot, getattr(study, slot))
        _form(slot, getattr(study, slot))


def _files(slot: str, reading: Slot) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**The columns of {SLOTS[slot]}**", width="content")
        for file in reading.files:
            others = tuple(other for other in reading.files if other is not file)
            st.button(
                escape(file.name),
                f"remove {file.name}",
                "Remove this file",
                loading.give,
                (slot, others),
                icon=":material/close:",
            )
        with st.popover("Add tables", icon=":material/add:"):
            hint = "Further measurements, treatments or outcomes of the same entities."
            uploader("Add tables", partial(_add, slot, reading), several=True, help=say(hint))
        with st.popover("Use a saved mapping", type="tertiary"):
            hint = "From Save the mapping, below, or from `tirp map`."
            uploader("Saved mapping", lambda files: _reuse(slot, files[0]), help=hint)
    if fault := st.session_state.pop("mapping fault", None):
        st.error(fault)


def _add(slot: str, reading: Slot, files: tuple[Upload, ...]) -> None:
    by_name = {file.name: file for file in (*reading.files, *files)}
    loading.give(slot, tuple(by_name.values()))


def _reuse(slot: str, file: Upload) -> None:
    try:
        _read(slot, StudyMapping.load(file.open()))
    except TirpError as error:
        st.session_state["mapping fault"] = message(error)


def _read(slot: str, mapping: StudyMapping) -> None:
    """Test files are read as the training files are, unless the mapping is for them alone."""
    current().settings.forget(UNREAD)
    answers = {"mapping": mapping, "event": None, "drop_bad_rows": False}
    if slot == "train":
        loading.change_both(loading.latest(), **answers)
    else:
        loading.propose(loading.latest().changed(slot, **answers))


def _discard() -> None:
    current().settings.forget(UNREAD)
    current().settings.forget("items ")
    loading.discard()


def _form(slot: str, reading: Slot) -> None:
    workspace, files = current(), reading.files
    # Adding or removing a table keeps what was confirmed for the others.
    in_use: Slot = getattr(workspace.loaded.study, slot)
    known = reading.mapping or (in_use.mapping if set(in_use.files) & set(files) else None)
    known = known or (StudyMapping.from_study(json.loads(reading.study)) if reading.study else None)
    with st.spinner("Looking at the columns"):
        forms, suggested = _forms(files, known)

    for form in forms:
        if form.start.question:
            st.warning(message(form.start.question.replace("the role known_at", "the role 'known at'")))
    is_answered = reading.mapping is not None or reading == in_use
    if any(form.start.question or not standard_roles(form.table) for form in forms):
        ask_questions([form for form in forms if not form.table.kind] or forms, is_answered=is_answered)
    else:
        st.caption("These tables are in a standard layout, which says who is followed and when.")
    settings = st.container()
    for form in forms:
        with st.expander(f"Every column of {escape(form.table.name)}"):
            key = _header_key(form.table)
            remember(st.toggle, "Has a header row", key=key, default=form.had_header)
            list_roles(form)

    mapping = replace(known or suggested, tables=tuple(form.mapping for form in forms))
    with settings:
        mapping = ask_settings(
            mapping.updated(event=reading.event, day_first=reading.day_first, timezone=reading.timezone)
        )
    pairs = [(form.table, roles.roles) for form, roles in zip(forms, mapping.tables, strict=True)]
    mapping = replace(mapping, items=choose_items(pairs, mapping.items, mapping.named("event")))
    with st.container(horizontal=True, vertical_alignment="center"):
        if pressed("Read the tables", type="primary"):
            _read(slot, mapping)
            st.rerun()
        download("Save the mapping", mapping.to_json, "mapping.json", type="secondary")
        if workspace.has_unused_change:
            st.button("Discard", type="tertiary", on_click=_discard)
    mapping.check()


def _header_key(table: Table) -> str:
    return f"{UNREAD}header {table.name}"


def _forms(files: tuple[Upload, ...], known: StudyMapping | None) -> tuple[list[TableForm], StudyMapping]:
    """Each table starts with its `known` roles, or else with a suggestion."""
    encoding = known.encoding if known else None
    headers = {roles.name: roles.header for roles in known.tables} if known else {}
    tables, suggested = _read_and_suggested(files, headers, encoding)
    had = {table.name: table.has_header for table in tables}
    said = {table.name: current().settings.get(_header_key(table), table.has_header) for table in tables}
    if flipped := {name: said[name] for name in had if said[name] != had[name]}:
        headers |= flipped
        tables, suggested = _read_and_suggested(files, headers, encoding)
    found = saved_roles.matches(tables, known, is_remembered=False) if known else {}
    forms = []
    for table, suggestion in zip(tables, suggested.tables, strict=True):
        own = suggestion if table.name in flipped else found.get(table, suggestion)
        roles = {table.find(column) or column: role for column, role in own.roles.items()}
        start = TableMapping(table.name, roles, headers.get(table.name, own.header), own.question)
        # Another table, or other roles to start from, give new widgets.
        key = f"{UNREAD}{table.name} {hash(tuple(roles.items()))}"
        forms.append(TableForm(table, start, key, had.get(table.name, table.has_header)))
    return forms, suggested


def _read_and_suggested(
    files: tuple[Upload, ...], headers: dict[str, bool | None], encoding: str | None
) -> tuple[list[Table], StudyMapping]:
    def read() -> tuple[list[Table], StudyMapping]:
        tables = mapped_kinds(read_tables([file.open() for file in files], headers, encoding))
        return tables, assignment.suggested(tables)

    return current().cached(("suggested", files, tuple(headers.items()), encoding), read, on=())
