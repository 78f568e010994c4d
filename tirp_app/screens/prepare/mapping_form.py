"""The Prepare page's first step: the tables of a study, and the role of each column."""

from dataclasses import replace
from typing import Any

import streamlit as st

from tirp_app.screens.data import loading
from tirp_app.screens.data.questions import show_reading
from tirp_app.state.uploads import Reading, Upload
from tirp_app.state.workspace import READING, current
from tirp_app.ui.messages import escape, message, user_errors
from tirp_app.ui.widgets import download, remember
from tirp_core.errors import TirpError
from tirp_core.files import ROLES, TIME_UNITS, StudyMapping, TableMapping, preview, suggest_mapping

COLUMNS_AT_ONCE = 24


def show_tables() -> None:
    workspace, study = current(), loading.latest()
    # A saved model is used with test data alone, and a test file may be the one that raised a question.
    changed = study.differences(workspace.loaded.study)
    only_test = study.test.tables or (workspace.model_uploaded and not workspace.is_demo)
    slot = "test" if changed == ["test"] or (only_test and not study.train.tables) else "train"
    reading: Reading = getattr(study, slot)

    tables, saved = st.columns([3, 2])
    with tables:
        loading.uploader(
            "Add tables",
            lambda files: _add(slot, reading, files),
            several=True,
            help="Measurements (long or wide), treatments and outcomes, as CSV, Excel or Parquet; "
            "an event log as CSV or XES; PhysioNet 2019 or MEDS as a zip.",
        )
    with saved:
        loading.uploader(
            "Saved mapping",
            lambda files: _reuse(slot, files[0]),
            disabled=not reading.tables,
            help="Roles downloaded from this page, or saved by `tirp map`. Add the tables first.",
        )
        if fault := st.session_state.pop("mapping fault", None):
            st.error(fault)
    show_reading(beside_mapping=True)
    job = workspace.jobs.get(READING)
    if not reading.tables:
        st.caption(
            "Add one table or several. Columns with unfamiliar names get a suggested role, for you to check."
        )
    elif not (job and job.running):
        with user_errors():
            _form(slot, reading)


def _add(slot: str, reading: Reading, files: tuple[Upload, ...]) -> None:
    by_name = {file.name: file for file in (*reading.files, *files)}
    loading.give(slot, tuple(by_name.values()))


def _reuse(slot: str, file: Upload) -> None:
    try:
        _read(slot, StudyMapping.load(file.open()))
    except TirpError as error:
        st.session_state["mapping fault"] = message(error)


def _read(slot: str, mapping: StudyMapping) -> None:
    """Test files are read as the training files are, unless the mapping is for them alone."""
    answers = {"mapping": mapping, "event": None, "drop_bad_rows": False}
    if slot == "train":
        loading.change_both(loading.latest(), **answers)
    else:
        loading.propose(loading.latest().changed(slot, **answers))


def _form(slot: str, reading: Reading) -> None:
    workspace, files = current(), reading.files
    with st.spinner("Looking at the columns"):
        suggested = _suggested(files)
    # Adding or removing a table keeps the roles that were confirmed for the others.
    in_use: Reading = getattr(workspace.loaded.study, slot)
    confirmed = in_use.mapping if set(in_use.files) & set(files) else None
    start = reading.mapping or confirmed or suggested

    tables = []
    for file, guess in zip(files, suggested.tables, strict=True):
        alike = [
            one for one in start.tables if one.name == file.name or one.roles.keys() == guess.roles.keys()
        ]
        known = min(alike, key=lambda one: one.name != file.name, default=guess)
        # Another file, or other roles to start from, give new widgets.
        key = f"mapping {hash((file, *known.roles.items()))}"
        others = tuple(other for other in files if other is not file)
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{escape(file.name)}**", width="stretch")
                header = _header(known, key)
                st.button(
                    "Remove", f"{key} remove", type="tertiary", on_click=loading.give, args=(slot, others)
                )
            if header != known.header:
                known = _suggested(files, (file.name, header)).tables[files.index(file)]
            tables.append(_roles(file, known, header, f"{key} {header}"))

    mapping = replace(
        start,
        tables=tuple(tables),
        event=reading.event or start.event,
        day_first=start.day_first if reading.day_first is None else reading.day_first,
        timezone=reading.timezone or start.timezone,
    )
    with st.expander("The event and the time unit"):
        mapping = replace(mapping, **_study_settings(mapping))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Read the tables", type="primary", on_click=_read, args=(slot, mapping))
        download("Save the mapping", mapping.to_json, "mapping.json", type="secondary")
        if workspace.draft:
            st.button("Discard", type="tertiary", on_click=loading.discard)
    for table in tables:
        table.check()


def _suggested(files: tuple[Upload, ...], *headers: tuple[str, Any]) -> StudyMapping:
    def suggest() -> StudyMapping:
        return suggest_mapping([file.open() for file in files], headers=dict(headers))

    return current().cached(("suggested", files, headers), suggest)


def _header(known: TableMapping, key: str) -> bool | None:
    guessed = not next(iter(known.roles)).startswith("Column ") if known.header is None else known.header
    chosen = remember(st.toggle, "Has a header row", key=f"{key} header", default=guessed)
    return known.header if chosen == guessed else chosen


def _roles(file: Upload, known: TableMapping, header: bool | None, key: str) -> TableMapping:
    if known.question:
        st.warning(message(known.question.replace("the role known_at", "the role 'known at'")))
    rows = current().cached(("preview", file, header), lambda: preview(file.open(), header, 200))
    columns = list(rows.columns)
    defaults = {column: known.roles.get(column, "ignore") for column in columns}

    first = 0
    if len(columns) > COLUMNS_AT_ONCE:
        first = remember(
            st.selectbox,
            "Columns shown",
            key=f"{key} first",
            default=0,
            options=range(0, len(columns), COLUMNS_AT_ONCE),
            format_func=lambda at: f"{at + 1} to {min(at + COLUMNS_AT_ONCE, len(columns))} of {len(columns)}",
            width=240,
        )
    with st.container(horizontal=True):
        for column in columns[first : first + COLUMNS_AT_ONCE]:
            with st.container(width=195, gap="xxsmall"):
                role = current().settings.get(f"{key} role {column}", defaults[column])
                remember(
                    st.selectbox,
                    escape(column),
                    key=f"{key} role {column}",
                    default=defaults[column] if defaults[column] in ROLES else "ignore",
                    options=list(ROLES),
                    format_func=lambda role: role.replace("_", " "),
                    help=ROLES.get(role),
                )
                examples = ", ".join(rows[column].dropna().unique()[:3])
                st.caption(
                    escape(examples if len(examples) < 30 else f"{examples[:27]}…") or "blank at first"
                )
    roles = {
        column: current().settings.get(f"{key} role {column}", role) for column, role in defaults.items()
    }
    return TableMapping(file.name, roles, header)


def _study_settings(mapping: StudyMapping) -> dict[str, Any]:
    key = f"mapping {hash(replace(mapping, tables=()))}"

    def ask(widget: Any, label: str, name: str, **options: Any) -> dict[str, Any]:
        return {name: remember(widget, label, key=f"{key} {name}", default=getattr(mapping, name), **options)}

    settings: dict[str, Any] = {}
    event, unit, delay = st.columns(3)
    with event:
        settings |= ask(
            st.text_input,
            "Symbol, activity or code of the event",
            "event",
            help="Unused if a column has an outcome's role.",
        )
    with unit:
        settings |= ask(
            st.selectbox,
            "Unit of plain-number times",
            "time_unit",
            options=TIME_UNITS,
            format_func=lambda unit: unit or "not given",
        )
    with delay:
        settings |= ask(
            st.number_input, "Time from an event flag to the event", "event_delay", step=1.0, format="%g"
        )
    settings |= ask(st.checkbox, "An event log: rows with the same time keep their order", "event_log")
    settings |= ask(
        st.checkbox, "Every record ends in the event, as when machines run to failure", "all_fail"
    )
    return settings | {"event": settings["event"].strip() or StudyMapping.event}
