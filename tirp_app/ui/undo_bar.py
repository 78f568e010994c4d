"""What the last change cost, with the way back."""

import streamlit as st

from tirp_app.state.workspace import Workspace, current
from tirp_app.ui.messages import listed
from tirp_app.ui.navigation import link

CHANGING_PAGES = ("Home", "Data", "Train")


def show(page: str) -> None:
    """On the pages that make such changes, and on any that misses the model."""
    workspace = current()
    if page not in CHANGING_PAGES and workspace.model is not None:
        return
    if workspace.training_stopped:
        _show_stopped_training(workspace, page)
    if workspace.losses:
        _show_losses(workspace)


def _show_stopped_training(workspace: Workspace, page: str) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            ":material/stop_circle: **Training was stopped**: the data, the patterns or the model changed "
            "while it ran.",
            width="stretch",
        )
        if page != "Train" and workspace.train is not None:
            link("train", "Train again")
        dismiss = workspace, "training_stopped", False
        st.button("Dismiss", "dismiss the stopped training", type="tertiary", on_click=setattr, args=dismiss)


def _show_losses(workspace: Workspace) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        aside = f"Set aside: **{listed(workspace.losses)}**. Undo reaches back one change."
        st.markdown(f":material/history: {aside}", width="stretch")
        st.button("Undo", key="undo the change", icon=":material/undo:", on_click=workspace.undo)
        st.button("Dismiss", type="tertiary", on_click=setattr, args=(workspace, "earlier", None))
