"""Event logs in XES (IEEE 1849), as a table with a row for each event."""

import io
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
lazy from defusedxml import ElementTree

from tirp_core.cohort import counted
from tirp_core.errors import TirpError
from tirp_core.files.tables.reshaping import recoded
from tirp_core.files.tables.sources import File, check_unpacked, refusing_damage
from tirp_core.files.tables.table import Table

_CASE = "case:concept:name"
_TRACE = "xes:trace"
_REQUIRED = (_CASE, "concept:name", "time:timestamp", "lifecycle:transition", _TRACE)


def parse(file: File, text: str) -> Table | None:
    """Rows are numbered by event. A trace's attributes are columns that begin with `case:`."""
    if not re.match(r"\s*<(\?xml|log\b|!)", text[:4000]):
        return None
    # XML declares its own encoding, so the bytes are parsed and not the text.
    file = file.whole()
    events: list[dict[str, str]] = []
    columns, traces = dict.fromkeys(_REQUIRED, ""), 0
    with refusing_damage(file.name, "an XES event log (which may declare no XML entities)"):
        for _, element in ElementTree.iterparse(io.BytesIO(file.data)):
            if element.tag.rpartition("}")[2] != "trace":
                continue
            traces += 1
            case = {_TRACE: str(traces)}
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


def recognise(tables: list[Table]) -> list[Table]:
    """Each trace is an entity, so a name that is missing or already taken gets a number."""
    seen: Counter[str] = Counter()
    return [_with_distinct_cases(table, seen) if _TRACE in table.frame else table for table in tables]


def _with_distinct_cases(table: Table, seen: Counter[str]) -> Table:
    rows = table.frame[[_CASE, _TRACE]].assign(file=table.file_of(table.frame.index))
    begins = ~rows.duplicated(["file", _TRACE]).to_numpy()
    names, renamed = [], 0
    for given in rows[_CASE][begins].astype("str").fillna(""):
        seen[given] += 1
        renamed += bool(given) and seen[given] > 1
        if not given:
            names.append(f"trace {seen.total()}")
        else:
            names.append(given if seen[given] == 1 else f"{given} ({seen[given]})")
    frame = table.frame.drop(columns=_TRACE).assign(**{_CASE: recoded(np.cumsum(begins) - 1, names)})
    message = f"Traces of {table.name} with an earlier one's name, kept apart by a number: {{}}."
    return replace(table, frame=frame, notices=table.notices + counted("trace_names", renamed, message))
