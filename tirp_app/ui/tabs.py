"""Tabs that do only the open one's work."""

from collections.abc import Callable, Mapping

import streamlit as st

from tirp_app.state.workspace import current
from tirp_app.ui.widgets import remember


def show_tabs(key: str, views: Mapping[str, Callable[[], None]]) -> None:
    """A tab for each view. The open one stays open after a page switch or a refresh."""
    names = list(views)
    if current().settings.get(key) not in names:
        current().settings.pop(key, None)
    tabs = remember(
        lambda _, persist_state, **options: st.tabs(names, **options), "", key=key, default=names[0]
    )
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show()
