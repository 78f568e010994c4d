"""Moved."""

from tirp_core.files.study.stated_study import (  # noqa: F401
    ANY,
    EVENTS,
    INTERVALS,
    LOG,
    RAW,
    ReadOptions,
    Slot,
    mapped_kinds,
    stated_study,
)
