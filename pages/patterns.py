"""Patterns: every pattern that the model considered, and what the training data shows of each."""

from typing import Any

import pandas as pd
import streamlit as st

from tirp_app.state.analyses import pattern_catalogue, pattern_profile
from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape
from tirp_app.ui.navigation import link, open_timeline
from tirp_app.ui.requirements import require_model, require_suitable
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import chart, clickable_table, heading, search_box, switch
from tirp_core.model import PatternProfile
from tirp_core.patterns import Pattern
from tirp_core.views.patterns import diagram, duration_chart, labeller, search, stage_words


def support_column(label: str, colour: str, side: str) -> Any:
    hint = (
        f"The share of training entities {side} the event that hold the pattern, its event aside (support)."
    )
    return st.column_config.ProgressColumn(
        label, width=130, format="percent", step=0.01, min_value=0, max_value=1, color=colour, help=hint
    )


COLUMNS = {
    "rank": st.column_config.NumberColumn("Rank", width=55, help="Among the patterns that the model uses."),
    "pattern": st.column_config.TextColumn("Pattern", width=520),
    "size": st.column_config.NumberColumn("Size", width=50, help="Intervals, with the event."),
    "case_support": support_column("In cases", "blue", "with"),
    "control_support": support_column("In controls", "orange", "without"),
    "score": st.column_config.NumberColumn("Score", width=65, format="%.3f", help="The selection score."),
}


def choose_row(everything: pd.DataFrame) -> pd.Series:
    counts = {"All": len(everything), "In the model": len(model.patterns_)}
    with bar:
        query = search_box("patterns.search", "Search; commas separate phrases")
        scope = switch(
            "Show", "patterns.scope", counts, format_func=lambda name: f"{name} ({counts[name]:,})"
        )
    rows = search(everything if scope == "All" else everything.dropna(subset="rank"), query)
    if rows.empty:
        st.info(
            "No pattern matches. Try fewer words."
            if query.strip()
            else "The model has no patterns. Train it with a lower support."
        )
        st.stop()
    cells = clickable_table(
        rows,
        "patterns",
        column_order=list(COLUMNS),
        column_config=COLUMNS,
        selection_default={"selection": {"cells": [(0, "pattern")]}},
        key=f"patterns.table.{workspace.version}.{scope}.{query}",
        height=min(215, 30 * len(rows) + 38),
        row_height=30,
        placeholder="",
    )
    return rows.iloc[cells[0][0] if cells else 0]


def show_durations(pattern: Pattern, profile: PatternProfile) -> None:
    if pattern.prefixes < 2 or not profile.durations["observed"].any():
        st.caption("The training data has no instance with two stages, so there is no duration to show.")
        return
    reached = profile.durations[profile.durations["observed"] > 0]["stages_seen"].max()
    with st.container(horizontal=True):
        gap = st.selectbox(
            "Duration",
            range(1, reached),
            format_func=lambda gap: f"Stage {gap} to {gap + 1}: until {stage_words(pattern, gap + 1, label)}",
            label_visibility="collapsed",
        )
        stages = st.selectbox(
            "Prefix",
            range(gap + 1, reached + 1),
            format_func=lambda stages: f"{stages} stages seen",
            label_visibility="collapsed",
            width=150,
        )
    chart(duration_chart(model, profile, stages, gap), "durations")


def show_examples(profile: PatternProfile, key: str) -> None:
    examples = profile.examples
    st.caption(f"Training entities that hold it: {len(examples):,}. Click one to open its timeline.")
    columns = {"SeriesID": "Entity", "is_case": "Had the event", "instances": "Instances"}
    for position, _ in clickable_table(examples, "examples", column_config=columns, key=key, height=280):
        open_timeline(examples["SeriesID"].iloc[position], split="train")


bar = heading("Patterns")
model, workspace = require_model(), current()
row = choose_row(pattern_catalogue(workspace.results))
pattern, label = model.candidates_[row.name], labeller(model)
left, right = st.columns(2, gap="medium")
left.markdown(f"#### {escape(row['pattern'])}", anchors=False)
if workspace.train is None:
    with left:
        chart(diagram(pattern, label), "pattern")
    with right:
        st.info(
            "A model file holds no data. With its training data, this page shows how the pattern unfolds."
        )
        link("data", "Upload the training data")
    st.stop()
require_suitable("train")
profile = pattern_profile(workspace.results, row.name)
with left:
    st.caption(
        escape(f"Held by {row['case_support']:.0%} of cases and {row['control_support']:.0%} of controls. ")
        + " Grey bars: of the entities that reach a stage, the smoothed share that complete it (SCPM)."
    )
    chart(diagram(pattern, label, profile.prefixes), "pattern")
with right:
    show_tabs(
        "patterns.tab",
        {
            "Durations": lambda: show_durations(pattern, profile),
            "Example entities": lambda: show_examples(
                profile, f"patterns.examples.{workspace.version}.{row.name}"
            ),
        },
    )
