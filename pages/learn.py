import streamlit as st

from tirp_app.lesson import PARTS
from tirp_app.navigation import link
from tirp_app.widgets import remember
from tirp_app.workspace import current

names = list(PARTS)
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Learn", width="content", anchor=False)
    part = remember(
        st.segmented_control,
        "Part",
        key="lesson_part",
        default=names[0],
        options=names,
        required=True,
        label_visibility="collapsed",
    )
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
