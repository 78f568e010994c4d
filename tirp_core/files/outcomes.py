"""Each entity's outcome and follow-up, from the columns that have such roles in any table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, TimeAxis, add_time, counted
from tirp_core.errors import TirpError
from tirp_core.files.mapping import OUTCOME_ROLES, StudyMapping
from tirp_core.files.rows import Rows

_COLUMNS = [*sorted(OUTCOME_ROLES - {"group"}), "flagged_at_once", "life_from"]


def read_outcomes(rows: Rows) -> pd.DataFrame:
    """One table's outcome columns, by role, with a row for each ID. Rows that disagree are flagged."""
    table, mapping = rows.table, rows.mapping
    ids = pd.Series(rows.ids)
    found: dict[str, pd.Series] = {}
    for column in mapping.columns(*OUTCOME_ROLES):
        role = mapping.roles[column]
        if role == "group":
            values = pd.Series(table.labels(column, required=False).astype("str"), dtype="str")
        elif role == "remaining_life":
            values = pd.Series(table.numbers(column))
            table.flag((values < 0).to_numpy(), column, "is negative")
        else:
            values = pd.Series(rows.times[role] if role in rows.times else table.flags(column))

        if role == "event_time":
            found[role] = values.groupby(ids).min()
            later = (values.groupby(ids).nunique() - 1).clip(lower=0).sum()
            table.notices += counted("later_events", later, "Events after an entity's first, left out: {}.")
        elif role == "event_flag":
            taken = pd.Series(rows.taken)
            found[role] = taken.where(values == 1).groupby(ids).min()
            found["flagged_at_once"] = (found[role] == taken.groupby(ids).min()).astype(float)
        elif role == "remaining_life" and "time" in rows.times:
            given = pd.DataFrame({"id": ids, "life": values, "time": rows.taken}).dropna()
            last = given.sort_values(["time", "life"]).groupby("id").last()
            found[role], found["life_from"] = last["life"], last["time"]
        else:
            found[role] = values.groupby(ids).first()
            differs = values.notna() & ids.notna() & (values != values.groupby(ids).transform("first"))
            table.flag(differs.to_numpy(), column, "differs from an earlier row of the same entity")
            if role in ("class", "status") and not mapping.column("event_time"):
                blank = ids.notna() & (values.groupby(ids).transform("count") == 0)
                table.flag(blank.to_numpy() & ~table.bad, column, "gives no outcome; write 0 or 1")
    outcomes = pd.DataFrame(found)
    return outcomes.set_axis(outcomes.index.astype("str"))


def combine_outcomes(
    parts: Sequence[pd.DataFrame], last_seen: pd.Series, mapping: StudyMapping, axis: TimeAxis
) -> tuple[pd.DataFrame, pd.Index, list[Notice]]:
    """The outcomes as `build_cohort` takes them, and the IDs whose event's time cannot be known."""
    stacked = pd.concat([pd.DataFrame(columns=_COLUMNS, dtype=float), *parts])
    stacked["group"] = stacked["group"].astype("str") if "group" in stacked else None
    by_id = stacked.groupby(level=0)
    if len(parts) > 1:
        for role, clashes in (by_id.nunique() > 1).items():
            _refuse(clashes, f"The tables give different values for '{role}'")
    given = by_id.first()
    unlisted = last_seen.index.difference(given.index[given["class"].notna() | given["status"].notna()])
    if mapping.all_fail:
        given = given.reindex(given.index.union(last_seen.index))

    delay = mapping.event_delay and mapping.event_delay * _unit(mapping, axis)
    event = np.fmin(given["event_time"], add_time(given["event_flag"], delay))
    if given["remaining_life"].notna().any():
        since = given["life_from"].fillna(last_seen.reindex(given.index))
        event = np.fmin(event, add_time(since, given["remaining_life"] * _unit(mapping, axis)))
    label = given["class"].fillna(given["status"])
    _refuse(
        (label == 0) & event.notna(),
        "Entities of class 0 have an event time. If that time is the end of follow-up, call it EndTime",
    )
    is_case = (label == 1) | (label.isna() & mapping.all_fail & (given["censored"] != 1))
    event = event.fillna(given["follow_end"].where(is_case))
    outcomes = pd.DataFrame(
        {
            "event_time": event,
            "event_follows": is_case & event.isna(),
            "start": given["follow_start"],
            "end": given["follow_end"],
            "censored": (given["censored"] == 1) | (given["status"] == 0),
            "group": given["group"],
        }
    )
    unknown = given.index[given["flagged_at_once"] == 1]
    notices = [
        *counted(
            "unknown_onset",
            len(unknown),
            "Entities left out because the outcome is 1 from their first row, so its time is unknown: {}.",
        ),
        *counted(
            "no_class",
            len(unlisted) * bool(label.notna().any()),
            "Entities that are given no class, taken to have no event: {}.",
        ),
    ]
    return outcomes.rename_axis("id").reset_index(), unknown, notices


def _unit(mapping: StudyMapping, axis: TimeAxis) -> float:
    if not axis.dated:
        return 1
    if not mapping.time_unit:
        raise TirpError("With date-times, remaining life and an event's delay need the mapping's time_unit.")
    return axis.duration(f"1{mapping.time_unit}")


def _refuse(affected: pd.Series, problem: str) -> None:
    if affected.any():
        ids = affected.index[affected]
        raise TirpError(f"{problem}. Entities affected: {len(ids):,}, such as {', '.join(ids[:5])}.")
