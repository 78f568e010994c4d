"""The model's settings, some of which Prepare shares with Train."""

from typing import Any

import streamlit as st

from tirp_app.state.workspace import Workspace
from tirp_app.ui.widgets import remember
from tirp_core import limits
from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort, TimeGrid, fit_grid
from tirp_core.model import DISTRIBUTIONS, LEARNED, RULES, SELECTION_SCORES, EventPredictor

MODELS = {"fcpm": "Durations (FCPM)", "scpm": "Counts (SCPM)", "xgboost": "Boosted trees (XGBoost)"}
DEFAULTS = EventPredictor()
ABSTRACTION_SETTINGS = ("method", "states", "trend", "budget", "cut_points", "stale_after", "allow")


def typed(workspace: Workspace, name: str) -> str | None:
    """The Train page's "horizon" or "step" as it was typed; None if it is blank."""
    return workspace.settings.get(f"train.{name}", "").strip() or None


def grid_and_horizon(cohort: Cohort, step: str | None, horizon: str | None) -> tuple[TimeGrid, float | None]:
    """What training would make of these `typed` settings."""
    within = None if horizon is None else cohort.axis.duration(horizon, "The Train page's horizon")
    return fit_grid(cohort, step), within


def chosen_abstraction(workspace: Workspace) -> Abstraction:
    """An unfitted abstraction with the Prepare page's settings."""
    chosen: dict[str, Any] = {
        name: workspace.settings.get(f"prepare.{name}") for name in ABSTRACTION_SETTINGS
    }
    return Abstraction(**{name: value for name, value in chosen.items() if value is not None})


def _duration_input(label: str, name: str, **options: Any) -> str | None:
    return remember(st.text_input, label, key=f"train.{name}", default="", **options).strip() or None


def mining_inputs(*, mining: bool = True) -> dict[str, Any]:
    """Widgets for `min_support`, `max_size` and `max_gap`. Given patterns use only the gap."""
    support, size, gap = st.columns(3)
    automatic = {"default": None, "value": None, "placeholder": "Adapts to the data", "disabled": not mining}
    with support:
        min_support = remember(
            st.number_input,
            "Minimum support",
            key="train.min_support",
            min_value=0.001,
            max_value=1.0,
            step=0.05,
            format="%g",
            help="The share of cases that must hold a pattern (vertical support).",
            **automatic,
        )
    with size:
        max_size = remember(
            st.number_input,
            "Most intervals in a pattern",
            key="train.max_size",
            min_value=2,
            max_value=limits.PATTERN_SIZE,
            help="The event counts as one.",
            **automatic,
        )
    with gap:
        max_gap = _duration_input(
            "Maximum gap",
            "max_gap",
            placeholder="Adapts to the data" if mining and min_support is None else "No limit",
            help="The longest wait from one of a pattern's intervals to the next.",
        )
    return {"min_support": min_support, "max_size": max_size, "max_gap": max_gap}


def model_settings(workspace: Workspace, cohort: Cohort) -> dict[str, Any]:
    """Widgets for the arguments of `EventPredictor`."""
    settings = _main_settings(workspace, cohort)
    with st.expander("Advanced settings"):
        settings |= _advanced_settings(settings["patterns"] is None)
    return settings | {"abstraction": chosen_abstraction(workspace)}


def _choice(label: str, name: str, options: Any, **more: Any) -> str:
    default = getattr(DEFAULTS, name)
    return remember(st.selectbox, label, key=f"train.{name}", default=default, options=list(options), **more)


def _main_settings(workspace: Workspace, cohort: Cohort) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        horizon = _duration_input(
            "Horizon",
            "horizon",
            placeholder=f"None, or such as {'12h' if cohort.axis.dated else 10}",
            help="Forecast the event within this time. Without one: whether it comes at all.",
        )
        model = _choice(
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


def _advanced_settings(mining: bool) -> dict[str, Any]:
    def spaced(name: str) -> str:
        return name.replace("_", " ")

    settings: dict[str, Any] = {}
    first, second, third = st.columns(3)
    with first:
        settings["select"] = _choice("Rank patterns by", "select", SELECTION_SCORES, format_func=spaced)
        settings["step"] = _duration_input(
            "Step", "step", placeholder="Adapts to the data", help="The time between forecasts."
        )
    with second:
        settings["aggregation"] = _choice(
            "Combine patterns by",
            "aggregation",
            (LEARNED, *RULES),
            format_func=spaced,
            help="Only the learned aggregation gives a calibrated risk. A rule gives a score.",
        )
        settings["epsilon"] = _duration_input(
            "Tolerance", "epsilon", placeholder="One step", help="FCPM's epsilon around a gap's duration."
        )
    with third:
        settings["distribution"] = _choice(
            "FCPM's durations", "distribution", DISTRIBUTIONS, format_func=spaced
        )
        settings["seed"] = remember(
            st.number_input, "Seed", key="train.seed", default=DEFAULTS.seed, min_value=0
        )
    bounds = mining_inputs(mining=mining)
    return settings | (bounds if mining else {"max_gap": bounds["max_gap"]})
