"""The study as it was understood, to check before training."""

from typing import Any

import streamlit as st

from tirp_app.screens.data.slots import word_fields
from tirp_app.state.workspace import current
from tirp_app.ui.messages import bullets, notices, say
from tirp_app.ui.widgets import chart, table
from tirp_core.abstraction import input_strengths
from tirp_core.cohort import Cohort, fit_grid
from tirp_core.files import describe_study
from tirp_core.views.study import records_figure


def show_study(training: Cohort) -> None:
    """Counts are of the whole file. Records and strengths are of the training entities alone."""
    workspace = current()
    whole = workspace.loaded.whole or training
    grid = workspace.cached("study grid", lambda: fit_grid(whole), on=["train"])
    outcomes = {
        "Had the event": whole.is_case.sum(),
        "Competing outcome": whole.entities["competing"].sum(),
        "Censored": whole.entities["censored"].sum(),
    }
    counts = {
        "Entities followed": len(whole),
        "Left out": sum(notice.count for notice in whole.left_out),
        **outcomes,
        "No event": len(whole) - sum(outcomes.values()),
    }
    for column, (label, count) in zip(st.columns(len(counts)), counts.items(), strict=True):
        column.metric(say(label), f"{count:,}")
    event = workspace.typed_event
    sentences = workspace.cached(
        ("study in words", event), lambda: describe_study(workspace.named(whole), grid), on=["train"]
    )
    st.markdown(bullets(sentences))
    notices(notice for notice in whole.notices if notice not in whole.left_out)
    word_fields()

    records, strengths = st.columns(2, gap="medium")
    with records:
        st.subheader("A few records", anchor=False)
        drawn = workspace.cached(
            ("study records", event), lambda: records_figure(workspace.named(training), grid), on=["train"]
        )
        chart(drawn, "records")
    if training.is_case.any():
        with strengths:
            st.subheader("Each input alone", anchor=False)
            _strengths(training)


def _strengths(training: Cohort) -> None:
    with st.spinner("Trying each input"):
        strengths = current().cached("strengths", lambda: input_strengths(training), on=["train"])
    bar: dict[str, Any] = {"min_value": 0.5, "max_value": 1.0, "format": "%.2f", "width": 110}
    columns = {
        "input": st.column_config.TextColumn("Input"),
        "who": st.column_config.ProgressColumn("Tells who", help="The AUROC for who has the event.", **bar),
        "when": st.column_config.ProgressColumn("Tells when", help="The AUROC for its being near.", **bar),
        "doubt": st.column_config.TextColumn("Left out, since"),
    }
    shown = list(columns) if strengths["doubt"].ne("").any() else list(columns)[:-1]
    table(strengths, "input_strengths", column_config=columns, column_order=shown, height=330)
    st.caption(
        "0.5 is chance. One near 1 was probably written down with hindsight: leave it out under Tables."
    )
