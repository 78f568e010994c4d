"""What Tune and Scorecard share: the model's out-of-fold forecasts, and putting a changed model to use."""

from functools import partial
from typing import Any

import streamlit as st

from tirp_app.state import analyses
from tirp_app.state.workspace import Workspace
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import say
from tirp_app.ui.navigation import link
from tirp_app.ui.widgets import pressed
from tirp_core.cohort import Cohort
from tirp_core.evaluation.tuner import Tuner
from tirp_core.model import EventPredictor


def training_data(workspace: Workspace, model: EventPredictor) -> Cohort | None:
    """The training cohort, or the whole file if an uploaded model was trained on all of it."""
    whole = workspace.loaded.whole
    if workspace.model_uploaded and whole is not None and model.trained_on(whole).all():
        return whole
    return workspace.train


def require_tuner(workspace: Workspace, model: EventPredictor) -> Tuner:
    """Until there is one, the page says what it waits for and stops."""
    train = workspace.cached("tuned on", lambda: training_data(workspace, model))
    if train is None:
        st.info("A model file holds no data. To change this model, upload the data that it was trained on.")
        link("data", "Upload the training data")
        st.stop()
    tuner = run_job("Tuning", partial(analyses.tuner, workspace.results, train), on=["train", "model"])
    if tuner is None:
        st.caption(say("Changes are judged on training entities, by models that have not seen them."))
        st.stop()
    if any(notice.kind == "recalibrated" for notice in model.notices_):
        st.warning("This model was recalibrated on other data. Applying a change here undoes that.")
    return tuner


def apply_pressed(workspace: Workspace, label: str, *, is_same: bool, **options: Any) -> bool:
    """A button that replaces the model, unless training is about to."""
    training = workspace.is_training
    wait = "Another model is being trained, and will take this one's place." if training else None
    return pressed(label, disabled=is_same or training, help=wait, **options)
