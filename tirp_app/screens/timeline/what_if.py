"""The panel that edits an entity's intervals."""

import math

import streamlit as st

from tirp_app.screens.timeline.choice import Viewing
from tirp_app.ui.messages import user_errors
from tirp_app.ui.requirements import require_model
from tirp_core.views.player import Timeline, timeline_of
from tirp_core.views.player.what_if import edited

NEW = -1


def editor(shown: Viewing, timeline: Timeline, clicked: int | None, revealed: bool) -> list[int]:
    """Offers only what is seen at the current time. Gives the intervals to outline."""
    record, axis = timeline.record, timeline.record.grid.axis
    tc = timeline.tc[shown.place.step]
    until = timeline.tc[-1] if revealed else tc
    labels = {NEW: "A new interval"} | {
        bar: f"{record.label(record.symbols[record.symbol[bar]])} from {axis.label(record.start[bar])}"
        for bar in reversed(range(record.start.searchsorted(until)))
    }
    key = f"interval {id(timeline)}"
    if clicked is not None:
        st.session_state[key] = clicked
    st.markdown("**What if** the record were different?")
    st.caption("This is the model's response to an edit, not the effect of a treatment.")
    bar = st.selectbox(
        "Interval (or click one)", list(labels), format_func=labels.__getitem__, key=key, persist_state="page"
    )

    if bar == NEW:
        patterns = require_model().patterns_
        code = record.code[patterns[0].symbols[0]] if patterns else 0
        start, end = max(timeline.data["axis"]["start"], tc - 4 * record.grid.step), tc
    else:
        code, start, end = int(record.symbol[bar]), record.start[bar], record.end[bar]
    is_open = bar != NEW and end >= until
    with st.form(f"edit {key} {bar} {until}", border=False):
        symbol = st.selectbox("State", record.symbols, code, format_func=record.label)
        with st.container(horizontal=not axis.dated):
            first = st.text_input("Start", axis.label(start))
            last = st.text_input(
                "End", "" if is_open else axis.label(end), placeholder="as recorded" if is_open else "open"
            )
        with st.container(horizontal=True):
            apply = st.form_submit_button("Add" if bar == NEW else "Change", type="primary")
            remove = st.form_submit_button("Remove", disabled=bar == NEW)
    if apply or remove:
        with user_errors():
            added = None
            if apply:
                blank = end if is_open else math.inf
                added = (
                    symbol,
                    axis.moment(first, "Start"),
                    axis.moment(last, "End") if last.strip() else blank,
                )
            cohort = edited(record, remove=None if bar == NEW else bar, add=added)
            shown.edited = timeline_of(require_model(), cohort, shown.entity).over(shown.original())
            st.rerun()
    if st.button("Undo all edits", icon=":material/undo:", type="tertiary", disabled=shown.edited is None):
        shown.edited = None
        st.rerun()
    return [] if bar == NEW else [bar]
