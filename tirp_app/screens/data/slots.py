"""The Data page's drop zones and fields."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tirp_app.runtime import internals
from tirp_app.screens.data import loading
from tirp_app.state.workspace import ENTITY_WORD, EVENT_WORD, current
from tirp_app.ui.messages import escape, say
from tirp_app.ui.uploader import Give, uploader
from tirp_app.ui.widgets import remember
from tirp_core.cohort import EVENT_SYMBOL, Cohort
from tirp_core.cohort.notices import first_few
from tirp_core.cohort.splits import BY_TIME
from tirp_core.files.project.uploads import Upload


def main_slots() -> None:
    workspace = current()
    forecasts = workspace.model is not None or workspace.new is not None
    training, test, patterns, *new = st.columns(4 if forecasts else 3, border=True)
    with training:
        _tables_slot(
            "Training data",
            "train",
            "Intervals, measurements or an event log.",
            several=True,
            help="As CSV, Excel, Parquet, XES or zip. Intervals (STIs) have the columns SeriesID, VarID, "
            "SymbolID, StartTime and EndTime; for other tables, a few questions follow. Files given here "
            "take the place of the earlier ones. To add one, see Columns.",
        )
    with test:
        _tables_slot(
            "Test data",
            "test",
            say("Optional. Without it, some training entities are held out."),
            several=True,
            help=say("Entities with known outcomes, to judge the model on, in the training data's format."),
        )
    with patterns:
        _tables_slot(
            "Patterns",
            "patterns",
            "Optional. Without them, training mines its own.",
            help="Patterns (TIRPs) have the columns STIs and TempRels, or come from KarmaLego or TIRPClo.",
        )
        if workspace.patterns is not None:
            st.caption(_patterns_line())
    if forecasts:
        with new[0]:
            _tables_slot(
                say("New entities"),
                "new",
                "For the model to forecast, finished or still running.",
                several=True,
                help="With the columns that it was trained on. Outcomes are optional, and none is held out.",
            )


def further_slots() -> None:
    workspace = current()
    names, *outcomes = st.columns(3)
    with names:
        _tables_slot("Names", "names", "SymbolID, Variable and State.")
    for column, split, name in zip(outcomes, ("train", "test"), ("Training", "Test"), strict=True):
        with column:
            events = getattr(workspace.loaded.study, split).events
            _slot(
                f"{name} outcomes",
                (events,) if events else (),
                partial(loading.give_events, split),
                "SeriesID with EventTime or Class.",
                help="An events table may also have StartTime, EndTime, Censored and Group.",
            )
    if workspace.loaded.study.train.mapping is not None:
        st.caption("To change what the event is, see Columns.")
    elif uploaded := workspace.loaded.whole or workspace.loaded.given_test:
        study = loading.latest()
        _field(
            st.text_input,
            "Symbol or activity that is the event",
            study.train.event or study.test.event or uploaded.event_symbol,
            lambda symbol: _set_event(symbol.strip() or EVENT_SYMBOL, uploaded.event_symbol),
            width=320,
        )


def word_fields() -> None:
    words = current().words
    with st.container(horizontal=True):
        for label, key, placeholder in (
            ("Each record is of one", ENTITY_WORD, "patient, engine, case"),
            ("The event is called", EVENT_WORD, words.event),
        ):
            hint = "Every page and download uses this word. It changes no result."
            options: dict[str, Any] = {"placeholder": placeholder, "max_chars": 40, "width": 220}
            remember(st.text_input, label, key=key, default="", help=hint, **options)


def hold_out_fields(whole: Cohort) -> None:
    study = loading.latest()
    _field(
        partial(st.slider, min_value=0, max_value=50, step=5, format="%d%%"),
        "Share of the training file held out",
        study.held_out,
        lambda percent: loading.propose(replace(loading.latest(), held_out=percent)),
        help="Groups stay whole.",
    )
    ways: dict[str | None, str] = {None: "At random"}
    if whole.axis.dated:
        ways[BY_TIME] = "The records that began last"
    ways |= {name: f"The last values of {name}" for name in sorted(whole.fixed)}

    def select(label: str, value: str | None, **options: Any) -> str | None:
        names = list(ways)
        return st.selectbox(label, names, names.index(value), ways.__getitem__, **options)

    if len(ways) > 1 and study.held_out and study.split_by in ways:
        _field(
            select,
            "Hold out",
            study.split_by,
            lambda by: loading.propose(replace(loading.latest(), split_by=by)),
            help="A later period or another site is a harder and fairer test than a random share.",
        )


def _set_event(symbol: str, in_use: str) -> None:
    if symbol != in_use or current().draft:
        loading.change_both(loading.latest(), event=symbol)


def _field(
    widget: Callable[..., Any], label: str, value: Any, apply: Callable[[Any], None], **more: Any
) -> None:
    """A control for a part of the study. Not by a callback, which the next click could stop for good."""
    store, turn = internals.session_store(), f"changes of {label}"
    shown = widget(label, value=value, key=f"{turn} {store.setdefault(turn, 0)} {value}", **more)
    if shown != value:
        apply(shown)
        store[turn] += 1
        st.rerun()


def _tables_slot(label: str, slot: str, hint: str, **options: Any) -> None:
    files, latest = getattr(current().loaded.study, slot).tables, getattr(loading.latest(), slot).tables
    is_waiting = latest and latest != files
    _slot(label, files, partial(loading.give, slot), "" if is_waiting else hint, **options)
    if is_waiting:
        st.markdown(f":material/pending: Not in use yet: {_names(latest)}")


def _slot(label: str, files: tuple[Upload, ...], give: Give, hint: str, **options: Any) -> None:
    """A drop zone, with the files in use or a hint beneath it."""
    uploader(label, give, **options)
    if files:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f":material/check_circle: From {_names(files)}", width="stretch")
            st.button("Remove", key=f"remove {label}", type="tertiary", on_click=give, args=((),))
    elif hint:
        st.caption(hint)


def _names(files: tuple[Upload, ...]) -> str:
    return escape(first_few([file.name for file in files]))


def _patterns_line() -> str:
    workspace = current()
    patterns = workspace.patterns or []
    event = EVENT_SYMBOL if workspace.train is None else workspace.train.event_symbol
    usable = workspace.cached(
        ("predicting", workspace.loaded.study.patterns),
        lambda: sum(one.predicts(event) for one in patterns),
        on=["train"],
    )
    rest = "; the rest are set aside" if usable < len(patterns) else ""
    return say(f"{usable:,} of {len(patterns):,} patterns predict the event{rest}.")
