"""Each entity's outcome and follow-up, from the columns that have such roles in any table."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, TimeAxis, add_time, counted, id_order
from tirp_core.cohort.outcomes import later_events_notice, refuse_entities, unrecorded_notice
from tirp_core.errors import TirpError
from tirp_core.files.study.mapping import OUTCOME_ROLES, StudyMapping
from tirp_core.files.study.rows import Rows

_NUMBERS = [*sorted(OUTCOME_ROLES - {"group"}), "first_time", "life_from"]


class Outcomes:
    """Gathers the outcome columns of a study's tables."""

    def __init__(self, mapping: StudyMapping) -> None:
        self.mapping = mapping
        self.lives: list[np.ndarray] = []
        """Columns of remaining life that come without IDs."""
        self.unreadable: set[str] = set()
        self._parts: list[pd.DataFrame] = []
        self._unknown_onset: set[str] = set()
        self._notices: list[Notice] = []

    @property
    def are_given(self) -> bool:
        return bool(self._parts or self.lives or self.mapping.all_fail)

    @property
    def left_out(self) -> set[str]:
        return self.unreadable | self._unknown_onset

    @property
    def notices(self) -> list[Notice]:
        onset = "Entities left out because the outcome is 1 from their first row, so its time is unknown: {}."
        return [
            *self._notices,
            *counted("unknown_onset", len(self._unknown_onset), onset),
            *counted("bad_outcome", len(self.unreadable), "Entities left out for a bad outcome row: {}."),
        ]

    def add(self, rows: Rows) -> None:
        """Reduce a table's outcome columns to a row for each ID."""
        found: dict[str, pd.Series] = {}
        for column in rows.mapping.columns(*OUTCOME_ROLES):
            found |= _by_entity(rows, column)
        if found:
            part = pd.DataFrame(found)
            self._parts.append(part.set_axis(part.index.astype("str")))

    def table(self, last_seen: pd.Series, axis: TimeAxis) -> pd.DataFrame:
        """The outcomes as `build_cohort` takes them. `last_seen` is the last time of each recorded ID."""
        given = self._joined(last_seen.index)
        self._unknown_onset = set(given.index[given["event_flag"] == given["first_time"]])
        # Survival data has one time: the event's, or with status 0 the end of follow-up.
        ended = (given["status"] == 0) & given["follow_end"].isna()
        given["follow_end"] = given["follow_end"].mask(ended, given["event_time"])
        given["event_time"] = given["event_time"].mask(ended)
        event = self._event_times(given, last_seen, axis)
        label = given["class"].fillna(given["status"])
        refuse_entities(
            given.index[(label == 0) & event.notna() & ~given.index.isin(list(self.unreadable))],
            "Entities of class 0 have an event time. If that time is the end of follow-up, call it EndTime",
        )
        if given["event_time"].notna().all():
            refuse_entities(
                given.index[given["censored"] == 1],
                "Censored entities have an event time. If that time is the end of follow-up, give it as "
                "EndTime and leave their EventTime blank",
            )
        assumed = label.isna() & self.mapping.all_fail & (given["censored"] != 1)
        is_case = (label == 1) | assumed
        self._notices += counted(
            "all_fail",
            (assumed & event.isna()).sum(),
            "Entities given no outcome, whose records are taken to end in the event: {}.",
        )
        event = event.fillna(given["follow_end"].where(is_case))
        if label.notna().any() and not self.mapping.all_fail:
            unlabelled = last_seen.index.difference(given.index[label.notna() | event.notna()])
            count = len(set(unlabelled) - self.left_out)
            self._notices += counted("no_class", count, "Entities given no class, taken as no event: {}.")
        elif event.notna().any() and event.isna().any():
            count = len(last_seen.index.difference(given.index))
            message = (
                "Entities with data but no row of outcomes, though others without the event have one: {}."
            )
            self._notices += counted("unlisted", count, message)
        # One events table often covers training and test data, and neither may get the other's entities.
        absent = ~given.index.isin(last_seen.index)
        absent &= not absent.all()
        self._notices += unrecorded_notice(absent.sum(), "left out")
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
        return outcomes[~absent & ~given.index.isin(list(self.left_out))].rename_axis("id").reset_index()

    def _joined(self, recorded: pd.Index) -> pd.DataFrame:
        parts = self._parts + [_by_position(life, recorded) for life in self.lives]
        everyone = recorded if self.mapping.all_fail else recorded[:0]
        stacked = pd.concat([pd.DataFrame(index=everyone, columns=_NUMBERS, dtype=float), *parts])
        by_id = stacked.assign(group=stacked.get("group")).astype({"group": "str"}).groupby(level=0)
        if len(parts) > 1:
            for role, clashes in (by_id.nunique() > 1).items():
                if role in OUTCOME_ROLES:
                    refuse_entities(clashes.index[clashes], f"The tables give different values for '{role}'")
        return by_id.first()

    def _event_times(self, given: pd.DataFrame, last_seen: pd.Series, axis: TimeAxis) -> pd.Series:
        delay, unit = self.mapping.event_delay, 1.0
        if axis.dated and (delay or given["remaining_life"].notna().any()):
            if not self.mapping.time_unit:
                raise TirpError("With date-times, remaining life and a delay need a unit.", "time_unit")
            unit = axis.duration(f"1{self.mapping.time_unit}")
        since = given["life_from"].fillna(last_seen.reindex(given.index))
        flagged = add_time(given["event_flag"], delay * unit)
        return np.fmin(given["event_time"], np.fmin(flagged, add_time(since, given["remaining_life"] * unit)))


def _by_entity(rows: Rows, column: str) -> dict[str, pd.Series]:
    table, role, ids = rows.table, rows.mapping.roles[column], pd.Series(rows.ids)
    if role == "group":
        values = pd.Series(table.labels(column, required=False))
    elif role == "remaining_life":
        values = pd.Series(table.numbers(column))
        table.flag((values < 0).to_numpy(), column, "is negative")
    else:
        values = pd.Series(rows.times[role] if role in rows.times else table.flags(column))
    grouped = values.groupby(ids)

    if role == "event_time":
        later = (grouped.nunique() - 1).clip(lower=0).sum()
        table.notices += later_events_notice(later)
        return {role: grouped.min()}
    if role == "event_flag":
        taken = pd.Series(rows.taken)
        return {role: taken.where(values == 1).groupby(ids).min(), "first_time": taken.groupby(ids).min()}
    if role == "remaining_life" and "time" in rows.times:
        known = pd.DataFrame({"id": ids, "life": values, "time": rows.taken}).dropna()
        last = known.sort_values(["time", "life"]).groupby("id").last()
        return {role: last["life"], "life_from": last["time"]}
    differs = values.notna() & ids.notna() & (values != grouped.transform("first"))
    table.flag(differs.to_numpy(), column, "differs from an earlier row of the same entity")
    if role in ("class", "status") and not rows.mapping.column("event_time"):
        blank = ids.notna() & (grouped.transform("count") == 0)
        table.flag(blank.to_numpy() & ~table.bad, column, "gives no outcome; write 0 or 1")
    return {role: grouped.first()}


def _by_position(life: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    if len(life) != len(ids) or not (life >= 0).all():
        raise TirpError(
            f"Remaining life without IDs needs a number from 0 up for each of the {len(ids):,} entities, "
            f"in the order of their IDs, but there are {(life >= 0).sum():,}."
        )
    return pd.DataFrame({"remaining_life": life}, pd.Index(sorted(ids, key=id_order), dtype="str"))
