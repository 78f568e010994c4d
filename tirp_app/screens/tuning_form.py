"""The Tune page's controls, and the visitor's setting as code."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tirp_app.state.workspace import Workspace
from tirp_app.ui.messages import user_errors
from tirp_app.ui.widgets import download, remember
from tirp_core.cohort import Cohort
from tirp_core.evaluation.papers import TAUS, W_STEPS
from tirp_core.evaluation.tuner import Trial, Tuner
from tirp_core.files import csv_bytes, patterns_table
from tirp_core.model import WEIGHTS, Aggregation, EventPredictor
from tirp_core.model.aggregation import MOST_SMOOTHING
from tirp_core.model.explain.attribution import describe
from tirp_core.views.tuning import PARAMETER_NAMES, RULE_NAMES, WEIGHT_NAMES
from tirp_core.views.tuning_recipe import Sources, as_command, as_python

_DEMO_FILES = ("input/demo_raw.csv", "input/demo_intervals.csv", "input/demo_events.csv")
_MAPPING_FILE, _PATTERNS_FILE = "mapping.json", "patterns.csv"
_MOST_LISTED = 1_000


def training_data(workspace: Workspace, model: EventPredictor) -> Cohort | None:
    """The training cohort, or the whole file if an uploaded model has seen the part that is held out here."""
    held_out = workspace.loaded.held_out
    if workspace.model_uploaded and held_out is not None and model.trained_on(held_out).mean() > 0.5:
        return workspace.loaded.whole
    return workspace.train


def reset(workspace: Workspace) -> None:
    for key in [key for key in workspace.settings if key.startswith("tune.form.")]:
        del workspace.settings[key]


def choose_trial(workspace: Workspace, model: EventPredictor, tuner: Tuner) -> Trial:
    """The controls. They start from the model's own setting, and again whenever the model changes."""
    own, axis, count = model.aggregation_, model.grid_.axis, tuner.patterns

    def control(widget: Callable[..., Any], name: str, default: Any, label: str = "", **options: Any) -> Any:
        # Tau and w judge the model and are no part of it, so they outlast a change of it.
        key = f"tune.form.{name}" + f".{workspace.version}" * (name not in ("tau", "w"))
        return remember(widget, label or PARAMETER_NAMES[name], key=key, default=default, **options)

    rule = control(
        st.selectbox,
        "rule",
        own.rule,
        options=tuner.rules,
        format_func=RULE_NAMES.get,
        help="How live instances are combined (aggregation). Only Learned gives a calibrated risk.",
    )
    weight, top_share = "none", Aggregation().top_share
    if Aggregation(rule, WEIGHTS[-1]).is_weighted:
        weight = control(st.selectbox, "weight", own.weight, options=WEIGHTS, format_func=WEIGHT_NAMES.get)
    if rule == "top_share":
        top_share = control(
            st.slider,
            "top_share",
            float(own.top_share),
            min_value=min(0.01, own.top_share),
            max_value=1.0,
            format="percent",
        )

    is_leading = own.patterns is None or own.patterns == tuple(range(len(own.patterns)))
    best = len(own.patterns) if own.patterns and is_leading else count
    slider, names = st.container(), tuner.tuning.cohort
    # Patterns in words are too long for the column of controls.
    picker = st.popover("Or choose patterns", width="stretch")
    picked = control(
        picker.multiselect,
        "picked",
        [] if is_leading else list(own.patterns or ()),
        "Or only these patterns",
        options=sorted({*range(min(count, _MOST_LISTED)), *(own.patterns or ())}),
        format_func=lambda position: f"{position + 1}. {describe(model.patterns_[position], names)}",
        width=640,
    )
    if count > 1:
        with slider:
            limits: dict[str, Any] = {"min_value": 1, "max_value": count, "disabled": bool(picked)}
            best = control(st.slider, "patterns", best, **limits, help="In order of selection.")
    patterns = tuple(sorted(picked)) or (tuple(range(best)) if best < count else None)

    smoothing = control(
        st.number_input,
        "smoothing",
        own.smoothing,
        min_value=1,
        max_value=MOST_SMOOTHING,
        help="The forecast is averaged over so many steps, up to the current one.",
    )
    threshold = control(
        st.number_input,
        "threshold",
        own.threshold,
        value=None,
        min_value=0.0,
        max_value=1.0,
        step=0.01,
        format="%.3f",
        placeholder="Automatic",
        help="From 0 to 1. Left empty, it balances precision and recall (the highest Matthews correlation).",
    )
    left, right = st.columns(2)
    with left:
        tau = control(
            st.number_input,
            "tau",
            TAUS[0],
            "Run (tau)",
            min_value=1,
            max_value=10_000,
            help="The papers' alarm needs so many steps in a row above the threshold.",
        )
    with right:
        usual = axis.setting(W_STEPS[0] * model.grid_.step)
        w = control(
            st.text_input,
            "w",
            usual,
            "Tolerance (w)",
            help="The papers' alarm is true if the event comes this close to its estimate.",
        )
    tolerance = None
    with user_errors():
        tolerance = axis.duration(w.strip() or usual, "The tolerance")
    return Trial(Aggregation(rule, weight, top_share, patterns, smoothing, threshold), tau, tolerance)


def show_code(workspace: Workspace, model: EventPredictor, how: Aggregation) -> None:
    sources = sources_of(workspace, model)
    python, command = st.tabs(["Python", "Command"])
    python.code(as_python(model, how, sources), "python", wrap_lines=True)
    command.code(as_command(model, how, sources), "sh", wrap_lines=True)
    folder = "input/" if workspace.is_demo else "your files"
    st.caption(f"Run it in the folder that holds {folder}. It trains this model again, with this setting.")
    study, patterns = workspace.loaded.study, model.patterns
    if mapping := study.train.mapping:
        download("The column roles that it reads", mapping.to_json, _MAPPING_FILE)
    if patterns is not None and not study.patterns.tables:
        download("The patterns that it reads", lambda: csv_bytes(patterns_table(patterns)), _PATTERNS_FILE)


def sources_of(workspace: Workspace, model: EventPredictor) -> Sources:
    study = workspace.loaded.study
    patterns = next((file.name for file in study.patterns.tables), _PATTERNS_FILE)
    options = {name: getattr(study.train, name) for name in ("event", "day_first", "timezone")}
    options["drop_bad_rows"] = study.train.drop_bad_rows or study.patterns.drop_bad_rows or None
    is_split = workspace.is_demo or training_data(workspace, model) is not workspace.loaded.whole
    return Sources(
        _DEMO_FILES if workspace.is_demo else tuple(file.name for file in study.train.files),
        patterns=None if model.patterns is None else patterns,
        names=next((file.name for file in study.names.tables), None),
        mapping=_MAPPING_FILE if study.train.mapping else None,
        options={name: value for name, value in options.items() if value is not None},
        held_out=study.held_out / 100 * is_split,
    )
