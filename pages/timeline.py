"""Timeline: one entity's record, played step by step with its forecast and reasons."""

import streamlit as st

from tirp_app.screens.timeline import player
from tirp_app.screens.timeline.choice import arrival_note, demo_menu, entity_picker, viewing
from tirp_app.screens.timeline.explanation import explain
from tirp_app.screens.timeline.what_if import editor
from tirp_app.state.workspace import current
from tirp_app.ui.requirements import require_model, require_suitable
from tirp_app.ui.widgets import download, heading, remember, reveal_outcome
from tirp_core.views.player import Player

bar = heading("Timeline")
model = require_model()
shown = viewing()
asked = player.listen(shown.place)

with bar:
    picker = st.container(horizontal=True, width="content")
    revealed = reveal_outcome()
    with picker:
        entity_picker(shown, revealed)
    editing = remember(st.toggle, "What if", key="what_if", default=False)
    st.space("stretch")
    if current().is_demo:
        demo_menu()
require_suitable(shown.split)
arrival_note(shown)
with bar:
    timeline = shown.edited(shown.edits if editing else ())
    # A new model may have fewer steps than the one that was on view.
    shown.place.step = min(shown.place.step, len(timeline.tc) - 1)
    page = Player(timeline, shown.place.step, note="synthetic demo" if current().is_demo else "")
    download(
        "Export",
        page.html,
        page.file_name,
        key="export",
        help="Plays offline, from this time. The file holds the ID, the whole record and the outcome.",
    )

with st.container(gap="xsmall"):
    with st.container():
        marked = editor(shown, timeline, asked, revealed) if editing else None
    player.show(
        timeline.data,
        shown.place,
        height="max(480px, 100vh - var(--above, 130px) - 25px)",
        revealed=revealed,
        marked=marked,
        reports=True,
    )

if asked.explain:
    tc = timeline.tc[shown.place.step]
    explain(model, timeline, tc, model.explain(timeline.record.cohort, shown.entity, tc))
