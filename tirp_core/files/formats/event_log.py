"""Event logs: a row for each activity, or for each step of its lifecycle (IEEE 1849)."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.files.tables.reshaping import changed, first_filled, recoded, taken, with_columns, with_roles
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

_CASES = ("case:concept:name", "case_id", "case", "trace_id", "SeriesID")
_ACTIVITIES = ("concept:name", "activity", "activity_name")
_STARTS = ("start_timestamp", "start_time", "time:start", "start", "start_date", "started", "started_at")
_END_STAMPS = ("complete_timestamp", "end_timestamp", "complete_time", "end_time")
_ENDS = (*_END_STAMPS, "complete", "end", "end_date", "completed", "completed_at", "ended", "ended_at")
_TIMES = ("time:timestamp", "timestamp", "complete_timestamp", "time")
_STEPS = ("lifecycle:transition", "lifecycle")
_FEW_REPEATS = 3

# What each transition does, in the standard model and in BPAF's. No transition means complete.
_OPENS = r"start|resume|open\.running(\.inprogress)?"
_COMPLETES = r"|complete|closed(\.completed.*)?"
_STOPS = r"suspend|ate_abort|pi_abort|withdraw|manualskip|autoskip|open\..*suspended.*|closed\.cancelled.*"
_PLANS = r"schedule|assign|reassign|open(\.notrunning.*)?"


def recognise(tables: list[Table]) -> list[Table]:
    return [table if table.kind else _log(table) for table in tables]


def _log(table: Table) -> Table:
    def first_of(names: tuple[str, ...]) -> str | None:
        return next(filter(None, map(table.find, names)), None)

    case, activity, stamp = first_of(_CASES), first_of(_ACTIVITIES), first_of(_TIMES)
    # With our own columns, a table may well have a variable called Activity.
    is_ours = table.has("SymbolID", "StartTime") or (
        table.has("SeriesID", "TimeStamp") and len(table.columns) > 3
    )
    if is_ours or not (case and activity):
        return table

    def of_activities(names: tuple[str, ...]) -> str | None:
        columns = filter(None, map(table.find, names))
        return next((c for c in columns if not (stamp and _is_of_the_case(table, case, c))), None)

    start, end = of_activities(_STARTS), of_activities(_ENDS)
    if not start and of_activities(_END_STAMPS) not in (None, stamp) and not first_of(_STEPS):
        start = stamp
    time = (end or stamp) if start else stamp
    if not time:
        return table
    roles = {case: "id", activity: "symbol"}
    if start:
        # An activity without a start is an instant at its completion.
        table = changed(
            table, lambda rows: with_columns(rows, {start: first_filled(rows, [start, time])}), [start, time]
        )
        roles |= {start: "time", time: "end"}
    else:
        roles |= {time: "time"} | ({step: "lifecycle"} if (step := first_of(_STEPS)) else {})
    return with_roles(table, "event log", roles, event_log=True)


def _is_of_the_case(table: Table, case: str, column: str) -> bool:
    """Whether a case's rows all have one value. Its start, taken for theirs, would show them all at once."""
    rows = pd.DataFrame({"case": table.distinct(case)[0], "value": table.distinct(column)[0]})
    cases = rows["case"].nunique()
    return len(rows.drop_duplicates()) == cases <= len(rows) - _FEW_REPEATS


def plain(table: Table, reader: TimeReader, events: Collection[str]) -> list[Table]:
    """An activity is an interval while it runs. What only plans or cancels it is a symbol of its own."""
    step, activity, time = (table.column_with(role) for role in ("lifecycle", "symbol", "time"))
    if not (step and activity and time):
        return [table]
    codes, steps = table.distinct(step)
    steps = steps.str.lower()
    opens, completes, stops, plans = (
        steps.str.fullmatch(pattern).to_numpy()[codes] for pattern in (_OPENS, _COMPLETES, _STOPS, _PLANS)
    )
    ended_by = _closing_rows(table, time, reader, opens, completes | stops)
    is_end = np.isin(np.arange(len(table)), ended_by)
    columns = {}
    if (aside := (stops | plans) & ~is_end).any():
        names = table.frame[activity].astype("str")
        columns[activity] = names.mask(aside, names + " (" + steps.to_numpy(object)[codes] + ")")
    roles = table.roles | {step: "ignore"}
    if opens.any() and not table.column_with("end"):
        at, texts = table.distinct(time)
        ends = np.where(opens, np.where(ended_by < 0, -1, at[ended_by]), at)
        columns[f"{time} (end)"], roles[f"{time} (end)"] = recoded(ends, texts), "end"
        table = with_columns(table, columns)
        return [taken(replace(table, roles=roles), ~is_end)]
    return [replace(with_columns(table, columns), roles=roles)]


def _closing_rows(
    table: Table, time: str, reader: TimeReader, opens: np.ndarray, closes: np.ndarray
) -> np.ndarray:
    """For each row that opens an activity, the position of the row that closes it; -1 for all others."""
    ended_by = np.full(len(table), -1)
    if not opens.any():
        return ended_by
    columns = filter(
        None, [table.column_with("id"), table.column_with("symbol"), table.find("concept:instance")]
    )
    activities = pd.DataFrame({column: table.distinct(column)[0] for column in columns})
    activity = activities.groupby(list(activities)).ngroup().to_numpy()
    times = reader.read(table.trial(), [time])[time]
    running: dict[int, deque[int]] = defaultdict(deque)
    for at in np.argsort(times, kind="stable")[: np.isfinite(times).sum()]:
        if opens[at]:
            running[activity[at]].append(at)
        elif closes[at] and running[activity[at]]:
            ended_by[running[activity[at]].popleft()] = at
    return ended_by
