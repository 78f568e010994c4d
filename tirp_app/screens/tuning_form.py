"""The Tune page's controls."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tirp_app.state.workspace import Workspace
from tirp_app.ui.messages import user_errors
from tirp_app.ui.widgets import remember
from tirp_core.evaluation.papers import TAUS, W_STEPS
from tirp_core.evaluation.tuner import Trial, Tuner
from tirp_core.model import WEIGHTS, Aggregation, EventPredictor
from tirp_core.model.aggregation import MOST_SMOOTHING
from tirp_core.model.explain.attribution import describe
from tirp_core.views.tuning import PARAMETER_NAMES, RULE_NAMES, WEIGHT_NAMES

_MOST_LISTED = 1_000


def reset(workspace: Workspace) -> None:
    for key in [key for key in workspace.settings if key.startswith("tune.form.")]:
        del workspace.settings[key]


def choose_trial(workspace: Workspace, model: EventPredictor, tuner: Tuner) -> Trial:
    """The controls. They start from the model's own setting, and again whenever the model changes."""
    own, axis, count = model.aggregation_, model.grid_.axis, tuner.patterns

    def control(widget: Callable[..., Any], name: str, default: Any, label: str = "", **options: Any) -> Any:
        key = _key(workspace, name)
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


def use_threshold(workspace: Workspace, threshold: float) -> bool:
    """Put a clicked threshold in its control. Says whether that changes anything."""
    key, rounded = _key(workspace, "threshold"), min(1.0, max(0.0, float(f"{threshold:.3g}")))
    before, workspace.settings[key] = workspace.settings.get(key), rounded
    return before != rounded


def _key(workspace: Workspace, name: str) -> str:
    # Tau and w judge the model and are no part of it, so they outlast a change of it.
    return f"tune.form.{name}" if name in ("tau", "w") else f"tune.form.{name}.{workspace.version}"
