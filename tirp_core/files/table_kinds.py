"""What a table is, going by its column names, so that a file in the wrong slot is named as such."""

from collections.abc import Sequence

from tirp_core.errors import TirpError
from tirp_core.files.tables.reading import TableSource, read_table, read_tables
from tirp_core.files.tables.table import Table

_SIGNS = [
    ("intervals", ("SymbolID", "StartTime")),
    ("patterns", ("STIs",)),
    ("patterns", ("TempRels",)),
    ("forecast", ("tc", "probability")),
    ("names", ("SymbolID", "Variable")),
    ("names", ("SymbolID", "State")),
    ("intervals", ("SymbolID",)),
    ("raw data", ("VarVal",)),
    ("raw data", ("SeriesID", "TimeStamp")),
    ("intervals", ("VarID", "StartTime")),
    *(("events", ("SeriesID", name)) for name in ("EventTime", "Class", "RemainingLife")),
    *(("events", ("SeriesID", name)) for name in ("EndTime", "StartTime", "Group")),
]
_DESCRIPTIONS = {
    "patterns": "a patterns file",
    "forecast": "a forecast",
    "names": "a names file",
    "dictionary": "a dictionary of items",
    "intervals": "an intervals file",
    "raw data": "raw data",
    "events": "an events or classes file",
    "event log": "an event log",
}


def file_kind(source: TableSource) -> str | None:
    """One of intervals, patterns, names, raw data, events, event log and forecast; None for other names."""
    return kind_of(read_tables([source])[0])


def kind_of(table: Table) -> str | None:
    return table.kind or next((kind for kind, names in _SIGNS if table.has(*names)), None)


def check_kind(tables: Sequence[Table], *kinds: str) -> None:
    """Refuse a source's tables if they all plainly belong somewhere else than the first of `kinds` does."""
    found = [kind_of(table) for table in tables]
    if all(kind is not None and kind not in kinds for kind in found):
        raise TirpError(
            f"{tables[0].name} looks like {_DESCRIPTIONS[found[0] or '']}, but was given as "
            f"{_DESCRIPTIONS[kinds[0]]}. Are the files swapped?"
        )


def read_as(source: TableSource, *kinds: str, encoding: str | None = None) -> Table:
    table = read_table(source, encoding=encoding)
    check_kind([table], *kinds)
    return table
