"""Which workspace belongs to which browser, and when it is given up."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import streamlit as st

from tirp_app.runtime import internals

COOKIE = "tirp_visitor"
ABANDONED_SECONDS = 30 * 60


class _Clearable(Protocol):
    def clear(self) -> None: ...


@dataclass
class _Visit:
    workspace: Any
    tabs: set[str] = field(default_factory=set)
    last_seen: float = 0.0


_visits: dict[str, _Visit] = {}
_lock = threading.Lock()


def new_token() -> str:
    return secrets.token_urlsafe(32)


def workspace[Kept: _Clearable](create: Callable[[], Kept]) -> Kept:
    """The running page's workspace. A browser that refuses cookies has one for each tab."""
    store = internals.session_store()
    if COOKIE not in store:
        sent = st.context.cookies.get(COOKIE)
        store[COOKIE] = sent if isinstance(sent, str) and sent else new_token()
    return visit(store[COOKIE], internals.session_id(), create)


def tab() -> str | None:
    """The tab whose page is running, if one is."""
    return internals.session_id() if internals.is_page_running() else None


def visit[Kept: _Clearable](token: str, tab: str, create: Callable[[], Kept]) -> Kept:
    """The workspace that this token opens, noting that `tab` shows it."""
    with _lock:
        if token not in _visits:
            _visits[token] = _Visit(create())
        found = _visits[token]
        found.tabs.add(tab)
        found.last_seen = time.monotonic()
        return found.workspace


def free_abandoned(is_open: Callable[[str], bool], now: float) -> None:
    """Drop the data and cancel the jobs of visitors who have had no tab open for a while."""
    with _lock:
        for token, found in list(_visits.items()):
            if any(map(is_open, found.tabs)):
                found.last_seen = now
            elif now - found.last_seen > ABANDONED_SECONDS:
                _visits.pop(token).workspace.clear()
