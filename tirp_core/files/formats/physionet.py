"""The PhysioNet/CinC Challenge 2019: one .psv file a stay, or one table with `patient_id`."""

from tirp_core.files.formats.per_entity import with_file_column
from tirp_core.files.tables.reshaping import with_roles
from tirp_core.files.tables.table import Table

_ROLES = {"patient_id": "id", "ICULOS": "time", "SepsisLabel": "event_flag"} | dict.fromkeys(
    ("Age", "Gender", "Unit1", "Unit2", "HospAdmTime"), "fixed"
)
# SepsisLabel turns 1 six hours before the onset.
_LABEL_LEAD = 6


def recognise(tables: list[Table]) -> list[Table]:
    return [_stays(table) if table.has("ICULOS") and not table.has("SeriesID") else table for table in tables]


def _stays(table: Table) -> Table:
    if not table.has("patient_id"):
        if not all(name.lower().endswith((".psv", ".psv.gz")) for name in table.files):
            return table
        table = with_file_column(table, "patient_id")
    implied = {"event_delay": _LABEL_LEAD, "time_unit": "hour", "event_name": "Sepsis"}
    return with_roles(table, "raw data", _ROLES, "measurement", **implied)
