"""Tune: try aggregations and thresholds on out-of-fold forecasts, without training again."""

from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st

from tirp_app.screens import tuning_form
from tirp_app.state import analyses
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import escape, message
from tirp_app.ui.navigation import link
from tirp_app.ui.requirements import require_model
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import chart, dropdown, entity_dropdown, heading, switch, table
from tirp_core.evaluation.tuner import PARAMETERS, Trial, Tuner
from tirp_core.views.tuning import (
    FIGURES,
    PARAMETER_NAMES,
    entity_curve,
    heat_map,
    in_words,
    side_by_side,
    sweep_chart,
)

BENCH, MOST_PINS = "tune.bench", 4
HEADLINES = {
    "auroc": "AUROC",
    "average_precision": "Avg. precision",
    "events_caught": "Events caught",
    "false_alarms": "False alarms",
    "papers_auroc": "Papers' AUROC",
}


@dataclass
class Bench:
    """The tuner of one version of the workspace, and the visitor's pins."""

    version: int
    tuner: Tuner
    pins: list[Trial] = field(default_factory=list)


def open_bench() -> Bench:
    if BENCH not in workspace.settings or workspace.settings[BENCH].version != workspace.version:
        train = tuning_form.training_data(workspace, model)
        if train is None:
            st.info("A model file holds no data. To tune this model, upload the data that it was trained on.")
            link("data", "Upload the training data")
            st.stop()
        tuner = run_job("Tuning", partial(analyses.tuner, workspace.results, train))
        if tuner is None:
            st.caption("Tuning needs forecasts of training entities by models that have not seen them.")
            st.stop()
        workspace.settings[BENCH] = Bench(workspace.version, tuner)
    return workspace.settings[BENCH]


def show_actions() -> None:
    can_pin = trial not in bench.pins and len(bench.pins) < MOST_PINS
    hint = f"Keep this setting, to compare up to {MOST_PINS} side by side."
    st.button(
        "Pin",
        icon=":material/keep:",
        on_click=bench.pins.append,
        args=[trial],
        disabled=not can_pin,
        help=hint,
    )
    st.button("Reset", icon=":material/undo:", on_click=tuning_form.reset, args=[workspace])
    code = st.popover("Copy", icon=":material/code:", key="tune.code", on_change="rerun")
    if code.open:
        with code.container(width=620):
            tuning_form.show_code(workspace, model, trial.aggregation)
    training = workspace.is_training
    wait = "Another model is being trained, and will take this one's place." if training else None
    if st.button("Apply to the model", type="primary", disabled=trial == own or training, help=wait):
        workspace.set_model(tuner.tuned(trial.aggregation))
        bench.version = workspace.version
        st.toast(f"The model now uses: {escape(in_words(trial.aggregation))}.")
        st.rerun()


def show_figures() -> None:
    now, before = tuner.figures(trial), tuner.figures(own)
    for column, (name, label) in zip(st.columns(len(HEADLINES)), HEADLINES.items(), strict=True):
        measure, change, is_cost = FIGURES[name], now[name] - before[name], name == "false_alarms"
        moved = abs(change) > 0
        column.metric(
            label,
            measure.number(now[name]),
            measure.number(change, signed=True) if moved else "as the model",
            delta_color="off" if not moved else "blue" if (change > 0) != is_cost else "orange",
            delta_arrow="auto" if moved else "off",
            help=f"{measure.meaning} Below it is the change from the model's own setting.",
        )
    clock = tuner.clock
    kind = "risk" if trial.aggregation.is_learned else "score (not a calibrated risk)"
    st.caption(
        f"The clock alone has AUROC {clock['auroc'].value:.3f} and average precision "
        f"{clock['average_precision'].value:.3f}. The alarm is on at a {kind} above {now['threshold']:.3f}."
    )


def show_doubts() -> None:
    found = (*tuner.tuning.notices, *tuner.evaluation(own).notices)
    doubts = [message(notice) for notice in found if notice.kind in ("optimistic", "few_events")]
    chosen = trial.aggregation.patterns
    if chosen and chosen != tuple(range(len(chosen))):
        doubts.append("The chosen patterns were selected on all these entities, which flatters them.")
    if doubts:
        st.warning(" ".join(doubts))


def show_entity() -> None:
    cohort, result = tuner.tuning.cohort, tuner.evaluation(trial)
    caught = tuner.evaluation(own).alarms.catches
    first = cohort.ids[result.steps.entity[caught[0] if len(caught) else 0]]
    entity = entity_dropdown(
        "tune.entity", cohort, result.steps.entities, revealed=True, default=first, width=240
    )
    others = {
        name: tuner.evaluation(other)
        for name, other in compared.items()
        if other.aggregation != trial.aggregation
    }
    chart(entity_curve(result, entity, others), "tuning-curve")


def show_pins() -> None:
    if not bench.pins:
        st.caption("Press Pin to keep a setting here, beside the model's own.")
        return
    table(side_by_side(tuner, compared), "pinned-settings", height="content")
    with st.container(horizontal=True):
        for number, pin in enumerate(bench.pins, 1):
            st.button(f"Remove pin {number}", type="tertiary", on_click=bench.pins.remove, args=[pin])


def show_sweep() -> None:
    how = trial.aggregation
    idle = {"weight": not replace(how, weight="support").is_weighted, "top_share": how.rule != "top_share"}
    parameter = dropdown(
        "Parameter to sweep",
        "tune.parameter",
        [name for name in PARAMETERS if not idle.get(name)],
        default="threshold",
        format_func=lambda name: f"Vary: {PARAMETER_NAMES[name].lower()}",
        width=240,
    )
    swept = run_job(
        "The sweep",
        lambda progress: tuner.sweep(trial, parameter, progress=progress),
        inputs=(trial, parameter),
    )
    if swept is not None:
        chart(sweep_chart(swept, model.grid_.axis), f"sweep-{parameter}")
        with st.expander("All figures of the sweep"):
            table(swept, f"sweep-{parameter}")


def show_heat_map() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        area = switch("Area", "tune.area", ["auroc", "auprc"], format_func=str.upper)
        st.caption("The papers' protocol. In brackets is what random scores get.")
    papers = workspace.cached(("tau by w", trial), lambda: tuner.tau_by_w(trial))
    chart(heat_map(papers, area, tuner.evaluation(trial).unit), "tau-by-w")


bar = heading("Tune", width="stretch")
model, workspace = require_model(), current()
bench = open_bench()
tuner = bench.tuner
sampled = " ".join(message(notice) for notice in tuner.tuning.notices if notice.kind == "sampled")
judged = f"Out-of-fold forecasts of {len(tuner.tuning.cohort):,} training entities."
st.caption(f"{judged} The test data is kept for Evaluate. {sampled}")
controls, results = st.columns([1, 3.1], gap="medium")
with controls:
    trial = tuning_form.choose_trial(workspace, model, tuner)
own = replace(trial, aggregation=model.aggregation_)
compared = {"The model": own, **{f"Pin {number}": pin for number, pin in enumerate(bench.pins, 1)}}
with results:
    show_figures()
    show_doubts()
    show_tabs(
        "tune.tab",
        {"One entity": show_entity, "Pinned": show_pins, "Sweep": show_sweep, "Tau by w": show_heat_map},
    )
with bar:
    show_actions()
