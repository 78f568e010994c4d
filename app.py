"""The app's entry point: `streamlit run app.py`, or `tirp app`."""

import streamlit as st
from starlette.middleware import Middleware

from tirp_app.runtime.server import SHELL, PrivatePages, lifespan

app = st.App(SHELL, middleware=[Middleware(PrivatePages)], lifespan=lifespan)
