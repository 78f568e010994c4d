"""The frame around every page. Streamlit runs this script on each click."""

import streamlit as st

from tirp_app.runtime.internals import session_store
from tirp_app.runtime.server import importing

with importing:
    from tirp_app.state.workspace import current
    from tirp_app.ui import navigation, sidebar, undo_bar
    from tirp_app.ui.messages import user_errors
    from tirp_app.ui.navigation import ASSETS
    from tirp_app.ui.widgets import PRESSES

# A Material icon in the tab would be fetched from a font server.
st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=230)
st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"))
st.html(ASSETS / "style.css")
page = st.navigation(navigation.menu(), expanded=True)
st.set_page_config(page_title=f"{page.title} · TIRP Explorer")
if st.session_state.get("page") != page.title:
    session_store().pop(PRESSES, None)
st.session_state["page"] = page.title

current().collect()
with st.sidebar.container(gap="xsmall"):
    sidebar.show()
with st.container():
    undo_bar.show(page.title)
with user_errors():
    page.run()
