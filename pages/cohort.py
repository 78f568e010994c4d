"""Cohort: every entity by its forecast, at its latest step or at one elapsed time."""

import streamlit as st

from tirp_app.state.analyses import cohort_board
from tirp_app.state.results import SPLIT_NAMES
from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape
from tirp_app.ui.navigation import open_timeline
from tirp_app.ui.requirements import require_forecast, require_model
from tirp_app.ui.widgets import (
    clickable_table,
    dropdown,
    heading,
    percent_column,
    remember,
    reveal_outcome,
    search_box,
    switch,
)
from tirp_core.views import sentences
from tirp_core.views.board import ALARM, TREND_STEPS, elapsed_times, matching

LATEST, ELAPSED = "At its latest", "At an elapsed time"

bar = heading("Cohort")
workspace, model = current(), require_model()
words = workspace.words
with bar:
    split = dropdown(
        "Entities",
        "board_split",
        workspace.splits or ["test"],
        format_func=lambda name: f"{SPLIT_NAMES[name].title()} data",
        width=135,
    )
    search = search_box("board_search", "Search IDs and reasons")
    alarms_only = remember(st.toggle, "Alarms only", key="board_alarms", default=False)
    revealed = reveal_outcome()
cohort = require_forecast(split)
for caution in sentences.cautions(model, words):
    st.warning(escape(caution))

unit, size = sentences.time_unit(model.grid_)
at = None
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    if switch("Show each entity", "board_moment", [LATEST, ELAPSED]) == ELAPSED:
        times = workspace.cached(("board times", split), lambda: elapsed_times(cohort, model.grid_))
        at = remember(
            st.select_slider,
            "Elapsed time",
            key="board_at",
            default=times[len(times) // 4],
            options=times,
            format_func=lambda time: f"{time / size:.6g} {unit}",
            label_visibility="collapsed",
        )

everyone = cohort_board(workspace.results, split, at)
rows = matching(everyone, search, alarms_only=alarms_only)
threshold = escape(sentences.headline(model, model.threshold_))
ended = len(cohort) - len(everyone)
left_out = f"Left out: {sentences.plural(ended, 'record')} that had ended by then. " if at and ended else ""
st.caption(
    f"**{len(rows):,}** of {escape(words.count(len(everyone)))}, **{(rows['Alarm'] == ALARM).sum():,}** in "
    f"alarm (above {threshold}). Ranked by the {escape(sentences.context(model, words))}. "
    f"{left_out}Click a row, or press → on it, to open its timeline."
)
unshown = {"tc": True, "All reasons": True, "Outcome": not revealed}
unshown |= {name: not everyone[name].astype(bool).any() for name in ("Trained on", "Unusual values")}
highest = max(*everyone["Forecast"].head(1), model.threshold_, 0.01)
shown = rows.drop(columns=[name for name, hidden in unshown.items() if hidden])
columns = st.column_config
cells = clickable_table(
    shown,
    "cohort",
    column_config={
        "Rank": columns.NumberColumn("#", width=42),
        "Forecast": percent_column("Risk", bar=True, width=120)
        if model.calibrated
        else columns.ProgressColumn("Score", format="%.3f", min_value=0, max_value=1, width=150),
        "Entity": columns.TextColumn(words.say("Entity")),
        "Points": columns.NumberColumn(help="The scorecard's total.", width=55),
        "Alarm": columns.TextColumn(width=70),
        "Trend": columns.LineChartColumn(
            help=f"The last {TREND_STEPS} steps.", y_min=0, y_max=1.15 * highest, width=85
        ),
        "Unusual values": columns.TextColumn(
            help="Far from any value in training. If it is in another unit, the forecast is wrong."
        ),
        f"Elapsed ({unit})": columns.NumberColumn(format="%.4g" if size > 1 else None),
        "Main reason": columns.TextColumn(help="What raises the forecast most.", width=400),
    },
    height=495,
    key=f"board {workspace.version} {split} {at} {search} {alarms_only}",
)
# The keyboard enters the table at its first column, and must be free to move down it.
for row, column in cells:
    if column != "Rank":
        open_timeline(rows["Entity"].iloc[row], float(rows["tc"].iloc[row]), split)
