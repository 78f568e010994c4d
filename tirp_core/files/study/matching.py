"""A saved mapping applied to files, which may be called otherwise and may lack the outcome."""

from collections.abc import Sequence
from dataclasses import replace

from tirp_core.cohort import Notice
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.study.kinds import kind_of
from tirp_core.files.study.mapping import OUTCOME_ROLES, StudyMapping, TableMapping
from tirp_core.files.study.standard import standard_mapping
from tirp_core.files.study.suggest import suggest
from tirp_core.files.tables.reading import TableSource, read_table
from tirp_core.files.tables.sources import name_of
from tirp_core.files.tables.table import Table

_OPTIONAL = OUTCOME_ROLES | {"ignore"}


def match_tables(sources: Sequence[TableSource], mapping: StudyMapping) -> list[tuple[Table, TableMapping]]:
    """Each source with the mapping's table of its name, or else the first that fits its columns best."""
    waiting, matched = list(mapping.tables), []
    names = {name_of(source) for source in sources}
    for source in sources:
        candidates = [roles for roles in waiting if roles.name == name_of(source)]
        candidates = candidates or [roles for roles in waiting if roles.name not in names]
        read = {header: read_table(source, header) for header in {roles.header for roles in candidates}}
        if candidates:
            roles = min(candidates, key=lambda roles: _misfit(read[roles.header], roles))
            waiting.remove(roles)
            table = read[roles.header]
        elif _is_plain_outcomes(table := read_table(source)):
            roles = suggest([table])[0].tables[0]
            if roles.question:
                raise TirpError(f"{roles.question} Add the table to the mapping.")
        else:
            raise TirpError(f"The mapping has no table for {table.name}. Leave it out, or map it too.")
        matched.append((table, _applied(table, roles)))
    for roles in waiting:
        if set(roles.roles.values()) - _OPTIONAL - {"id"}:
            columns = first_few(list(roles.roles))
            raise TirpError(f"The mapping also needs a table like {roles.name}, with {columns}.")
    return matched


def note_unused(table: Table, columns: list[str]) -> None:
    if columns:
        message = f"Columns of {table.name} that are not used: {first_few(columns)}."
        table.notices.append(Notice("unused_columns", message, len(columns)))


def _is_plain_outcomes(table: Table) -> bool:
    """Whether it is an events table with our column names, or a bare list of remaining lives."""
    is_list = len(table.columns) == 1 and not table.has_header
    return is_list or (kind_of(table) == "events" and standard_mapping(table) is not None)


def _misfit(table: Table, roles: TableMapping) -> tuple[bool, int]:
    absent = [role for column, role in roles.roles.items() if not table.find(column)]
    unmapped = len(table.columns) - (len(roles.roles) - len(absent))
    return not _OPTIONAL.issuperset(absent), len(absent) + unmapped


def _applied(table: Table, roles: TableMapping) -> TableMapping:
    """Columns take the mapping's spelling, so that a model knows its variables again."""
    roles.check()
    table.require(*(column for column, role in roles.roles.items() if role not in _OPTIONAL))
    spelling = {table.find(column): column for column in roles.roles}
    table.frame = table.frame.rename(columns=spelling | {c: c for c in roles.roles if c in table.frame})
    note_unused(table, [column for column in table.columns if column not in roles.roles])
    if absent := [column for column in roles.columns(*OUTCOME_ROLES) if column not in table.frame]:
        table.notices.append(Notice("no_outcome", f"{table.name} lacks the columns {first_few(absent)}."))
    present = {column: role for column, role in roles.roles.items() if column in table.frame}
    return replace(roles, name=table.name, roles=present)
