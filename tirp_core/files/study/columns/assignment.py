"""Each table's roles: from a mapping, a model's study, the user or a standard layout, and never a guess."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from tirp_core.cohort import listed
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.questions import Answer, NeedsMappingError
from tirp_core.files.study.columns import saved_roles
from tirp_core.files.study.columns.questions import ColumnQuestion, column_questions
from tirp_core.files.study.columns.standard_layouts import standard_roles
from tirp_core.files.study.columns.suggestion import is_guess, suggest_roles
from tirp_core.files.study.mapping import StudyMapping, TableMapping
from tirp_core.files.study.roles import EVENT_ROLES
from tirp_core.files.table_kinds import kind_of
from tirp_core.files.tables.table import Table


class _Suggested(NamedTuple):
    """One table's roles, as far as they are stated and otherwise as suggested."""

    table: Table
    mapping: TableMapping
    unstated: dict[str, str]
    questions: list[ColumnQuestion]


def suggested(tables: Sequence[Table]) -> StudyMapping:
    """The standard layouts' roles, and a suggestion for the rest."""
    return _with_implied(tables, [_suggest(table, tables, {}).mapping for table in tables])


def by_mapping(tables: Sequence[Table], mapping: StudyMapping) -> tuple[list[Table], StudyMapping]:
    """The tables that the mapping is for, with a mapping that lists just those, in their order."""
    found = saved_roles.matches(tables, mapping, is_remembered=False)
    pairs, unmapped = [], []
    for table in tables:
        if table in found:
            pairs.append(saved_roles.applied(table, found[table], is_remembered=False))
        elif _is_plain_outcomes(table):
            pairs.append((table, _suggest(table, tables, {}).mapping))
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
    kept, proposed, accepted, unsure = [], [], [], []
    for table in tables:
        if table in found:
            table, known = saved_roles.applied(table, found[table], is_remembered=True)
            proposed.append(known.with_roles(known.stated(roles)))
            accepted.append(proposed[-1])
        else:
            own = _suggest(table, tables, stated[table])
            is_standard = bool(standard_roles(table) or (remembered and _is_plain_outcomes(table)))
            has_guess = any(is_guess(column, own.mapping, stated[table]) for column in own.unstated)
            if own.mapping.question or (has_guess and not is_standard):
                unsure.append(own)
            proposed.append(own.mapping)
            accepted.append(_accepted(own, is_standard))
        kept.append(table)
    mapping = _with_implied(tables, proposed if unsure else accepted)
    mapping = _with_remembered(mapping, remembered).updated(**settings)
    if unsure:
        raise _question(unsure, tables, mapping)
    return kept, mapping


def _accepted(own: _Suggested, is_standard: bool) -> TableMapping:
    """Nothing shows that a foreign table's attributes were known at the start, so they are left out."""
    attributes = [] if is_standard else [column for column, role in own.unstated.items() if role == "fixed"]
    mapping = own.mapping.with_roles(dict.fromkeys(attributes, "ignore"))
    saved_roles.note_unused(own.table, [c for c in mapping.columns("ignore") if c in own.unstated])
    return mapping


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


def _suggest(table: Table, study: Sequence[Table], stated: dict[str, str]) -> _Suggested:
    standard = standard_roles(table)
    mapping = standard.with_roles(stated) if standard else suggest_roles(table, study, stated)
    questions = column_questions(table, mapping, stated)
    # Once these are set aside, the other columns may suggest another layout.
    aside = {question.column: question.role for question in questions if question.role in ("clock", "unit")}
    if aside and not standard:
        mapping = suggest_roles(table, study, stated | aside)
    roles = mapping.roles | {question.column: question.role for question in questions}
    questions = [question for question in questions if question.text]
    mapping = replace(mapping, roles=roles, question=" ".join(question.text for question in questions))
    return _Suggested(table, mapping, {c: role for c, role in roles.items() if c not in stated}, questions)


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
    unsure: Sequence[_Suggested], study: Sequence[Table], mapping: StudyMapping
) -> NeedsMappingError:
    foreign = [own.table for own in unsure if not standard_roles(own.table)]
    sentences = [f"{table.name} has no header." for table in foreign if not table.has_header]
    if names := [table.name for table in foreign if table.has_header]:
        verb = "does" if len(names) == 1 else "do"
        sentences.append(f"{first_few(names)} {verb} not have the standard column names, such as SeriesID.")
    sentences += [own.mapping.question for own in unsure if own.mapping.question]
    if foreign:
        sentences.append("Say who is followed, which column is the time, and what the outcome is.")

    roles, otherwise, as_wide = {}, {}, {}
    for own in unsure:
        standard = standard_roles(own.table)
        asked = {question.column: question.otherwise for question in own.questions}
        layout = [column for column in own.mapping.columns("variable", "value") if column in own.unstated]
        may_be_wide = len(layout) == 2 and all(is_guess(column, own.mapping, ()) for column in layout)
        for column, role in own.unstated.items():
            goes_unsaid = role == standard.roles[column] if standard else role in ("measurement", "ignore")
            if column in asked or not goes_unsaid:
                name = _qualified(own.table, column, role, study, mapping)
                roles[name] = role
                if asked.get(column, role) != role:
                    otherwise[name] = asked[column]
                if may_be_wide and column in layout:
                    as_wide[name] = "measurement"
    sentences.append(f"A suggestion: {first_few([f'{name}={role}' for name, role in roles.items()], 40)}.")
    answers = [Answer("The suggestion is right", {"roles": roles})]
    for changes in filter(None, (otherwise, as_wide)):
        words = (
            f"{name} is {'left out' if role == 'ignore' else 'an input'}" for name, role in changes.items()
        )
        answers.append(Answer(f"As suggested, but {' and '.join(words)}", {"roles": roles | changes}))
    return NeedsMappingError(" ".join(sentences), mapping, answers)


def _qualified(table: Table, column: str, role: str, study: Sequence[Table], mapping: StudyMapping) -> str:
    """The column's name, with its table's if another table has such a column in another role."""
    others = (
        own.roles.get(other.find(column) or "", role)
        for other, own in zip(study, mapping.tables, strict=True)
    )
    return column if all(other == role for other in others) else f"{table.name}:{column}"
