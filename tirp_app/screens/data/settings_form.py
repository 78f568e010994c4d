"""A study's settings beyond its columns' roles."""

from dataclasses import replace
from typing import Any

import streamlit as st

from tirp_app.screens.data.questions import MEANINGS
from tirp_app.state.views import UNREAD
from tirp_app.state.workspace import current
from tirp_app.ui.messages import message
from tirp_app.ui.widgets import remember
from tirp_core.files import TIME_UNITS, StudyMapping

_UNTIMED = {"": "Ask", "leave_out": "Leave out", "record_end": "At the record's end"}
_UNFINISHED = {"": "Ask", "running": "Still running", "leave_out": "Leave out"}


def ask_settings(mapping: StudyMapping) -> StudyMapping:
    """The mapping with what the visitor has set. The readers' questions fill most of these in."""
    key = f"{UNREAD}{hash(replace(mapping, tables=()).to_json())}"
    chosen: dict[str, Any] = {}

    def ask(widget: Any, label: str, name: str, default: Any = None, **options: Any) -> None:
        default = getattr(mapping, name) if default is None else default
        chosen[name] = remember(widget, message(label), key=f"{key} {name}", default=default, **options)

    def text(label: str, name: str, **options: Any) -> None:
        ask(st.text_input, label, name, getattr(mapping, name) or "", width=240, **options)
        chosen[name] = chosen[name].strip() or getattr(StudyMapping, name)

    def names(label: str, name: str, given: tuple[str, ...]) -> None:
        typed = current().settings.get(f"{key} {name}", ())
        options = list(dict.fromkeys([*given, *typed]))
        ask(
            st.multiselect,
            label,
            name,
            list(given),
            options=options,
            accept_new_options=True,
            width=240,
            placeholder="Type to add",
        )
        chosen[name] = tuple(chosen[name])

    def choice(label: str, name: str, words: dict[str, str]) -> None:
        ask(st.selectbox, label, name, options=list(words), format_func=words.get, width=240)

    choice("Unit of plain-number times", "time_unit", {unit: unit or "not given" for unit in TIME_UNITS})
    with st.expander("Outcomes, follow-up and formats"):
        st.caption("Outcomes are values of the outcome column, columns of times, symbols or activities.")
        with st.container(horizontal=True):
            for meaning, label in MEANINGS.items():
                names(label, meaning, mapping.named(meaning))
        ask(st.checkbox, "The event can recur: follow each entity on after it", "repeats")
        ask(st.checkbox, "Every record ends in the event, as when machines run to failure", "all_fail")
        ask(st.checkbox, "An event log: rows with the same time keep their order", "event_log")
        with st.container(horizontal=True):
            text("Watched until", "follow_up", placeholder="2024-12-31, +30d or data")
            choice("Events without a time", "untimed", _UNTIMED)
            choice("Follow-up without an end", "unfinished", _UNFINISHED)
            ask(
                st.number_input,
                "Time from an event flag to the event",
                "event_delay",
                float(mapping.event_delay),
                step=1.0,
                format="%g",
                width=240,
            )
        with st.container(horizontal=True):
            names("Values that mean missing", "missing", mapping.missing)
            names("Odd values that are real", "real", mapping.real)
            text("Format of times", "time_format", placeholder="%d%b%Y %H:%M")
            text("Encoding of text", "encoding", placeholder="cp1251")
    outcomes = {meaning: chosen.pop(meaning) for meaning in MEANINGS}
    return replace(mapping, **chosen).with_outcomes(outcomes)
