"""All that the app takes from Streamlit's private parts. Check this module at each upgrade of Streamlit."""

from collections.abc import Iterable
from typing import Any

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

STORE = "tirp store"


def is_page_running() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def session_id() -> str:
    return _context().session_id


def session_store() -> dict[str, Any]:
    """Kept like `st.session_state`, where at each access the next click could cut a change short."""
    state = _context().session_state._state
    if STORE not in state:
        state[STORE] = {}
    return state[STORE]


def is_connected(session: str) -> bool:
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def lately_closed() -> list[str]:
    """The sessions whose tabs closed in the last few minutes, in the order of their closing."""
    if not runtime.exists():
        return []
    manager: Any = runtime.get_instance()._session_mgr
    with manager._storage_lock:
        return [one.session.id for one in manager._session_storage.list()]


def forget_fragments() -> None:
    _context().fragment_storage.clear()


def forget_uploads(file_ids: Iterable[str]) -> None:
    """Streamlit would keep its own copy of each until the tab closes."""
    for file_id in file_ids:
        _context().uploaded_file_mgr.remove_file(session_id(), file_id)


def _context() -> Any:
    return get_script_run_ctx()
