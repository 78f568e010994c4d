"""Parts of a page that redraw themselves on a timer.

A timer's request names the page that it came from. If Streamlit serves one after a page switch, the browser
goes blank. So each timer belongs to one page, and is forgotten when that page is left.
"""

from collections.abc import Callable

import streamlit as st


def poll(draw: Callable[[], None], seconds: float) -> None:
    def fragment() -> None:
        draw()

    # Streamlit tells fragments apart by name and position.
    fragment.__qualname__ = f"{draw.__qualname__} on {st.session_state.get('page')}"
    st.fragment(fragment, run_every=seconds)()
