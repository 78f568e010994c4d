"""The Tune page's controls. They start from the model's own setting, and again whenever the model changes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from tirp_app.state.workspace import Workspace
from tirp_app.ui.messages import escape, user_errors
from tirp_app.ui.widgets import remember
from tirp_core.evaluation.papers_protocol import TAUS, W_STEPS
from tirp_core.evaluation.tuner import Trial, Tuner
from tirp_core.model import WEIGHTS, Aggregation
from tirp_core.model.aggregation import MOST_SMOOTHING
from tirp_core.model.explain.attribution import describe
from tirp_core.views.trade_off import rate_unit
from tirp_core.views.tuning import PARAMETER_NAMES, RULE_NAMES, WEIGHT_NAMES

_MOST_LISTED = 1_000
_GOALS = {
    "automatic": "Automatic",
    "alarm_rate": "At most so many alarms",
    "catch": "Catch a share of events",
    "threshold": "At a threshold",
}


def reset(workspace: Workspace) -> None:
    workspace.settings.forget("tune.form.")


def use_threshold(workspace: Workspace, threshold: float) -> None:
    """Put a clicked threshold into the controls."""
    workspace.settings[_key(workspace, "goal")] = "threshold"
    workspace.settings[_key(workspace, "threshold")] = min(1.0, max(0.0, float(f"{threshold:.3g}")))


def _key(workspace: Workspace, name: str) -> str:
    # Tau and w judge the model and are no part of it, so they outlast a change of it.
    return f"tune.form.{name}" if name in ("tau", "w") else f"tune.form.{name}.{workspace.version}"


class TuningForm:
    def __init__(self, workspace: Workspace, tuner: Tuner) -> None:
        self.workspace, self.tuner, self.own = workspace, tuner, tuner.model.aggregation_

    def trial(self) -> Trial:
        alarm = self._alarm()
        rule = self._control(
            st.selectbox,
            "rule",
            self.own.rule,
            options=self.tuner.rules,
            format_func=RULE_NAMES.get,
            help="The scorecard gives a risk. The papers' rules combine patterns under way into a score.",
        )
        how = Aggregation(rule, **alarm)
        if not how.is_learned:
            how = self._weighted(replace(how, patterns=self._patterns()))
        smoothing = self._control(
            st.number_input,
            "smoothing",
            self.own.smoothing,
            min_value=1,
            max_value=MOST_SMOOTHING,
            help="The forecast is averaged over so many steps, up to the current one.",
        )
        with st.expander("The papers' protocol"):
            return Trial(replace(how, smoothing=smoothing), *self._tau_and_w())

    def _control(
        self, widget: Callable[..., Any], name: str, default: Any, label: str = "", **options: Any
    ) -> Any:
        key = _key(self.workspace, name)
        return remember(widget, label or PARAMETER_NAMES[name], key=key, default=default, **options)

    def _alarm(self) -> dict[str, Any]:
        own, figures = self.own, self.tuner.figures(self.tuner.own)
        goal = self._control(
            st.selectbox,
            "goal",
            next((name for name in _GOALS if getattr(own, name, None) is not None), "automatic"),
            "Alarm",
            options=list(_GOALS),
            format_func=_GOALS.get,
            help="Automatic weighs the events caught beyond the clock's against the false alarms.",
        )
        if goal == "threshold":
            usual = float(f"{figures['threshold']:.3g}") if own.threshold is None else float(own.threshold)
            limits: dict[str, Any] = {"min_value": 0.0, "max_value": 1.0, "step": 0.01, "format": "%g"}
            return {goal: self._control(st.number_input, goal, usual, **limits, help="From 0 to 1.")}
        if goal == "catch":
            usual = 80.0 if own.catch is None else 100.0 * own.catch
            limits = {"min_value": 0.0, "max_value": 100.0, "step": 5.0, "format": "%g"}
            typed = self._control(st.number_input, goal, usual, "Events to catch (%)", **limits)
            return {goal: own.catch if own.catch and typed == usual else typed / 100}
        if goal == "alarm_rate":
            rate = rate_unit(self.tuner.grid, self.workspace.words)
            usual = float(f"{figures['alarms'] * rate.per_100_steps:.2g}")
            if own.alarm_rate is not None:
                usual = float(own.alarm_rate * rate.per_setting)
            limits = {"min_value": 0.0, "step": 0.05, "format": "%g"}
            typed = self._control(st.number_input, goal, usual, escape(rate.label), **limits)
            return {goal: own.alarm_rate if own.alarm_rate and typed == usual else typed / rate.per_setting}
        return {}

    def _weighted(self, how: Aggregation) -> Aggregation:
        if replace(how, weight=WEIGHTS[-1]).is_weighted:
            choices: dict[str, Any] = {"options": WEIGHTS, "format_func": WEIGHT_NAMES.get}
            how = replace(how, weight=self._control(st.selectbox, "weight", self.own.weight, **choices))
        if how.rule == "top_share":
            limits: dict[str, Any] = {"min_value": min(0.01, self.own.top_share), "max_value": 1.0}
            share = self._control(
                st.slider, "top_share", float(self.own.top_share), **limits, format="percent"
            )
            how = replace(how, top_share=share)
        return how

    def _patterns(self) -> tuple[int, ...] | None:
        own, count, model = self.own.patterns, self.tuner.patterns, self.tuner.model
        is_leading = own is None or own == tuple(range(len(own)))
        best = len(own) if own and is_leading else count
        slider, names = st.container(), self.tuner.tuning.cohort
        # Patterns in words are too long for the column of controls.
        picker = st.popover("Or choose patterns", width="stretch")
        picked = self._control(
            picker.multiselect,
            "picked",
            [] if is_leading else list(own or ()),
            "Or only these patterns",
            options=sorted({*range(min(count, _MOST_LISTED)), *(own or ())}),
            format_func=lambda position: f"{position + 1}. {describe(model.patterns_[position], names)}",
            width=640,
        )
        if count > 1:
            with slider:
                limits: dict[str, Any] = {"min_value": 1, "max_value": count, "disabled": bool(picked)}
                best = self._control(st.slider, "patterns", best, **limits, help="In order of selection.")
        return tuple(sorted(picked)) or (tuple(range(best)) if best < count else None)

    def _tau_and_w(self) -> tuple[int, float | None]:
        axis = self.tuner.grid.axis
        hint = "The papers' alarm needs so many steps in a row above the threshold."
        tau = self._control(st.number_input, "tau", TAUS[0], min_value=1, max_value=10_000, help=hint)
        usual = axis.setting(W_STEPS[0] * self.tuner.grid.step)
        hint = "The papers' alarm is true if the event comes this close to its estimate."
        w = self._control(st.text_input, "w", usual, help=hint)
        with user_errors():
            return tau, axis.duration(w.strip() or usual, "The tolerance")
        return tau, None
