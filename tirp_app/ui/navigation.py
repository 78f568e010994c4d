"""The pages, and the ways to get from one to another."""

from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from tirp_app.runtime import internals
from tirp_app.state.results import Split
from tirp_app.state.workspace import current
from tirp_core.patterns import Pattern

_PACKAGE = Path(__file__).parents[1]
ASSETS = _PACKAGE / "assets"
PAGES = (_PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent) / "pages"

SECTIONS = {
    "": {"home": "home", "learn": "school"},
    "Set up": {"data": "database", "train": "model_training"},
    "Explore": {
        "scorecard": "scoreboard",
        "cohort": "groups",
        "timeline": "view_timeline",
        "patterns": "schema",
    },
    "Judge": {"tune": "tune", "evaluate": "fact_check", "compare": "leaderboard"},
}
_ICONS = {name: icon for section in SECTIONS.values() for name, icon in section.items()}


class TimelineRequest(NamedTuple):
    """What the Timeline page is asked to show, under `settings["open_timeline"]`. It pops the request."""

    entity: str | None
    """None leaves the choice to the page."""
    tc: float | None
    split: Split
    play: bool = False
    pattern: Pattern | None = None
    """One to mark on the lanes."""
    threshold: float | None = None
    """An alarm threshold to use in place of the model's."""
    back: str | None = None
    """The page to offer a way back to."""


def page(name: str) -> st.Page:
    return st.Page(
        PAGES / f"{name}.py", title=name.title(), icon=f":material/{_ICONS[name]}:", default=name == "home"
    )


def menu() -> dict[str, list[st.Page]]:
    return {heading: [page(name) for name in names] for heading, names in SECTIONS.items()}


def link(name: str, label: str) -> None:
    """A link to a page. The label is Markdown."""
    st.page_link(page(name), label=label)


def go(name: str) -> None:
    internals.forget_fragments()  # see polling.py
    st.switch_page(page(name))


def open_timeline(entity: str | None, tc: float | None = None, split: Split = "test", **more: Any) -> None:
    """Switch to a timeline, with `more` of a `TimelineRequest`. The ID is never put in the URL."""
    current().settings["open_timeline"] = TimelineRequest(entity, tc, split, **more)
    go("timeline")
