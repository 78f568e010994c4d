"""Tables of IDs, times and values into a cohort, with the repairs that real records need."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort.assay_limits import limits_of
from tirp_core.cohort.cohort import Cohort
from tirp_core.cohort.episodes import EARLIER_EVENT, as_episodes
from tirp_core.cohort.merging import may_merge, merge_runs
from tirp_core.cohort.names import EVENT_SYMBOL, SymbolName, canonical_id, id_order
from tirp_core.cohort.notices import Notice, counted
from tirp_core.cohort.outcomes import entity_table, later_events_notice
from tirp_core.cohort.time import TimeAxis, rounded_times
from tirp_core.errors import TirpError


def build_cohort(
    intervals: pd.DataFrame | None = None,
    measurements: pd.DataFrame | None = None,
    outcomes: pd.DataFrame | None = None,
    *,
    events: pd.DataFrame | None = None,
    names: Mapping[str, SymbolName] | None = None,
    axis: TimeAxis | None = None,
    event_symbol: object = EVENT_SYMBOL,
    fixed: Iterable[str] = (),
    event_log: bool = False,
    repeats: bool = False,
    keep_touching: bool = False,
    notices: Iterable[Notice] = (),
) -> Cohort:
    """A repaired cohort from tables whose times are already numbers.

    Parameters
    ----------
    intervals : `id`, `symbol`, `start` and `end` (NaN while open), with or without the event's rows.
    measurements : `id`, `variable`, `time`, `value` and perhaps `text`.
    outcomes : one row for an `id`, with any of `event_time`, `event_follows`, `start`, `end`, `censored`,
        `competing`, `stop` and `group`, as in `Cohort.entities`.
    events : more events, as `id` and `start`; perhaps their `end`, and the `earliest` they can have come.
    names, axis, event_symbol, fixed, event_log, notices : as in `Cohort`.
    repeats : follow each entity on after an event. Its episodes, such as 7#1 and 7#2, share a group.
    keep_touching : do not merge one symbol's intervals that only touch.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"id": [1, 2], "symbol": "Fever", "start": [0, 1], "end": [3, 6]})
    >>> build_cohort(rows, outcomes=pd.DataFrame({"id": [1], "event_time": [4]}))
    Cohort(2 entities, 1 with the event, 2 intervals, 0 measurements)
    """
    event_symbol, names = canonical_id(event_symbol), dict(names or {})
    intervals = _typed(intervals, ["id", "symbol"], ["start", "end"]).fillna({"end": np.inf})
    measurements = _typed(measurements, ["id", "variable", "text"], ["time", "value"])
    intervals = intervals.assign(start=rounded_times(intervals["start"]), end=rounded_times(intervals["end"]))
    measurements = _with_values(measurements.assign(time=rounded_times(measurements["time"])))
    if not (intervals["end"] >= intervals["start"]).all():
        raise TirpError("Every interval needs a start, and must not end before it.")
    is_event = intervals["symbol"] == event_symbol
    events = pd.concat(
        [_typed(rows, ["id"], ["start", "end", "earliest"]) for rows in (intervals[is_event], events)]
    )
    events = events.astype({"id": "str"}).assign(start=rounded_times(events["start"]))
    intervals = _where(intervals, ~is_event)
    outcomes = pd.DataFrame({"id": []}) if outcomes is None else outcomes
    outcomes = outcomes.assign(id=_labels(outcomes["id"]))
    has_start_times = "start" in outcomes and bool(outcomes["start"].notna().any())
    if repeats:
        name = names.get(event_symbol, SymbolName("event" if event_symbol == EVENT_SYMBOL else event_symbol))
        names[EARLIER_EVENT] = SymbolName(f"Earlier {name.label}")
        intervals, measurements, outcomes, events = as_episodes(intervals, measurements, outcomes, events)

    recorded = {*intervals["id"].cat.categories, *measurements["id"].cat.categories, *events["id"]}
    ids = pd.Index(sorted(recorded.union(outcomes["id"].astype("str")), key=id_order), dtype="str")
    entities, outcome_notices = entity_table(ids, recorded, outcomes, events)
    cohort = Cohort(
        entities,
        _by_entity(intervals, ids),
        _by_entity(measurements, ids),
        names,
        axis or TimeAxis(),
        event_symbol,
        frozenset(fixed),
        event_log,
        has_start_times,
        (*notices, *outcome_notices, *later_events_notice(events["id"].duplicated().sum())),
        implied_event_times=bool(entities["event_follows"].any()),
        keeps_touching=keep_touching,
    )
    return _merged(_cut_at_event(cohort))


def _with_values(measurements: pd.DataFrame) -> pd.DataFrame:
    """Without the empty rows, and with a number for results such as <0.1."""
    if np.isfinite(limits := limits_of(measurements["text"].cat.categories)).any():
        limit = np.append(limits, np.nan)[measurements["text"].cat.codes]
        measurements = measurements.assign(value=measurements["value"].where(np.isnan(limit), limit))
    return _where(measurements, measurements["value"].notna() | measurements["text"].notna())


def _where(table: pd.DataFrame, kept: pd.Series) -> pd.DataFrame:
    return table if kept.all() else table[kept]


def _labels(column: pd.Series) -> pd.Categorical:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
        is_used = np.zeros(len(values) + 1, bool)
        is_used[codes] = True
        # Only a label with a space or a point can have another spelling.
        doubtful = values[values.str.contains(r"^[^!-~]|[^!-~]$|\.")] if values.dtype == "str" else values
        if is_used[:-1].all() and [canonical_id(value) for value in doubtful.tolist()] == doubtful.tolist():
            return pd.Categorical.from_codes(codes, values.astype("str"), validate=False)
    codes, values = pd.factorize(column)
    recoded, labels = pd.factorize(pd.Index([canonical_id(value) for value in values.tolist()], dtype="str"))
    return pd.Categorical.from_codes(np.append(recoded, -1)[codes], labels)


def _typed(table: pd.DataFrame | None, labels: list[str], numbers: list[str]) -> pd.DataFrame:
    table = (pd.DataFrame() if table is None else table).reindex(columns=labels + numbers)
    return pd.DataFrame(
        {name: _labels(table[name]) for name in labels}
        | {name: table[name].to_numpy(np.float64, na_value=np.nan) for name in numbers},
        copy=False,
    )


def _by_entity(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    entity = ids.get_indexer(table["id"].cat.categories).astype(np.int32)[table["id"].cat.codes]
    table = table.drop(columns="id")
    table.insert(0, "entity", entity)
    return table if table["entity"].is_monotonic_increasing else table.sort_values("entity", kind="stable")


def _cut_at_event(cohort: Cohort) -> Cohort:
    given = cohort.entities
    event_time = given["event_time"].fillna(given["stop"]).fillna(np.inf).to_numpy()
    intervals = _where(cohort.intervals, cohort.intervals["start"] < event_time[cohort.intervals["entity"]])
    measurements = _where(
        cohort.measurements, cohort.measurements["time"] < event_time[cohort.measurements["entity"]]
    )
    dropped = len(cohort.intervals) - len(intervals) + len(cohort.measurements) - len(measurements)
    event = event_time[intervals["entity"]]
    # A blank end stays blank: closing it at the event would score cases for longer than controls.
    is_open = np.isinf(intervals["end"])
    straddles = (intervals["end"] > event) & ~is_open
    return replace(
        cohort,
        intervals=intervals.assign(end=intervals["end"].mask(straddles, event)),
        measurements=measurements.reset_index(drop=True),
        notices=(
            *cohort.notices,
            *counted("after_event", dropped, "Rows from an entity's event onwards, cut off: {}."),
            *counted(
                "straddling", straddles.sum(), "Intervals that straddled the event and now end at it: {}."
            ),
            *counted("open", is_open.sum(), "Intervals with a blank end, taken as still going on: {}."),
        ),
    )


def _merged(cohort: Cohort) -> Cohort:
    table = cohort.intervals
    if table.empty:
        return cohort
    entity, start, end = (table[name].to_numpy() for name in ("entity", "start", "end"))
    symbol = table["symbol"].cat.codes.to_numpy()
    instants = int(np.count_nonzero(start == end))
    rows = np.flatnonzero(may_merge(entity, symbol, start, end) & (start != end))
    key = entity[rows].astype(np.int64) * len(table["symbol"].cat.categories) + symbol[rows]
    first, merged_end = merge_runs(key, start[rows], end[rows], cohort.keeps_touching)
    if len(first) < len(rows):
        kept, end = np.ones(len(table), bool), end.copy()
        kept[rows], kept[rows[first]], end[rows[first]] = False, True, merged_end
        table = table.assign(end=end)[kept]
    return replace(
        cohort,
        intervals=table.reset_index(drop=True),
        notices=(
            *cohort.notices,
            *counted(
                "merged", len(rows) - len(first), "Intervals merged into one that they overlap or touch: {}."
            ),
            *counted("instants", instants, "Instants, each taken to last one tick: {}."),
        ),
    )
