"""The questions that outcomes and their times can raise."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Notice, TimeAxis, listed
from tirp_core.cohort.notices import first_few
from tirp_core.cohort.outcomes import affected
from tirp_core.files.questions import Answer, NeedsOutcomeError, StudyQuestion
from tirp_core.files.study.mapped_table import MappedTable
from tirp_core.files.study.mapping import StudyMapping, columns_and_values
from tirp_core.files.study.outcomes.meanings import MOST_OFFERED, QUIET, Meanings, with_counts
from tirp_core.files.study.roles import EVENT_ROLES, OUTCOME_ROLES
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.table import Table

_FAILED_LOOKUP = "#N/A"
_FAR_SPANS, _FAR_NUMBER, _FAR_SECONDS = 20, 900, 20 * 365 * 86_400
_MOST_PLACEHOLDERS = 5


def ask_about_failed_lookups(sources: Sequence[MappedTable], meanings: Meanings) -> list[Notice]:
    """A spreadsheet writes #N/A both where there is nothing to find and where an ID failed to match."""
    missing = columns_and_values(meanings.mapping.missing)
    answered = {key(column) for column, value in missing if value.upper() == _FAILED_LOOKUP}
    columns, places = [], []
    for source in sources:
        table = source.table
        for column in source.mapping.columns(*OUTCOME_ROLES - {"group"}, "end", "known_at"):
            if table.is_numeric(column) or answered & {"", key(column)}:
                continue
            codes, texts = table.distinct(column)
            if len(rows := table.frame.index[(texts.str.upper() == _FAILED_LOOKUP).to_numpy()[codes]]):
                columns.append(column)
                file, before = table.parts[table.file_of(rows)[0]]
                places.append(f"{file}, row {rows[0] - before}, column {column} ({len(rows):,} in all)")
    if columns and not meanings.is_remembered:
        settings = {"missing": [f"{column}={_FAILED_LOOKUP}" for column in columns]}
        raise StudyQuestion(
            f"A lookup found nothing and wrote {_FAILED_LOOKUP} in {' and in '.join(places)}. As blanks, "
            "these would say that nothing happened. Is that so? If the lookup failed, correct the file.",
            meanings.mapping,
            [Answer("There was nothing to find: they are blanks", settings)],
        )
    return listed("failed_lookups", columns, f"Columns whose {_FAILED_LOOKUP} is taken as a blank: {{}}.")


def ask_about_event_symbols(
    tables: Sequence[Table], sources: Sequence[MappedTable], events: Sequence[str], meanings: Meanings
) -> list[Notice]:
    """Which symbol of an event log or a database is the event.

    New cases may all lack the event, so only an unchosen or miscapitalised one is asked about.
    """
    mapping = meanings.mapping
    known = [name for table in tables for name in (*table.outcomes, *table.milestones)]
    if not (mapping.event_log or known) or mapping.columns(*EVENT_ROLES) or mapping.all_fail:
        return []
    held = [
        pd.DataFrame({"id": source.ids, "symbol": source.symbols}).drop_duplicates().astype("str")
        for source in sources
        if source.symbols is not None
    ]
    if not held:
        return []
    events = events or [EVENT_SYMBOL]
    counts = pd.concat(held).groupby("symbol")["id"].nunique().sort_values(ascending=False, kind="stable")
    is_outcome = counts.index.isin(known)
    counts = pd.concat([counts[is_outcome], counts[~is_outcome]])
    absent = [event for event in events if event not in counts.index]
    is_unchosen = any(
        event == EVENT_SYMBOL or event.casefold() in counts.index.str.casefold() for event in absent
    )
    if is_unchosen and not meanings.is_remembered:
        kind = "activity" if mapping.event_log else "symbol"
        offered = counts.index[: is_outcome.sum() or MOST_OFFERED]
        answers = [Answer(name, {"event": [name]}) for name in offered]
        if is_outcome.sum() > 1:
            answers.append(Answer("The first of these", {"event": list(offered)}))
        raise NeedsOutcomeError(
            f"Choose the {kind} that is the outcome, or several (the first counts): {with_counts(counts)}.",
            mapping,
            answers,
            {str(name): int(count) for name, count in counts.items()},
        )
    if not absent or absent == [EVENT_SYMBOL]:
        return []
    others = first_few(list(counts.index), 30)
    return [Notice("no_event", f"No case has the outcome '{first_few(absent)}'. There are {others}.")]


def ask_about_far_events(
    endings: pd.DataFrame, seen: pd.DataFrame, entities: int, mapping: StudyMapping, axis: TimeAxis
) -> None:
    """Event times far from all data, or one time outside it that all those without an event would share."""
    first, last = seen["first"].min(), seen["last"].max()
    reach = max(_FAR_SPANS * (last - first), _FAR_NUMBER)
    reach = min(max(reach, _FAR_SECONDS / 20), _FAR_SECONDS) if axis.dated else reach
    events = endings[(endings["meaning"] == "event") & (endings["column"] != "")]
    for column, rows in events.groupby("column"):
        if key(str(column)) in map(key, mapping.real):
            continue
        counts = rows["time"].value_counts().sort_index()
        times = counts.index.to_numpy()
        is_extreme = ((times > last) & (times == times.max(initial=-np.inf))) | (times <= first)
        is_shared = is_extreme & (counts >= max(2, 0.1 * entities)) & (counts < entities)
        is_filler = is_shared & (rows["id"].nunique() == entities) & (rows["status"] == "").all()
        odd = counts[is_filler | (times > last + reach) | (times < first - reach)]
        if len(odd):
            labels = [axis.label(time) for time in odd.index]
            never = Answer(
                "They mean that the event never came", {"missing": [f"{column}={label}" for label in labels]}
            )
            real = Answer("They are real events", {"real": [column]})
            raise StudyQuestion(
                f"The data runs from {axis.label(first)} to {axis.label(last)}, but {column} has "
                f"{first_few(labels, 5)}, for {odd.sum():,} of {entities:,} entities. Is that a placeholder, "
                "the end of follow-up, or in another unit?",
                mapping,
                [never, real] if len(odd) <= _MOST_PLACEHOLDERS else [real],
            )


def ask_about_contradictions(given: pd.DataFrame, events: pd.DataFrame, meanings: Meanings) -> None:
    """A flag that says no event, beside a time for it. Outcomes that were named stand on their own."""
    mapping = meanings.mapping
    timed = events[events["time"].notna() & (events["status"] == "")]
    timed = timed[~timed["column"].isin([c for c in timed["column"].unique() if meanings.is_named(c)])]
    has_time, time = given.index.isin(timed["id"]), next(iter(timed["column"]), "")
    if len(ids := given.index[has_time & (given["class"] == 0)]):
        flag = mapping.columns("class")[0]
        answers = [
            Answer(f"{time} is then the end of follow-up", {"roles": {flag: "status"}}),
            Answer(f"{time} is right: leave {flag} out", {"roles": {flag: "ignore"}}),
        ]
        problem = (
            f"Entities of class 0 have an event time: {flag} says no, but {time or 'the event'} is filled in"
        )
        raise StudyQuestion(affected(ids, problem), mapping, answers if time else answers[1:])
    if has_time.all() and len(ids := given.index[given["censored"] == 1]):
        flag = mapping.columns("censored")[0]
        settings = {"roles": {flag: "status"}, "event": [f"{flag}=0"], "censored": [f"{flag}=1"]}
        answer = Answer(f"{time} is then the end of follow-up", settings)
        raise StudyQuestion(
            affected(ids, f"Censored entities have an event time in {time}"), mapping, [answer]
        )


def ask_about_stray_times(given: pd.DataFrame, endings: pd.DataFrame, mapping: StudyMapping) -> None:
    """A status that says no event, beside a time for it that is before the end of follow-up."""
    is_quiet = endings["meaning"].isin(QUIET) & (endings["status"] != "")
    quiet = endings[is_quiet & endings["column"].isin(set(mapping.columns("event_time")) - set(mapping.real))]
    for (status, time), rows in quiet.groupby(["status", "column"]):
        stray = rows[rows["time"].to_numpy() < given["follow_end"].reindex(rows["id"]).to_numpy(float)]
        if len(stray) and rows["time"].isna().any():
            answers = [
                Answer(f"{status} is right", {"real": [time]}),
                Answer(f"{time} is right: leave {status} out", {"roles": {status: "ignore"}}),
            ]
            problem = f"{status} says that there was no event, but {time} is filled in"
            raise StudyQuestion(affected(pd.Index(stray["id"]), problem), mapping, answers)


def untimed_events(endings: pd.DataFrame, given: pd.DataFrame, meanings: Meanings) -> pd.Index:
    """The entities whose event lacks the time that it should have. Asks what to do with them."""
    mapping, events = meanings.mapping, endings[endings["meaning"] == "event"]
    if not mapping.columns("event_time") and given["follow_end"].notna().any():
        lacks_time = events["time"].isna() & ~events["id"].isin(given.index[given["follow_end"].notna()])
        events = events.assign(
            column=events["column"].replace("", next(iter(mapping.columns("follow_end")), ""))
        )
    else:
        lacks_time = events["time"].isna() & (events["column"] != "")
    untimed = events[lacks_time & ~events["id"].isin(events["id"][events["time"].notna()])]
    ids = pd.Index(untimed["id"].unique())
    if len(ids) and not mapping.untimed:
        status, time = untimed[["status", "column"]].iloc[0]
        event = status or " or ".join(mapping.named("event")) or f"Symbol {mapping.event}"
        problem = f"{event} says that the event came, but {time} is blank"
        answers = [
            Answer("Leave these entities out", {"untimed": "leave_out"}),
            Answer("Their events came when their records end", {"untimed": "record_end"}),
        ]
        raise StudyQuestion(
            f"{affected(ids, problem)} Fill the times in if they are known.", mapping, answers
        )
    return ids
