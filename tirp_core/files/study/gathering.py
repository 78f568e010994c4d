"""Every table read into inputs and outcomes. Bad rows are refused here, all together."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Notice, TimeAxis
from tirp_core.errors import TirpError
from tirp_core.files.linked import plain_tables
from tirp_core.files.questions import BadRowsError
from tirp_core.files.study.inputs.spellings import refuse_respelled
from tirp_core.files.study.mapped_table import InputRows, MappedTable
from tirp_core.files.study.mapping import MEANINGS, TableMapping
from tirp_core.files.study.outcomes.endings import symbol_endings
from tirp_core.files.study.outcomes.meanings import Meanings
from tirp_core.files.study.outcomes.outcomes import Outcomes
from tirp_core.files.study.outcomes.questions import check_event_symbols
from tirp_core.files.study.roles import EVENT_ROLES, OUTCOME_ROLES
from tirp_core.files.tables.table import Table, settle
from tirp_core.files.tables.times import TimeReader


class Gathered(NamedTuple):
    inputs: InputRows
    outcomes: Outcomes
    event_symbols: list[str]
    """The symbols that were named as the event."""
    follows_listed: bool
    """Whether a table of stays says who is followed, with or without data."""
    notices: list[Notice]
    day_first: bool | None
    """The order of dates, as it was stated or as the dates showed it."""


def gather(tables: list[Table], meanings: Meanings, drop_bad_rows: bool) -> Gathered:
    mapping = meanings.mapping
    reader = TimeReader(mapping.day_first, mapping.timezone, mapping.time_format, mapping.time_unit)
    given = [(table, roles.roles) for table, roles in zip(tables, mapping.tables, strict=True)]
    tables.clear()
    named = [name for meaning in MEANINGS for name in mapping.named(meaning)]
    plain = plain_tables(given, reader, mapping.items, named)
    pairs = [(table, TableMapping(table.name, roles)) for table, roles in plain]
    sources = _mapped_tables(pairs, reader)
    axis = TimeAxis(reader.dated, "" if reader.dated else reader.unit, reader.converted)

    if not axis.dated and (births := mapping.columns("birth")) and reader.examples:
        raise TirpError(
            f"{births[0]} has the role birth, but times are plain numbers. For an age, use fixed.", "roles"
        )
    inputs, outcomes = InputRows(), Outcomes(meanings, axis)
    for table, roles in pairs:
        lives = [] if roles.column("id") else roles.columns("remaining_life")
        outcomes.lives += [table.numbers(column, required=True) for column in lives]
    for source in sources:
        outcomes.add(source)
    known = list(dict.fromkeys(outcome for table, _ in pairs for outcome in table.outcomes))
    offered = list(dict.fromkeys([*known, *(name for table, _ in pairs for name in table.milestones)]))
    with_symbols = [(source.ids, source.symbols) for source in sources if source.symbols is not None]
    meaning_of = meanings.of_symbols({name for _, own in with_symbols for name in own.categories}, known)
    events = [symbol for symbol, meaning in meaning_of.items() if meaning == "event"]
    for source in sources:
        is_outcome, endings = symbol_endings(source, meaning_of)
        source.add_to(inputs, is_outcome)
        outcomes.of_symbols += endings
        outcomes.note_bad_rows(source, is_outcome)

    notices = [*_settled([table for table, _ in pairs], outcomes, drop_bad_rows), *reader.settle()]
    refuse_respelled([(source.table.name, source.ids.categories.tolist()) for source in sources])
    if (
        (mapping.event_log or offered)
        and with_symbols
        and not (mapping.columns(*EVENT_ROLES) or mapping.all_fail)
    ):
        held = (
            pd.DataFrame({"id": ids, "symbol": own}).drop_duplicates().astype("str")
            for ids, own in with_symbols
        )
        notices += check_event_symbols(pd.concat(held), events, offered, meanings)
    if mapping.event_delay and not mapping.columns("event_flag") and not meanings.is_remembered:
        notices.append(Notice("unused_delay", "The event delay is not used: no column is an event_flag."))
    day_first = reader.found_day_first if mapping.day_first is None else mapping.day_first
    named = [symbol for symbol in events if symbol != EVENT_SYMBOL]
    return Gathered(inputs, outcomes, named, _lists_stays(pairs), notices, day_first)


def _mapped_tables(pairs: Sequence[tuple[Table, TableMapping]], reader: TimeReader) -> list[MappedTable]:
    for table, roles in pairs:
        if not len(table) and roles.columns(*OUTCOME_ROLES) and not roles.column("time"):
            raise TirpError(f"{table.name} has a header but no outcomes. If no entity has any, leave it out.")
        # Only outcomes follow other tables: inputs must read the same with and without them.
        if not roles.columns("time", "fixed"):
            table.borrow_decimal_comma([other for other, _ in pairs])
    used = [
        (table, roles)
        for table, roles in pairs
        if roles.column("id") and len(set(roles.roles.values()) - {"ignore"}) > 1
    ]
    sources = [MappedTable(table, roles, reader) for table, roles in used]
    if not any(source.has_times_of_day for source in sources):
        for source in sources:
            source.take_dates_as_exact()
    return sources


def _lists_stays(pairs: Sequence[tuple[Table, TableMapping]]) -> bool:
    """An events table in our own columns may also cover the entities of another file."""
    return any(
        all(map(roles.column, ("id", "group", "follow_start"))) and not table.has("SeriesID")
        for table, roles in pairs
    )


def _settled(tables: Sequence[Table], outcomes: Outcomes, drop_bad_rows: bool) -> list[Notice]:
    try:
        return settle(tables, drop_bad_rows)
    except BadRowsError as error:
        if not outcomes.left_out["bad_outcome"]:
            raise
        raise BadRowsError(error.rows, error.count, hold_outcomes=True) from None
