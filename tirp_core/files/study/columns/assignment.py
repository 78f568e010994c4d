"""Who says what each column is: a mapping, a model's study, the user's roles or a standard layout. A mere
suggestion never does."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from tirp_core.cohort import listed
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.questions import Answer, NeedsMappingError
from tirp_core.files.study.columns import saved_roles
from tirp_core.files.study.columns.questions import with_overlooked
from tirp_core.files.study.columns.standard_layouts import standard_roles
from tirp_core.files.study.columns.suggestion import suggest_roles
from tirp_core.files.study.mapping import StudyMapping, TableMapping
from tirp_core.files.study.roles import EVENT_ROLES, STATED_ROLES
from tirp_core.files.table_kinds import kind_of
from tirp_core.files.tables.table import Table


def suggested(tables: Sequence[Table], roles: Mapping[str, str]) -> StudyMapping:
    """The standard layouts' roles and a suggestion for the rest, around the `roles` that are stated."""
    stated = _stated(tables, roles)
    return _with_implied(tables, [_suggestion(table, tables, stated[table]) for table in tables])


def by_mapping(tables: Sequence[Table], mapping: StudyMapping) -> tuple[list[Table], StudyMapping]:
    """The tables that the mapping is for, with a mapping that lists just those, in their order."""
    found = saved_roles.matches(tables, mapping, is_remembered=False)
    pairs, unmapped = [], []
    for table in tables:
        if table in found:
            pairs.append(saved_roles.applied(table, found[table], is_remembered=False))
        elif _is_plain_outcomes(table):
            pairs.append((table, _suggestion(table, tables, {})))
            if question := pairs[-1][1].question:
                raise TirpError(f"{question} Add the table to the mapping.")
        elif table.source is not None and any(table.source is other.source for other in found):
            unmapped.append(table.name)
        else:
            spare = [roles for roles in mapping.tables if roles not in found.values()]
            if len(spare) == 1:
                table.require(*(column for column, role in spare[0].roles.items() if role != "ignore"))
            raise TirpError(f"The mapping has no table for {table.name}. Leave it out, or map it too.")
    saved_roles.refuse_missing(mapping, found, is_remembered=False)
    pairs[0][0].notices += listed(
        "unmapped", unmapped, "Tables that the mapping does not name, left out: {}."
    )
    return [table for table, _ in pairs], replace(mapping, tables=tuple(roles for _, roles in pairs))


def by_statement(
    tables: Sequence[Table],
    roles: Mapping[str, str],
    remembered: StudyMapping | None,
    settings: dict[str, Any],
) -> tuple[list[Table], StudyMapping]:
    """As `by_mapping`, from standard layouts, a model's study and stated roles. Asks what they leave open."""
    found = saved_roles.matches(tables, remembered, is_remembered=True) if remembered else {}
    if remembered:
        saved_roles.refuse_missing(remembered, found, is_remembered=True)
    stated = _stated(tables, roles)
    tables = _without_strays(tables, [table for table in tables if table in found or stated[table]])
    kept, suggestions, confirmed, unsure = [], [], [], []
    for table in tables:
        if table in found:
            table, known = saved_roles.applied(table, found[table], is_remembered=True)
            suggestion = settled = known.with_roles(known.stated(roles))
        else:
            suggestion = _suggestion(table, tables, stated[table])
            unstated = {c: role for c, role in suggestion.roles.items() if c not in stated[table]}
            is_standard = standard_roles(table) or (remembered and _is_plain_outcomes(table))
            if suggestion.question or not (is_standard or STATED_ROLES.isdisjoint(unstated.values())):
                unsure.append((table, replace(suggestion, roles=unstated)))
            attributes = [] if is_standard else [c for c, role in unstated.items() if role == "fixed"]
            settled = suggestion.with_roles(dict.fromkeys(attributes, "ignore"))
            saved_roles.note_unused(
                table, [column for column in settled.columns("ignore") if column in unstated]
            )
        kept.append(table)
        suggestions.append(suggestion)
        confirmed.append(settled)
    mapping = _with_implied(tables, suggestions if unsure else confirmed)
    mapping = _with_remembered(mapping, remembered).updated(**settings)
    if unsure:
        raise _question(unsure, tables, mapping)
    return kept, mapping


def _without_strays(tables: Sequence[Table], wanted: Sequence[Table]) -> list[Table]:
    """Beside a standard table, a sheet or file of the same source that shares no column is not part of it."""
    standard = [table for table in tables if standard_roles(table)]
    strays = [
        table
        for table in tables
        if table not in (*wanted, *standard)
        and any(table.source is other.source is not None for other in standard)
        and not any(other.has(column) for other in tables if other is not table for column in table.columns)
    ]
    kept = [table for table in tables if table not in strays]
    message = "Tables that share no column with the others, left out: {}."
    kept[0].notices += listed("sheets", [table.name for table in strays], message)
    return kept


def _stated(tables: Sequence[Table], roles: Mapping[str, str]) -> dict[Table, dict[str, str]]:
    blank = [TableMapping(table.name, dict.fromkeys(table.columns, "ignore")) for table in tables]
    StudyMapping(tuple(blank)).with_roles(roles)
    return {table: mapping.stated(roles) for table, mapping in zip(tables, blank, strict=True)}


def _suggestion(table: Table, study: Sequence[Table], stated: dict[str, str]) -> TableMapping:
    standard = standard_roles(table)
    mapping = standard.with_roles(stated) if standard else suggest_roles(table, study, stated)
    return mapping if table.kind and table.kind != "events" else with_overlooked(table, mapping, stated)


def _with_implied(tables: Sequence[Table], mapped: Sequence[TableMapping]) -> StudyMapping:
    implied = {name: value for table in tables for name, value in table.implies.items()}
    if any(roles.columns(*EVENT_ROLES) for roles in mapped):
        # A format's usual outcome, such as death, yields to the one that the user brings.
        implied.pop("event", None)
    return StudyMapping(tuple(mapped), **implied)


def _with_remembered(mapping: StudyMapping, remembered: StudyMapping | None) -> StudyMapping:
    if remembered is None:
        return mapping
    unset = StudyMapping(())
    names = [item.name for item in fields(StudyMapping) if item.name != "tables"]
    settings = {
        name: getattr(remembered, name) for name in names if getattr(remembered, name) != getattr(unset, name)
    }
    if remembered.tables:
        settings["event"] = remembered.event
    return replace(mapping, **settings)


def _is_plain_outcomes(table: Table) -> bool:
    """Whether it is an events table with our column names, or a bare list of remaining lives."""
    is_list = len(table.columns) == 1 and not table.has_header
    return is_list or (kind_of(table) == "events" and standard_roles(table) is not None)


def _question(
    unsure: Sequence[tuple[Table, TableMapping]], study: Sequence[Table], mapping: StudyMapping
) -> NeedsMappingError:
    """`unsure` are tables with the roles that were only suggested."""
    foreign = [table for table, _ in unsure if not standard_roles(table)]
    sentences, roles = [f"{table.name} has no header." for table in foreign if not table.has_header], {}
    if names := [table.name for table in foreign if table.has_header]:
        verb = "does" if len(names) == 1 else "do"
        sentences.append(f"{first_few(names)} {verb} not have the standard column names, such as SeriesID.")
    for table, suggestion in unsure:
        standard = standard_roles(table)
        sentences.append(suggestion.question)
        for column, role in suggestion.roles.items():
            if role != standard.roles[column] if standard else role not in ("measurement", "ignore"):
                roles[_qualified(table, column, role, study, mapping)] = role
    answers = [Answer("The suggestion is right", {"roles": roles})]
    if foreign:
        sentences.append("Say who is followed, which column is the time, and what the outcome is.")
    else:
        answers.append(
            Answer(f"Leave out {first_few(list(roles))}", {"roles": dict.fromkeys(roles, "ignore")})
        )
    sentences.append(
        f"A suggestion: {first_few([f'{column}={role}' for column, role in roles.items()], 40)}."
    )
    return NeedsMappingError(" ".join(filter(None, sentences)), mapping, answers)


def _qualified(table: Table, column: str, role: str, study: Sequence[Table], mapping: StudyMapping) -> str:
    """The column's name, with its table's if another table has such a column in another role."""
    others = (
        own.roles.get(other.find(column) or "", role)
        for other, own in zip(study, mapping.tables, strict=True)
    )
    return column if all(other == role for other in others) else f"{table.name}:{column}"
