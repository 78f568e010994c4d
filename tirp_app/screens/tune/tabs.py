"""The Tune page's figures and tabs."""

from dataclasses import dataclass, replace

import streamlit as st

from tirp_app.screens.out_of_fold import apply_pressed
from tirp_app.screens.tune import form
from tirp_app.state.workspace import Workspace
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import escape, message, say
from tirp_app.ui.widgets import chart, dropdown, entity_dropdown, pressed, reveal_outcome, switch, table
from tirp_core.evaluation.tuner import PARAMETERS, Trial, Tuner
from tirp_core.evaluation.wording import alarm_rule
from tirp_core.model import Aggregation
from tirp_core.views import sentences
from tirp_core.views.trade_off import Rate, rate_unit, trade_off_chart, trade_off_table
from tirp_core.views.tuning import (
    FIGURES,
    PARAMETER_NAMES,
    entity_curve,
    heat_map,
    in_words,
    side_by_side,
    sweep_chart,
)

_HEADLINES = {
    "auroc": "AUROC",
    "events_caught": "Events caught",
    "early_events_caught": "Early ones",
    "late_events_caught": "Late ones",
}
_CLICKS = "trade-off clicks"
_EVENTS = {"All events": "events_caught", "Early": "early_events_caught", "Late": "late_events_caught"}


@dataclass(frozen=True)
class TuningTabs:
    workspace: Workspace
    tuner: Tuner
    trial: Trial

    @property
    def own(self) -> Trial:
        """The model's setting, judged as the trial is."""
        return replace(self.trial, aggregation=self.tuner.model.aggregation_)

    @property
    def compared(self) -> dict[str, Trial]:
        pins = {f"Pin {number}": pin for number, pin in enumerate(self.workspace.pins, 1)}
        return {"The model": self.own, **pins}

    @property
    def rate(self) -> Rate:
        return rate_unit(self.tuner.grid, self.workspace.words)

    def apply(self, how: Aggregation) -> None:
        self.workspace.set_model(self.tuner.tuned(how))
        st.toast(f"The model now uses: {escape(in_words(how))}.")
        st.rerun()

    def figures(self) -> None:
        now, before = self.tuner.figures(self.trial), self.tuner.figures(self.own)
        labels = _HEADLINES | {"alarms": self.rate.label}
        metrics = st.container(horizontal=True, horizontal_alignment="distribute")
        for name, label in labels.items():
            is_cost = name == "alarms"
            measure, scale = FIGURES[name], self.rate.per_100_steps if is_cost else 1
            change = scale * (now[name] - before[name])
            moved = abs(change) > 0
            metrics.metric(
                escape(label),
                measure.number(scale * now[name]),
                measure.number(change, signed=True) if moved else "as the model",
                delta_color="off" if not moved else "blue" if (change > 0) != is_cost else "orange",
                delta_arrow="auto" if moved else "off",
                help=None if is_cost else say(measure.meaning),
                width="content",
            )
        alarm = escape(alarm_rule(self.tuner.evaluation(self.trial)))
        st.caption(
            f"{alarm} The clock alone, which knows only how long a record has run, "
            f"has AUROC {self.tuner.clock['auroc'].value:.3f}."
        )

    def doubts(self) -> None:
        found = (*self.tuner.tuning.notices, *self.tuner.evaluation(self.own).notices)
        doubts = [message(notice) for notice in found if notice.kind in ("optimistic", "few_events")]
        chosen = self.trial.aggregation.patterns
        if chosen and chosen != tuple(range(len(chosen))):
            doubts.append(
                say("The chosen patterns were selected on all these entities, which flatters them.")
            )
        doubts = [*map(escape, sentences.cautions(self.tuner.model, self.workspace.words)), *doubts]
        if doubts:
            st.warning(" ".join(doubts))

    def alarms(self) -> None:
        result, rate = self.tuner.evaluation(self.trial), self.rate
        with st.container(horizontal=True, vertical_alignment="center"):
            events = switch("Events", "tune.events", _EVENTS)
            early = escape(self.tuner.grid.axis.in_words(result.alarms.early_until))
            st.caption(f"Click a point to use its threshold. Early events come within {early} of the start.")
        curve = self.workspace.cached(("trade-off", self.trial, rate), lambda: trade_off_table(result, rate))
        title = "Events caught" if events == "All events" else f"{events} events caught"
        drawn = trade_off_chart(curve, _EVENTS[events], title, rate, result.threshold)
        # A new key forgets the click once it has been taken.
        key = f"trade-off {st.session_state.get(_CLICKS)}"
        clicked = chart(drawn, "trade-off", key=key, on_select="rerun", selection_mode="points")
        for point in clicked.selection.points:
            if "customdata" in point:
                form.use_threshold(self.workspace, point["customdata"])
                st.session_state[_CLICKS] = st.session_state.get(_CLICKS, 0) + 1
                st.rerun()

    def entity(self) -> None:
        result = self.tuner.evaluation(self.trial)
        with st.container(horizontal=True, vertical_alignment="center"):
            picker, revealed = st.container(width=240), reveal_outcome()
        with picker:
            entity = entity_dropdown("tune.entity", result.cohort, result.steps.entities, revealed=revealed)
        others = {
            name: self.tuner.evaluation(other)
            for name, other in self.compared.items()
            if other.aggregation != self.trial.aggregation
        }
        chart(entity_curve(result, entity, others, revealed=revealed), "tuning-curve")

    def pins(self) -> None:
        pins = self.workspace.pins
        if not pins:
            st.caption("Press Pin to keep a setting here, beside the model's own.")
            return
        with st.container(horizontal=True):
            for number, pin in enumerate(pins, 1):
                is_same = pin.aggregation == self.own.aggregation
                if apply_pressed(self.workspace, f"Apply pin {number}", is_same=is_same):
                    self.apply(pin.aggregation)
                if pressed(f"Remove pin {number}", f"remove pin {hash(pin)}", type="tertiary"):
                    pins.remove(pin)
                    st.rerun()
        figures = side_by_side(self.tuner, self.compared)
        figures["Measure"] = figures["Measure"].map(self.workspace.words.say)
        table(figures, "pinned-settings", height="content")
        st.caption("In the papers' protocol chance is not 0.5. **Tau by w** shows what random scores get.")

    def sweep(self) -> None:
        trial, how = self.trial, self.trial.aggregation
        idle = {
            "weight": not replace(how, weight="support").is_weighted,
            "top_share": how.rule != "top_share",
            "patterns": how.is_learned,
        }
        parameter = dropdown(
            "Parameter to sweep",
            "tune.parameter",
            [name for name in PARAMETERS if not idle.get(name)],
            format_func=lambda name: f"Vary: {PARAMETER_NAMES[name].lower()}",
            width=240,
        )
        swept = run_job(
            "The sweep",
            lambda progress: self.tuner.sweep(trial, parameter, progress=progress),
            inputs=(trial, parameter),
            on=["train", "model"],
        )
        if swept is not None:
            chart(sweep_chart(swept, self.tuner.grid.axis), f"sweep-{parameter}")
            with st.expander("All figures of the sweep"):
                table(swept, f"sweep-{parameter}")

    def papers(self) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            area = switch("Area", "tune.area", ["auroc", "auprc"], format_func=str.upper)
            st.caption("The papers' protocol. In brackets is what random scores get.")
        papers = self.workspace.cached(("tau by w", self.trial), lambda: self.tuner.tau_by_w(self.trial))
        chart(heat_map(papers, area, self.tuner.evaluation(self.trial).unit), "tau-by-w")
