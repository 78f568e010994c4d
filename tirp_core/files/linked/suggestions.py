"""Which of a study's tables look like dictionaries, and which name only the patient."""

import re
from collections.abc import Mapping, Sequence

from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_CODE = r".*code|(item|concept|test|lab|drug|param(eter)?|var(iable)?)(id|no)?"
_NAME = r".*(name|label|description|title)"
_STAY = r"((icu)?stay|encounter|enc|visit|h?adm(ission)?|episode)(id|no|nr|num|number|key|ref)?"
_START = r".*(admit|admission|start|begin).*|intime"


def with_links(
    roles: dict[str, str], table: Table, study: Sequence[Table], stated: Mapping[str, str]
) -> dict[str, str]:
    """The suggested roles of one table, corrected by what the other tables show. Stated roles stay."""
    others = [other for other in study if other is not table]
    if set(stated.values()) <= {"item_code", "item_name", "ignore"} and (found := _dictionary(table, others)):
        return dict.fromkeys(roles, "ignore") | found | dict(stated)
    if "item_code" in stated.values():
        return dict.fromkeys(roles, "ignore") | dict(stated)
    entity = next((column for column, role in roles.items() if role == "id"), None)
    if entity is None or entity in stated:
        return roles
    patient = next((column for column, role in stated.items() if role == "group"), entity)
    if not _names_only(patient, table, others):
        return roles
    return roles | {entity: "ignore"} | {patient: "group"}


def _dictionary(table: Table, others: Sequence[Table]) -> dict[str, str]:
    """A code in each row, with its name, that another table uses."""
    code, names = table.columns[0], [column for column in table.columns if re.fullmatch(_NAME, key(column))]
    is_used = any(key(column).endswith(key(code)) for other in others for column in other.columns)
    if names and is_used and re.fullmatch(_CODE, key(code)) and table.frame[code].is_unique:
        return {code: "item_code", names[0]: "item_name"}
    return {}


def _names_only(patient: str, table: Table, others: Sequence[Table]) -> bool:
    """Whether the table has no stays of its own, and another lists each stay with its patient."""
    return not _columns(table, _STAY) and any(
        other.has(patient) and _columns(other, _START) and other.frame[stay].is_unique
        for other in others
        for stay in _columns(other, _STAY)[:1]
    )


def _columns(table: Table, pattern: str) -> list[str]:
    return [column for column in table.columns if re.fullmatch(pattern, key(column))]
