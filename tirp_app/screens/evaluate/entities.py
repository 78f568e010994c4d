"""Who was missed, caught or alarmed in vain, each a click away from their timeline."""

from typing import NamedTuple

import pandas as pd
import streamlit as st

from tirp_app.state.workspace import current
from tirp_app.ui.messages import say
from tirp_app.ui.navigation import open_timeline
from tirp_app.ui.widgets import clickable_table, percent_column, switch, table
from tirp_core.evaluation import Evaluation
from tirp_core.evaluation.alarms import CAUGHT, FALSE_ALARM, MISSED, OUT_OF_REACH, UNKNOWN
from tirp_core.views.sentences import time_title


class Listing(NamedTuple):
    label: str
    who: str
    opens_at: str = "its last step"


LISTINGS = {
    MISSED: Listing("Missed events", "The alarm was never on within the horizon before the event."),
    CAUGHT: Listing("Caught events", "The alarm was on within the horizon before the event.", "the catch"),
    FALSE_ALARM: Listing(
        "Alarmed without the event", "Entities that were alarmed and never had the event.", "its first alarm"
    ),
    UNKNOWN: Listing(
        "Censored", "Follow-up ended, so whether these entities had the event later is not known."
    ),
    OUT_OF_REACH: Listing("Out of reach", "These had the event over a horizon after their last judged step."),
}
_ALWAYS_LISTED = (MISSED, CAUGHT, FALSE_ALARM)


def show_entities(result: Evaluation, *, has_timelines: bool) -> None:
    """Without `has_timelines` the forecasts are not the workspace's model's, so no row opens one."""
    entities, workspace = result.entities, current()
    counts = entities["outcome"].value_counts()
    outcome = switch(
        "Show",
        "evaluate.outcome",
        [name for name in LISTINGS if name in _ALWAYS_LISTED or name in counts],
        format_func=lambda name: say(f"{LISTINGS[name].label} ({counts.get(name, 0):,})"),
    )
    if UNKNOWN in counts:
        st.caption("These are plain counts. The shares above are weighted for censoring, so they can differ.")
    rows = entities[entities["outcome"] == outcome].sort_values("peak", ascending=outcome == MISSED)
    if rows.empty:
        st.caption("There are none.")
        return
    columns = {
        "SeriesID": st.column_config.TextColumn(workspace.words.say("Entity")),
        "tc": st.column_config.Column(time_title(result.cohort.axis, "Time")),
        "peak": percent_column("Highest risk") if result.calibrated else "Highest score",
        "false_alarms": st.column_config.NumberColumn(
            "Times it sounded too early" if outcome in (MISSED, CAUGHT) else "Times it sounded in vain"
        ),
    }
    if outcome == CAUGHT:
        columns["lead_time"] = st.column_config.NumberColumn(result.label("lead_time"))
    listing, shown, name = LISTINGS[outcome], rows[list(columns)], outcome.replace(" ", "-")
    options = {"column_config": columns, "height": min(290, 35 * len(rows) + 38)}
    if not has_timelines:
        st.caption(say(listing.who))
        table(shown, name, **options)
        return
    st.caption(say(f"{listing.who} Click a row to open that entity's timeline at {listing.opens_at}."))
    for position, _ in clickable_table(shown, name, key=f"evaluate.{outcome}.{workspace.version}", **options):
        entity, tc = rows.iloc[position][["SeriesID", "tc"]]
        is_typed = result.threshold != workspace.results.trained.threshold_
        open_timeline(
            entity,
            None if pd.isna(tc) else result.cohort.axis.moment(tc),
            threshold=result.threshold if is_typed else None,
            back="evaluate",
        )
