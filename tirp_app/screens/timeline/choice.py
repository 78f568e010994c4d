"""Which entity the Timeline page shows, and the controls that choose it."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from tirp_app.screens.timeline.player import Place
from tirp_app.state.results import SPLIT_NAMES, Split
from tirp_app.state.workspace import current
from tirp_app.ui.demo_button import load_demo
from tirp_app.ui.messages import escape
from tirp_app.ui.navigation import TimelineRequest, link
from tirp_app.ui.requirements import require_data, require_model
from tirp_app.ui.widgets import REVEALED
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.views.board import Bookmarks, bookmarks
from tirp_core.views.player import Timeline, timeline_of
from tirp_core.views.player.what_if import Edit, edited, exclusive_variables
from tirp_core.views.sentences import headline, outcomes

RESET = "Reset the demo"


@dataclass
class Viewing:
    """The entity on screen. Another cohort or model starts a new one, so no edit outlives either."""

    request: TimelineRequest
    entity: str
    source: tuple[object, Cohort | None]
    place: Place = field(default_factory=Place)
    edits: tuple[Edit, ...] = ()

    @property
    def split(self) -> Split:
        return self.request.split

    def original(self) -> Timeline:
        def make() -> Timeline:
            timeline, request = self._timeline_of(require_data(self.split)), self.request
            if request.pattern is None:
                return timeline
            step = timeline.step_at(np.inf if request.tc is None else request.tc)
            return timeline.marking(request.pattern, step, require_model().max_gap_)

        return current().cached(self._key(()), make)

    def edited(self, edits: tuple[Edit, ...]) -> Timeline:
        model, results, original = require_model(), current().results, self.original()
        if not edits:
            return original

        def make() -> Timeline:
            exclusive = results.cached(
                ("exclusive variables", self.split), lambda: exclusive_variables(results.prepared(self.split))
            )
            cohort = edited(original.record, edits, model.abstraction_, exclusive)
            return self._timeline_of(cohort).over(original)

        return results.cached(self._key(edits), make)

    def edit(self, edits: tuple[Edit, ...]) -> None:
        """Keep these edits, unless one of them is refused."""
        self.edited(edits)
        self.edits = edits

    def _timeline_of(self, cohort: Cohort) -> Timeline:
        return timeline_of(require_model(), cohort, self.entity, current().words, self.request.threshold)

    def _key(self, edits: tuple[Edit, ...]) -> Hashable:
        return "timeline", self.request, self.entity, current().words, edits


def viewing() -> Viewing:
    """What another page asked for, or else what was last on screen, or else the first entity."""
    workspace = current()
    if request := workspace.settings.get("open_timeline"):
        _open(request)
        # Only now, since a click can stop the run at any point before.
        workspace.settings.pop("open_timeline", None)
    last = workspace.settings.get("timeline")
    if last is None or last.source != _source(last.split):
        if last and last.split in workspace.splits and last.entity in require_data(last.split).ids:
            _open(TimelineRequest(last.entity, None, last.split))
            workspace.settings["timeline"].place.step = last.place.step
        else:
            _open(TimelineRequest(None, None, next(iter(workspace.splits), "test")))
    return workspace.settings["timeline"]


def _source(split: Split) -> tuple[object, Cohort | None]:
    return current().model, current().results.cohort(split)


def _open(request: TimelineRequest) -> None:
    workspace, entity, split = current(), request.entity, request.split
    if entity is None and workspace.is_demo and split == "test":
        entity = _bookmarks().early_catch
    shown = Viewing(
        request, entity or require_data(split).ids[0], _source(split), Place(autoplay=request.play)
    )
    if request.tc is not None:
        shown.place.step = shown.original().step_at(request.tc)
    workspace.settings["timeline"] = shown


def _ask(entity: str | None, split: Split, play: bool = False) -> None:
    current().settings["open_timeline"] = TimelineRequest(entity, None, split, play)


def _bookmarks() -> Bookmarks:
    results, model = current().results, require_model()
    return results.cached("bookmarks", lambda: bookmarks(model, results.prepared(), results.forecast()))


def entity_picker(shown: Viewing, revealed: bool) -> None:
    workspace = current()
    # A new key for each visit makes the widgets follow a choice made elsewhere.
    key = f"{shown.place.visit} {revealed} {workspace.words}"
    split = shown.split
    if len(workspace.splits) > 1:
        split = st.selectbox(
            "Entities",
            workspace.splits,
            workspace.splits.index(shown.split),
            format_func=lambda split: f"{SPLIT_NAMES[split].title()} data",
            key=f"split {key}",
            label_visibility="collapsed",
            width=135,
        )
    labels = workspace.cached(
        ("entity labels", shown.split, revealed, workspace.words), lambda: _labels(shown.split, revealed)
    )
    entity = st.selectbox(
        "Entity",
        list(labels),
        require_data(shown.split).position(shown.entity),
        format_func=labels.__getitem__,
        key=f"entity {key}",
        label_visibility="collapsed",
        width=235,
    )
    # Not in a callback, which the next click could stop for good.
    if (split, entity) != (shown.split, shown.entity):
        _ask(entity if split == shown.split else None, split)
        st.rerun()


def _labels(split: Split, revealed: bool) -> dict[str, str]:
    """Also of data that the model refuses, or the picker could not lead away from it."""
    cohort = require_data(split)
    marks = np.full(len(cohort), "")
    with suppress(TirpError):
        marks = np.where(require_model().trained_on(current().results.prepared(split)), " · trained on", "")
    if revealed:
        marks = marks + " · " + np.strings.lower(outcomes(cohort))
    noun = current().words.say("Entity")
    return {entity: f"{noun} {entity}{mark}" for entity, mark in zip(cohort.ids, marks.tolist(), strict=True)}


def arrival_note(shown: Viewing) -> None:
    """The way back to the page that opened this timeline, and how it differs from the model's own."""
    request, model = shown.request, require_model()
    if request.back is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        link(request.back, f"Back to {request.back.title()}")
        if request.threshold not in (None, model.threshold_):
            own = escape(headline(model, model.threshold_))
            st.caption(f"Alarms follow the threshold that you typed. The model's own is {own}.")
        if request.pattern is not None and "marked" not in shown.original().data:
            st.caption("The pattern is not under way at this time.")


def demo_menu() -> None:
    """Bookmarks, found in the demo's own forecasts, and the way back to the demo as it came."""
    marks = zip(("An early catch", "A miss", "A false alarm"), _bookmarks(), strict=True)
    entities = {name: entity for name, entity in marks if entity is not None}
    chosen = st.menu_button("Bookmarks", [*entities, RESET], icon=":material/bookmarks:")
    if chosen == RESET:
        load_demo()
    if chosen:
        current().settings[REVEALED] = False
        _ask(entities[chosen], "test", play=True)
        st.rerun()
