"""Train: choose the settings, watch the training, and download or upload a model."""

import io
from typing import Any

import streamlit as st

from tirp_app.screens.training_form import model_settings
from tirp_app.state.training import start_training
from tirp_app.state.workspace import TRAINING, current
from tirp_app.ui.job_display import show_job
from tirp_app.ui.messages import bullets, escape, message, say, user_errors
from tirp_app.ui.navigation import link
from tirp_app.ui.requirements import next_step
from tirp_app.ui.uploader import uploader
from tirp_app.ui.widgets import download, pressed
from tirp_core.cohort import Cohort, fit_grid, scored_steps
from tirp_core.errors import NeedsHorizonError
from tirp_core.files.project.uploads import Upload
from tirp_core.forecast.base import proposed_horizon
from tirp_core.model import Aggregation, EventPredictor, load_model
from tirp_core.views.model_summary import alarm_in_words, card_in_words, forecast_in_words
from tirp_core.views.tuning import in_words

OPENING = "Opening the model"
DOUBTS = ("giveaway", "few_cases", "unvalidated", "missing_parts")
workspace = current()


def show_plan(cohort: Cohort, settings: dict[str, Any]) -> None:
    """What training would do, and a horizon that suits the data if none is set."""
    axis, step, horizon = cohort.axis, settings["step"], settings["horizon"]
    grid = workspace.cached(("grid", step), lambda: fit_grid(cohort, step), on=["train"])
    span = (
        f"within {axis.in_words(axis.duration(horizon, 'The horizon'))}" if horizon else "at any later time"
    )
    plan = (
        f"Learns from {len(cohort):,} entities, {cohort.is_case.sum():,} with the event. "
        f"At steps of {axis.in_words(grid.step)}, it forecasts the event {span}."
    )
    st.caption(escape(workspace.words_of(cohort).say(plan)))
    if horizon is None:
        proposal = workspace.cached(
            ("horizon", step), lambda: proposed_horizon(scored_steps(cohort, grid), grid), on=["train"]
        )
        if proposal and pressed(
            f"Use a horizon of {axis.in_words(proposal)}",
            key="use horizon",
            icon=":material/lightbulb:",
            help="About a fifth of the usual wait for the event.",
        ):
            workspace.settings["train.horizon"] = axis.setting(proposal)
            st.rerun()


def training_form(cohort: Cohort) -> None:
    settings = model_settings(workspace)
    with user_errors():
        show_plan(cohort, settings)

    job = workspace.jobs.get(TRAINING)
    if workspace.has_unused_change:
        st.warning("A change on the Data page is not in use yet, so training would go without it.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if pressed("Train the model", type="primary", disabled=workspace.is_training):
            start_training(workspace, EventPredictor(**settings))
            st.rerun()
        link("data", "Check the study first")
    if job and isinstance(job.error, NeedsHorizonError):
        st.warning(message(job.error))
        if pressed(f"Train with a horizon of {job.error.proposal}"):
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
    heading = "The uploaded model is ready" if workspace.model_uploaded else "The model is ready"
    st.subheader("The model in use for now" if workspace.is_training else heading, anchor=False)
    for notice in model.notices_:
        if notice.kind == "no_better_than_clock":
            st.error(message(notice))
    st.markdown(say(f"{forecast_in_words(model)} {alarm_in_words(model)}"))
    st.markdown(say(card_in_words(model)))
    if model.aggregation_ != Aggregation(model.aggregation_.rule):
        st.markdown(say(f"It is tuned ({in_words(model.aggregation_)}); a newly trained model is not."))
    if model.strike or model.add:
        st.markdown("Its card has been edited; a newly trained model starts without those edits.")
    for notice in model.notices_:
        if notice.kind in DOUBTS:
            st.warning(message(notice))
    if others := [one for one in model.notices_ if one.kind not in (*DOUBTS, "no_better_than_clock")]:
        st.caption(bullets(others))
    with st.container(horizontal=True):
        if workspace.splits:
            link("timeline", "Play a timeline")
        if workspace.test is not None:
            link("evaluate", "Evaluate it")
        link("data", say("Upload new entities"))
    download(
        "Download the model",
        lambda: model_file(model),
        "model.tirp",
        type="secondary",
        help="The file holds nothing about any one entity.",
    )


def open_model(files: tuple[Upload, ...]) -> None:
    workspace.start(
        OPENING,
        lambda _: load_model(files[0].open()),
        lambda model: workspace.set_model(model, uploaded=True),
    )


st.title("Train")
form, result = st.columns([3, 2], gap="large")
with form:
    if workspace.train is not None:
        training_form(workspace.train)
    else:
        next_step("Training needs data. A saved model needs only data to forecast.")
with result:
    if workspace.model is not None:
        with st.container(border=True):
            model_card(workspace.model)
    uploader("Open a saved model", open_model, help="A .tirp file from this page or from `tirp train`.")
    show_job(OPENING)
