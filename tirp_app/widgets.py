"""What several pages show, so that it looks and behaves the same on each."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd
import streamlit as st

from tirp_app.jobs import Work
from tirp_app.navigation import link
from tirp_app.navigation import open_timeline as open_timeline
from tirp_app.polling import poll
from tirp_app.results import Split
from tirp_app.workspace import TRAINING, Workspace, current
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.files import csv_bytes

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from tirp_core.forecast import EventPredictor

SPLIT_NAMES = {"test": "test", "train": "training"}
QUICK_SECONDS = 0.4
"""Work that ends this soon is shown without a progress bar."""


def escape(text: object) -> str:
    """Users' text, made safe for anything that renders Markdown: messages, captions, labels and metrics."""
    # Links, icons and emoji are found after backslashes are removed, so an invisible joiner breaks them up.
    joined = re.sub(r"(:(?=[a-zA-Z/])|www(?=\.))", "\\1\u2060", " ".join(str(text).split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def message(text: object) -> str:
    """One of the library's messages, escaped and without its hints at command-line flags."""
    return escape(re.sub(r" \(--[a-z-]+(?:(?: or|,) --[a-z-]+)*\)", "", str(text)))


def notices(messages: Iterable[object]) -> None:
    """The library's notices, in one box."""
    lines = list(dict.fromkeys(map(message, messages)))
    if lines:
        st.info(lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines))


@contextmanager
def user_errors() -> Iterator[None]:
    """Show a mistake as its message, and go on after the block. The shell puts one around every page."""
    try:
        yield
    except TirpError as error:
        st.error(message(error))


def remember(widget: Callable[..., Any], label: str, *, key: str, default: Any, **options: Any) -> Any:
    """A widget whose value, kept in `settings[key]`, survives a page switch and a refresh.

    New training data resets it, as does a value that is no longer among `options`. Not for use in a form.
    """
    settings, state = current().settings, st.session_state
    page, last_shown = state.get("page"), f"{key} last shown"

    def keep() -> None:
        settings[key] = state[key]
        state[last_shown] = page, settings[key]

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
    return widget(label, key=key, on_change=keep, **options)


def reveal_outcome() -> bool:
    """The one switch that shows who had the event, off until the visitor turns it on."""
    return remember(st.toggle, "Reveal outcome", key="reveal_outcome", default=False)


def download(label: str, data: Callable[[], bytes | str], file_name: str, **options: Any) -> None:
    """A download whose content is made only when it is clicked, outside the page's run."""
    options = {"type": "tertiary", "key": f"download {file_name}", **options}
    st.download_button(label, data, file_name, on_click="ignore", icon=":material/download:", **options)


def table(frame: pd.DataFrame, name: str, **options: Any) -> Any:
    """A table with its download, `name`.csv. Options and the result are those of `st.dataframe`."""
    with st.container(gap=None):
        shown = st.dataframe(frame, **{"hide_index": True, **options})
        rows = frame if options.get("hide_index", True) else frame.reset_index()
        with st.container(horizontal_alignment="right"):
            download("CSV", lambda: csv_bytes(rows), f"{name}.csv", size="small")
    return shown


def chart(figure: Figure, name: str, **options: Any) -> Any:
    """A chart with its download, `name`.html. Options and the result are those of `st.plotly_chart`."""
    from tirp_core.views.theme import PLOTLY_CONFIG

    with st.container(gap=None):
        shown = st.plotly_chart(figure, **{"config": PLOTLY_CONFIG, "key": f"chart {name}", **options})
        with st.container(horizontal_alignment="right"):
            download("Chart", lambda: figure.to_html(config=PLOTLY_CONFIG), f"{name}.html", size="small")
    return shown


def run_job(name: str, work: Work, *, button: str | None = None, inputs: object = None) -> Any:
    """The result of `work(progress)`, or None while its progress, its error or its button is shown instead.

    The work starts by itself or, given a `button` label, on each press of that. Its result is kept under
    `name` until the data, the model or `inputs` change, or `current().drop_job(name)`.
    """
    workspace = current()
    if name in workspace.jobs and workspace.settings.get(f"inputs of {name}") != inputs:
        workspace.drop_job(name)
    workspace.settings[f"inputs of {name}"] = inputs
    job = workspace.jobs.get(name)
    if button:
        begin = st.button(button, type="primary", key=f"start {name}", disabled=bool(job and job.running))
    elif job and (job.cancelled or job.error):
        begin = st.button("Try again", key=f"start {name}")
    else:
        begin = job is None
    if begin:
        workspace.start(name, work).wait(QUICK_SECONDS)
    return show_job(name)


def start_job(name: str, work: Work, apply: Callable[[Any], None]) -> NoReturn:
    """Start work whose result changes the workspace through `apply`, and redraw. See `show_job`."""
    current().start(name, work, apply).wait(QUICK_SECONDS)
    st.rerun()


def show_job(name: str) -> Any:
    """Show a job's progress with a Cancel button, or why it ended. Gives its result once there is one."""
    job = current().jobs.get(name)
    if job is None:
        return None
    if job.running:
        poll(lambda: _progress(name), seconds=0.3)
    elif job.cancelled:
        st.info(f"{escape(name)} was cancelled. Nothing has changed.")
    elif job.error:
        st.error(message(job.error))
    elif job.apply:
        st.rerun()
    else:
        return job.result
    return None


def _progress(name: str) -> None:
    job = current().jobs.get(name)
    if job is None or not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.share_done, text=escape(job.stage))
        st.button("Cancel", key=f"cancel {name}", on_click=job.cancel)


def require_data(split: Split = "train") -> Cohort:
    """The cohort as it was read. Without one, the page says what to do next and stops."""
    workspace = current()
    cohort = workspace.results.cohort(split)
    if cohort is None:
        _empty(workspace, f"This page needs {SPLIT_NAMES[split]} data.", "data", "Upload data")
    return cohort


def require_model() -> EventPredictor:
    """The model. Without one, the page says what to do next and stops."""
    workspace = current()
    if workspace.model is not None:
        return workspace.model
    if TRAINING in workspace.jobs and workspace.jobs[TRAINING].running:
        st.info("The model is being trained. This page opens when it is ready.")
        show_job(TRAINING)
        st.stop()
    if workspace.train is None:
        _empty(workspace, "This page needs data and a trained model.", "data", "Upload data")
    return _empty(
        workspace, "The data is loaded. This page also needs a trained model.", "train", "Train a model"
    )


def require_forecast(split: Split = "test") -> tuple[Cohort, pd.DataFrame]:
    """The prepared cohort and its forecast table. Until they are ready, the page shows progress and stops."""
    require_model()
    require_data(split)
    results = current().results
    name = f"Forecasting the {SPLIT_NAMES[split]} data"
    if not results.has_forecast(split) and run_job(name, lambda told: results.forecast(split, told)) is None:
        st.stop()
    return results.prepared(split), results.forecast(split)


def _empty(workspace: Workspace, need: str, page: str, action: str) -> NoReturn:
    from tirp_app.demo import demo_button

    with st.container(border=True):
        st.markdown(need)
        with st.container(horizontal=True, vertical_alignment="center"):
            link(page, action)
            if not workspace.splits and workspace.model is None:
                demo_button("Load the synthetic demo")
    st.stop()
