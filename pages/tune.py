"""Tune: try alarms and aggregations on out-of-fold forecasts, without training again."""

import streamlit as st

from tirp_app.screens.copying import copy_button
from tirp_app.screens.out_of_fold import apply_pressed, require_tuner
from tirp_app.screens.tune import form
from tirp_app.screens.tune.tabs import TuningTabs
from tirp_app.state.workspace import current
from tirp_app.ui.messages import message, say
from tirp_app.ui.requirements import require_model
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import heading, pressed

MOST_PINS = 4

bar = heading("Tune", width="stretch")
model, workspace = require_model(), current()
tuner = require_tuner(workspace, model)
judged = say(
    f"Judged on {len(tuner.tuning.cohort):,} training entities, each by a model that has not seen it."
)
sampled = " ".join(message(notice) for notice in tuner.tuning.notices if notice.kind == "sampled")
st.caption(f"{judged} The test data is kept for Evaluate. {sampled}")

controls, results = st.columns([1, 3.1], gap="medium")
with controls:
    trial = form.TuningForm(workspace, tuner).trial()
tabs = TuningTabs(workspace, tuner, trial)

with bar:
    can_pin = trial not in workspace.pins and len(workspace.pins) < MOST_PINS
    hint = f"Keep this setting, to compare up to {MOST_PINS} side by side."
    if pressed("Pin", icon=":material/keep:", disabled=not can_pin, help=hint) and can_pin:
        workspace.pins.append(trial)
        st.rerun()
    st.button("Reset", icon=":material/undo:", on_click=form.reset, args=[workspace])
    copy_button(workspace, model, trial.aggregation, "tune.code")
    if apply_pressed(workspace, "Apply to the model", is_same=trial == tabs.own, type="primary"):
        tabs.apply(trial.aggregation)

with results:
    tabs.figures()
    tabs.doubts()
    show_tabs(
        "tune.tab",
        {
            "Alarms": tabs.alarms,
            "One record": tabs.entity,
            "Pinned": tabs.pins,
            "Sweep": tabs.sweep,
            "Tau by w": tabs.papers,
        },
    )
