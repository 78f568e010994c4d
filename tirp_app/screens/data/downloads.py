"""The Downloads tab: the data as intervals, in the standard formats."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from tirp_app.screens.data.states import fitted_abstraction
from tirp_app.state.results import SPLIT_NAMES
from tirp_app.state.workspace import current
from tirp_app.ui.requirements import require_data
from tirp_app.ui.widgets import download
from tirp_core.cohort import Cohort
from tirp_core.files import csv_bytes, events_table, intervals_table, names_table


def show_downloads() -> None:
    train = require_data()
    abstraction = fitted_abstraction(train)

    def offer(label: str, name: str, cohort: Cohort, to_table: Callable[[Cohort], pd.DataFrame]) -> None:
        def content() -> bytes:
            return csv_bytes(to_table(abstraction.transform(cohort) if abstraction else cohort))

        download(label, content, f"{name}.csv", type="secondary", width="stretch")

    st.caption("Files in the standard formats, for this page, the commands or another tool.")
    with st.container(horizontal=True):
        for split in reversed(current().splits):
            with st.container(width=240):
                cohort, name = require_data(split), SPLIT_NAMES[split].title()
                offer(f"{name} intervals", f"sti_{split}", cohort, intervals_table)
                offer(f"{name} outcomes", f"events_{split}", cohort, events_table)
        with st.container(width=240):
            offer("Symbol names", "names", train, names_table)
