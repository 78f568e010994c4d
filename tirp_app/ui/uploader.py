"""The drop zone for files."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tirp_app.runtime import internals
from tirp_core.files.project.uploads import Upload

Give = Callable[[tuple[Upload, ...]], None]


def uploader(label: str, then: Give, *, several: bool = False, **options: Any) -> None:
    """A drop zone that hands its files to `then` and empties, so it never shows a file that is not in use."""
    turn, store = f"uploads to {options.pop('key', label)}", internals.session_store()
    key = f"{turn} {store.setdefault(turn, 0)}"
    given = st.file_uploader(label, accept_multiple_files=several, key=key, **options)
    if not given:
        return
    # Not in a callback, and emptied last: a run that is stopped here leaves the files for the next one.
    files = given if isinstance(given, list) else [given]
    then(tuple(Upload(file.name, file.getvalue()) for file in files))
    store[turn] += 1
    internals.forget_uploads(file.file_id for file in files)
    st.rerun()
