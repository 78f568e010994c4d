"""Until when each entity was watched. It asks where that is not said, and matters."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, TimeAxis, add_time, fit_grid, record_bounds
from tirp_core.cohort.outcomes import affected
from tirp_core.cohort.time import SECONDS
from tirp_core.files.questions import Answer, StudyQuestion
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.study.outcomes.meanings import Meanings

# With fewer events, or a gap of fewer steps or less of the record, a missing follow-up cannot be told.
_FEW_EVENTS, _FEW_STEPS, _SMALL_SHARE = 10, 3, 0.03


def with_ends(
    outcomes: pd.DataFrame, given: pd.DataFrame, meanings: Meanings, axis: TimeAxis
) -> tuple[pd.DataFrame, pd.Index]:
    """The outcomes with the stated follow-up, and the entities that lack an end where others have one."""
    mapping, has_event, last_seen = meanings.mapping, outcomes.pop("has_event"), given["last_seen"]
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
        given["is_listed"]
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
    unit = next((size for size in SECONDS.values() if axis.dated and duration >= 2 * size), 1)
    return float(np.ceil(duration / unit) * unit) if duration >= 1 else duration
