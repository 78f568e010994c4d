"""Until when each entity was watched, and the questions that outcomes and their times can raise."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, TimeAxis, add_time, fit_grid, record_bounds
from tirp_core.cohort.outcomes import affected
from tirp_core.files.questions import Answer, StudyQuestion
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.study.outcomes.meanings import Meanings

# With fewer events, or a gap of fewer steps or less of the record, a missing follow-up cannot be told.
_FEW_EVENTS, _FEW_STEPS, _SMALL_SHARE = 10, 3, 0.03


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
    is_quiet = endings["meaning"].isin(["censored", "no_event"]) & (endings["status"] != "")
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


def with_ends(
    outcomes: pd.DataFrame, last_seen: pd.Series, meanings: Meanings, axis: TimeAxis
) -> tuple[pd.DataFrame, pd.Index]:
    """The outcomes with the stated follow-up, and the entities that lack an end where others have one."""
    mapping = meanings.mapping
    has_event, is_listed = outcomes.pop("has_event"), outcomes.pop("is_listed")
    goes_on = outcomes["end"].isna() & ~outcomes["competing"] & outcomes["stop"].isna()
    until = _stated_end(mapping.follow_up, last_seen, axis)
    # The study's last day says nothing about data from after it, or without outcomes.
    is_outdated = meanings.is_remembered and ((last_seen > until).any() or not has_event.any())
    if until.notna().any() and not is_outdated:
        filled = goes_on & ~outcomes["event_follows"]
        outcomes = outcomes.assign(
            end=outcomes["end"].mask(filled, until), censored=outcomes["censored"] | filled
        )
        goes_on &= ~filled
    is_unfinished = goes_on & (~has_event | mapping.repeats) & outcomes["end"].notna().any()
    unfinished = outcomes.index[is_unfinished]
    if len(unfinished) and not (mapping.unfinished or meanings.is_remembered):
        column = next(iter([*mapping.columns("follow_end"), *mapping.columns("event_time", "end")]))
        problem = (
            f"Once {column} ends follow-up, every entity without the event needs one: following only some of "
            "them would give the outcome away"
        )
        answers = [
            Answer("They are still running: censor them at their last data", {"unfinished": "running"}),
            Answer("Leave them out", {"unfinished": "leave_out"}),
        ]
        raise StudyQuestion(affected(unfinished, problem), mapping, answers)
    outcomes = outcomes.assign(censored=outcomes["censored"] | is_unfinished)
    is_told = (
        is_listed
        | outcomes[["end", "stop"]].notna().any(axis=1)
        | outcomes[["censored", "competing", "event_follows"]].any(axis=1)
    )
    return outcomes[is_told], unfinished


def ask_about_follow_up(cohort: Cohort, mapping: StudyMapping) -> None:
    """Records end with their data, so the steps before an event that comes well after it are never scored."""
    given = cohort.entities
    is_timed = given["event_time"].notna().to_numpy()
    is_stated = mapping.follow_up or mapping.event_log or mapping.columns("event_flag", "remaining_life")
    if is_stated or given["end"].notna().any() or is_timed.sum() < _FEW_EVENTS:
        return
    cases = cohort.take(is_timed)
    grid, axis = fit_grid(cases), cohort.axis
    start, end, event = record_bounds(cases, grid)
    unscored = np.fmin(event, cases.entities["stop"].to_numpy()) - end
    if np.isnan(unscored).all():
        return
    gap = float(np.nanmedian(unscored))
    if gap <= _FEW_STEPS * grid.step or gap <= _SMALL_SHARE * np.nanmedian(event - start):
        return
    longest = axis.setting(_rounded_up(float(np.nanmax(unscored)) + grid.step, axis))
    last_event = axis.label(float(np.nanmax(event)))
    answers = [
        Answer(f"Everyone was watched until the study ended, say {last_event}", {"follow_up": last_event}),
        Answer(
            f"Each was watched for a while after its last data, say {longest}", {"follow_up": f"+{longest}"}
        ),
        Answer("Forecasts are wanted only while data keeps coming", {"follow_up": "data"}),
    ]
    raise StudyQuestion(
        f"Events come a median of {axis.in_words(gap + grid.step)} after their entity's last data, and "
        "nothing says until when the others were watched. Without that, the time before most events is never "
        "scored and live risks are too low. Best is a column with each entity's end of follow-up (EndTime, "
        "or the role follow_end).",
        mapping,
        answers,
    )


def _stated_end(follow_up: str, last_seen: pd.Series, axis: TimeAxis) -> pd.Series:
    if follow_up.startswith("+"):
        return pd.Series(add_time(last_seen, axis.duration(follow_up[1:], "The follow-up")), last_seen.index)
    end = np.nan if follow_up in ("", "data") else axis.moment(follow_up, "The end of follow-up")
    return pd.Series(end, last_seen.index)


def _rounded_up(duration: float, axis: TimeAxis) -> float:
    unit = next((size for size in (86_400, 3_600, 60) if axis.dated and duration >= 2 * size), 1)
    return float(np.ceil(duration / unit) * unit) if duration >= 1 else duration
