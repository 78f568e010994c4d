"""Controls, tables and charts that look and behave the same on every page."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd
import streamlit as st
from numpy.typing import ArrayLike
from streamlit.delta_generator import DeltaGenerator
lazy from plotly.graph_objects import Figure

from tirp_app.runtime import internals
from tirp_app.state.views import UNREAD, is_shared
from tirp_app.state.workspace import current
from tirp_core.cohort import Cohort
from tirp_core.files import csv_bytes
from tirp_core.views.sentences import outcomes
from tirp_core.views.theme import PLOTLY_CONFIG

REVEALED = "reveal_outcome"
PRESSES = "presses"
_PERCENT = "%g%%"


def heading(title: str, **options: Any) -> DeltaGenerator:
    """The page's title, in a row that controls can join."""
    bar = st.container(horizontal=True, vertical_alignment="center")
    bar.title(title, anchor=False, **{"width": "content", **options})
    return bar


def row(**options: Any) -> DeltaGenerator:
    """Controls side by side, which wrap on a narrow screen."""
    layout: dict[str, Any] = {"horizontal": True, "vertical_alignment": "bottom", "gap": "xsmall"}
    return st.container(**layout | options)


def remember(widget: Callable[..., Any], label: str, *, key: str, default: Any, **options: Any) -> Any:
    """A widget whose value, kept in `settings[key]`, survives a page switch and a refresh.

    A value that is no longer among `options` is reset. Not for use in a form.
    """
    workspace, state = current(), st.session_state
    settings = workspace.settings
    page, last_shown = state.get("page"), f"{key} last shown"

    def keep() -> None:
        settings[key] = state[key]
        if key.startswith(UNREAD) and state[key] == default:
            del settings[key]  # a change that was taken back waits for nothing
        if is_shared(key):
            workspace.forget_failures()
        state[last_shown] = page, state[key]

    # On another page the same key is a new widget, which must be given its value again.
    on_screen = key in state and last_shown in state and state[last_shown][0] == page
    # The next click can stop a run inside the callback, and Streamlit reports each change only once.
    if on_screen and state[key] != state[last_shown][1]:
        keep()
    value = settings.get(key, default)
    if "options" in options and value is not None:
        chosen = value if isinstance(default, list | tuple) else [value]
        if not all(choice in options["options"] for choice in chosen):
            value = default
    if not on_screen or state[key] != value:
        state[key] = value
        state[last_shown] = page, value
    # Without `persist_state` the value is sent once, and a browser still loading the widget's code misses it.
    return widget(label, key=key, on_change=keep, persist_state="session", **options)


def pressed(label: str, key: str | None = None, **options: Any) -> bool:
    """`st.button`, but a press is not lost when the next click stops the run before it gets here."""
    presses, name = internals.session_store().setdefault(PRESSES, set()), key or label
    st.button(label, key=key, on_click=presses.add, args=[name], **options)
    was_pressed = name in presses
    presses.discard(name)
    return was_pressed


def switch(label: str, key: str, options: Iterable[str], **more: Any) -> str:
    """A row of buttons, one of which is always chosen: by default the first."""
    names = list(options)
    more = {"default": names[0], "label_visibility": "collapsed", **more}
    return remember(st.segmented_control, label, key=key, options=names, required=True, **more)


def dropdown(label: str, key: str, options: Iterable[Any], **more: Any) -> Any:
    """A select box whose options explain themselves, so its label is for screen readers only."""
    choices = list(options)
    more = {"default": choices[0], "label_visibility": "collapsed", **more}
    return remember(st.selectbox, label, key=key, options=choices, **more)


def entity_dropdown(key: str, cohort: Cohort, positions: ArrayLike, *, revealed: bool, **more: Any) -> str:
    """A choice among these entities of the cohort."""
    outcome = dict(zip(cohort.ids, outcomes(cohort), strict=True))
    noun = current().words.say("Entity")

    def label(entity: str) -> str:
        return f"{noun} {entity} · {outcome[entity].lower()}" if revealed else f"{noun} {entity}"

    return dropdown("Entity", key, cohort.ids[positions], format_func=label, **more)


def search_box(key: str, placeholder: str) -> str:
    return remember(
        st.text_input,
        "Search",
        key=key,
        default="",
        placeholder=placeholder,
        icon=":material/search:",
        label_visibility="collapsed",
        width=280,
    )


def reveal_outcome() -> bool:
    """The one switch that shows who had the event, off until the visitor turns it on."""
    return remember(st.toggle, "Reveal outcome", key=REVEALED, default=False)


def download(label: str, data: Callable[[], bytes | str], file_name: str, **options: Any) -> None:
    """A download whose content is made only when it is clicked, outside the page's run."""
    options = {"type": "tertiary", "key": f"download {file_name}", **options}
    st.download_button(label, data, file_name, on_click="ignore", icon=":material/download:", **options)


def table(frame: pd.DataFrame, name: str, **options: Any) -> Any:
    """A table with its download, `name`.csv. Options and the result are those of `st.dataframe`."""
    with st.container(gap=None):
        # Columns that only the download has need not go to the browser.
        visible = frame[options["column_order"]] if "column_order" in options else frame
        shown = st.dataframe(
            _with_percentages(visible, options.get("column_config") or {}), **{"hide_index": True, **options}
        )
        rows = frame if options.get("hide_index", True) else frame.reset_index()
        with st.container(horizontal_alignment="right"):
            download("CSV", lambda: csv_bytes(rows), f"{name}.csv", size="small")
    return shown


def percent_column(label: str, *, bar: bool = False, **options: Any) -> Any:
    """The `column_config` of shares from 0 to 1, which `table` rounds as `percent` does."""
    if bar:
        options = {"min_value": 0, "max_value": 100, **options}
        return st.column_config.ProgressColumn(label, format=_PERCENT, step=0.001, **options)
    return st.column_config.NumberColumn(label, format=_PERCENT, **options)


def _with_percentages(frame: pd.DataFrame, config: Mapping[str, Any]) -> pd.DataFrame:
    """The grid would cut a number's last digits off, so it is given them rounded."""
    rounded = {}
    for name in frame.columns.intersection(list(config)):
        kind = config[name].get("type_config") if isinstance(config[name], dict) else None
        if kind and kind.get("format") == _PERCENT:
            percent = 100 * frame[name].astype(float)
            near = percent.round().where(percent >= 0.95, percent.round(1))
            # A grid of numbers cannot say "<0.1%" or ">99%", so it gives a digit more.
            near = near.mask(percent < 0.1, percent.round(2).clip(0.01, 0.09))
            near = near.mask(percent >= 99.5, percent.round(1).clip(upper=99.9))
            rounded[name] = percent.where(percent.isin([0, 100]), near)
    return frame.assign(**rounded)


def clickable_table(frame: pd.DataFrame, name: str, **options: Any) -> list[tuple[int, str]]:
    """A `table` that gives the row's position and the column of its selected cell, if it has one."""
    return table(frame, name, on_select="rerun", selection_mode="single-cell", **options).selection.cells


def chart(figure: Figure, name: str, **options: Any) -> Any:
    """A chart with its download, `name`.html. Options and the result are those of `st.plotly_chart`."""
    with st.container(gap=None):
        shown = st.plotly_chart(figure, **{"config": PLOTLY_CONFIG, "key": f"chart {name}", **options})
        with st.container(horizontal_alignment="right"):
            download("Chart", lambda: figure.to_html(config=PLOTLY_CONFIG), f"{name}.html", size="small")
    return shown


def chart_row(figures: Mapping[str, Figure]) -> None:
    """A `chart` of each name, in one row."""
    for column, (name, figure) in zip(st.columns(len(figures)), figures.items(), strict=True):
        with column:
            chart(figure, name)
