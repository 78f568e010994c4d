"""The readers that give a cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from tirp_core.cohort import Cohort, SymbolName
from tirp_core.errors import TirpError
from tirp_core.files.formats.names import names_in
from tirp_core.files.linked import commonest_items
from tirp_core.files.study import matching, stating
from tirp_core.files.study.assembly import assemble
from tirp_core.files.study.kinds import check_kind, kind_of, read_as
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.tables.reading import TableSource, read_tables
from tirp_core.files.tables.table import Table

Sources: TypeAlias = TableSource | Sequence[TableSource]
Slot: TypeAlias = tuple[TableSource | None, tuple[str, ...]]
"""A source, if it was given, and the kinds of table that it may be."""
RAW, INTERVALS, EVENTS, LOG = (
    ("raw data", "event log"),
    ("intervals", "event log"),
    ("events",),
    ("event log",),
)
ANY = ("raw data", "intervals", "events", "event log", "names", "dictionary")


class ReadOptions(TypedDict, total=False):
    """What every reader of a cohort takes. Those from `event` on are the settings of `StudyMapping`."""

    roles: Mapping[str, str] | None
    """Roles by `column` or `file:column`. In foreign tables, the ID, times and outcome must all be given."""
    study: Mapping[str, Any] | None
    """A model's `study_`, to read new files as its training files were read."""
    names: TableSource | Mapping[str, SymbolName] | None
    drop_bad_rows: bool
    keep_touching: bool
    """Keep one symbol's touching intervals apart, for mining and support counts."""
    top_items: int | None
    """Keep this many of the most frequent items, besides the `items`."""
    split: str | None
    """The split of a MEDS data set."""
    event: object
    competing: object
    censored: object
    no_event: object
    event_name: str | None
    event_log: bool | None
    all_fail: bool | None
    repeats: bool | None
    event_delay: float | None
    follow_up: str | None
    untimed: Literal["leave_out", "record_end"] | None
    unfinished: Literal["leave_out", "running"] | None
    missing: object
    real: object
    items: Sequence[str] | None
    time_unit: str | None
    day_first: bool | None
    timezone: str | None
    time_format: str | None
    encoding: str | None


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
    return stating.suggested(mapped_kinds(read_tables(_as_list(sources), headers)), {})


def mapped_kinds(tables: Sequence[Table]) -> list[Table]:
    """The tables whose columns get roles: all but the names of symbols."""
    return [table for table in tables if kind_of(table) != "names"]


def read_slots(slots: Sequence[Slot], mapping: StudyMapping | None, options: ReadOptions) -> Cohort:
    tables, mapping, further = stated_study(slots, mapping, options)
    return assemble(tables, mapping, **further)


def stated_study(
    slots: Sequence[Slot], mapping: StudyMapping | None, options: ReadOptions
) -> tuple[list[Table], StudyMapping, dict[str, Any]]:
    """The tables, a mapping of just those, and the further options of `assemble`."""
    if unknown := options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    settings: dict[str, Any] = {item.name: options.get(item.name) for item in fields(StudyMapping)}
    roles, study = options.get("roles") or {}, options.get("study")
    remembered = StudyMapping.from_study(study) if study else None
    known = mapping or remembered or StudyMapping(())
    every = _read_tables(slots, known.updated(**settings), options.get("split"), checks_kinds=mapping is None)
    tables = mapped_kinds(every)
    if not tables:
        check_kind(every, *RAW)
    if mapping is None:
        tables, mapping = stating.by_statement(tables, roles, remembered, settings)
    else:
        tables, mapping = stating.by_mapping(tables, mapping.updated(roles=roles, **settings))
    if count := options.get("top_items"):
        pairs = [(table, own.roles) for table, own in zip(tables, mapping.tables, strict=True)]
        mapping = mapping.updated(items=commonest_items(pairs, count, mapping.named("event")))

    names: dict[str, SymbolName] = {}
    given = options.get("names")
    named = [table for table in every if kind_of(table) == "names"]
    for table in named if given is None or isinstance(given, Mapping) else [*named, read_as(given, "names")]:
        names |= names_in(table)
        tables[0].notices += table.notices
    return (
        tables,
        mapping,
        {
            "names": names | dict(given) if isinstance(given, Mapping) else names,
            "drop_bad_rows": options.get("drop_bad_rows", False),
            "keep_touching": options.get("keep_touching", False),
            "is_remembered": remembered is not None,
        },
    )


def _as_list(sources: Sources) -> list[TableSource]:
    found = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not found:
        raise TirpError("Give at least one table.")
    return found


def _read_tables(
    slots: Sequence[Slot], known: StudyMapping, split: str | None, checks_kinds: bool
) -> list[Table]:
    given = [(source, kinds) for source, kinds in slots if source is not None]
    sources = [source for source, _ in given]
    headers = {roles.name: roles.header for roles in known.tables}
    tables = read_tables(sources, headers, known.encoding, split)
    # A file under another name may need the header that the user once corrected.
    found = matching.matches(tables, known, is_remembered=False)
    spare = {roles.header for roles in known.tables if roles not in found.values()}
    strangers = [
        table for table in tables if table not in found and not kind_of(table) and len(table.columns) > 1
    ]
    if flipped := {
        table.name: not table.has_header for table in strangers if (not table.has_header) in spare
    }:
        again = read_tables(sources, headers | flipped, known.encoding, split)
        tables = again if len(matching.matches(again, known, is_remembered=False)) > len(found) else tables

    by_source: dict[object, list[Table]] = {}
    for table in tables:
        by_source.setdefault(table.source or table, []).append(table)
    if checks_kinds and len(by_source) == len(given):
        for own, (_, kinds) in zip(by_source.values(), given, strict=True):
            check_kind(own, *kinds)
    return tables
