"""The timeline player as a Streamlit component."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import streamlit as st

from tirp_core.views.player import script, style

_KEY = "player"


@dataclass
class Place:
    """Where a player stands. The browser owns the step while it plays, and reports it on coming to rest."""

    step: int = 0
    autoplay: bool = False
    visit: str = field(default_factory=lambda: uuid4().hex)
    """A player jumps to `step` only when this changes."""


class Asked(NamedTuple):
    """What a click in the player asks of the page."""

    explain: bool = False
    bar: int | None = None
    variable: str | None = None
    """The lane that was clicked, and the time of its measurement nearest to the click."""
    time: float | None = None


@cache
def _code() -> dict[str, Any]:
    return {"js": script() + Path(__file__).with_suffix(".js").read_text(encoding="utf-8"), "css": style()}


def listen(place: Place) -> Asked:
    """Take in the player's step and any click. Call it before anything that depends on `place`."""
    told = st.session_state.get(_KEY, {})
    rested, asked = told.get("place"), told.get("asked") or {}
    if not rested or rested["visit"] != place.visit:
        return Asked()
    place.step = rested["step"]
    return Asked(**asked)


def show(data: dict[str, Any], place: Place, key: str = _KEY, *, height: str, **options: Any) -> None:
    """Mount the player. `height` is CSS; the options are those that player.js reads."""
    # Sending the reported step back would send the whole timeline again at every pause.
    arrival = st.session_state.get(f"{key} arrival")
    if key not in st.session_state or arrival is None or arrival["visit"] != place.visit:
        arrival = {"visit": place.visit, "step": place.step, "autoplay": place.autoplay}
        st.session_state[f"{key} arrival"], place.autoplay = arrival, False
    if not options.get("revealed"):
        data = data | {"outcome": None}
    component = st.components.v2.component("timeline_player", **_code())
    component(
        key=key,
        data={"timeline": data, "options": {**arrival, "height": height, **options}},
        on_place_change=lambda: None,
        on_asked_change=lambda: None,
    )
