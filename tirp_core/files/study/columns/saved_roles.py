"""A saved mapping, or a model's study, applied to tables that may be renamed and lack the outcome."""

from collections.abc import Sequence
from dataclasses import replace

from tirp_core.cohort import listed
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.study.columns.standard_layouts import standard_roles
from tirp_core.files.study.mapping import MEANINGS, StudyMapping, TableMapping
from tirp_core.files.study.roles import EVENT_ROLES, OUTCOME_ROLES
from tirp_core.files.tables.reshaping import changed
from tirp_core.files.tables.table import Table

_OPTIONAL = OUTCOME_ROLES | {"ignore"}
_LAYOUT = ("id", "time", "variable", "value", "symbol", "code")


def matches(tables: Sequence[Table], mapping: StudyMapping, is_remembered: bool) -> dict[Table, TableMapping]:
    """Each table that has one with the mapping's table of its name, or else the one that fits it best."""
    pairs = [
        (table.name != roles.name, _misfit(table, roles), at, place)
        for at, table in enumerate(tables)
        for place, roles in enumerate(mapping.tables)
        if table.name == roles.name or _resembles(table, roles, is_remembered)
    ]
    taken: dict[int, int] = {}
    for *_, at, place in sorted(pairs):
        if at not in taken and place not in taken.values():
            taken[at] = place
    return {tables[at]: mapping.tables[place] for at, place in taken.items()}


def refuse_missing(mapping: StudyMapping, found: dict[Table, TableMapping], is_remembered: bool) -> None:
    """Without an input table, forecasts would differ in silence. In standard layouts the model says so."""
    if is_remembered and all(map(standard_roles, found)):
        return
    for roles in mapping.tables:
        has_inputs = set(roles.roles.values()) - _OPTIONAL - {"id"}
        if has_inputs and not any(roles is other for other in found.values()):
            columns = first_few([column for column, role in roles.roles.items() if role not in _OPTIONAL])
            needs = (
                "The model also reads a table"
                if is_remembered
                else f"The mapping also needs a table like {roles.name},"
            )
            raise TirpError(f"{needs} with {columns}.")


def applied(table: Table, roles: TableMapping, is_remembered: bool) -> tuple[Table, TableMapping]:
    """Columns take the mapping's spelling, so that a model knows its variables again."""
    roles.check()
    standard = standard_roles(table) if is_remembered else None
    if standard is None:
        table.require(*(column for column, role in roles.roles.items() if role not in _OPTIONAL))
    spelling = {found: column for column in roles.roles if (found := table.find(column))}
    spelling |= {column: column for column in roles.roles if column in table.frame}
    others = standard.roles if standard else dict.fromkeys(table.columns, "ignore")
    present = {
        spelling.get(c, c): roles.roles[spelling[c]] if c in spelling else others[c] for c in table.columns
    }
    note_unused(
        table, [column for column, role in others.items() if column not in spelling and role == "ignore"]
    )
    absent = [column for column in roles.columns(*OUTCOME_ROLES) if column not in present]
    table.notices += listed("no_outcome", absent, f"{table.name} lacks the columns {{}}.")
    if not set(roles.columns("status")).isdisjoint(absent):
        # Without their status, these times would give everyone the event.
        present |= {column: "ignore" for column in roles.columns("event_time") if column in present}
    if any(old != new for old, new in spelling.items()):
        table = _respelled(table, spelling)
    return table, replace(roles, name=table.name, roles=present)


def without_absent_outcomes(mapping: StudyMapping, known: StudyMapping) -> StudyMapping:
    """The values of a column that the tables lack would otherwise be taken for symbols."""
    absent = set(known.columns(*EVENT_ROLES)) - set(mapping.columns(*EVENT_ROLES))
    names = {
        meaning: [
            name for name in mapping.named(meaning) if absent.isdisjoint([name, name.partition("=")[0]])
        ]
        for meaning in MEANINGS
    }
    return mapping.with_outcomes(names)


def note_unused(table: Table, columns: list[str]) -> None:
    advice = "If one was known at the start, give it the role fixed."
    message = f"Columns of {table.name} that are not used: {{}}. {advice}"
    table.notices += listed("unused_columns", [] if table.kind else columns, message, "roles")


def _respelled(table: Table, spelling: dict[str, str]) -> Table:
    return changed(table, lambda rows: replace(rows, frame=rows.frame.rename(columns=spelling)), spelling)


def _resembles(table: Table, roles: TableMapping, is_remembered: bool) -> bool:
    used = [column for column, role in roles.roles.items() if role != "ignore"]
    if is_remembered and (standard := standard_roles(table)):
        # Standard layouts share column names, and a model takes any of them.
        own = Table(roles.name, table.frame.iloc[:0, :0].reindex(columns=list(roles.roles)))
        return table.has(*roles.columns(*_LAYOUT)) and own.has(*standard.columns(*_LAYOUT))
    shared = sum(map(table.has, roles.roles))
    return shared == len(table.columns) > 1 or sum(map(table.has, used)) > 1 or shared == len(roles.roles)


def _misfit(table: Table, roles: TableMapping) -> tuple[bool, int]:
    absent = [role for column, role in roles.roles.items() if not table.has(column)]
    unmapped = len(table.columns) - (len(roles.roles) - len(absent))
    return not _OPTIONAL.issuperset(absent), len(absent) + unmapped
