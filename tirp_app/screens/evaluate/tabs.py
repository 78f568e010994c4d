"""What the Evaluate page shows of an evaluation."""

import pandas as pd
import streamlit as st
lazy from plotly.graph_objects import Figure

from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape, say
from tirp_app.ui.widgets import chart, chart_row, dropdown, table
from tirp_core.cohort.attributes import attributes
from tirp_core.evaluation import MEASURES, Evaluation, wording
from tirp_core.evaluation.verdict import verdict
from tirp_core.views.evaluation import CHARTS, PROTOCOL, headlines, subgroup_charts, why_not
from tirp_core.views.theme import plain
from tirp_core.views.words import Words


def show_verdict(result: Evaluation) -> None:
    judged = verdict(result)
    text = "\n".join([f"**{say(judged.headline)}**", *(f"- {say(reason)}" for reason in judged.reasons)])
    (st.success if judged.is_favourable else st.warning)(text)


def show_headlines(result: Evaluation) -> None:
    names = headlines(result)
    for column, name in zip(st.columns(len(names)), names, strict=True):
        measure, figure = MEASURES[name], result.measures[name]
        with column.container(border=True, gap=None, height="stretch"):
            st.metric(say(result.label(name)), measure.number(figure.value), help=say(measure.meaning))
            clock = f"Clock alone: {measure.number(result.clock[name].value)}"
            st.caption("  \n".join(filter(None, [escape(measure.interval(figure)), clock])))


def show_summary(result: Evaluation) -> None:
    if result.shows_papers:
        st.caption(f"**The papers' protocol.** {PROTOCOL}")
        table(wording.papers(result), "papers-protocol", height="content")
    words, figures = current().words, result.readable()
    meanings = [words.say(MEASURES[name].meaning) for name in result.measures]
    worded = figures.assign(Measure=figures["Measure"].map(words.say), Meaning=meanings)
    table(worded, "evaluation", height="content")


def show_charts(result: Evaluation, names: tuple[str, ...]) -> None:
    for first in range(0, len(names), 2):
        for column, name in zip(st.columns(2), names[first : first + 2], strict=False):
            with column.container(gap=None):
                st.markdown(f"**{CHARTS[name].title}**")
                reason = why_not(result, name)
                st.caption(say(reason or CHARTS[name].caption))
                if not reason:
                    chart(_in_own_words(CHARTS[name].draw(result)), name)


def _in_own_words(figure: Figure) -> Figure:
    words = current().words
    as_text = Words(plain(words.entity), plain(words.event))
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        axis.title.text = as_text.say(axis.title.text or "")
    return figure


def show_timing(result: Evaluation) -> None:
    show_charts(
        result, ("accuracy_by_horizon", "calibration_by_horizon", "accuracy_by_elapsed", "time_error")
    )
    for name, parts in {"by-horizon": result.by_horizon, "by-elapsed-time": result.by_elapsed}.items():
        if len(parts) > 1:
            _breakdown(wording.breakdown(parts, result.unit), name)
    if result.by_elapsed["small"].any():
        st.caption(escape(wording.SMALL))


def show_subgroups(result: Evaluation) -> None:
    if not (known := attributes(result.cohort)):
        st.caption(say("Subgroups need an attribute of each entity, such as age, or times that are dates."))
        return
    by = dropdown(
        "Subgroups by",
        "evaluate.subgroups",
        known,
        label_visibility="visible",
        width=320,
        help="A variable that changes counts by its first value. The period is when the record began.",
    )
    groups = current().cached(("subgroups", result, by), lambda: result.subgroups(by))
    _breakdown(wording.breakdown(groups, result.unit, by), "subgroups")
    if groups["small"].any():
        st.caption(escape(wording.SMALL))
    chart_row({f"subgroups-{name}": made for name, made in subgroup_charts(result, groups).items()})
    st.caption("The dotted line is the figure of the whole cohort.")


def _breakdown(text: pd.DataFrame, name: str) -> None:
    table(text.rename(columns={"Entities": current().words.say("Entities")}), name, height="content")
