"""What a table is, going by its column names, so that a file in the wrong slot is named as such."""

from tirp_core.errors import TirpError
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.reading import TableSource, read_table
from tirp_core.files.tables.table import Table

LOG_COLUMNS = {
    "id": ("case:concept:name", "case_id", "case", "trace_id", "SeriesID"),
    "symbol": ("concept:name", "activity", "activity_name"),
    "time": ("time:timestamp", "timestamp", "complete_timestamp", "time"),
}
MEDS_COLUMNS = ("subject_id", "time", "code")
PHYSIONET_COLUMNS = ("patient_id", "ICULOS")
_SIGNS = [
    ("patterns", ("STIs",)),
    ("patterns", ("TempRels",)),
    ("forecast", ("tc", "probability")),
    ("names", ("SymbolID", "Variable")),
    ("names", ("SymbolID", "State")),
    ("intervals", ("SymbolID",)),
    ("raw data", ("VarVal",)),
    ("raw data", ("SeriesID", "TimeStamp")),
    ("raw data", MEDS_COLUMNS),
    ("raw data", PHYSIONET_COLUMNS),
    ("intervals", ("VarID", "StartTime")),
    *(("events", ("SeriesID", name)) for name in ("EventTime", "Class", "RemainingLife")),
    *(("events", ("SeriesID", name)) for name in ("EndTime", "StartTime", "Group")),
]
_DESCRIPTIONS = {
    "patterns": "a patterns file",
    "forecast": "a forecast",
    "names": "a names file",
    "intervals": "an intervals file",
    "raw data": "raw data",
    "events": "an events or classes file",
    "event log": "an event log",
}


def file_kind(source: TableSource) -> str | None:
    """One of intervals, patterns, names, raw data, events, event log and forecast; None for other names."""
    return kind_of(read_table(source))


def kind_of(table: Table) -> str | None:
    keys = set(map(key, table.columns))
    if keys >= {"symbolid", "starttime"}:
        return "intervals"
    # With our own ID column, a wide table may well have a variable called Activity.
    is_wide = keys >= {"seriesid", "timestamp"} and len(keys) > 3
    if not is_wide and all(keys.intersection(map(key, names)) for names in LOG_COLUMNS.values()):
        return "event log"
    return next((kind for kind, names in _SIGNS if keys.issuperset(map(key, names))), None)


def read_as(source: TableSource, *kinds: str) -> Table:
    """The source's table, unless it plainly belongs somewhere else than the first of `kinds` does."""
    table = read_table(source)
    kind = kind_of(table)
    if kind is not None and kind not in kinds:
        raise TirpError(
            f"{table.name} looks like {_DESCRIPTIONS[kind]}, but was given as {_DESCRIPTIONS[kinds[0]]}. "
            "Are the files swapped?"
        )
    return table
