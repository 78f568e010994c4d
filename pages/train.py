"""Train: choose the settings, watch the training, and download or upload a model."""

import io
from typing import Any

import streamlit as st

from tirp_app.demo import demo_button
from tirp_app.loading import uploader
from tirp_app.navigation import link
from tirp_app.study import Upload
from tirp_app.training import (
    chosen_abstraction,
    duration_input,
    mining_inputs,
    start_training,
)
from tirp_app.widgets import QUICK_SECONDS, download, escape, message, remember, show_job, user_errors
from tirp_app.workspace import TRAINING, current
from tirp_core.cohort import Cohort, fit_grid
from tirp_core.errors import NeedsHorizonError
from tirp_core.forecast import DISTRIBUTIONS, LEARNED, RULES, SELECTION_SCORES, EventPredictor, load_model

OPENING = "Opening the model"
MODELS = {"fcpm": "Durations (FCPM)", "scpm": "Counts (SCPM)", "xgboost": "Boosted trees (XGBoost)"}
DEFAULTS = EventPredictor()
workspace = current()


def choice(label: str, name: str, options: Any, **more: Any) -> str:
    default = getattr(DEFAULTS, name)
    return remember(st.selectbox, label, key=f"train.{name}", default=default, options=list(options), **more)


def main_settings(cohort: Cohort) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        horizon = duration_input(
            "Horizon",
            "horizon",
            placeholder=f"None, or such as {'12h' if cohort.axis.dated else 10}",
            help="Forecast the event within this time. Without one: whether it comes at all.",
        )
        model = choice(
            "Completion model",
            "model",
            MODELS,
            format_func=MODELS.get,
            help="How the chance that a begun pattern ends in the event is estimated.",
        )
    with right:
        sources = ["Uploaded file"] * (workspace.patterns is not None) + ["Mined from the training cases"]
        source = remember(st.selectbox, "Patterns", key="train.source", default=sources[0], options=sources)
        top = remember(
            st.number_input,
            "Patterns to keep",
            key="train.top",
            default=DEFAULTS.top,
            min_value=1,
            step=10,
            value=None,
            placeholder="All",
            help="The best-ranked patterns are kept. Clear the field to keep all.",
        )
    patterns = workspace.patterns if source == "Uploaded file" else None
    return {"horizon": horizon, "model": model, "patterns": patterns, "top": top or "all"}


def advanced_settings(mining: bool) -> dict[str, Any]:
    def spaced(name: str) -> str:
        return name.replace("_", " ")

    settings: dict[str, Any] = {}
    first, second, third = st.columns(3)
    with first:
        settings["select"] = choice("Rank patterns by", "select", SELECTION_SCORES, format_func=spaced)
        settings["step"] = duration_input(
            "Step", "step", placeholder="Adapts to the data", help="The time between forecasts."
        )
    with second:
        settings["aggregation"] = choice(
            "Combine patterns by",
            "aggregation",
            (LEARNED, *RULES),
            format_func=spaced,
            help="Only the learned aggregation gives a calibrated risk. A rule gives a score.",
        )
        settings["epsilon"] = duration_input(
            "Tolerance", "epsilon", placeholder="One step", help="FCPM's epsilon around a gap's duration."
        )
    with third:
        settings["distribution"] = choice(
            "FCPM's durations", "distribution", DISTRIBUTIONS, format_func=spaced
        )
        settings["seed"] = remember(
            st.number_input, "Seed", key="train.seed", default=DEFAULTS.seed, min_value=0
        )
    limits = mining_inputs(mining=mining)
    return settings | (limits if mining else {"max_gap": limits["max_gap"]})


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
    settings = main_settings(cohort)
    with st.expander("Advanced settings"):
        settings |= advanced_settings(settings["patterns"] is None)
    settings["abstraction"] = chosen_abstraction(workspace)
    with user_errors():
        st.caption(escape(forecast_in_words(cohort, settings)))

    job = workspace.jobs.get(TRAINING)
    if st.button("Train the model", type="primary", disabled=bool(job and job.running)):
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
    job, span = workspace.jobs.get(TRAINING), model.grid_.axis.in_words
    st.subheader("The model in use for now" if job and job.running else "The model is ready", anchor=False)
    within = f"within {span(model.horizon_)}" if model.horizon_ else "at any later time"
    event = model.names_[model.event_symbol_].label
    sentences = (
        f"{'This uploaded model' if workspace.model_uploaded else 'It'} forecasts "
        f"{'the event' if event == 'Event' else event} {within}, at steps of {span(model.grid_.step)}, "
        f"from {len(model.patterns_):,} of {len(model.candidates_):,} patterns. Its answer is a "
        f"{'calibrated risk' if model.calibrated else 'score that ranks, not a risk'}; "
        f"the usual rate is {model.usual_rate_:.1%}."
    )
    st.markdown(escape(sentences))
    for notice in model.notices_:
        if notice.kind == "giveaway":
            st.warning(f"{message(notice)} You can do so on the Prepare page.")
    if others := [f"- {message(notice)}" for notice in model.notices_ if notice.kind != "giveaway"]:
        st.caption("\n".join(others))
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
        with st.container(border=True):
            st.markdown("Training needs data. A saved model needs only test data.")
            with st.container(horizontal=True, vertical_alignment="center"):
                link("data", "Upload data")
                if not workspace.splits and workspace.model is None:
                    demo_button("Load the synthetic demo")
with result:
    if workspace.model is not None:
        with st.container(border=True):
            model_card(workspace.model)
    uploader("Open a saved model", open_model, help="A .tirp file from this page or from `tirp train`.")
    show_job(OPENING)
