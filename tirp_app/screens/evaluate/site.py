"""The tab on whether the model holds at another site, with its recalibration."""

from functools import partial

import streamlit as st

from tirp_app.state.workspace import current
from tirp_app.ui.job_display import show_job, start_job
from tirp_app.ui.messages import bullets, say
from tirp_app.ui.widgets import pressed, table
from tirp_core.evaluation import MEASURES, Evaluation, sites
from tirp_core.model import EventPredictor
from tirp_core.model.notices import RECALIBRATED_ON_THESE

JOB = "Recalibration"


def show_site(result: Evaluation) -> None:
    workspace = current()
    model = workspace.results.trained
    if "fold" in result.columns:
        st.caption("To see how the model holds at another site, give that site's data as the test data.")
        return
    if result.calibrated:
        for column, name in zip(st.columns(len(sites.CALIBRATION)), sites.CALIBRATION, strict=True):
            measure, figure = MEASURES[name], result.measures[name]
            with column.container(gap=None):
                st.metric(measure.label, measure.number(figure.value), help=say(measure.meaning))
                st.caption(measure.interval(figure))
        _offer_recalibration(model, result)
    if model.profile_ is None:
        st.caption("This model was saved without a profile of its training data, so none can be compared.")
        return
    profile = model.profile_
    differences = workspace.cached(
        "site differences", lambda: sites.differences(profile, result.cohort, model.grid_), ["test", "model"]
    )
    if findings := sites.findings(differences):
        st.warning(
            f"These differ from training. Mend a unit in the file: recalibration cannot.\n{bullets(findings)}"
        )
    else:
        st.markdown("No input differs much from training in its values, its missingness or its frequency.")
    table(sites.readable(differences), "differences-from-training")


def _offer_recalibration(model: EventPredictor, result: Evaluation) -> None:
    workspace = current()

    def use(local: EventPredictor) -> None:
        # Another model, and not a tuned copy: Undo then brings the old one back.
        pins = workspace.pins
        workspace.set_model(local, uploaded=workspace.model_uploaded)
        workspace.pins = pins

    # A second recalibration would change nothing, and push the trained model out of Undo.
    if any(notice.message == RECALIBRATED_ON_THESE.message for notice in result.notices):
        st.caption("The model is recalibrated on these data. Save it, or take that back, on the Train page.")
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        if pressed("Recalibrate on the test data"):
            start_job(JOB, partial(model.recalibrated, result.cohort), use)
        st.caption(
            say(
                "Refits the risks and the alarm threshold to these entities, and keeps the scorecard. Save "
                "the model on the Train page, and judge it on further entities."
            ),
            width="stretch",
        )
    show_job(JOB)
