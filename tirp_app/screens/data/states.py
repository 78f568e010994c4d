"""The States tab: how each variable is cut into states."""

import re
from typing import Any

import numpy as np
import streamlit as st

from tirp_app.screens.training_form import chosen_abstraction, grid_and_horizon, typed
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import bullets, escape, message, say, user_errors
from tirp_app.ui.requirements import require_data
from tirp_app.ui.widgets import chart, entity_dropdown, remember, table
from tirp_core.abstraction import METHODS, Abstraction, find_giveaways
from tirp_core.abstraction.cuts import MOST_STATES
from tirp_core.cohort import Cohort, fit_grid
from tirp_core.errors import TirpError
from tirp_core.progress import Progress
from tirp_core.views.abstraction import distribution_figure, entity_figure

METHOD_NAMES = {
    "tails": "Finer at the extremes",
    "sax": "Normal quantiles (SAX)",
    "td4c": "By outcome (TD4C)",
}
DEFAULTS = Abstraction()


def fitted_abstraction(cohort: Cohort) -> Abstraction | None:
    """The abstraction that training would fit with today's settings. Until it is ready, the page stops.

    Intervals need one only if a symbol gives the outcome away.
    """
    workspace = current()
    chosen = chosen_abstraction(workspace)
    step, horizon = typed(workspace, "step"), typed(workspace, "horizon")
    if not cohort.is_raw and not workspace.cached(
        ("giveaways", step), lambda: find_giveaways(cohort, fit_grid(cohort, step))
    ):
        return None

    def work(progress: Progress) -> Abstraction:
        progress("Finding each variable's states", 0.3)
        return chosen.fit(cohort, *grid_and_horizon(cohort, step, horizon))

    return run_job("Abstraction", work, inputs=(chosen.to_json(), step, horizon)) or st.stop()


def show_states() -> None:
    cohort = require_data()
    if not cohort.is_raw:
        st.caption("This data is already intervals, so there is nothing to cut into states.")
    else:
        if current().model is not None:
            st.caption("The model in use keeps the states it was trained with. Train again to use a change.")
        _general_settings()
    if abstraction := fitted_abstraction(cohort):
        _giveaways(abstraction)
        if cohort.is_raw:
            _variables(cohort, abstraction)
    _one_record(cohort, abstraction)


def _one_record(cohort: Cohort, abstraction: Abstraction | None) -> None:
    st.subheader("One record as intervals", anchor=False)
    entity = entity_dropdown("prepare.entity", cohort, np.arange(len(cohort)), revealed=False, width=260)
    own = cohort.select([entity])
    chart(entity_figure(abstraction.transform(own) if abstraction else own, entity), "entity")


def _variables(cohort: Cohort, abstraction: Abstraction) -> None:
    summary = abstraction.summary()
    if summary.empty:
        st.warning(say("No variable is measured for enough entities to be used."))
        return
    controls, picture = st.columns([1, 3], gap="medium")
    with controls:
        variables = summary["variable"].tolist()
        repeated = summary["measurements"].idxmax()
        variable = remember(
            st.selectbox, "Variable", key="prepare.variable", default=variables[repeated], options=variables
        )
        _variable_settings(cohort, summary.iloc[variables.index(variable)])
    with picture:
        rule = abstraction.variables_.get(variable)
        drawn = current().cached(
            ("distribution", variable, rule), lambda: distribution_figure(cohort, variable, rule)
        )
        chart(drawn, "distribution")

    if others := [notice for notice in abstraction.notices_ if notice.kind != "giveaway"]:
        st.caption(bullets(others))
    shown = [
        "variable",
        "kind",
        "entities",
        "measurements",
        "cut_points",
        "stale_after",
        "intervals_per_entity",
        "note",
    ]
    headings = {name: current().words.say(name.replace("_", " ").capitalize()) for name in shown}
    table(summary[shown].rename(columns=headings), "variables")


def _general_settings() -> None:
    def ask(widget: Any, label: str, name: str, **options: Any) -> None:
        remember(widget, label, key=f"prepare.{name}", default=getattr(DEFAULTS, name), **options)

    method, states, budget, trend = st.columns(4, vertical_alignment="bottom")
    with method:
        ask(
            st.selectbox,
            "Method",
            "method",
            options=METHODS,
            format_func=lambda name: METHOD_NAMES.get(name, name.replace("_", " ").capitalize()),
            help=say("How cut points are found (temporal abstraction). Only training entities have a say."),
        )
    with states:
        ask(
            st.number_input,
            "States a variable",
            "states",
            min_value=2,
            max_value=MOST_STATES,
            value=None,
            placeholder="Adapts to the data",
        )
    with budget:
        ask(
            st.number_input,
            say("Intervals an entity"),
            "budget",
            min_value=1,
            step=100,
            help="Past this average, noisy variables are smoothed and the least telling ones are left out.",
        )
    with trend:
        ask(st.toggle, "Add trends", "trend", help="Falling, steady and rising, as states of their own.")


def _giveaways(abstraction: Abstraction) -> None:
    settings = current().settings
    allowed = list(abstraction.allow)
    if not abstraction.giveaways_ and not allowed:
        return

    with st.container(border=True):
        for notice in abstraction.notices_:
            if notice.kind == "giveaway":
                st.warning(message(notice))
        chosen = []
        for name in sorted({*abstraction.giveaways_, *allowed}):
            label = f"Allow {escape(name)}: it is known at the time, not filled in afterwards"
            if remember(st.checkbox, label, key=f"prepare.allow {name}", default=name in allowed):
                chosen.append(name)
        if chosen != sorted(allowed):
            settings["prepare.allow"] = chosen
            st.rerun()
        if current().patterns is not None:
            st.caption("Training with uploaded patterns also allows every symbol that they name.")


def _variable_settings(cohort: Cohort, row: Any) -> None:
    def cut_points(text: str) -> list[float]:
        listed = text.replace(",", ".") if ";" in text else text
        if unsure := re.search(r"(?:^|\s)(-?\d+),(\d+),?(?:\s|$)", listed):
            whole, rest = unsure.groups()
            raise TirpError(
                f"'{whole},{rest}' is one cut point or two. Write {whole}.{rest} or {whole}, {rest}."
            )
        try:
            cuts = sorted({float(part) for part in re.split(r"[,;\s]+", listed) if part})
        except ValueError:
            raise TirpError(
                f"Cut points are numbers with commas between, such as 2, 4.5, not '{text}'."
            ) from None
        Abstraction(cut_points={row.variable: cuts}).check()
        return cuts

    def duration(text: str) -> str:
        cohort.axis.duration(text, "How long a value holds")
        return text

    if row.kind.endswith("number"):
        hint = "Your own thresholds, such as 2, 4. Clear the field for the automatic ones."
        _own_value("Cut points", "cut_points", row, cut_points, hint)
    if not row.kind.startswith("fixed"):
        hint = "With no new measurement in this time, the state ends."
        _own_value("A value holds for", "stale_after", row, duration, hint)
    if row.note:
        st.caption(f"Not used: {escape(row.note)}.")


def _own_value(label: str, name: str, row: Any, parse: Any, hint: str) -> None:
    """A field whose text, once it is valid, overrides one variable's automatic value."""
    settings = current().settings
    key = f"prepare.{name} of {row.variable}"
    text = remember(st.text_input, label, key=key, default="", placeholder=row[name], help=hint).strip()
    before = settings.get(f"prepare.{name}", {})
    with user_errors():
        own = {variable: value for variable, value in before.items() if variable != row.variable}
        own |= {row.variable: parse(text)} if text else {}
        if own != before:
            settings[f"prepare.{name}"] = own
            st.rerun()
