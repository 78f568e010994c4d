"""Starting a background job from a page, and showing how it goes."""

from collections.abc import Callable, Collection
from typing import Any, NoReturn

import streamlit as st

from tirp_app.runtime.jobs import Work
from tirp_app.runtime.polling import poll
from tirp_app.state.results import INPUTS
from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape, message
from tirp_app.ui.widgets import pressed


def run_job(
    name: str, work: Work, *, button: str | None = None, inputs: object = None, on: Collection[str] = INPUTS
) -> Any:
    """The result of `work(progress)`, or None while its progress, its error or its button is shown instead.

    The work starts by itself or, given a `button` label, on each press of that. Its result is kept under
    `name` until `inputs` change, or one of the workspace's inputs that it depends `on`.
    """
    workspace = current()
    if name in workspace.jobs and workspace.jobs[name].inputs != inputs:
        workspace.drop_job(name)
    job = workspace.jobs.get(name)
    if button:
        begin = pressed(button, type="primary", key=f"start {name}", disabled=bool(job and job.running))
    elif job and (job.cancelled or job.error):
        begin = pressed("Try again", key=f"start {name}")
    else:
        begin = job is None
    if begin:
        workspace.start(name, work, on=on, inputs=inputs)
    return show_job(name)


def start_job(name: str, work: Work, apply: Callable[[Any], None]) -> NoReturn:
    """Start work whose result changes the workspace through `apply`, and redraw. See `show_job`."""
    current().start(name, work, apply)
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
