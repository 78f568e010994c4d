"""Showing users' text and the library's messages safely."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from tirp_app.state.workspace import current
from tirp_app.ui.controls import where_to_set
from tirp_core.errors import TirpError
from tirp_core.views.words import Words


def escape(text: object) -> str:
    """Users' text, made safe for anything that renders Markdown: messages, captions, labels and metrics."""
    # Links, icons and emoji are found after backslashes are removed, so an invisible joiner breaks them up.
    joined = re.sub(r"(:(?=[a-zA-Z/])|www(?=\.))", "\\1\u2060", " ".join(str(text).split()))
    # A screen reader speaks a label's backslashes, so punctuation that Markdown never reads gets none.
    return re.sub(r"(?![\"',;?%]|(?<=\w)-\w)([!-/:-@\[-`{-~])", r"\\\1", joined)


def message(text: object) -> str:
    """One of the library's errors or notices, escaped, with the controls that would help."""
    # Messages speak of the event's symbol and column too, so they keep that word.
    sentence = escape(Words(current().words.entity).say(str(text)))
    controls = where_to_set(getattr(text, "settings", ()), st.session_state.get("page"))
    return f"{sentence} {controls}".strip()


def say(sentence: str) -> str:
    """One of the app's own plain sentences, in the visitor's words for entity and event, escaped."""
    return escape(current().words.say(sentence))


def listed(names: Sequence[str]) -> str:
    """The names as a phrase, escaped."""
    *others, last = names
    return escape(f"{', '.join(others)} and {last}" if others else last)


def bullets(messages: Iterable[object]) -> str:
    """The library's messages as a Markdown list."""
    return "\n".join(f"- {message(one)}" for one in messages)


def notices(messages: Iterable[object]) -> None:
    """The library's notices, in one box."""
    lines = list({str(one): one for one in messages}.values())
    if lines:
        st.info(message(lines[0]) if len(lines) == 1 else bullets(lines))


@contextmanager
def user_errors() -> Iterator[None]:
    """Show a mistake as its message, and go on after the block. The shell puts one around every page."""
    try:
        yield
    except TirpError as error:
        st.error(message(error))
