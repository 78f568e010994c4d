"""The mappings that need no asking: our own column names, PhysioNet 2019, MEDS and event logs."""

import re

from tirp_core.files.study.kinds import LOG_COLUMNS, MEDS_COLUMNS, PHYSIONET_COLUMNS, kind_of
from tirp_core.files.study.mapping import StudyMapping, TableMapping
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_FOLLOW_UP = {
    "SeriesID": "id",
    "EventTime": "event_time",
    "Class": "class",
    "RemainingLife": "remaining_life",
    "StartTime": "follow_start",
    "EndTime": "follow_end",
    "Censored": "censored",
    "Group": "group",
}
_WIDE = _FOLLOW_UP | {"TimeStamp": "time", "KnownAt": "known_at"}
_LONG = _WIDE | {"VarID": "variable", "VarVal": "value"}
_INTERVALS = {
    "SeriesID": "id",
    "VarID": "variable",
    "SymbolID": "symbol",
    "StartTime": "time",
    "EndTime": "end",
    "KnownAt": "known_at",
    "Group": "group",
}
_MEDS = {"subject_id": "id", "time": "time", "code": "code", "numeric_value": "value", "text_value": "value"}
_PHYSIONET = {"patient_id": "id", "ICULOS": "time", "SepsisLabel": "event_flag"} | dict.fromkeys(
    ("Age", "Gender", "Unit1", "Unit2", "HospAdmTime"), "fixed"
)
# SepsisLabel turns 1 six hours before the onset.
_LABEL_LEAD = 6
_UNNAMED = re.compile(r"Column \d+|Unnamed: \d+|index|.* \(column \d+\)")


def standard_mapping(table: Table) -> StudyMapping | None:
    """The mapping of a table in a known format, with the settings that the format implies."""
    kind = kind_of(table)

    def has(*names: str) -> bool:
        return all(map(table.find, names))

    def mapped(roles: dict[str, str], others: str = "ignore") -> tuple[TableMapping]:
        known = {table.find(name): role for name, role in roles.items()}
        # An unnamed column is mostly a row number, which can give the outcome away.
        by_column = {c: known.get(c, "ignore" if _UNNAMED.fullmatch(c) else others) for c in table.columns}
        return (TableMapping(table.name, by_column),)

    if kind == "event log":
        roles = {next(name for name in names if has(name)): role for role, names in LOG_COLUMNS.items()}
        steps = [column for column in table.columns if key(column) in ("lifecycle", "lifecycletransition")]
        return StudyMapping(mapped(roles | dict.fromkeys(steps[:1], "lifecycle")), event_log=True)
    if kind == "intervals" and has("SeriesID"):
        table.require("SeriesID", "SymbolID", "StartTime", "EndTime")
        return StudyMapping(mapped(_INTERVALS))
    if kind == "raw data" and has("SeriesID") and (has("VarVal") or has("VarID")):
        table.require("SeriesID", "VarID", "TimeStamp", "VarVal")
        return StudyMapping(mapped(_LONG))
    if kind == "raw data" and has("SeriesID", "TimeStamp") and not has("value"):
        return StudyMapping(mapped(_WIDE, "measurement"))
    if has(*PHYSIONET_COLUMNS):
        return StudyMapping(mapped(_PHYSIONET, "measurement"), event_delay=_LABEL_LEAD, time_unit="hour")
    if has(*MEDS_COLUMNS) and (has("numeric_value") or len(table.columns) == len(MEDS_COLUMNS)):
        return StudyMapping(mapped(_MEDS), event="MEDS_DEATH")
    if kind == "events":
        return StudyMapping(mapped(_FOLLOW_UP))
    return None
