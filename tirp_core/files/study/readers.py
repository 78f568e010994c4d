"""The readers that give a cohort."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.files.study.assembly import assemble
from tirp_core.files.study.columns import assignment
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.study.stated_study import (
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
from tirp_core.files.tables.reading import TableSource, read_tables

type Sources = TableSource | Sequence[TableSource]


def read_intervals(
    source: TableSource,
    *,
    events: TableSource | None = None,
    classes: TableSource | None = None,
    **options: Unpack[ReadOptions],
) -> Cohort:
    """A cohort from `SeriesID,VarID,SymbolID,StartTime,EndTime`, a KarmaLego file or an event log.

    Parameters
    ----------
    source : a path, an open file or a data frame. Symbol 999 is the event, unless `event` names another.
    events, classes : tables of outcomes, as `SeriesID,EventTime` or `SeriesID,Class`.
    **options : see `read_study`.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = {"SeriesID": [1, 1, 2], "SymbolID": [5, 999, 5], "StartTime": [0, 4, 0], "EndTime": [3, 5, 6]}
    >>> read_intervals(pd.DataFrame(rows))
    Cohort(2 entities, 1 with the event, 2 intervals, 0 measurements)
    """
    return read_slots([(source, INTERVALS), (events, EVENTS), (classes, EVENTS)], None, options)


def read_raw(
    source: TableSource,
    *,
    events: TableSource | None = None,
    classes: TableSource | None = None,
    intervals: TableSource | None = None,
    **options: Unpack[ReadOptions],
) -> Cohort:
    """A cohort from measurements: long, wide, PhysioNet 2019 or MEDS.

    Parameters
    ----------
    source : a path, an open file or a data frame.
    events, classes : tables of outcomes, as `SeriesID,EventTime` or `SeriesID,Class`.
    intervals : intervals to go beside the measurements, such as treatments.
    **options : see `read_study`.

    Examples
    --------
    >>> import pandas as pd
    >>> vitals = pd.DataFrame({"SeriesID": [1, 1, 2], "TimeStamp": [0, 1, 0], "HR": [80, 120, 70]})
    >>> read_raw(vitals, events=pd.DataFrame({"SeriesID": [1], "EventTime": [2]}))
    Cohort(2 entities, 1 with the event, 0 intervals, 3 measurements)
    """
    slots = [(source, RAW), (intervals, INTERVALS[:1]), (events, EVENTS), (classes, EVENTS)]
    return read_slots(slots, None, options)


def read_event_log(
    source: TableSource,
    *,
    outcome: str | Sequence[str] | None = None,
    events: TableSource | None = None,
    **options: Unpack[ReadOptions],
) -> Cohort:
    """A cohort from a CSV or XES log.

    Parameters
    ----------
    source : a path, an open file or a data frame.
    outcome : the activity, or several, whose first occurrence is a case's event.
    events : a table of outcomes, if they are not activities.
    **options : see `read_study`.

    Examples
    --------
    >>> import pandas as pd
    >>> log = pd.DataFrame({"case": [1, 1, 2], "activity": ["Triage", "ICU", "Triage"], "time": [0, 5, 0]})
    >>> read_event_log(log, outcome="ICU").event_name
    'ICU'
    """
    if outcome is not None:
        options["event"] = outcome
    options["event_log"] = True
    return read_slots([(source, LOG), (events, EVENTS)], None, options)


def read_study(
    sources: Sources, mapping: StudyMapping | None = None, **options: Unpack[ReadOptions]
) -> Cohort:
    """A cohort from any tables. What is not stated, and no standard layout says, raises a `StudyQuestion`.

    Parameters
    ----------
    sources : paths, open files or data frames.
    mapping : the whole study, as saved or as suggested and checked.
    **options : `roles` for some columns; a model's `study`; `names` for symbols; `drop_bad_rows`; and any
        setting of `StudyMapping`, such as `event`, `competing` or `time_unit`.

    Examples
    --------
    >>> import pandas as pd
    >>> visits = pd.DataFrame({"id": [1, 1, 2, 2], "day": [0, 9, 0, 7], "bili": [1.1, 3.2, 0.8, 0.9]})
    >>> ends = pd.DataFrame({"id": [1, 2], "futime": [20, 90], "status": ["dead", "alive"]})
    >>> roles = {"id": "id", "day": "time", "futime": "follow_end", "status": "status"}
    >>> read_study([visits, ends], roles=roles, event="dead")
    Cohort(2 entities, 1 with the event, 0 intervals, 4 measurements)
    """
    return read_slots([(source, ANY) for source in _as_list(sources)], mapping, options)


def suggest_mapping(sources: Sources, headers: Mapping[str, bool | None] | None = None) -> StudyMapping:
    """A role for every column, from its name and its content. Check it before passing it to `read_study`.

    Parameters
    ----------
    sources : paths, open files or data frames.
    headers : by file name, which tables have a row of names, where that was guessed wrongly.

    Examples
    --------
    >>> import pandas as pd
    >>> visits = pd.DataFrame({"id": [1, 1], "day": [0, 9], "protime": [12.2, 11.2], "stroke": [1, 1]})
    >>> suggest_mapping(visits).tables[0].roles
    {'id': 'id', 'day': 'time', 'protime': 'measurement', 'stroke': 'ignore'}
    """
    return assignment.suggested(mapped_kinds(read_tables(_as_list(sources), headers)))


def read_slots(slots: Sequence[Slot], mapping: StudyMapping | None, options: ReadOptions) -> Cohort:
    return assemble(stated_study(slots, mapping, options), options)


def _as_list(sources: Sources) -> list[TableSource]:
    found = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not found:
        raise TirpError("Give at least one table.")
    return found
