"""What a page needs before it can show anything."""

from functools import partial

import streamlit as st

from tirp_app.state.results import SPLIT_NAMES, Split
from tirp_app.state.workspace import TRAINING, Workspace, current
from tirp_app.ui.demo_button import demo_button
from tirp_app.ui.job_display import run_job, show_job
from tirp_app.ui.messages import message
from tirp_app.ui.navigation import link
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.model import EventPredictor

UNSUITED = ("absent_variables", "absent_intervals", "start_times", "out_of_range")


def require_data(split: Split = "train") -> Cohort:
    """The cohort as it was read. Without one, the page says what to do next and stops."""
    cohort = current().results.cohort(split)
    if cohort is None:
        next_step(f"This page needs {SPLIT_NAMES[split]} data.")
        st.stop()
    return cohort


def require_model() -> EventPredictor:
    """The model. Without one, the page says what to do next and stops."""
    workspace = current()
    if workspace.model is None:
        _say_why_no_model(workspace)
        st.stop()
    return workspace.model


def _say_why_no_model(workspace: Workspace) -> None:
    if workspace.is_training:
        st.info("The model is being trained. This page opens when it is ready.")
        show_job(TRAINING)
    elif workspace.train is None:
        next_step("This page needs data and a trained model.")
    else:
        next_step("The data is loaded. This page also needs a trained model.", "train", "Train a model")


def require_suitable(split: Split) -> None:
    """Warn if the cohort lacks what the model reads. One that the model refuses stops the page."""
    model, results = require_model(), current().results
    require_data(split)
    try:
        results.prepared(split)
    except TirpError as error:
        st.error(f"The model cannot read the {SPLIT_NAMES[split]} data. {message(error)}")
        link("data", "Change the data")
        st.stop()
    if split != "train" or current().model_uploaded:
        for notice in results.cached(
            ("mismatches", split), lambda: model.mismatches(results.prepared(split)), on=[split, "model"]
        ):
            if notice.kind in UNSUITED:
                st.warning(message(notice))


def require_forecast(split: Split = "test") -> Cohort:
    """The prepared cohort, once it has been forecast. Until then, the page shows progress and stops."""
    require_suitable(split)
    results = current().results
    name = f"Forecasting the {SPLIT_NAMES[split]} data"
    work = partial(results.forecast, split)
    if not results.has_forecast(split) and run_job(name, work, on=[split, "model"]) is None:
        st.stop()
    return results.prepared(split)


def next_step(need: str, page: str = "data", action: str = "Upload data") -> None:
    """Say what is missing, with a link to where it comes from. An empty workspace is offered the demo too."""
    workspace = current()
    with st.container(border=True):
        st.markdown(need)
        with st.container(horizontal=True, vertical_alignment="center"):
            link(page, action)
            if not workspace.splits and workspace.model is None:
                demo_button("Load the synthetic demo")
