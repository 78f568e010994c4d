"""What stands between a draft and its use: the reading's progress, a fault, or a question to answer."""

from zoneinfo import available_timezones

import streamlit as st

from tirp_app.screens.data import loading
from tirp_app.state.workspace import READING, current
from tirp_app.ui.job_display import show_job
from tirp_app.ui.messages import escape, message
from tirp_app.ui.navigation import go
from tirp_app.ui.widgets import table
from tirp_core.errors import TirpError
from tirp_core.files import (
    AmbiguousDateError,
    AmbiguousZoneError,
    BadRowsError,
    NeedsMappingError,
    NeedsOutcomeError,
)


def show_reading(*, beside_mapping: bool = False) -> None:
    """Show the state of the draft, if there is one."""
    workspace = current()
    job = workspace.jobs.get(READING)
    if job is None or job.cancelled:
        loading.discard()
    elif job.error is None:
        show_job(READING)
    elif not (beside_mapping and isinstance(job.error, NeedsMappingError)):
        with st.container(border=True):
            _explain(job.error)
            with st.container(horizontal=True, vertical_alignment="bottom"):
                _ask(job.error, beside_mapping)
                st.button("Discard the change", on_click=loading.discard)
            if workspace.splits or workspace.model is not None:
                st.caption("The data and the model in use are as they were.")


def _explain(error: TirpError) -> None:
    if isinstance(error, BadRowsError):
        heading, first, *_ = str(error).splitlines()
        st.error(f"**{escape(heading)}** {'The first: ' * (error.count > 1)}{escape(first)}")
        table(
            error.rows.rename(columns=str.title), "bad_rows", height=220 if len(error.rows) > 5 else "content"
        )
    elif isinstance(error, AmbiguousDateError):
        st.warning(
            f"Does **{escape(error.example)}** have the day or the month first? No date in the file tells."
        )
    elif isinstance(error, NeedsMappingError):
        st.warning("These tables have columns whose roles only you know. Check them on the Prepare page.")
    elif isinstance(error, NeedsOutcomeError):
        st.warning("This is an event log. Which activity is the outcome to forecast?")
    elif isinstance(error, AmbiguousZoneError):
        st.warning(message(error))
    else:
        st.error(message(error))


def _ask(error: TirpError, beside_mapping: bool) -> None:
    def offer(label: str, primary: bool = True, **answers: object) -> None:
        st.button(
            label,
            type="primary" if primary else "secondary",
            disabled=None in answers.values(),
            on_click=loading.answer,
            kwargs=answers,
        )

    if isinstance(error, BadRowsError):
        if error.setting == "drop_bad_rows":
            offer(
                f"Drop {'this row' if error.count == 1 else f'these {error.count:,} rows'}",
                drop_bad_rows=True,
            )
    elif isinstance(error, AmbiguousDateError):
        offer("Day first", False, day_first=True)
        offer("Month first", False, day_first=False)
    elif isinstance(error, AmbiguousZoneError):
        zone = st.selectbox(
            "Zone of the times that name none", sorted(available_timezones()), None, width=320
        )
        offer("Use this zone", timezone=zone)
    elif isinstance(error, NeedsOutcomeError):
        cases = error.activities
        outcome = st.selectbox(
            "Outcome", cases, None, lambda name: f"{name} ({cases[name]:,} cases)", width=320
        )
        offer("Use this outcome", event=outcome)
    elif (
        isinstance(error, NeedsMappingError)
        and not beside_mapping
        and st.button("Check the columns", type="primary")
    ):
        current().settings["prepare.view"] = "Tables"
        go("prepare")
