"""Readers and writers of every file format. Formats are told from their content."""

from tirp_core.files.formats.cohort_tables import events_table, intervals_table
from tirp_core.files.formats.forecasts import read_forecast
from tirp_core.files.formats.names import names_table, read_names
from tirp_core.files.formats.patterns import patterns_table, read_patterns
from tirp_core.files.questions import (
    AmbiguousDateError,
    AmbiguousZoneError,
    Answer,
    BadRowsError,
    NeedsMappingError,
    NeedsOutcomeError,
    StudyQuestion,
)
from tirp_core.files.study.describe import describe_study
from tirp_core.files.study.mapping import TIME_UNITS, StudyMapping, TableMapping
from tirp_core.files.study.readers import (
    read_event_log,
    read_intervals,
    read_raw,
    read_study,
    suggest_mapping,
)
from tirp_core.files.study.roles import OUTCOME_ROLES, ROLES
from tirp_core.files.study.stated_study import ReadOptions
from tirp_core.files.table_kinds import file_kind
from tirp_core.files.tables.sources import Source
from tirp_core.files.tables.writing import atomic_write, csv_bytes, write_table

__all__ = [
    "OUTCOME_ROLES",
    "ROLES",
    "TIME_UNITS",
    "AmbiguousDateError",
    "AmbiguousZoneError",
    "Answer",
    "BadRowsError",
    "NeedsMappingError",
    "NeedsOutcomeError",
    "ReadOptions",
    "Source",
    "StudyMapping",
    "StudyQuestion",
    "TableMapping",
    "atomic_write",
    "csv_bytes",
    "describe_study",
    "events_table",
    "file_kind",
    "intervals_table",
    "names_table",
    "patterns_table",
    "read_event_log",
    "read_forecast",
    "read_intervals",
    "read_names",
    "read_patterns",
    "read_raw",
    "read_study",
    "suggest_mapping",
    "write_table",
]
