"""Data: upload files, and see how they were understood."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tirp_app.screens.data import loading
from tirp_app.screens.data.questions import show_reading
from tirp_app.state.demo import demo_button
from tirp_app.state.results import SPLIT_NAMES
from tirp_app.state.uploads import Upload
from tirp_app.state.workspace import current
from tirp_app.ui.messages import bullets, escape
from tirp_app.ui.navigation import go, link
from tirp_core.cohort import EVENT_SYMBOL, Cohort, TimeGrid, fit_grid
from tirp_core.files import describe_study

workspace = current()
loaded = workspace.loaded
study = loaded.study
uploaded = loaded.whole or loaded.given_test


def slot(label: str, files: tuple[Upload, ...], give: partial, hint: str, **options: Any) -> None:
    """A drop zone, with the files in use or a hint beneath it."""
    loading.uploader(label, give, **options)
    if not files:
        st.caption(hint)
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            f":material/check_circle: From {escape(', '.join(file.name for file in files))}", width="stretch"
        )
        st.button("Remove", key=f"remove {label}", type="tertiary", on_click=give, args=((),))


def grid_for(cohort: Cohort) -> TimeGrid | None:
    """Test data is forecast at the steps of the training data, not at its own."""
    grid = workspace.model.grid_ if workspace.model else fit_grid(workspace.train or cohort)
    return grid if grid.axis.dated == cohort.axis.dated else None


def describe(heading: str, cohort: Cohort) -> None:
    st.subheader(heading, anchor=False)
    sentences = workspace.cached(("study", heading), lambda: describe_study(cohort, grid_for(cohort)))
    st.markdown("\n".join(f"- {escape(sentence)}" for sentence in sentences))


def report(cohort: Cohort) -> None:
    if cohort.notices:
        st.caption(f"**Repaired or set aside**\n\n{bullets(cohort.notices)}")
    else:
        st.caption("Nothing had to be repaired or set aside.")


def patterns_line() -> str:
    patterns, cohort = workspace.patterns or [], workspace.train
    event = EVENT_SYMBOL if cohort is None else cohort.event_symbol
    usable = workspace.cached(
        ("predicting", study.patterns), lambda: sum(one.predicts(event) for one in patterns)
    )
    rest = "; the rest are set aside" if usable < len(patterns) else ""
    return f"{usable:,} of {len(patterns):,} patterns predict the event{rest}."


# After an interrupted run, Streamlit may report a change that is none, to a callback of an earlier run.
def set_event(symbol: str) -> None:
    if uploaded is not None and symbol != uploaded.event_symbol:
        loading.change_both(workspace.loaded.study, event=symbol)


def set_held_out(percent: int) -> None:
    if percent != study.held_out:
        loading.propose(replace(workspace.loaded.study, held_out=percent))


st.title("Data")
training, test, patterns = st.columns(3, border=True)
with training:
    slot(
        "Training data",
        study.train.tables,
        partial(loading.give, "train"),
        "Intervals, raw measurements or an event log.",
        several=True,
        help="Intervals (STIs) have the columns SeriesID, VarID, SymbolID, StartTime and EndTime. Give one "
        "file or several, as CSV, Excel, Parquet, XES or zip. New training data drops a model trained here.",
    )
with test:
    slot(
        "Test data",
        study.test.tables,
        partial(loading.give, "test"),
        "Optional. Without it, some training entities are held out.",
        several=True,
        help="Entities to forecast and to judge the model on, in the training data's format.",
    )
with patterns:
    slot(
        "Patterns",
        study.patterns.tables,
        partial(loading.give, "patterns"),
        "Optional. Without them, training mines its own.",
        help="Patterns (TIRPs) have the columns STIs and TempRels, or come from KarmaLego or TIRPClo.",
    )
    if workspace.patterns is not None:
        st.caption(patterns_line())

with st.container():
    show_reading()

with st.expander("Names, outcomes and the event's symbol"):
    names, *outcomes = st.columns(3)
    with names:
        slot("Names", study.names.tables, partial(loading.give, "names"), "SymbolID, Variable and State.")
    for column, split in zip(outcomes, ("train", "test"), strict=True):
        with column:
            events = getattr(study, split).events
            slot(
                f"{SPLIT_NAMES[split].title()} outcomes",
                (events,) if events else (),
                partial(loading.give_events, split),
                "SeriesID with EventTime or Class.",
                help="An events table may also have StartTime, EndTime, Censored and Group.",
            )
    if uploaded is not None:
        key = f"event symbol {workspace.version}"
        st.text_input(
            "Symbol or activity that is the event",
            uploaded.event_symbol,
            key=key,
            width=320,
            on_change=lambda: set_event(st.session_state[key].strip() or EVENT_SYMBOL),
        )

if not workspace.splits:
    with st.container(horizontal=True, vertical_alignment="center"):
        demo_button("Load the synthetic demo")
        link("prepare", "Tables with other column names")
        link("train", "Open a saved model")
    st.stop()

if workspace.is_demo:
    st.info("This is the synthetic demo. A file of your own takes its place.")
left, right = st.columns(2, gap="large")
if workspace.train is not None:
    with left:
        describe("Training entities", workspace.train)
        report(workspace.train)
with left if workspace.train is None else right:
    if workspace.test is None:
        st.subheader("No test entities", anchor=False)
        st.markdown(
            "Upload test data or hold some entities out, to judge a model on records it has not seen."
        )
    elif loaded.given_test is None:
        describe("Test entities, held out", workspace.test)
    else:
        describe("Test entities", workspace.test)
        report(workspace.test)
    if loaded.whole is not None and (study.held_out or loaded.given_test is None):
        share_key = f"held out {workspace.version}"
        st.slider(
            "Share of the training file held out",
            0,
            50,
            study.held_out,
            5,
            "%d%%",
            key=share_key,
            on_change=lambda: set_held_out(st.session_state[share_key]),
            help="Cases are shared out evenly, and groups stay whole. A change drops a model trained here.",
        )
        if loaded.given_test is not None:
            st.caption("These stay out so that the model remains valid. Set 0% to train on them too.")

with st.container(horizontal=True, vertical_alignment="center"):
    if workspace.model is not None:
        if st.button("Open the cohort board", type="primary"):
            go("cohort")
    elif st.button(
        "Next: open a saved model" if workspace.train is None else "Next: train a model", type="primary"
    ):
        go("train")
    if workspace.train is not None and workspace.train.is_raw:
        link("prepare", "Check the states")
    st.space("stretch")
    with st.popover("Clear everything", type="tertiary"):
        st.markdown("This removes the data, the model and the settings from memory.")
        st.button("Clear", on_click=workspace.clear)
