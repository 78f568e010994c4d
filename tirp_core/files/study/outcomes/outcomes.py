"""Each entity's outcome and follow-up, from the columns and symbols that have such roles in any table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Notice, TimeAxis, add_time, counted
from tirp_core.cohort.outcomes import later_events_notice
from tirp_core.errors import TirpError
from tirp_core.files.study.dates import DAY, within_day
from tirp_core.files.study.mapped_table import MappedTable
from tirp_core.files.study.outcomes import questions
from tirp_core.files.study.outcomes.endings import (
    among,
    column_endings,
    flag_endings,
    is_plain_class,
    no_endings,
    symbol_endings,
)
from tirp_core.files.study.outcomes.entity_columns import entity_columns, lives_by_position, side_by_side
from tirp_core.files.study.outcomes.follow_up import with_ends
from tirp_core.files.study.outcomes.meanings import Meanings
from tirp_core.files.study.roles import OUTCOME_ROLES
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_LEFT_OUT = {
    "bad_outcome": "Entities left out for a bad outcome row: {}.",
    "unknown_onset": "Entities left out because the outcome is 1 from their first row, so has no time: {}.",
    "untimed": "Entities left out, as asked, because their event has no time: {}.",
    "unfinished": "Entities left out, as asked, because their follow-up has no end: {}.",
}


class Outcomes:
    """Gathers a study's endings and its columns of follow-up, and then gives each entity's outcome."""

    def __init__(
        self, tables: Sequence[Table], sources: Sequence[MappedTable], meanings: Meanings, axis: TimeAxis
    ) -> None:
        """`sources` are those of the `tables` that have IDs."""
        self.meanings, self.mapping, self.axis = meanings, meanings.mapping, axis
        self._left_out: dict[str, set[str]] = {reason: set() for reason in _LEFT_OUT}
        self._notices: list[Notice] = []
        self._of_columns, self._of_symbols = [no_endings()], [no_endings()]
        self._entity_columns: list[pd.DataFrame] = []
        self._lives_without_ids = [
            table.numbers(column, required=True)
            for table in tables
            if (column := table.column_with("remaining_life")) and not table.column_with("id")
        ]
        for source in sources:
            self._add_columns(source)
        symbols = {name for one in sources if one.symbols is not None for name in one.symbols.categories}
        self._meaning_of = meanings.of_symbols(symbols, [name for table in tables for name in table.outcomes])

        self.event_symbols = [
            symbol
            for symbol, meaning in self._meaning_of.items()
            if meaning == "event" and symbol != EVENT_SYMBOL
        ]
        """The symbols that were named as the event."""
        self.lists_stays = any(
            all(map(table.column_with, ("id", "group", "follow_start"))) and not table.has("SeriesID")
            for table in tables
        )
        """Whether a table of stays says who is followed, with or without data. An events table in our own
        columns does not: it often covers training and test data, and neither may get the other's entities."""

    @property
    def has_bad_rows(self) -> bool:
        return bool(self._left_out["bad_outcome"])

    @property
    def left_out(self) -> list[str]:
        return list(set().union(*self._left_out.values()))

    @property
    def notices(self) -> list[Notice]:
        left_out = (counted(reason, len(ids), _LEFT_OUT[reason]) for reason, ids in self._left_out.items())
        return [*self._notices, *(notice for found in left_out for notice in found)]

    def add_symbols(self, source: MappedTable) -> np.ndarray:
        """Take the rows whose symbol is an outcome, and say which they are."""
        if source.symbols is None:
            return np.zeros(len(source.table), bool)
        is_outcome, endings = symbol_endings(source, source.symbols, self._meaning_of)
        self._of_symbols.append(endings)
        return is_outcome

    def note_bad_rows(self, source: MappedTable, is_outcome: np.ndarray) -> None:
        """Dropping only the row would quietly turn a case into a control."""
        table, columns = source.table, source.mapping.columns(*OUTCOME_ROLES)
        unreadable = self._left_out["bad_outcome"]
        unreadable |= {*source.ids[table.bad & (is_outcome | table.bad_in(columns))].dropna()}
        if columns and not source.mapping.column("time"):
            unreadable |= table.ragged_cells(source.mapping.columns("id")[0])

    def per_entity(self, seen: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The outcomes, and the events as intervals, as `build_cohort` takes them.

        `seen` has each recorded ID's `first` and `last` time.
        """
        symbols, columns = (pd.concat(parts) for parts in (self._of_symbols, self._of_columns))
        lives = [lives_by_position(life, seen.index) for life in self._lives_without_ids]
        everyone = [pd.DataFrame(index=seen.index)] if self.mapping.all_fail else []
        listed = side_by_side([*self._entity_columns, *lives, *everyone])
        lists_others = len(columns) > 0 and not among(listed.index, columns["id"]).all()
        ids = self._followed(listed.index, seen.index.union(pd.Index(symbols["id"].unique())))
        given = listed.reindex(ids).assign(last_seen=seen["last"], is_listed=among(ids, listed.index))
        symbols, columns = (found[among(found["id"], ids)] for found in (symbols, columns))
        questions.ask_about_far_events(columns, seen, len(ids), self.mapping, self.axis)
        questions.ask_about_stray_times(given, columns, self.mapping)

        parts = [columns, self._of_entity_columns(given, columns), symbols.assign(is_symbol=True)]
        endings = pd.concat(parts, ignore_index=True)
        endings = self._timed(endings.assign(is_symbol=endings["is_symbol"].notna()), given)
        self._note_unlabelled(given, endings, lists_others)
        outcomes, unfinished = with_ends(self._outcomes(given, endings), given, self.meanings, self.axis)
        if self.mapping.unfinished == "leave_out":
            self._left_out["unfinished"] = set(unfinished)
        else:
            self._notices += counted("running", len(unfinished), "Entities taken as still running: {}.")

        outcomes, events = outcomes.rename_axis("id").reset_index(), self._event_intervals(endings)
        return outcomes[~outcomes["id"].isin(self.left_out)], events[~events["id"].isin(self.left_out)]

    def _add_columns(self, source: MappedTable) -> None:
        self._of_columns += column_endings(source, self.meanings, self.axis)
        if (part := entity_columns(source, self.meanings.is_remembered)) is not None:
            self._entity_columns.append(part)
        for column in source.mapping.columns("class", "event_flag"):
            if source.mapping.roles[column] == "event_flag":
                found, unknown_onset = flag_endings(source, column)
                found = found if self.mapping.repeats else found.sort_values("time").drop_duplicates("id")
                time = add_time(found["time"], self._in_time(self.mapping.event_delay))
                self._of_columns.append(found.assign(time=time, column=""))
                self._left_out["unknown_onset"] |= unknown_onset
                self.meanings.call_event(column)
            elif is_plain_class(source, column) and not source.mapping.column("event_time"):
                self.meanings.call_event(column)

    def _followed(self, listed: pd.Index, recorded: pd.Index) -> pd.Index:
        """The study's entities, of those `listed` with an outcome and those with data."""
        absent = listed[:0] if self.lists_stays else listed.difference(recorded)
        if len(absent) == len(listed) > 0:
            raise TirpError(
                f"No ID in the events table (such as {absent[0]}) occurs in the data (such as {recorded[0]})."
            )
        self._notices += counted(
            "unrecorded", len(absent), "Entities with an outcome but no data, left out: {}."
        )
        ids = recorded.union(listed).difference([*absent, *self.left_out])
        if ids.empty:
            raise TirpError("No entity is left: each one's outcome is unreadable, or 1 from its first row.")
        return ids

    def _event_intervals(self, endings: pd.DataFrame) -> pd.DataFrame:
        """The events that need more than one time an entity: they last, have only a date, or recur."""
        events = endings[(endings["meaning"] == "event") & endings["time"].notna()]
        is_interval = events["is_symbol"] | events["is_bare"] | self.mapping.repeats
        found, others = (events[rows].drop_duplicates(["id", "time"]) for rows in (is_interval, ~is_interval))
        self._notices += later_events_notice(others["id"].duplicated().sum())
        end = np.fmax(found["time"], found["until"].mask(found["is_bare"]))
        return pd.DataFrame({"id": found["id"], "start": found["time"], "end": end, "earliest": found["day"]})

    def _in_time(self, amount: float | pd.Series) -> float | pd.Series:
        """An amount of the study's `time_unit` in the unit of its times."""
        if not self.axis.dated or not np.nansum(amount):
            return amount
        if not self.mapping.time_unit:
            raise TirpError("With date-times, remaining life and a delay need a unit.", "time_unit")
        return amount * self.axis.duration(f"1{self.mapping.time_unit}")

    def _of_entity_columns(self, given: pd.DataFrame, endings: pd.DataFrame) -> pd.DataFrame:
        """The endings that a class, remaining life, a competing flag and `all_fail` amount to."""
        events = endings[endings["meaning"] == "event"]
        questions.ask_about_contradictions(given, events, self.meanings)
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
        untimed = questions.untimed_events(endings, given, self.meanings)
        if self.mapping.untimed == "leave_out":
            self._left_out["untimed"] = set(untimed)
        own = given.reindex(endings["id"]).set_axis(endings.index)
        at_end = endings["time"].isna() & own["follow_end"].notna()
        is_bare = endings["is_bare"] | (at_end & (own["ends_on_a_day"] == 1))
        time = endings["time"].mask(at_end, own["follow_end"] - DAY * is_bare)
        on_a_day = is_bare & (endings["meaning"] == "event")
        self._notices += counted(
            "event_day",
            on_a_day.sum(),
            "Events with a date but no time: {}. Nothing is scored on their days, so use a horizon of a day "
            "or more.",
        )
        placed = (time + DAY * is_bare).mask(on_a_day, within_day(time, own["last_seen"]))
        return endings.assign(time=placed, is_bare=is_bare, day=time.where(on_a_day))

    def _outcomes(self, given: pd.DataFrame, endings: pd.DataFrame) -> pd.DataFrame:
        """Of each entity's endings, the first of each meaning."""

        def first(rows: pd.DataFrame) -> pd.Series:
            return rows.groupby("id")["time"].min().reindex(given.index)

        def having(rows: pd.DataFrame) -> np.ndarray:
            return among(given.index, rows["id"])

        events, competing, censored = (
            endings["meaning"] == meaning for meaning in ("event", "competing", "censored")
        )
        has_event = having(endings[events])
        # A status gives a time whatever it says. Any other ending cuts the record short.
        is_status = endings["status"] != ""
        stop = first(endings[competing | (~events & ~is_status)])
        end = first(endings[~events & ~competing & is_status]).mask(has_event)
        if self.mapping.repeats and end.notna().any():
            end = endings[is_status].groupby("id")["time"].max().reindex(given.index)
        is_cut_first = stop < first(endings[competing])
        return pd.DataFrame(
            {
                "event_time": first(endings[events & ~endings["is_symbol"]]),
                "event_follows": has_event & first(endings[events]).isna(),
                "start": given["follow_start"],
                "end": given["follow_end"].fillna(end),
                "stop": stop,
                "censored": (given["censored"] == 1) | having(endings[censored]),
                "competing": having(endings[competing]) & ~is_cut_first,
                "group": given["group"],
                "has_event": has_event,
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
