"""Events that recur. Each stretch up to an event is an entity, with all before it as history."""

import numpy as np
import pandas as pd

from tirp_core import limits
from tirp_core.cohort.cohort import ranges
from tirp_core.cohort.names import canonical_id
from tirp_core.errors import LimitError

EARLIER_EVENT = "Earlier event"
_OF_THE_LAST = ["event_follows", "end", "stop", "censored", "competing"]


def as_episodes(
    intervals: pd.DataFrame, measurements: pd.DataFrame, outcomes: pd.DataFrame, events: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The four tables of `build_cohort`, with episodes in place of entities."""
    given = outcomes.astype({"id": "str"}).set_index("id")
    given = given.reindex(columns=["event_time", "start", "group", *_OF_THE_LAST])
    listed = pd.DataFrame({"start": given["event_time"].dropna().astype(float)}).reset_index()
    events = _apart(pd.concat([events, listed]))
    events = events[~(events["start"].to_numpy() > given["stop"].reindex(events["id"]).to_numpy(float))]
    ends = intervals["end"].where(np.isfinite(intervals["end"]), intervals["start"])
    seen = [ends.groupby(intervals["id"]).max(), measurements.groupby("id")["time"].max()]
    last_seen = (
        pd.concat([times.set_axis(times.index.astype("str")) for times in seen]).groupby(level=0).max()
    )
    ids = given.index.union(last_seen.index).union(pd.Index(events["id"].unique()))
    episodes = _episodes(given.reindex(ids).rename_axis("id"), events, last_seen)

    earlier = events[["id", "start", "end"]].assign(symbol=EARLIER_EVENT)
    intervals = pd.concat([intervals.astype({"id": "str", "symbol": "str"}), earlier])
    intervals = _with_history(intervals.astype({"id": "category", "symbol": "category"}), "start", episodes)
    measurements = _with_history(measurements, "time", episodes)
    episodes = episodes.drop(columns="id").rename(columns={"episode": "id"})
    ending = episodes.dropna(subset="event_time")
    events = pd.DataFrame({"id": ending["id"], "start": ending["event_time"], "earliest": ending["earliest"]})
    return intervals, measurements, episodes, events


def _apart(events: pd.DataFrame) -> pd.DataFrame:
    """Events that overlap or touch are one."""
    events = events.assign(end=np.fmax(events["start"], events["end"])).sort_values(
        ["id", "start"], ignore_index=True
    )
    reached = events.groupby("id")["end"].cummax().groupby(events["id"]).shift()
    run = (~(events["start"] <= reached)).cumsum()
    return events.groupby(run).agg({"id": "first", "start": "first", "end": "max", "earliest": "first"})


def _episodes(given: pd.DataFrame, events: pd.DataFrame, last_seen: pd.Series) -> pd.DataFrame:
    """A row for each: one that ends in each event, and one after the last event if the record goes on."""
    timed = events.rename(columns={"start": "event_time", "end": "resumes"})
    rows = pd.concat([timed, given.reset_index()[["id"]]]).sort_values("id", kind="stable", ignore_index=True)
    own = given.reindex(rows["id"]).reset_index(drop=True)
    resumed, is_last = rows.groupby("id")["resumes"].shift(), rows["event_time"].isna()
    watched_to = np.fmin(
        own["end"].astype(float).fillna(rows["id"].map(last_seen)), own["stop"].astype(float)
    )
    group = own["group"].map(canonical_id, na_action="ignore").astype("str").replace("", None)
    rows = rows.assign(
        start=np.fmax(own["start"].astype(float), resumed),
        group=group.fillna("entity " + rows["id"]),
        **{name: own[name].astype(float).where(is_last | (name == "end")) for name in _OF_THE_LAST},
    )
    is_history = rows["event_time"] <= rows["start"]
    rows = rows[~is_history & ~(is_last & resumed.notna() & ~(watched_to > resumed))]
    return rows.assign(episode=rows["id"] + "#" + (rows.groupby("id").cumcount() + 1).astype("str"))


def _with_history(table: pd.DataFrame, time: str, episodes: pd.DataFrame) -> pd.DataFrame:
    """Each episode with its entity's rows from before its event."""
    table = table.sort_values(["id", time], kind="stable")
    codes, times = table["id"].cat.codes.to_numpy(), table[time].to_numpy()
    entity = table["id"].cat.categories.get_indexer(episodes["id"])
    firsts, stops = np.searchsorted(codes, entity), np.searchsorted(codes, entity, side="right")
    ends = episodes["event_time"].fillna(np.inf)
    counts = np.array(
        [
            np.searchsorted(times[first:stop], end)
            for first, stop, end in zip(firsts, stops, ends, strict=True)
        ],
        np.int64,
    )
    if counts.sum() > limits.STEPS_PER_COHORT:
        raise LimitError(
            f"With repeats, each episode carries its entity's history: {counts.sum():,} rows here, and the "
            f"limit is {limits.STEPS_PER_COHORT:,}. Keep fewer items, or count only the first event.",
            "items",
            "repeats",
        )
    ids = pd.Categorical(episodes["episode"]).repeat(counts).remove_unused_categories()
    return table.take(ranges(firsts, counts)).reset_index(drop=True).assign(id=ids)
