"""The question about files that fit nothing that is loaded."""

import streamlit as st

from tirp_app.screens.data import loading
from tirp_app.state.fit import MisfitError, UnseenEntitiesError
from tirp_app.state.workspace import READING, current
from tirp_app.ui.messages import message


def ask_about_misfit() -> bool:
    """Show the question, if it is the one that the draft waits on."""
    job = current().jobs.get(READING)
    if job is None or not isinstance(job.error, MisfitError):
        return False
    with st.container(border=True):
        st.warning(message(job.error))
        with st.container(horizontal=True):
            if isinstance(job.error, UnseenEntitiesError):
                st.button("Yes, forecast them", type="primary", on_click=loading.forecast_instead)
                st.button("No, train on them", on_click=loading.answer, kwargs={"confirmed": True})
                st.button("Discard the change", on_click=loading.discard)
            else:
                st.button("Discard the change", type="primary", on_click=loading.discard)
                st.button("Use it anyway", on_click=loading.answer, kwargs={"confirmed": True})
        st.caption("Nothing has changed so far.")
    return True
