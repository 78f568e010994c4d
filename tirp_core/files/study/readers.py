"""The readers that give a cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypedDict, Unpack

from tirp_core.cohort import EVENT_SYMBOL, Cohort, SymbolName, canonical_id
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.formats.names import names_in
from tirp_core.files.questions import NeedsMappingError
from tirp_core.files.study.assembly import assemble
from tirp_core.files.study.kinds import file_kind, kind_of, read_as
from tirp_core.files.study.mapping import StudyMapping, TableMapping
from tirp_core.files.study.matching import match_tables, note_unused
from tirp_core.files.study.suggest import suggest
from tirp_core.files.tables.reading import TableSource, read_table
from tirp_core.files.tables.sources import name_of
from tirp_core.files.tables.table import Table

Sources: TypeAlias = TableSource | Sequence[TableSource]


class ReadOptions(TypedDict, total=False):
    """What every reader of a cohort takes."""

    names: TableSource | Mapping[str, SymbolName] | None
    event: object
    """The symbol, activity or code that is the event; 999 unless the format has its own."""
    drop_bad_rows: bool
    day_first: bool | None
    """Whether 01/02/2024 is in February. Needed only where no date in the table tells."""
    timezone: str | None
    """The zone of date-times that name none. Without it they are compared as written."""
    study: dict[str, Any] | None
    """A model's `study_`, to read new files as its training files were read."""
    keep_touching: bool
    """Keep one symbol's touching intervals apart, for mining and support counts."""


def read_intervals(
    source: TableSource,
    *,
    events: TableSource | None = None,
    classes: TableSource | None = None,
    **options: Unpack[ReadOptions],
) -> Cohort:
    """A cohort from `SeriesID,VarID,SymbolID,StartTime,EndTime`, a KarmaLego file or an event log."""
    table = read_as(source, "intervals", "event log")
    return _read_unmapped([table, *_outcome_tables(events, classes)], options)


def read_raw(
    source: TableSource,
    *,
    events: TableSource | None = None,
    classes: TableSource | None = None,
    intervals: TableSource | None = None,
    **options: Unpack[ReadOptions],
) -> Cohort:
    """A cohort from measurements: long, wide, PhysioNet 2019 or MEDS, with `intervals` beside them."""
    tables = [read_as(source, "raw data", "event log")]
    if intervals is not None:
        tables.append(read_as(intervals, "intervals"))
    return _read_unmapped([*tables, *_outcome_tables(events, classes)], options)


def read_event_log(
    source: TableSource,
    *,
    outcome: str | None = None,
    events: TableSource | None = None,
    **options: Unpack[ReadOptions],
) -> Cohort:
    """A cohort from a CSV or XES log. The first `outcome` activity of a case is its event."""
    if outcome is not None:
        options["event"] = outcome
    return _read_unmapped([read_as(source, "event log"), *_outcome_tables(events)], options, event_log=True)


def suggest_mapping(sources: Sources, headers: Mapping[str, bool | None] | None = None) -> StudyMapping:
    """A role for every column, from its name and its content. Check it before passing it to `read_study`.

    `headers` says, by file name, which tables have a row of names, where that was guessed wrongly.
    """
    tables = [read_table(source, (headers or {}).get(name_of(source))) for source in _as_list(sources)]
    return suggest(tables)[0]


def read_study(
    sources: Sources, mapping: StudyMapping | None = None, **options: Unpack[ReadOptions]
) -> Cohort:
    """A cohort from any tables. Without a mapping, they must be in formats that need none."""
    if mapping is None and (study := options.get("study")) and not all(map(file_kind, _as_list(sources))):
        mapping = replace(StudyMapping(**study), tables=tuple(TableMapping(**one) for one in study["tables"]))
    if mapping is None:
        kinds = ("raw data", "intervals", "events", "event log")
        return _read_unmapped([read_as(source, *kinds) for source in _as_list(sources)], options)
    return _read(match_tables(_as_list(sources), mapping), mapping, options)


def _as_list(sources: Sources) -> list[TableSource]:
    found = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not found:
        raise TirpError("Give at least one table.")
    return found


def _outcome_tables(*sources: TableSource | None) -> list[Table]:
    return [read_as(source, "events") for source in sources if source is not None]


def _read_unmapped(tables: list[Table], options: ReadOptions, event_log: bool = False) -> Cohort:
    mapping, unsure = suggest(tables)
    mapping = _with_options(replace(mapping, event_log=event_log or mapping.event_log), options)
    if unsure:
        table = tables[mapping.tables.index(unsure[0])]
        guess = first_few([f"{column}={role}" for column, role in unsure[0].roles.items()], 20)
        problem = unsure[0].question
        if kind_of(table) is None or not problem:
            lack = "does not have the standard column names" if table.has_header else "has no header"
            problem = f"{table.name} {lack}, such as SeriesID. {problem}".strip()
        raise NeedsMappingError(
            f"{problem} Give the columns their roles, on the Prepare page or in a mapping. A guess: {guess}.",
            mapping,
        )
    for table, roles in zip(tables, mapping.tables, strict=True):
        note_unused(table, roles.columns("ignore"))
    return _read(list(zip(tables, mapping.tables, strict=True)), mapping, options)


def _with_options(mapping: StudyMapping, options: ReadOptions) -> StudyMapping:
    if unknown := options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    event, day_first = options.get("event"), options.get("day_first")
    return replace(
        mapping,
        event=mapping.event if event is None or canonical_id(event) == EVENT_SYMBOL else canonical_id(event),
        day_first=mapping.day_first if day_first is None else day_first,
        timezone=options.get("timezone") or mapping.timezone,
    )


def _read(tables: list[tuple[Table, TableMapping]], mapping: StudyMapping, options: ReadOptions) -> Cohort:
    names = options.get("names")
    if names is not None and not isinstance(names, Mapping):
        table = read_as(names, "names")
        names = names_in(table)
        tables[0][0].notices += table.notices
    drop, keep_touching = options.get("drop_bad_rows", False), options.get("keep_touching", False)
    return assemble(tables, _with_options(mapping, options), names or {}, drop, keep_touching)
