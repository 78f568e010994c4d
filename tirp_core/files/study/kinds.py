"""Moved."""

from tirp_core.files.table_kinds import read_as  # noqa: F401
