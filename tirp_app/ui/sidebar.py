"""What is loaded and what is running, beside every page."""

import streamlit as st

from tirp_app.runtime.polling import poll
from tirp_app.runtime.rehearsal import rehearse
from tirp_app.state.workspace import TRAINING, Workspace, current
from tirp_app.ui.messages import escape, say
from tirp_app.ui.project_controls import save_button
from tirp_core.cohort import Cohort

NOT_A_DEVICE = "For research and teaching.  \nNot a medical device."


def show() -> None:
    workspace = current()
    st.caption("  \n".join(_loaded(workspace)))
    if workspace.splits or workspace.model is not None:
        with st.container(gap=None):
            save_button(key="save from the sidebar")
            st.caption(say("It holds each entity's data."))
    unsettled = [name for name, job in workspace.jobs.items() if job.running or job.ready_to_apply]
    if unsettled:
        poll(lambda: _watch(unsettled), seconds=1)
    st.caption(NOT_A_DEVICE)
    if TRAINING in unsettled:
        rehearse()


def _loaded(workspace: Workspace) -> list[str]:
    def size(cohort: Cohort | None) -> str:
        return "none" if cohort is None else escape(workspace.words.count(len(cohort)))

    lines = ["**Synthetic demo**"] if workspace.is_demo else []
    lines += [f"Training data: {size(workspace.train)}", f"Test data: {size(workspace.test)}"]
    if workspace.new is not None:
        lines.append(f"New data: {size(workspace.new)}")
    if workspace.model is None:
        return [*lines, "Model: none"]
    return [*lines, f"Model: forecasts {escape(workspace.words.event)}"]


def _watch(names: list[str]) -> None:
    """A job that changes the workspace redraws whichever page is open when it ends."""
    jobs = {name: job for name, job in current().jobs.items() if name in names}
    if not any(job.running for job in jobs.values()) or any(job.ready_to_apply for job in jobs.values()):
        st.rerun()
    for name, job in jobs.items():
        if job.running:
            st.caption(f"**{escape(name)}** {job.share_done:.0%}")
