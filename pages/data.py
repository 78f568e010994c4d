"""Data: upload files, and see how they were understood."""

import streamlit as st

from tirp_app.screens.data import loading, slots
from tirp_app.screens.data.questions import show_reading
from tirp_app.state.demo import demo_button
from tirp_app.state.fit import repeated_entities
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import show_job
from tirp_app.ui.messages import bullets, escape, say
from tirp_app.ui.navigation import go, link
from tirp_app.ui.project_controls import OPENING, start_opening
from tirp_app.ui.widgets import heading, pressed
from tirp_core.cohort import Cohort, TimeGrid, fit_grid
from tirp_core.files import describe_study

workspace = current()
loaded = workspace.loaded


def grid_for(cohort: Cohort) -> TimeGrid | None:
    """Test data is forecast at the steps of the training data, not at its own."""
    grid = workspace.model.grid_ if workspace.model else fit_grid(workspace.train or cohort)
    return grid if grid.axis.dated == cohort.axis.dated else None


def describe(heading: str, cohort: Cohort, *, repairs: bool = True) -> None:
    st.subheader(say(heading), anchor=False)
    sentences = workspace.cached(
        ("study", heading, workspace.typed_event),
        lambda: describe_study(workspace.named(cohort), grid_for(cohort)),
    )
    st.markdown(bullets(sentences))
    if repairs and cohort.notices:
        st.caption(f"**Notes from reading**\n\n{bullets(cohort.notices)}")
    elif repairs:
        st.caption("Nothing had to be repaired or set aside.")


def warn_of_repeats(train: Cohort, test: Cohort) -> None:
    repeated = workspace.cached("repeats", lambda: repeated_entities(train, test), on=["train", "test"])
    if repeated == len(test):
        st.warning("The test data is training data. Figures from it will flatter the model.")
    elif repeated:
        st.warning(
            f"The training data also holds {escape(workspace.words.count(repeated))} of these, "
            "with the same ID and record. Figures from them will flatter the model."
        )


def show_test() -> None:
    if workspace.test is None:
        st.subheader(say("No test entities"), anchor=False)
        st.markdown(say("Upload test data or hold some entities out, to judge a model on unseen records."))
    elif loaded.given_test is None:
        describe("Test entities, held out", workspace.test, repairs=False)
    else:
        describe("Test entities", workspace.test)
        if workspace.train is not None:
            warn_of_repeats(workspace.train, workspace.test)
    if loaded.whole is not None and (loaded.study.held_out or loaded.given_test is None):
        slots.hold_out_fields(loaded.whole)
        if loaded.given_test is not None:
            st.caption("These stay out so that the model remains valid. Set 0% to train on them too.")


def next_steps() -> None:
    if workspace.model is not None:
        if pressed("Open the cohort board", type="primary"):
            go("cohort")
    elif pressed("Next: train a model" if workspace.train else "Next: open a saved model", type="primary"):
        go("train")
    if workspace.train is not None and workspace.train.is_raw:
        link("prepare", "Check the states")
    st.space("stretch")
    with st.popover("Clear everything", type="tertiary"):
        st.markdown("This removes the data, the model and the settings from memory, and cannot be undone.")
        st.button("Clear", on_click=workspace.clear)


with heading("Data", width="stretch"), st.popover("Open a project", icon=":material/folder_open:"):
    hint = "A file from Save the project. It takes the place of what is loaded, which Undo brings back."
    loading.uploader("Saved project", start_opening, help=hint)
with st.container():
    show_job(OPENING)
    if workspace.model is not None or workspace.new is not None:
        slots.new_slot()
slots.main_slots()
with st.container():
    show_reading()
with st.expander("Names, outcomes and the event's symbol"):
    slots.further_slots()

if not workspace.splits:
    with st.container(horizontal=True, vertical_alignment="center"):
        demo_button("Load the synthetic demo")
        link("prepare", "Tables with other column names")
        link("train", "Open a saved model")
    st.stop()

slots.word_fields()
if workspace.is_demo:
    st.info("This is the synthetic demo. Training or test data of your own takes its place.")
columns = iter(st.columns(max(2, len(workspace.splits) + (workspace.test is None)), gap="large"))
if workspace.new is not None:
    with next(columns):
        describe("New entities", workspace.new)
if workspace.train is not None:
    with next(columns):
        describe("Training entities", workspace.train)
if workspace.train is not None or workspace.test is not None:
    with next(columns):
        show_test()
with st.container(horizontal=True, vertical_alignment="center"):
    next_steps()
