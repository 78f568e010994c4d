"""One pattern: its diagram, its figures in words, its durations and who completes it."""

import pandas as pd
import streamlit as st

from tirp_app.screens.patterns.source import Source
from tirp_app.state.results import Split
from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape, say
from tirp_app.ui.navigation import open_timeline
from tirp_app.ui.widgets import chart, clickable_table, reveal_outcome
from tirp_core.model import EventPredictor, PatternProfile
from tirp_core.patterns import Pattern
from tirp_core.patterns.holdings import completions
from tirp_core.views.patterns import duration_chart, labeller, stage_words


def show_durations(model: EventPredictor, pattern: Pattern, profile: PatternProfile) -> None:
    if pattern.prefixes < 2 or not profile.durations["observed"].any():
        st.caption("The training data has no instance with two stages, so there is no duration to show.")
        return
    reached = profile.durations[profile.durations["observed"] > 0]["stages_seen"].max()
    label = labeller(model)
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


def show_examples(source: Source, pattern: Pattern, split: Split) -> None:
    workspace, cohort = current(), source.cohort(split)
    if pattern.predicts(cohort.event_symbol) and not reveal_outcome():
        st.caption(say("To complete the pattern is to have the event, so the list would tell who had it."))
        return
    examples: pd.DataFrame = workspace.cached(
        ("completions", source, pattern, split),
        lambda: completions(cohort, pattern, max_gap=source.max_gap, grid=source.grid),
        on=[split],
    )
    opens = "" if source.model is None or examples.empty else " Click one to see it marked on the timeline."
    st.caption(f"Completed by {escape(workspace.words.count(len(examples)))}.{opens}")
    cells = clickable_table(
        examples[["SeriesID", "instances"]],
        "examples",
        column_config={"SeriesID": workspace.words.say("Entity"), "instances": "Instances"},
        key=f"patterns.examples {workspace.version} {split} {hash(pattern)}",
        height=min(245, 35 * len(examples) + 38),
    )
    if cells and source.model is not None:
        entity, tc = examples.iloc[cells[0][0]][["SeriesID", "tc"]]
        open_timeline(entity, float(tc), split, pattern=pattern, back="patterns")
