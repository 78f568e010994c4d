"""Sources opened as tables, with the study that is stated for them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal, NamedTuple, TypedDict

from tirp_core.cohort import SymbolName
from tirp_core.files.formats.names import names_in
from tirp_core.files.linked import commonest_items
from tirp_core.files.study.columns import assignment, saved_roles
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.table_kinds import check_kind, kind_of, read_as
from tirp_core.files.tables.reading import TableSource, read_tables
from tirp_core.files.tables.table import Table

type Slot = tuple[TableSource | None, tuple[str, ...]]
"""A source, if it was given, and the kinds of table that it may be."""
RAW = ("raw data", "event log")
INTERVALS = ("intervals", "event log")
EVENTS = ("events",)
LOG = ("event log",)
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


class StatedStudy(NamedTuple):
    tables: list[Table]
    mapping: StudyMapping
    """It lists just these tables, in their order."""
    names: dict[str, SymbolName]
    is_remembered: bool
    """Whether the files are for a model, and so may lack outcomes or still be running."""


def stated_study(slots: Sequence[Slot], mapping: StudyMapping | None, options: ReadOptions) -> StatedStudy:
    if unknown := options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    settings: dict[str, Any] = {item.name: options.get(item.name) for item in fields(StudyMapping)}
    roles, study = options.get("roles") or {}, options.get("study")
    remembered = StudyMapping.from_study(study) if study else None
    known = (mapping or remembered or StudyMapping(())).updated(**settings)
    every = _read_tables(slots, known, options.get("split"), checks_kinds=mapping is None)
    tables = mapped_kinds(every)
    if not tables:
        check_kind(every, *RAW)
    if mapping is None:
        tables, mapping = assignment.by_statement(tables, roles, remembered, settings)
    else:
        tables, mapping = assignment.by_mapping(tables, known.with_roles(roles))
    mapping = saved_roles.without_absent_outcomes(mapping, known)
    if count := options.get("top_items"):
        pairs = [(table, own.roles) for table, own in zip(tables, mapping.tables, strict=True)]
        mapping = mapping.updated(items=commonest_items(pairs, count, mapping.named("event")))

    given, named = options.get("names"), [table for table in every if kind_of(table) == "names"]
    if given is not None and not isinstance(given, Mapping):
        named.append(read_as(given, "names", encoding=mapping.encoding))
    names: dict[str, SymbolName] = {}
    for table in named:
        names |= names_in(table)
        tables[0].notices += table.notices
    if isinstance(given, Mapping):
        names |= given
    return StatedStudy(tables, mapping, names, bool(study))


def mapped_kinds(tables: Sequence[Table]) -> list[Table]:
    """The tables whose columns get roles: all but the names of symbols."""
    return [table for table in tables if kind_of(table) != "names"]


def _read_tables(
    slots: Sequence[Slot], known: StudyMapping, split: str | None, checks_kinds: bool
) -> list[Table]:
    given = [(source, kinds) for source, kinds in slots if source is not None]
    sources = [source for source, _ in given]
    headers = {roles.name: roles.header for roles in known.tables}
    tables = read_tables(sources, headers, known.encoding, split)
    # A file under another name may need the header that the user once corrected.
    found = saved_roles.matches(tables, known, is_remembered=False)
    spare = {roles.header for roles in known.tables if roles not in found.values()}
    strangers = [
        table for table in tables if table not in found and not kind_of(table) and len(table.columns) > 1
    ]
    if flipped := {
        table.name: not table.has_header for table in strangers if (not table.has_header) in spare
    }:
        again = read_tables(sources, headers | flipped, known.encoding, split)
        tables = again if len(saved_roles.matches(again, known, is_remembered=False)) > len(found) else tables

    by_source: dict[object, list[Table]] = {}
    for table in tables:
        by_source.setdefault(table.source or table, []).append(table)
    if checks_kinds and len(by_source) == len(given):
        for own, (_, kinds) in zip(by_source.values(), given, strict=True):
            check_kind(own, *kinds)
    return tables
