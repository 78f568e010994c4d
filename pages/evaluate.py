"""Evaluate: the model on the test data, with the clock beside every figure."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from tirp_app.state.analyses import EvaluationSettings, evaluation
from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape, message, notices
from tirp_app.ui.navigation import open_timeline
from tirp_app.ui.requirements import UNSUITED, require_forecast, require_model
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import chart, clickable_table, download, heading, remember, switch, table
from tirp_core.errors import TirpError
from tirp_core.evaluation import MEASURES, Evaluation
from tirp_core.evaluation.alarms import CAUGHT, FALSE_ALARM, MISSED
from tirp_core.views.evaluation import CHARTS, HEADLINES, PROTOCOL, findings, why_not
from tirp_core.views.report import html_report

DOUBTS = ("overlap", "group_overlap", "one_class", "few_events")
CHART_TABS = {
    "Ranking": ("roc", "precision_recall"),
    "Calibration": ("calibration", "net_benefit"),
    "Alarms": ("trade_off", "lead_time"),
    "Timing": ("time_error",),
}
OUTCOMES = {MISSED: "Missed events", FALSE_ALARM: "False alarms", CAUGHT: "Caught events"}
OPENS_AT = {MISSED: "its last step", FALSE_ALARM: "its first false alarm", CAUGHT: "the catch"}


def choose_settings() -> EvaluationSettings:
    def typed(label: str, name: str, **options: Any) -> str:
        return remember(st.text_input, label, key=f"evaluate.{name}", default="", **options).strip()

    threshold = remember(
        st.number_input,
        "Alarm threshold",
        key=f"evaluate.threshold.{workspace.version}",
        default=None,
        value=None,
        min_value=0.0,
        max_value=1.0,
        step=0.01,
        format="%.3f",
        placeholder=f"The model's: {model.threshold_:.3f}",
        help="A threshold picked by its test figures makes them optimistic. Choose it on the Tune page.",
    )
    silence = typed("Silence after an alarm", "silence", placeholder="The horizon, or 10 steps")
    taus = typed("Run lengths (tau), in steps", "tau", placeholder="2, 3, 10", help=PROTOCOL)
    ws = typed(
        "Tolerances (w)", "w", placeholder="10, 20 and 30 steps", help="Durations, with commas between."
    )
    runs = taus.replace(",", " ").split()
    if not all(map(str.isdecimal, runs)):
        raise TirpError("Run lengths are whole numbers with commas between them, such as 2, 3, 10.")
    tolerances = tuple(filter(str.strip, ws.split(",")))
    # A model trained here knows its own groups, but a model file does not.
    train = workspace.train if workspace.model_uploaded else None
    return EvaluationSettings(threshold, silence or None, tuple(map(int, runs)), tolerances, train)


def show_headlines(result: Evaluation) -> None:
    for column, name in zip(st.columns(len(HEADLINES)), HEADLINES, strict=True):
        measure, figure = MEASURES[name], result.measures[name]
        with column.container(border=True, gap=None, height="stretch"):
            unit = f" {result.unit}" * measure.is_duration
            label = "False alarms" if name == "false_alarms" else measure.label
            st.metric(label, measure.number(figure.value), help=measure.meaning)
            span = measure.interval(figure) + unit + " per 100 steps" * (name == "false_alarms")
            st.caption(f"{escape(span)}  \nClock alone: {measure.number(result.clock[name].value)}")


def show_summary(result: Evaluation) -> None:
    if sentences := findings(result):
        st.markdown("  \n".join(map(escape, sentences)))
    meanings = [MEASURES[name].meaning for name in result.measures]
    table(result.readable().assign(Meaning=meanings), "evaluation", height="content")
    if result.patterns_add:
        st.subheader("What patterns add")
        st.caption("The same model without its patterns, judged on the same resamples.")
        table(result.readable_gain(), "what-patterns-add", height="content")


def show_charts(result: Evaluation, names: tuple[str, ...]) -> None:
    for column, name in zip(st.columns(2), names, strict=False):
        with column.container(gap=None):
            st.markdown(f"**{CHARTS[name].title}**")
            reason = why_not(result, name)
            st.caption(reason or CHARTS[name].caption)
            if not reason:
                chart(CHARTS[name].draw(result), name)


def show_papers(result: Evaluation) -> None:
    st.caption(PROTOCOL)
    table(result.readable_papers(), "papers-protocol", height="content")


def show_entities(result: Evaluation) -> None:
    entities = result.entities
    counts = entities["outcome"].value_counts()
    outcome = switch(
        "Show",
        "evaluate.outcome",
        OUTCOMES,
        format_func=lambda name: f"{OUTCOMES[name]} ({counts.get(name, 0):,})",
    )
    rows = entities[entities["outcome"] == outcome].sort_values("peak", ascending=outcome == MISSED)
    if rows.empty:
        st.caption("There are none.")
        return
    who = "Entities that never had the event. " * (outcome == FALSE_ALARM)
    st.caption(f"{who}Click a row to open that entity's timeline at {OPENS_AT[outcome]}.")
    risk = "risk" if result.calibrated else "score"
    columns = {
        "SeriesID": st.column_config.TextColumn("Entity"),
        "tc": st.column_config.Column("Opens at"),
        "peak": st.column_config.NumberColumn(
            f"Highest {risk}", format="percent" if result.calibrated else None, step=0.001
        ),
        "false_alarms": st.column_config.NumberColumn(
            "Alarms too early" if outcome != FALSE_ALARM else "Alarms"
        ),
    }
    if outcome == CAUGHT:
        columns["lead_time"] = st.column_config.NumberColumn(result.label("lead_time"))
    cells = clickable_table(
        rows[list(columns)],
        outcome.replace(" ", "-"),
        column_config=columns,
        key=f"evaluate.{outcome}.{workspace.version}",
        height=min(290, 35 * len(rows) + 38),
    )
    for position, _ in cells:
        entity, tc = rows.iloc[position][["SeriesID", "tc"]]
        open_timeline(entity, None if pd.isna(tc) else cohort.axis.moment(tc))


bar = heading("Evaluate", width="stretch")
model, workspace = require_model(), current()
cohort = require_forecast("test")
with bar.popover("Settings", icon=":material/tune:"):
    settings = choose_settings()
result = evaluation(workspace.results, settings)
with bar:
    title = "Evaluation report" + ": the synthetic demo" * workspace.is_demo
    download("Report", lambda: html_report(result, title), "evaluation.html", type="primary")
st.caption(escape(f"Test data: {result.describe()}"))
for notice in result.notices:
    if notice.kind in DOUBTS:
        st.warning(message(notice))
notices(notice for notice in result.notices if notice.kind not in DOUBTS + UNSUITED)
with st.spinner("Resampling"):
    show_headlines(result)

show_tabs(
    "evaluate.tab",
    {
        "Summary": partial(show_summary, result),
        **{tab: partial(show_charts, result, names) for tab, names in CHART_TABS.items()},
        "Papers' protocol": partial(show_papers, result),
        "Misses and false alarms": partial(show_entities, result),
    },
)
