"""Moved."""

from tirp_core.files.study.columns.assignment import suggested  # noqa: F401
