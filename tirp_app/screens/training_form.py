"""The model's settings, which Train shares with Data and Patterns."""

import math
from collections.abc import Collection
from functools import partial
from typing import Any

import streamlit as st

from tirp_app.state.workspace import Workspace
from tirp_app.ui.widgets import remember
from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort, TimeGrid, fit_grid
from tirp_core.model import LEARNED, PRESETS, RULES, SCORECARD, SETTINGS, EventPredictor

METHODS = {
    LEARNED: "Scorecard with finer detail",
    SCORECARD: "Scorecard alone",
    "published": "Published method",
    **{rule: f"A rule: {rule.replace('_', ' ')}" for rule in RULES},
}
_CHOICES = {"fcpm": "Durations (FCPM)", "scpm": "Counts (SCPM)", "xgboost": "Boosted trees (XGBoost)"}
_DEFAULTS = EventPredictor()
ABSTRACTION_SETTINGS = ("method", "states", "trend", "budget", "cut_points", "stale_after", "allow")


def typed(workspace: Workspace, name: str) -> str | None:
    """The Train page's "horizon" or "step" as it was typed; None if it is blank."""
    return workspace.settings.get(f"train.{name}", "").strip() or None


def grid_and_horizon(cohort: Cohort, step: str | None, horizon: str | None) -> tuple[TimeGrid, float | None]:
    """What training would make of these `typed` settings."""
    within = None if horizon is None else cohort.axis.duration(horizon, "The Train page's horizon")
    return fit_grid(cohort, step), within


def chosen_abstraction(workspace: Workspace) -> Abstraction:
    """An unfitted abstraction with the States tab's settings."""
    chosen: dict[str, Any] = {
        name: workspace.settings.get(f"prepare.{name}") for name in ABSTRACTION_SETTINGS
    }
    return Abstraction(**{name: value for name, value in chosen.items() if value is not None})


def model_settings(workspace: Workspace) -> dict[str, Any]:
    """Widgets for the arguments of `EventPredictor`."""
    left, right = st.columns(2)
    with left:
        method = remember(
            st.selectbox,
            "Method",
            key="train.aggregation",
            default=LEARNED,
            options=list(METHODS),
            format_func=METHODS.get,
            help="A scorecard gives a calibrated risk. The published method and the rules give a score.",
        )
    with right:
        sources = ["Mined from the training cases"]
        sources = sources if workspace.patterns is None else ["Uploaded file", *sources]
        source = remember(st.selectbox, "Patterns", key="train.source", default=sources[0], options=sources)
    patterns = workspace.patterns if source == "Uploaded file" else None
    preset = PRESETS.get(method, {"aggregation": method})
    idle = {*preset, *(() if method in (LEARNED, SCORECARD) else ["lines"])}
    settings = _inputs("main", 2, idle)
    with st.expander("Advanced settings"):
        settings |= _inputs("advanced", 3, idle) | mining_inputs(mining=patterns is None)
    return settings | preset | {"patterns": patterns, "abstraction": chosen_abstraction(workspace)}


def mining_inputs(*, mining: bool = True) -> dict[str, Any]:
    """Widgets for `min_support`, `max_size` and `max_gap`. Given patterns use only the gap."""
    return _inputs("mining", 3, () if mining else ("min_support", "max_size"))


def _inputs(place: str, width: int, idle: Collection[str]) -> dict[str, Any]:
    """The settings at one place of the form. An `idle` one is greyed, and keeps its default."""
    names, columns, settings = (
        [name for name, one in SETTINGS.items() if one.place == place],
        st.columns(width),
        {},
    )
    for position, name in enumerate(names):
        with columns[position % width]:
            value = _input(name, disabled=name in idle)
        settings[name] = getattr(_DEFAULTS, name) if name in idle else value
    return settings


def _input(name: str, disabled: bool) -> Any:
    setting, default = SETTINGS[name], getattr(_DEFAULTS, name)
    ask = partial(remember, label=setting.label, key=f"train.{name}", help=setting.help, disabled=disabled)
    if setting.kind == "choice":
        return ask(
            st.selectbox,
            default=default,
            options=list(setting.choices),
            format_func=lambda one: _CHOICES.get(one, one),
        )
    if setting.kind == "duration":
        return ask(st.text_input, default="", placeholder=setting.blank).strip() or None
    number = float if setting.kind == "number" else int
    options: dict[str, Any] = {
        "min_value": number(setting.low),
        "max_value": number(setting.high) if setting.high < math.inf else None,
    }
    if setting.kind == "number":
        options |= {"step": 0.05, "format": "%g"}
    if setting.kind == "whole or all":
        return ask(st.number_input, default=default, value=None, placeholder="All", **options) or "all"
    if setting.blank:
        options |= {"value": None, "placeholder": setting.blank}
    return ask(st.number_input, default=default, **options)
