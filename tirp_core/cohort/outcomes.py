"""Each entity's outcome and follow-up, checked for designs that would mislead."""

import numpy as np
import pandas as pd

from tirp_core.cohort.names import canonical_id
from tirp_core.cohort.notices import Notice, counted
from tirp_core.cohort.time import rounded_times
from tirp_core.errors import TirpError

_JUST_BEFORE = 1e-3
_TIMES = ("event_time", "start", "end", "stop")
_FLAGS = ("event_follows", "censored", "competing")


def entity_table(
    ids: pd.Index, recorded: set[str], outcomes: pd.DataFrame, events: pd.DataFrame
) -> tuple[pd.DataFrame, list[Notice]]:
    """A cohort's `entities`, from the outcomes table and the events that came as intervals."""
    first = events.sort_values("start").drop_duplicates("id").set_index("id").reindex(ids)
    first_events, earliest = first["start"].to_numpy(), first["earliest"].to_numpy()
    listed = pd.Index(outcomes["id"].astype("str"))
    refuse_entities(listed[listed.duplicated()], "The events table lists an entity more than once")
    given = outcomes.set_axis(listed).reindex(index=ids, columns=[*_TIMES, *_FLAGS, "group"])
    listed_event, start, end, stop = (
        rounded_times(given[name].to_numpy(float, na_value=np.nan)) for name in _TIMES
    )
    follows, censored, competing = (given[name].to_numpy(float, na_value=0) == 1 for name in _FLAGS)
    tells_outcomes = follows.any() or not np.isnan(listed_event).all()
    disputed = (
        tells_outcomes
        & (listed.get_indexer(ids) >= 0)
        & ~np.isnan(first_events)
        & ~follows
        & (listed_event != first_events)
    )
    event_time = np.fmin(listed_event, first_events)
    event_time[stop < event_time] = np.nan
    follows &= np.isnan(event_time)
    is_case = follows | ~np.isnan(event_time)
    # Nothing is scored once the event may have come.
    stop = np.where(is_case, np.where(event_time == first_events, earliest - _JUST_BEFORE, np.nan), stop)
    if not np.isnan(end).all():
        end = np.where(is_case, end, np.fmin(end, stop))
        refuse_entities(
            ids[np.isnan(end) & ~is_case & ~censored & ~competing],
            "Once EndTime is used, every entity without the event needs one: following only some of them "
            "would give the outcome away. Give those that are still running the present time",
        )
        end = np.where(is_case, np.fmin(end, event_time), end)
    refuse_entities(ids[(end < start) & ~is_case & np.isnan(stop)], "Follow-up ends before it starts")
    table = pd.DataFrame(
        {
            "id": ids,
            "event_time": event_time,
            "event_follows": follows,
            "start": start,
            "end": end,
            "stop": stop,
            "censored": censored & ~is_case & ~competing,
            "competing": competing & ~is_case,
            "group": pd.array(given["group"].map(canonical_id, na_action="ignore"), dtype="str").fillna(""),
        }
    )
    unrecorded = len(ids) - len(recorded)
    if recorded and unrecorded == len(listed) > 0:
        raise TirpError(
            f"No ID in the events table (such as {listed[0]}) occurs in the data (such as {min(recorded)})."
        )
    return table, [
        *counted("without_data", unrecorded, "Entities with an outcome but no data, kept: {}."),
        *counted(
            "disputed",
            disputed.sum(),
            "Entities whose events table disagrees with their intervals; the earliest event counts: {}.",
        ),
        *counted(
            "early_event",
            (event_time <= start).sum(),
            "Events by the start of follow-up, so never scored: {}.",
        ),
        *counted(
            "cut_short",
            (end < event_time).sum(),
            "Cases scored only to an end of follow-up before the event: {}.",
        ),
        *counted("censored_case", (censored & is_case).sum(), "Cases marked censored, kept as cases: {}."),
    ]


def later_events_notice(count: int) -> list[Notice]:
    return counted("later_events", count, "Events after an entity's first, left out: {}.")


def affected(ids: pd.Index, problem: str) -> str:
    return f"{problem}. Entities affected: {len(ids):,}, such as {', '.join(ids[:5])}."


def refuse_entities(ids: pd.Index, problem: str) -> None:
    if len(ids):
        raise TirpError(affected(ids, problem))
