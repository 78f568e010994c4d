"""The button that loads the demo."""

from functools import partial
from typing import Any, NoReturn

import streamlit as st

from tirp_app.state.demo import demo_results, use_demo
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import show_job, start_job
from tirp_app.ui.widgets import pressed
from tirp_core.files.project.uploads import Uploads

LOADING = "Loading the demo"


def load_demo() -> NoReturn:
    start_job(LOADING, demo_results, partial(use_demo, current()))


def demo_button(label: str, **options: Any) -> bool:
    """A button that loads the demo, asking first if that would cost anything. True once it is loaded."""
    workspace = current()
    options = {"icon": ":material/science:", **options}
    if workspace.model_uploaded or workspace.loaded.study != Uploads():
        with st.popover(label, **options):
            st.markdown("The demo takes the place of your data and your model, until you undo that.")
            is_asked = pressed("Replace them with the demo")
    elif workspace.is_demo and workspace.model is not None and LOADING not in workspace.just_applied:
        return pressed(label, **options)
    else:
        is_asked = pressed(label, **options)
    if is_asked:
        load_demo()
    show_job(LOADING)
    return LOADING in workspace.just_applied
