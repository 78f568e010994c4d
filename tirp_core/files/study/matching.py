"""Moved."""

from tirp_core.files.study.columns.saved_roles import matches  # noqa: F401
