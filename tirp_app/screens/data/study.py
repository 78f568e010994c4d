"""The Study tab: the data as it was understood, to check before training."""

from typing import Any

import streamlit as st

from tirp_app.screens.data import slots
from tirp_app.state.fit import repeated_entities
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import bullets, escape, notices, say
from tirp_app.ui.widgets import chart, table
from tirp_core.abstraction import input_strengths
from tirp_core.cohort import Cohort, TimeGrid, fit_grid
from tirp_core.files import describe_study
from tirp_core.views.study import records_figure


def show_study() -> None:
    """Counts are of the whole training file. Records and strengths leave out those held out from it."""
    workspace = current()
    train, whole = workspace.train, workspace.loaded.whole or workspace.train
    if workspace.is_demo:
        st.info("This is the synthetic demo. Training or test data of your own takes its place.")
    if workspace.new is not None:
        st.subheader(say("New entities"), anchor=False)
        _describe("new", workspace.new)
    if whole is not None:
        if workspace.new is not None:
            st.subheader("Training data", anchor=False)
        _count(whole)
    left, right = st.columns(2, gap="medium")
    with left:
        if whole is not None:
            _describe("whole", whole)
        slots.word_fields()
    if whole is not None or workspace.test is not None:
        with right.container(border=True):
            _show_test()
    if train is not None:
        records, strengths = st.columns(2, gap="medium")
        with records:
            _show_records(train)
        if train.is_case.any():
            with strengths:
                _show_strengths(train)


def _count(cohort: Cohort) -> None:
    outcomes = {
        "With the event": cohort.is_case.sum(),
        "Competing outcome": cohort.entities["competing"].sum(),
        "Censored": cohort.entities["censored"].sum(),
    }
    counts = {
        "Entities followed": len(cohort),
        "Left out": sum(notice.count for notice in cohort.left_out),
        **outcomes,
        "No event": len(cohort) - sum(outcomes.values()),
    }
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(escape(current().words_of(cohort).say(label)), f"{count:,}")


def _describe(name: str, cohort: Cohort) -> None:
    workspace = current()
    sentences = workspace.cached(
        ("study", name, workspace.typed_event),
        lambda: describe_study(workspace.named(cohort), _grid_for(cohort)),
    )
    st.markdown(bullets(sentences))
    notices(notice for notice in cohort.notices if notice not in cohort.left_out)


def _grid_for(cohort: Cohort) -> TimeGrid | None:
    """All data is forecast at the steps of the training data, not at its own."""
    workspace = current()
    grid = workspace.model.grid_ if workspace.model else fit_grid(workspace.train or cohort)
    return grid if grid.axis.dated == cohort.axis.dated else None


def _show_test() -> None:
    workspace = current()
    test, loaded = workspace.test, workspace.loaded
    st.markdown("**Test data**")
    if test is None:
        st.markdown(say("Upload test data or hold some entities out, to judge a model on unseen records."))
    elif loaded.given_test is None:
        words = workspace.words_of(test)
        held = f"{words.count(len(test))}, {test.is_case.sum():,} with {words.event}"
        st.markdown(f"Held out from training: {escape(held)}.")
    else:
        _describe("test", test)
        if workspace.train is not None:
            _warn_of_repeats(workspace.train, test)
    if loaded.whole is not None and (loaded.study.held_out or loaded.given_test is None):
        slots.hold_out_fields(loaded.whole)
        if loaded.given_test is not None:
            st.caption("These stay out so that the model remains valid. Set 0% to train on them too.")


def _warn_of_repeats(train: Cohort, test: Cohort) -> None:
    workspace = current()
    repeated = workspace.cached("repeats", lambda: repeated_entities(train, test), on=["train", "test"])
    if repeated == len(test):
        st.warning("The test data is training data. Figures from it will flatter the model.")
    elif repeated:
        st.warning(
            f"The training data also holds {escape(workspace.words.count(repeated))} of these, "
            "with the same ID and record. Figures from them will flatter the model."
        )


def _show_records(train: Cohort) -> None:
    workspace = current()
    st.subheader("A few records", anchor=False)
    drawn = workspace.cached(
        ("study records", workspace.typed_event),
        lambda: records_figure(workspace.named(train), fit_grid(train)),
        on=["train"],
    )
    chart(drawn, "records")


def _show_strengths(train: Cohort) -> None:
    st.subheader("Each input alone", anchor=False)
    strengths = run_job("Trying each input", lambda _: input_strengths(train), on=["train"])
    if strengths is None:
        return
    bar: dict[str, Any] = {"min_value": 0.5, "max_value": 1.0, "format": "%.2f", "width": 110}
    columns = {
        "input": st.column_config.TextColumn("Input"),
        "who": st.column_config.ProgressColumn("Tells who", help="The AUROC for who has the event.", **bar),
        "when": st.column_config.ProgressColumn("Tells when", help="The AUROC for its being near.", **bar),
        "doubt": st.column_config.TextColumn("Left out, since"),
    }
    shown = list(columns) if strengths["doubt"].ne("").any() else list(columns)[:-1]
    height = 330 if len(strengths) > 8 else "content"
    table(strengths, "input_strengths", column_config=columns, column_order=shown, height=height)
    st.caption(
        "0.5 is chance. If one is near 1, check that it was known at the time. Leave out, under Columns, "
        "what was written down with hindsight."
    )
