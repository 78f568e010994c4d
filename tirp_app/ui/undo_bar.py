"""What the last change cost, with the way back."""

import streamlit as st

from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape

CHANGING_PAGES = ("Home", "Data", "Prepare", "Train")


def show(page: str) -> None:
    """On the pages that make such changes, and on any that misses the model."""
    workspace = current()
    if not workspace.losses or (page not in CHANGING_PAGES and workspace.model is not None):
        return
    *others, last = workspace.losses
    lost = f"{', '.join(others)} and {last}" if others else last
    why = " A model goes when the data or the patterns that it learnt from change."
    if "the model" not in workspace.losses:
        why = ""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/history: Set aside: **{escape(lost)}**.{why}", width="stretch")
        st.button("Undo", key="undo the change", icon=":material/undo:", on_click=workspace.undo)
        st.button("Dismiss", type="tertiary", on_click=setattr, args=(workspace, "earlier", None))
