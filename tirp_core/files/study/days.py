"""Moved."""

from tirp_core.files.study.dates import DAY, bare_dates  # noqa: F401
