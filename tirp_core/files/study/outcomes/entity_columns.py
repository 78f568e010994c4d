"""The columns of outcome and follow-up that give one value for each entity."""

import numpy as np
import pandas as pd

from tirp_core.cohort import id_order
from tirp_core.cohort.outcomes import refuse_entities
from tirp_core.errors import TirpError
from tirp_core.files.study.mapped_table import MappedTable
from tirp_core.files.study.outcomes.endings import is_plain_class

_ROLES = ("class", "remaining_life", "follow_start", "follow_end", "censored", "competing", "group")
_NUMBERS = [*_ROLES[:-1], "life_from", "last_stop", "ends_on_a_day"]


def entity_columns(source: MappedTable, may_be_running: bool) -> pd.DataFrame | None:
    """A row for each ID, with a column for each such role in the table."""
    mapping, ids = source.mapping, pd.Series(source.ids)
    found: dict[str, pd.Series] = {}
    if mapping.column("end") and not mapping.column("symbol"):
        # Start-stop rows: follow-up lasts to the last stop, and goes on if that is blank.
        found["last_stop"] = pd.Series(source.latest("end")).groupby(ids).max(skipna=False)
    for column in mapping.columns(*_ROLES):
        if mapping.roles[column] != "class" or is_plain_class(source, column):
            found |= _by_entity(source, column, ids, may_be_running)
    if not found and not mapping.columns("event_time", "status", "class", "event_flag"):
        return None
    part = pd.DataFrame(found, index=pd.CategoricalIndex(ids.dropna().unique()))
    return part.set_axis(part.index.astype("str"))


def side_by_side(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables' columns side by side. They must agree where they overlap."""
    stacked = pd.concat(
        [pd.DataFrame(index=pd.Index([], dtype="str"), columns=_NUMBERS, dtype=float), *parts]
    )
    by_id = stacked.assign(group=stacked.get("group")).astype({"group": "str"}).groupby(level=0)
    if len(parts) > 1:
        for role, clashes in (by_id[list(_ROLES)].nunique() > 1).items():
            refuse_entities(clashes.index[clashes], f"The tables give different values for '{role}'")
    columns = by_id.first()
    return columns.assign(follow_end=columns["follow_end"].fillna(columns["last_stop"]))


def lives_by_position(life: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    if len(life) != len(ids) or not (life >= 0).all():
        raise TirpError(
            f"Remaining life without IDs needs a number from 0 up for each of the {len(ids):,} entities, "
            f"in the order of their IDs, but there are {(life >= 0).sum():,}."
        )
    return pd.DataFrame({"remaining_life": life}, pd.Index(sorted(ids, key=id_order), dtype="str"))


def _by_entity(
    source: MappedTable, column: str, ids: pd.Series, may_be_running: bool
) -> dict[str, pd.Series]:
    table, role = source.table, source.mapping.roles[column]
    if role == "group":
        values = pd.Series(table.labels(column, required=False))
    elif role == "remaining_life":
        values = pd.Series(table.numbers(column))
        table.flag((values < 0).to_numpy(), column, "is negative")
    elif role == "follow_start":
        values = pd.Series(source.earliest(role))
    else:
        values = pd.Series(source.latest(role) if role == "follow_end" else table.flags(column))

    if role == "remaining_life" and source.mapping.column("time"):
        known = pd.DataFrame({"id": ids, "life": values, "time": source.earliest("time")}).dropna()
        last = known.sort_values(["time", "life"]).groupby("id").last()
        return {role: last["life"], "life_from": last["time"]}
    grouped = values.groupby(ids)
    differs = values.notna() & ids.notna() & (values != grouped.transform("first"))
    table.flag(differs.to_numpy(), column, "differs from an earlier row of the same entity")
    if role == "class" and not source.mapping.column("event_time") and not may_be_running:
        blank = ids.notna() & (grouped.transform("count") == 0)
        table.flag(blank.to_numpy() & ~table.bad, column, "gives no outcome; write 0 or 1")
    if role == "follow_end":
        return {
            role: grouped.first(),
            "ends_on_a_day": pd.Series(source.is_bare[column] * 1.0).groupby(ids).max(),
        }
    return {role: grouped.first()}
