"""The whole explanation of the step at which the player is paused."""

import math

import pandas as pd
import streamlit as st

from tirp_app.ui.messages import escape
from tirp_app.ui.widgets import percent_column, table
from tirp_core.model import EventPredictor, Explanation
from tirp_core.views import sentences
from tirp_core.views.player import Timeline
from tirp_core.views.player.explanation import (
    card_lines,
    contributions,
    finer_detail,
    instances_of,
    live_patterns,
    total_in_words,
)

_HEIGHT = 370


@st.dialog("Why this forecast", width="large")
def explain(model: EventPredictor, timeline: Timeline, tc: float, why: Explanation) -> None:
    cohort = timeline.record.cohort
    forecast = sentences.headline(model, why.probability) + sentences.context(model, timeline.words)
    sentence = f"At {sentences.moment(cohort.axis, tc)}: {forecast}."
    if not math.isnan(why.previous_probability):
        sentence += f" One step earlier: {sentences.headline(model, why.previous_probability)}."
    st.markdown(f"**{escape(sentence)}** {escape(total_in_words(model, why))}")

    patterns = live_patterns(model, why, cohort)
    if model.scorecard_:
        tables = {"Scorecard": card_lines(why)} | (
            {"Finer detail": finer_detail(why)} if len(why.detail) else {}
        )
    else:
        tables = {
            "Contributions": contributions(why.contributions),
            "By variable": contributions(why.by_variable),
        }
    *tabs, by_pattern, instances = st.tabs(
        [*tables, f"Live patterns ({len(patterns):,})", f"Live instances ({len(why.instances):,})"]
    )
    for tab, (name, frame) in zip(tabs, tables.items(), strict=True):
        with tab:
            _table(frame, name.lower().replace(" ", "_"))
    with by_pattern:
        _table(patterns, "live_patterns")
    with instances:
        names = {at: f"{rank}. {name}" for rank, (at, name) in enumerate(patterns["Pattern"].items(), 1)}
        chosen = st.selectbox("Pattern", list(names), format_func=names.__getitem__)
        if chosen is not None:
            rows = why.instances[why.instances["pattern"] == chosen]
            _table(instances_of(rows, model.patterns_[chosen], cohort, model.grid_), "live_instances")


def _table(frame: pd.DataFrame, name: str) -> None:
    number = st.column_config.NumberColumn
    columns = {
        **{column: number(format="%.1f") for column in frame.columns if column.startswith("Event in")},
        "Pattern": st.column_config.TextColumn(width=560),
        "Chance": percent_column("Chance", help="That the pattern goes on to the event (completes)."),
        "Points": number(format="%+.1f"),
        "Contribution": number(format="%+.3f"),
        "Change": number(format="%+.3f", help="In the contribution, since the step before."),
    }
    table(frame, name, column_config=columns, height=_HEIGHT)
