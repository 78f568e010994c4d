"""The bar that edits an entity's record, and the list of its edits."""

import math

import numpy as np
import streamlit as st

from tirp_app.screens.timeline.choice import Viewing
from tirp_app.screens.timeline.player import Asked
from tirp_app.ui.messages import escape, user_errors
from tirp_app.ui.widgets import row
from tirp_core.errors import TirpError
from tirp_core.views.player import Timeline
from tirp_core.views.player.what_if import Edit, Interval, IntervalEdit, ValueEdit, in_words

ADD, CHANGE, VALUE = "Add an interval", "Change an interval", "Change a value"
_KIND = "what_if kind"


def editor(shown: Viewing, timeline: Timeline, asked: Asked, revealed: bool) -> list[int]:
    """Offers only what is seen at the current time. Gives the intervals to outline."""
    form = _Form(shown, timeline, revealed)
    if asked.bar is not None and st.session_state.get(_KIND) != VALUE:
        st.session_state[_KIND], st.session_state[form.interval_key] = CHANGE, asked.bar
    if asked.variable in form.measured and st.session_state.get(_KIND) == VALUE:
        st.session_state[form.key("variable")] = asked.variable
        st.session_state[form.key(f"time of {asked.variable}")] = asked.time

    with st.container(gap="xsmall"), user_errors():
        bar, listing = row(vertical_alignment="center"), row(vertical_alignment="center")
        with listing:
            _list_edits(shown, timeline)
        with bar:
            kinds = {ADD: form.add, CHANGE: form.change} | ({VALUE: form.value} if form.measured else {})
            kind = st.selectbox(
                "Kind of edit", list(kinds), key=_KIND, label_visibility="collapsed", width=170
            )
            edit = kinds[kind]()
        # A second click on a button must not make its edit twice.
        if edit is not None and edit not in shown.edits[-1:]:
            shown.edit((*shown.edits, edit))
            st.rerun()
    return form.outlined


def _list_edits(shown: Viewing, timeline: Timeline) -> None:
    st.caption("The model's response to an edit, not the effect of a treatment.", width="content")
    for position, edit in enumerate(shown.edits):
        label = escape(in_words(edit, timeline.record))
        key = f"take back {position} {hash(shown.edits)}"
        if st.button(label, key, "Take this edit back", icon=":material/close:", type="tertiary"):
            shown.edit(shown.edits[:position] + shown.edits[position + 1 :])
            st.rerun()


class _Form:
    """Each kind of edit's fields. Its method gives the edit once a button asks for it."""

    def __init__(self, shown: Viewing, timeline: Timeline, revealed: bool) -> None:
        self.record, self.axis, self.data = timeline.record, timeline.record.grid.axis, timeline.data
        self.tc = timeline.tc[shown.place.step]
        self.until = timeline.tc[-1] if revealed else self.tc
        self.outlined: list[int] = []
        rules = self.record.rules
        self.measured = {
            lane["name"]: lane
            for lane in self.data["lanes"]
            if lane["name"] in rules and rules[lane["name"]].cuts is not None
        }
        self._visit = shown.place.visit
        # Every edit renumbers the intervals, so it empties their box.
        self.interval_key = self.key(f"interval {hash(shown.edits)}")

    def key(self, name: str) -> str:
        return f"what_if {name} {self._visit}"

    def add(self) -> Edit | None:
        start = max(self.data["axis"]["start"], self.tc - 4 * self.record.grid.step)
        cohort, symbols = self.record.cohort, self.record.symbols
        # A fixed attribute, such as age, would ignore the times beside it.
        first = next((one for one in symbols if cohort.name(one).variable not in cohort.fixed), symbols[0])
        with st.form(f"add {self.until}", border=False, width="content"), row(vertical_alignment="center"):
            fields = self._interval_fields(first, start, self.axis.label(self.tc), "open")
            pressed = st.form_submit_button("Add", type="primary")
        return IntervalEdit(added=self._interval(*fields, math.inf)) if pressed else None

    def change(self) -> Edit | None:
        record = self.record
        symbols = [record.symbols[code] for code in record.symbol]
        labels = {
            bar: f"{record.label(symbols[bar])} from {self.axis.label(record.start[bar])}"
            for bar in reversed(range(record.start.searchsorted(self.until)))
        }
        bar = st.selectbox(
            "Interval",
            list(labels),
            index=None,
            format_func=labels.__getitem__,
            key=self.interval_key,
            placeholder="Click one, or choose",
            label_visibility="collapsed",
            width=205,
        )
        if bar is None:
            return None
        self.outlined = [bar]
        old = Interval(symbols[bar], float(record.start[bar]), float(record.end[bar]))
        is_open = old.end >= self.until
        end, blank = ("", "as it was") if is_open else (self.axis.label(old.end), "open")
        with (
            st.form(f"{self.interval_key} {bar} {self.until}", border=False, width="content"),
            row(vertical_alignment="center"),
        ):
            fields = self._interval_fields(old.symbol, old.start, end, blank)
            changed, removed = (
                st.form_submit_button("Change", type="primary"),
                st.form_submit_button("Remove"),
            )
        if not changed:
            return IntervalEdit(old) if removed else None
        new = self._interval(*fields, old.end if is_open else math.inf)
        if new == old:
            raise TirpError("Nothing is different yet. Choose another state, start or end.")
        return IntervalEdit(old, new)

    def value(self) -> Edit | None:
        variable = st.selectbox(
            "Variable", list(self.measured), key=self.key("variable"), label_visibility="collapsed", width=170
        )
        lane = self.measured[variable]
        seen = np.searchsorted(lane["times"], self.until)
        values = dict(zip(lane["times"][:seen], lane["values"], strict=False))
        latest = max(values, default=self.tc - self.record.grid.step)
        chosen = st.session_state.get(self.key(f"time of {variable}"), latest)
        time = chosen if chosen < self.until else latest
        with (
            st.form(self.key(f"value {variable} {time} {values.get(time)}"), border=False, width="content"),
            row(vertical_alignment="center"),
        ):
            when = self._time_field("at", "Time", self.axis.label(time))
            st.markdown("was", width="content")
            value = st.number_input(
                "Value", value=values.get(time), format="%g", label_visibility="collapsed", width=100
            )
            changed, removed = st.form_submit_button("Set", type="primary"), st.form_submit_button("Remove")
        if not (changed or removed):
            return None
        if changed and value is None:
            raise TirpError("Type the value.")
        # The fields stay on this measurement, so that a second click cannot reach another.
        time = st.session_state[self.key(f"time of {variable}")] = self.axis.moment(when, "The time")
        return (
            None
            if changed and value == values.get(time)
            else ValueEdit(variable, time, value if changed else None)
        )

    def _interval_fields(self, symbol: str, start: float, end: str, blank: str) -> tuple[str, str, str]:
        record = self.record
        state = st.selectbox(
            "State",
            record.symbols,
            record.code[symbol],
            format_func=record.label,
            label_visibility="collapsed",
            width=170,
        )
        return (
            state,
            self._time_field("from", "Start", self.axis.label(start)),
            self._time_field("to", "End", end, blank),
        )

    def _time_field(self, word: str, label: str, text: str, blank: str = "") -> str:
        st.markdown(word, width="content")
        width = 200 if self.axis.converted else 160 if self.axis.dated else 76
        return st.text_input(label, text, placeholder=blank, label_visibility="collapsed", width=width)

    def _interval(self, symbol: str, start: str, end: str, blank_end: float) -> Interval:
        last = self.axis.moment(end, "End") if end.strip() else blank_end
        return Interval(symbol, self.axis.moment(start, "Start"), last)
