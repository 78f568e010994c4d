"""Moved."""

from tirp_core.files.study.inputs.units import units_kept_apart  # noqa: F401
