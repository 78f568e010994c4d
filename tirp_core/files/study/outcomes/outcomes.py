"""Each entity's outcome and follow-up, from the columns and symbols that have such roles in any table."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, TimeAxis, add_time, counted
from tirp_core.cohort.outcomes import later_events_notice, unrecorded_notice
from tirp_core.errors import TirpError
from tirp_core.files.study.dates import DAY, within_day
from tirp_core.files.study.inputs.missing_codes import ask_about_far_events
from tirp_core.files.study.mapped_table import MappedTable
from tirp_core.files.study.outcomes import follow_up
from tirp_core.files.study.outcomes.endings import (
    among,
    column_endings,
    endings_of,
    is_plain_class,
    latest,
    no_endings,
)
from tirp_core.files.study.outcomes.entity_columns import entity_columns, joined, lives_by_position
from tirp_core.files.study.outcomes.meanings import Meanings
from tirp_core.files.study.roles import OUTCOME_ROLES
from tirp_core.files.tables.headers import key

_LEFT_OUT = {
    "bad_outcome": "Entities left out for a bad outcome row: {}.",
    "unknown_onset": "Entities left out because the outcome is 1 from their first row, so has no time: {}.",
    "untimed": "Entities left out, as asked, because their event has no time: {}.",
    "unfinished": "Entities left out, as asked, because their follow-up has no end: {}.",
}


class Outcomes:
    """Gathers a study's outcomes, table by table."""

    def __init__(self, meanings: Meanings, axis: TimeAxis) -> None:
        self.meanings, self.mapping, self.axis = meanings, meanings.mapping, axis
        self.lives: list[np.ndarray] = []
        """Columns of remaining life that come without IDs."""
        self.of_symbols: list[pd.DataFrame] = []
        self.left_out: dict[str, set[str]] = {reason: set() for reason in _LEFT_OUT}
        self._of_columns: list[pd.DataFrame] = []
        self._parts: list[pd.DataFrame] = []
        self._notices: list[Notice] = []

    @property
    def all_left_out(self) -> list[str]:
        return list(set().union(*self.left_out.values()))

    @property
    def notices(self) -> list[Notice]:
        left_out = (counted(reason, len(ids), _LEFT_OUT[reason]) for reason, ids in self.left_out.items())
        return [*self._notices, *(notice for found in left_out for notice in found)]

    def add(self, source: MappedTable) -> None:
        self._of_columns += column_endings(source, self.meanings, self.axis)
        if (part := entity_columns(source, self.meanings.is_remembered)) is not None:
            self._parts.append(part)
        for column in source.mapping.columns("class", "event_flag"):
            if source.mapping.roles[column] == "event_flag":
                self._add_flag(source, column)
            elif is_plain_class(source, column) and not source.mapping.column("event_time"):
                self.meanings.call_event(column)

    def note_bad_rows(self, source: MappedTable, is_outcome: np.ndarray) -> None:
        """Dropping only the row would quietly turn a case into a control."""
        table, columns = source.table, source.mapping.columns(*OUTCOME_ROLES)
        unreadable = self.left_out["bad_outcome"]
        unreadable |= {*source.ids[table.bad & (is_outcome | table.bad_in(columns))].dropna()}
        if columns and not source.mapping.column("time"):
            unreadable |= table.ragged_cells(source.mapping.columns("id")[0])

    def settled(self, seen: pd.DataFrame, follows_listed: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The outcomes, and the events as intervals, as `build_cohort` takes them.

        `seen` has each recorded ID's `first` and `last` time. `follows_listed` keeps entities without data.
        """
        symbols, columns = (
            pd.concat([no_endings(), *parts], ignore_index=True)
            for parts in (self.of_symbols, self._of_columns)
        )
        everyone = [pd.DataFrame(index=seen.index)] if self.mapping.all_fail else []
        listed = joined(
            [*self._parts, *(lives_by_position(life, seen.index) for life in self.lives), *everyone]
        )
        recorded = seen.index.union(pd.Index(symbols["id"].unique()))
        # One events table often covers training and test data, and neither may get the other's entities.
        absent = listed.index[:0] if follows_listed else listed.index.difference(recorded)
        if len(absent) == len(listed) > 0:
            raise TirpError(
                f"No ID in the events table (such as {absent[0]}) occurs in the data (such as {recorded[0]})."
            )
        self._notices += unrecorded_notice(len(absent), "left out")
        lists_others = not among(listed.index, columns["id"]).all() and len(columns) > 0
        ids = recorded.union(listed.index).difference([*absent, *self.all_left_out])
        if ids.empty:
            raise TirpError("No entity is left: each one's outcome is unreadable, or 1 from its first row.")
        given = listed.reindex(ids).assign(last_seen=seen["last"], is_listed=among(ids, listed.index))
        symbols, columns = (found[among(found["id"], ids)] for found in (symbols, columns))
        ask_about_far_events(columns, seen, len(ids), self.mapping, self.axis)
        follow_up.ask_about_stray_times(given, columns, self.mapping)

        columns = pd.concat([columns, self._of_entity_columns(given, columns)], ignore_index=True)
        endings = self._timed(pd.concat([columns, symbols], keys=["column", "symbol"]), given)
        outcomes = self._outcomes(given, endings)
        self._note_unlabelled(given, endings, lists_others)
        outcomes, unfinished = follow_up.with_ends(outcomes, given["last_seen"], self.meanings, self.axis)
        self.left_out["unfinished"] = set(unfinished if self.mapping.unfinished == "leave_out" else ())
        if not self.left_out["unfinished"]:
            self._notices += counted("running", len(unfinished), "Entities taken as still running: {}.")

        events = endings[(endings["meaning"] == "event") & endings["time"].notna()]
        is_symbol = events.index.get_level_values(0) == "symbol"
        as_rows = events[is_symbol | events["is_bare"] | self.mapping.repeats].drop_duplicates(["id", "time"])
        if not self.mapping.repeats:
            plain = events[~is_symbol & ~events["is_bare"]].drop_duplicates(["id", "time"])
            self._notices += later_events_notice(plain["id"].duplicated().sum())
        intervals = pd.DataFrame(
            {
                "id": as_rows["id"],
                "start": as_rows["time"],
                "end": np.fmax(as_rows["time"], as_rows["until"].mask(as_rows["is_bare"])),
                "earliest": as_rows["day"],
            }
        )
        is_kept = ~outcomes.index.isin(self.all_left_out)
        return outcomes[is_kept].rename_axis("id").reset_index(), intervals[
            ~intervals["id"].isin(self.all_left_out)
        ]

    def _add_flag(self, source: MappedTable, column: str) -> None:
        """The event comes a delay after each row on which the flag turns 1."""
        if (stop := source.mapping.column("end")) and not source.mapping.column("symbol"):
            raise TirpError(
                f"In {source.table.name}, rows last until {stop}, and an event_flag would put the event at "
                f"a row's start. Give {column} the role status.",
                "roles",
            )
        flags, time = source.table.flags(column), source.earliest("time")
        rows = np.flatnonzero(
            np.isin(source.ids.codes, source.ids.codes[flags == 1]) & ~np.isnan(flags + time)
        )
        rows = rows[np.lexsort((-flags[rows], time[rows], source.ids.codes[rows]))]
        is_first = np.diff(source.ids.codes[rows], prepend=-2) != 0
        self.left_out["unknown_onset"] |= {*source.ids[rows[is_first & (flags[rows] == 1)]].dropna()}
        turns = np.zeros(len(flags), bool)
        turns[rows[np.diff(flags[rows], prepend=1) == 1]] = True
        found = endings_of(turns, source, source.mapping.column("time"), meaning="event")
        found = found if self.mapping.repeats else found.sort_values("time").drop_duplicates("id")
        self._of_columns.append(
            found.assign(time=add_time(found["time"], self._in_time(self.mapping.event_delay)), column="")
        )
        self.meanings.call_event(column)

    def _in_time(self, amount: float | pd.Series) -> float | pd.Series:
        if not self.axis.dated or not np.nansum(amount):
            return amount
        if not self.mapping.time_unit:
            raise TirpError("With date-times, remaining life and a delay need a unit.", "time_unit")
        return amount * self.axis.duration(f"1{self.mapping.time_unit}")

    def _of_entity_columns(self, given: pd.DataFrame, endings: pd.DataFrame) -> pd.DataFrame:
        """The endings that a class, remaining life, a competing flag and `all_fail` amount to."""
        events = endings[endings["meaning"] == "event"]
        follow_up.ask_about_contradictions(given, events, self.meanings)
        life = add_time(given["life_from"].fillna(given["last_seen"]), self._in_time(given["remaining_life"]))
        is_open = ~among(given.index, events["id"]) & np.isnan(life)
        is_told = given["class"].notna() | given[["censored", "competing"]].eq(1).any(axis=1)
        assumed = is_open & self.mapping.all_fail & ~is_told & ~among(given.index, endings["id"])
        message = "Entities given no outcome, whose records are taken to end in the event: {}."
        self._notices += counted("all_fail", assumed.sum(), message)
        found = pd.DataFrame({"id": given.index, "time": life, "is_bare": False, "column": "", "status": ""})
        is_class = (is_open & (given["class"] == 1)).to_numpy()
        # A class beside a column of times should have one.
        time = next(iter(events["column"][events["column"] != ""]), "")
        if time and "class" in map(key, self.mapping.columns("class")):
            # Our own Class says what a blank means.
            message = (
                f"Entities of Class 1 with no {time}, whose events are taken to end their records: {{}}."
            )
            self._notices += counted("class_only", is_class.sum(), message)
            time = ""
        return pd.concat(
            [
                found[~np.isnan(life) | assumed.to_numpy()].assign(meaning="event"),
                found[is_class].assign(
                    meaning="event", column=time, status=next(iter(self.mapping.columns("class")), "")
                ),
                found[(given["competing"] == 1).to_numpy()].assign(meaning="competing", time=np.nan),
            ]
        )

    def _timed(self, endings: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
        """Untimed outcomes come at the end of follow-up, and events with only a date within that `day`."""
        untimed = follow_up.untimed_events(endings, given, self.meanings)
        if self.mapping.untimed == "leave_out":
            self.left_out["untimed"] = set(untimed)
        own = given.reindex(endings["id"]).set_axis(endings.index)
        at_end = endings["time"].isna() & own["follow_end"].notna()
        is_bare = endings["is_bare"] | (at_end & (own["ends_on_a_day"] == 1))
        time = endings["time"].mask(at_end, own["follow_end"] - DAY * is_bare)
        endings = endings.assign(time=time, is_bare=is_bare)
        on_a_day = is_bare & (endings["meaning"] == "event")
        self._notices += counted(
            "event_day",
            on_a_day.sum(),
            "Events with a date but no time: {}. Nothing is scored on their days, so use a horizon of a day "
            "or more.",
        )
        return endings.assign(
            time=latest(endings).mask(on_a_day, within_day(time, own["last_seen"])), day=time.where(on_a_day)
        )

    def _outcomes(self, given: pd.DataFrame, endings: pd.DataFrame) -> pd.DataFrame:
        def first(rows: pd.DataFrame) -> pd.Series:
            return rows.groupby("id")["time"].min().reindex(given.index)

        def having(rows: pd.DataFrame) -> np.ndarray:
            return among(given.index, rows["id"])

        is_symbol = endings.index.get_level_values(0) == "symbol"
        events, competing, censored = (
            endings["meaning"] == meaning for meaning in ("event", "competing", "censored")
        )
        # A status gives a time whatever it says. Any other ending cuts the record short.
        is_status = endings["status"] != ""
        stop = first(endings[competing | (~events & ~is_status)])
        end = first(endings[~events & ~competing & is_status]).mask(having(endings[events]))
        if self.mapping.repeats and end.notna().any():
            end = endings[is_status].groupby("id")["time"].max().reindex(given.index)
        is_cut_first = stop < first(endings[competing])
        return pd.DataFrame(
            {
                "event_time": first(endings[events & ~is_symbol]),
                "event_follows": having(endings[events]) & first(endings[events]).isna(),
                "start": given["follow_start"],
                "end": given["follow_end"].fillna(end),
                "stop": stop,
                "censored": (given["censored"] == 1) | having(endings[censored]),
                "competing": having(endings[competing]) & ~is_cut_first,
                "group": given["group"],
                "has_event": having(endings[events]),
                "is_listed": given["is_listed"],
            }
        )

    def _note_unlabelled(self, given: pd.DataFrame, endings: pd.DataFrame, lists_others: bool) -> None:
        is_silent = ~among(given.index, endings["id"]) & given["class"].isna()
        if given["class"].notna().any() or (endings["status"] != "").any():
            unlabelled = is_silent & (given["class"].notna().any() | ~given["is_listed"])
            self._notices += counted(
                "no_class", unlabelled.sum(), "Entities given no class, taken as no event: {}."
            )
        elif lists_others and not is_silent.all():
            message = (
                "Entities with data but no row of outcomes, though others without the event have one: {}."
            )
            self._notices += counted("unlisted", (is_silent & ~given["is_listed"]).sum(), message)
