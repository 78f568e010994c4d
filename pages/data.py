"""Data: upload files, say what their columns are, and see how they were understood."""

import streamlit as st

from tirp_app.screens.data import slots
from tirp_app.screens.data.columns import show_columns
from tirp_app.screens.data.downloads import show_downloads
from tirp_app.screens.data.questions import is_about_columns, show_draft
from tirp_app.screens.data.states import show_states
from tirp_app.screens.data.study import show_study
from tirp_app.state.workspace import READING, current
from tirp_app.ui.demo_button import demo_button
from tirp_app.ui.job_display import show_job
from tirp_app.ui.navigation import go, link
from tirp_app.ui.project_controls import OPENING, start_opening
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.uploader import uploader
from tirp_app.ui.widgets import heading, pressed

workspace = current()
asks_about_columns = workspace.draft is not None and is_about_columns(workspace.draft)
if READING in workspace.just_applied:
    workspace.settings["data.tab"] = "Columns" if asks_about_columns else "Study"

with heading("Data", width="stretch"):
    # First, or once a project is open, Clear would appear in its place under the pointer.
    with st.popover("Open a project", icon=":material/folder_open:"):
        hint = "A file from Save the project. It takes the place of what is loaded, which Undo brings back."
        uploader("Saved project", start_opening, help=hint)
    if workspace.splits or workspace.model:
        with st.popover("Clear everything", type="tertiary"):
            st.markdown("This removes the data, the model and the settings from memory, for good.")
            st.button("Clear", on_click=workspace.clear)
    if workspace.splits and not workspace.has_unused_change:
        untrained = "Next: train a model" if workspace.train else "Next: open a saved model"
        if pressed("Open the cohort board" if workspace.model else untrained, type="primary"):
            go("cohort" if workspace.model else "train")
with st.container():
    show_job(OPENING)
slots.main_slots()
with st.expander("Names, outcomes and the event's symbol"):
    slots.further_slots()
with st.container():
    show_draft()
    if workspace.has_unused_change and not workspace.draft:
        st.warning("Your changes under Columns count once you press **Read the tables** there.")

if workspace.splits:
    tabs = {"Study": show_study, "Columns": show_columns}
    if workspace.train is not None:
        tabs |= {"States": show_states, "Downloads": show_downloads}
    show_tabs("data.tab", tabs)
elif asks_about_columns:
    show_columns()
else:
    with st.container(horizontal=True, vertical_alignment="center"):
        demo_button("Load the synthetic demo")
        link("train", "Open a saved model")
