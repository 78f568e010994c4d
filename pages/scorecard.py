"""Scorecard: the lines that make the forecast, to read, print and edit."""

import streamlit as st

from tirp_app.screens.copying import copy_button
from tirp_app.screens.out_of_fold import apply_pressed, require_tuner
from tirp_app.screens.scorecard.editing import EditPanel
from tirp_app.state.card_edits import Edits, pending_edits
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import show_job, start_job
from tirp_app.ui.messages import escape, say
from tirp_app.ui.navigation import link
from tirp_app.ui.requirements import require_model
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import chart, download, heading, remember
from tirp_core.views.model_summary import card_in_words
from tirp_core.views.scorecard import scorecard_sheet
from tirp_core.views.scorecard.accuracy import accuracy_chart

APPLYING = "Applying the edits"

bar = heading("Scorecard", width="stretch")
model, workspace = require_model(), current()
if model.scorecard_ is None:
    st.info("This model has no scorecard: it uses one of the papers' rules, or an earlier version saved it.")
    link("train", "Train a model with a scorecard")
    st.stop()

edits, preview = pending_edits(workspace, model), None
with bar:
    editing = not model.card and remember(st.toggle, "Edit the card", key="scorecard.editing", default=False)
if editing:
    require_tuner(workspace, model)
    panel = EditPanel(workspace, model, model.editor())
    panel.show()
    preview = None if edits == Edits.of(model) else panel.preview
sheet = scorecard_sheet(model, workspace.words, preview, edits.add if preview else None)

with bar:
    download("To print", sheet.html, "scorecard.html", help="One page that prints from any browser.")
    if editing:
        copy_button(workspace, edits.stated_on(model), model.aggregation_, "scorecard.code")
        if apply_pressed(workspace, "Apply to the model", is_same=preview is None, type="primary"):
            start_job(APPLYING, lambda progress: model.with_edits(*edits, progress), workspace.set_model)
show_job(APPLYING)


def show_card() -> None:
    st.html(sheet.fragment)


def show_accuracy() -> None:
    st.markdown(escape(card_in_words(model)))
    if model.figures_ and model.figures_.auroc_by_lines:
        chart(accuracy_chart(model.figures_), "accuracy-by-lines")
    st.caption(say("AUROC is how often a moment before the event ranks above another moment. 0.5 is chance."))


show_tabs("scorecard.tab", {"The card": show_card, "Its accuracy": show_accuracy})
