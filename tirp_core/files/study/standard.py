"""Moved."""

from tirp_core.files.study.columns.standard_layouts import standard_roles  # noqa: F401
