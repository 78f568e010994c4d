"""Prepare: from raw tables to a study and its intervals."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from tirp_app.screens.prepare.abstraction_form import fitted_abstraction, show_states
from tirp_app.screens.prepare.mapping_form import show_tables
from tirp_app.screens.prepare.overview import show_study
from tirp_app.state.results import SPLIT_NAMES
from tirp_app.state.workspace import READING, current
from tirp_app.ui.messages import escape
from tirp_app.ui.navigation import go
from tirp_app.ui.requirements import require_data
from tirp_app.ui.widgets import chart, download, remember, switch
from tirp_core.cohort import Cohort
from tirp_core.files import (
    csv_bytes,
    describe_study,
    events_table,
    intervals_table,
    names_table,
)
from tirp_core.views.abstraction import entity_figure

VIEWS = ["Tables", "Study", "States", "Preview", "Downloads"]
workspace = current()


def preview(cohort: Cohort) -> None:
    ids = cohort.ids.tolist()
    entity = remember(
        st.selectbox, "Training entity", key="prepare.entity", default=ids[0], options=ids, width=260
    )
    own, abstraction = cohort.select([entity]), fitted_abstraction(cohort)
    chart(entity_figure(abstraction.transform(own) if abstraction else own, entity), "entity")


def downloads(cohort: Cohort) -> None:
    abstraction = fitted_abstraction(cohort)

    def offer(label: str, name: str, source: Cohort, to_table: Callable[[Cohort], pd.DataFrame]) -> None:
        def content() -> bytes:
            return csv_bytes(to_table(abstraction.transform(source) if abstraction else source))

        download(label, content, f"{name}.csv", type="secondary", width="stretch")

    st.caption("Files in the standard formats, for the Data page, the commands or another tool.")
    with st.container(horizontal=True):
        for split in reversed(workspace.splits):
            with st.container(width=240):
                source, name = require_data(split), SPLIT_NAMES[split].title()
                offer(f"{name} intervals", f"sti_{split}", source, intervals_table)
                offer(f"{name} outcomes", f"events_{split}", source, events_table)
        with st.container(width=240):
            offer("Symbol names", "names", cohort, names_table)


def tables() -> None:
    workspace.settings["prepare.view"] = "Tables"
    if (
        READING in workspace.just_applied
        and (read := workspace.loaded.whole or workspace.test or workspace.new) is not None
    ):
        st.success(escape(" ".join(describe_study(read))))
    show_tables()


st.title("Prepare")
if READING in workspace.just_applied:
    # Until there is an outcome, more tables are likely to come.
    is_whole = workspace.train is not None and workspace.train.is_case.any() and not workspace.draft
    workspace.settings["prepare.view"] = "Study" if is_whole else "Tables"
with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    usual = "Tables" if workspace.train is None else "Study"
    view = switch("Step", "prepare.view", VIEWS, default=usual)
    if workspace.train is not None and not workspace.draft and st.button("Next: train a model"):
        go("train")
if view == "Tables":
    tables()
else:
    if workspace.model is not None and view == "States" and require_data().is_raw:
        st.caption(
            "The model in use keeps the states it was trained with. Train again to use changes made here."
        )
    shown = dict(zip(VIEWS[1:], (show_study, show_states, preview, downloads), strict=True))
    shown[view](require_data())
