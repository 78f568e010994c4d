"""Learn: the method, part by part, on an example small enough to count by hand."""

import streamlit as st

from tirp_app.screens.lesson import PARTS
from tirp_app.state.workspace import current
from tirp_app.ui.navigation import link
from tirp_app.ui.widgets import heading, switch

names = list(PARTS)
with heading("Learn"):
    part = switch("Part", "lesson_part", names)
PARTS[part]()
if part == names[-1]:
    link("timeline", "Next: the same ideas at work on a timeline")
else:
    following = names[names.index(part) + 1]
    st.button(
        f"Next: {following[2:].lower()}",
        on_click=current().settings.update,
        args=[{"lesson_part": following}],
    )
