"""Train: choose the settings, watch the training, and download or upload a model."""

import io
from typing import Any

import streamlit as st

from tirp_app.screens.data.loading import uploader
from tirp_app.screens.training_form import model_settings
from tirp_app.state.training import start_training
from tirp_app.state.uploads import Upload
from tirp_app.state.workspace import TRAINING, current
from tirp_app.ui.job_display import QUICK_SECONDS, show_job
from tirp_app.ui.messages import bullets, escape, message, user_errors
from tirp_app.ui.navigation import link
from tirp_app.ui.requirements import next_step
from tirp_app.ui.widgets import download
from tirp_core.cohort import Cohort, fit_grid
from tirp_core.errors import NeedsHorizonError
from tirp_core.model import Aggregation, EventPredictor, load_model
from tirp_core.views.tuning import in_words

OPENING = "Opening the model"
DOUBTS = ("giveaway", "few_cases", "unvalidated")
workspace = current()


def forecast_in_words(cohort: Cohort, settings: dict[str, Any]) -> str:
    axis, step, horizon = cohort.axis, settings["step"], settings["horizon"]
    grid = workspace.cached(("grid", step), lambda: fit_grid(cohort, step))
    span = (
        f"within {axis.in_words(axis.duration(horizon, 'The horizon'))}" if horizon else "at any later time"
    )
    return (
        f"Learns from {len(cohort):,} entities, {cohort.is_case.sum():,} with the event. "
        f"At steps of {axis.in_words(grid.step)}, it forecasts the event {span}."
    )


def training_form(cohort: Cohort) -> None:
    settings = model_settings(workspace, cohort)
    with user_errors():
        st.caption(escape(forecast_in_words(cohort, settings)))

    job = workspace.jobs.get(TRAINING)
    if st.button("Train the model", type="primary", disabled=workspace.is_training):
        start_training(workspace, EventPredictor(**settings))
        st.rerun()
    if job and isinstance(job.error, NeedsHorizonError):
        st.warning(message(job.error))
        if st.button(f"Train with a horizon of {job.error.proposal}"):
            workspace.settings["train.horizon"] = settings["horizon"] = job.error.proposal
            start_training(workspace, EventPredictor(**settings))
            st.rerun()
    else:
        show_job(TRAINING)


def model_file(model: EventPredictor) -> bytes:
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def model_card(model: EventPredictor) -> None:
    span = model.grid_.axis.in_words
    st.subheader("The model in use for now" if workspace.is_training else "The model is ready", anchor=False)
    within = f"within {span(model.horizon_)}" if model.horizon_ else "at any later time"
    event = model.names_[model.event_symbol_].label
    sentences = (
        f"{'This uploaded model' if workspace.model_uploaded else 'It'} forecasts "
        f"{'the event' if event == 'Event' else event} {within}, at steps of {span(model.grid_.step)}, "
        f"from {len(model.patterns_):,} of {len(model.candidates_):,} patterns. Its answer is a "
        f"{'calibrated risk' if model.calibrated else 'score that ranks, not a risk'}; "
        f"the usual rate is {model.usual_rate_:.1%}."
    )
    if model.aggregation_ != Aggregation(model.aggregation_.rule):
        sentences += f" It is tuned ({in_words(model.aggregation_)}); a newly trained model is not."
    st.markdown(escape(sentences))
    for notice in model.notices_:
        if notice.kind in DOUBTS:
            st.warning(message(notice) + " You can do so on the Prepare page." * (notice.kind == "giveaway"))
    if others := [notice for notice in model.notices_ if notice.kind not in DOUBTS]:
        st.caption(bullets(others))
    with st.container(horizontal=True):
        if workspace.splits:
            link("timeline", "Play a timeline")
        if workspace.test is None:
            link("data", "Upload test data")
        else:
            link("evaluate", "Evaluate it")
    download(
        "Download the model",
        lambda: model_file(model),
        "model.tirp",
        type="secondary",
        help="The file holds no entity's ID, intervals or forecasts.",
    )


def open_model(files: tuple[Upload, ...]) -> None:
    workspace.start(
        OPENING,
        lambda _: load_model(files[0].open()),
        lambda model: workspace.set_model(model, uploaded=True),
    ).wait(QUICK_SECONDS)


st.title("Train")
form, result = st.columns([3, 2], gap="large")
with form:
    if workspace.train is not None:
        training_form(workspace.train)
    else:
        next_step("Training needs data. A saved model needs only test data.")
with result:
    if workspace.model is not None:
        with st.container(border=True):
            model_card(workspace.model)
    uploader("Open a saved model", open_model, help="A .tirp file from this page or from `tirp train`.")
    show_job(OPENING)
