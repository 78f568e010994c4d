"""The Evaluate page's settings."""

from typing import Any

import streamlit as st

from tirp_app.state.analyses import EvaluationSettings
from tirp_app.state.workspace import Workspace
from tirp_app.ui.widgets import remember
from tirp_core.errors import TirpError
from tirp_core.evaluation.papers_protocol import TAUS
from tirp_core.forecast.moments import names_a_file
from tirp_core.views.evaluation import PROTOCOL


def choose_settings(workspace: Workspace) -> EvaluationSettings:
    model, (left, right) = workspace.results.trained, st.columns(2)
    with left:
        threshold = remember(
            st.number_input,
            "Alarm threshold",
            key=f"evaluate.threshold.{workspace.version}",
            default=None,
            value=None,
            min_value=0.0,
            max_value=1.0,
            step=0.01,
            format="%.3f",
            placeholder=f"{model.threshold_:.3f}",
            help="A threshold picked by its test figures makes them optimistic. Choose it on the Tune page.",
        )
        silence = _typed("Silence after an alarm", "silence", placeholder="The horizon, or 10 steps")
        gap = _typed(
            "Gap before the event",
            "gap",
            placeholder="The model's",
            help="Steps this near the event are left out, so that its treatment cannot give it away.",
        )
    with right:
        horizon = _typed("Judge by the horizon", "horizon", placeholder="The model's")
        at = _typed(
            "Judge only at",
            "at",
            placeholder="Every step",
            help="Elapsed times with commas between them, or **visits** for just after each new data.",
        )
        cap = _typed(
            "Cap on remaining life",
            "cap",
            placeholder="None",
            help="For the RMSE at the last step, any longer time counts as this.",
        )
    if names_a_file(at):
        raise TirpError("Type elapsed times, or the word visits, and not a file's name.", "at")
    # A model trained here knows its own groups, but a model file does not.
    train = workspace.train if workspace.model_uploaded else None
    taus, ws = _papers_settings(is_rule=not model.calibrated)
    return EvaluationSettings(threshold, silence, horizon, at, gap, cap, taus, ws, train)


def _papers_settings(is_rule: bool) -> tuple[tuple[int, ...], tuple[str, ...]]:
    label = "Show the papers' tau and w table"
    if not (is_rule or remember(st.toggle, label, key="evaluate.papers", default=False, help=PROTOCOL)):
        return (), ()
    taus = _typed("Run lengths (tau), in steps", "tau", placeholder="2, 3, 10", help=PROTOCOL) or ""
    ws = _typed(
        "Tolerances (w)", "w", placeholder="10, 20 and 30 steps", help="Durations, with commas between."
    )
    runs = taus.replace(",", " ").split()
    if not all(map(str.isdecimal, runs)):
        raise TirpError("Run lengths are whole numbers with commas between them, such as 2, 3, 10.")
    return tuple(map(int, runs)) or TAUS, tuple(filter(str.strip, (ws or "").split(",")))


def _typed(label: str, name: str, **options: Any) -> str | None:
    return remember(st.text_input, label, key=f"evaluate.{name}", default="", **options).strip() or None
