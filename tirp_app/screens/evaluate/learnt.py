"""The tab on what the model has learnt."""

import streamlit as st

from tirp_app.state.workspace import current
from tirp_app.ui.messages import say
from tirp_app.ui.widgets import chart, download, dropdown, table
from tirp_core.evaluation import Evaluation, wording
from tirp_core.evaluation.importance import Importance
from tirp_core.files import csv_bytes
from tirp_core.views import importance as views


def show_learnt(result: Evaluation) -> None:
    workspace = current()
    model = workspace.results.trained
    if not model.calibrated:
        st.caption("A rule has no weights to show. The Patterns page has each of its patterns.")
        return
    if result.lesser_models:
        st.caption("The model with a part left out, on the same steps. Differences are paired.")
        table(wording.reduced(result), "parts-of-the-model", height="content")
    with st.spinner("Sharing the forecast out among the variables"):
        learnt = workspace.cached(("importance", result), lambda: Importance(model, result))
    if learnt.table.empty:
        st.caption("No variable moves this model's forecast.")
        return
    left, right = st.columns(2)
    with left:
        st.markdown("**Importance**")
        st.caption(views.ABOUT_IMPORTANCE)
        chart(views.importance_chart(learnt.table), "importance")
        download("All variables", lambda: csv_bytes(learnt.table), "importance.csv", size="small")
    if not learnt.numeric:
        return
    with right:
        variable = dropdown("Risk against", "evaluate.variable", learnt.numeric, label_visibility="visible")
        bands = learnt.by_value(variable)
        st.caption(say(views.ABOUT_RISK))
        chart(views.risk_chart(bands, variable), "risk-against-value")
        st.caption(views.ABOUT_ODDS)
        chart(views.odds_chart(bands, variable), "odds-against-value")
