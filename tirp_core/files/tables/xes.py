"""Event logs in XES (IEEE 1849), as a table with a row for each event."""

import io

import pandas as pd

from tirp_core.errors import TirpError
from tirp_core.files.tables.sources import File, check_unpacked, decoding
from tirp_core.files.tables.table import Table

_REQUIRED = ("case:concept:name", "concept:name", "time:timestamp")


def read_xes(file: File) -> Table:
    """Rows are numbered by event. A trace's attributes are columns that begin with `case:`."""
    from defusedxml import ElementTree

    events: list[dict[str, str]] = []
    columns, traces = dict.fromkeys(_REQUIRED, ""), 0
    with decoding(file.name, "an XES event log (which may declare no XML entities)"):
        for _, element in ElementTree.iterparse(io.BytesIO(file.data)):
            if element.tag.rpartition("}")[2] != "trace":
                continue
            traces += 1
            case = {_REQUIRED[0]: f"trace {traces}"}
            case |= {
                f"case:{child.get('key')}": child.get("value", "") for child in element if child.get("key")
            }
            for event in element.iterfind("{*}event"):
                events.append(
                    case | {own.get("key"): own.get("value", "") for own in event if own.get("key")}
                )
                columns |= events[-1]
                check_unpacked(file.name, len(events) * len(columns) * 16, len(file.data))
            element.clear()
    if not events:
        raise TirpError(f"{file.name} is XML, but has no XES trace with events.")
    return Table(file.name, pd.DataFrame(events, pd.RangeIndex(1, len(events) + 1), list(columns)))
