"""Home: the demo in one click, and where each kind of user starts."""

import streamlit as st

from tirp_app.ui.demo_button import demo_button
from tirp_app.ui.navigation import ASSETS, link, open_timeline

ROLES = {
    "For clinicians": (
        "See who is at risk now, then follow one patient's risk as it builds, with the reasons in words.",
        {"cohort": "Open the cohort board", "timeline": "Play a timeline", "scorecard": "Read the scorecard"},
    ),
    "For researchers": (
        "Bring intervals or raw tables, train a model, and test it against the clock and other methods.",
        {"data": "Upload data, or open a project", "evaluate": "Evaluate a model"},
    ),
    "For teachers": (
        "Work through intervals, patterns and forecasts on an example small enough to count by hand.",
        {"learn": "Start the lesson", "patterns": "Browse the patterns"},
    ),
}

words, picture = st.columns([5, 6], gap="large", vertical_alignment="center")
with words:
    st.title("See an event coming")
    st.markdown(
        "TIRP Explorer watches a record as it grows. It learns a scorecard of patterns that come before an "
        "event, and at every moment tells how likely the event is, when to expect it, and why."
    )
    if demo_button("Play the demo", type="primary", icon=":material/play_arrow:"):
        open_timeline(None, play=True)
    st.caption("Synthetic intensive-care stays and septic shock. No files needed.")
picture.image(
    str(ASSETS / "sketch.svg"),
    width=620,
    alt="Three intervals overlap, and the risk beneath them rises",
)

for column, (role, (job, links)) in zip(st.columns(3, border=True), ROLES.items(), strict=True):
    with column:
        st.subheader(role, anchor=False)
        st.markdown(job)
        with st.container(gap="xsmall"):
            for page, label in links.items():
                link(page, label)

st.caption(
    "Your files stay in the memory of the computer that runs this app. "
    "They are not written to disk, and nothing is sent anywhere else."
)
