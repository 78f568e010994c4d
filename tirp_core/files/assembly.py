"""Mapped tables into one cohort, whatever the order of their rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from tirp_core.cohort import (
    Cohort,
    Notice,
    SymbolName,
    TimeAxis,
    build_cohort,
    canonical_id,
    counted,
    id_order,
)
from tirp_core.errors import TirpError
from tirp_core.files.mapping import OUTCOME_ROLES, TIME_UNITS, StudyMapping, TableMapping
from tirp_core.files.outcomes import combine_outcomes, read_outcomes
from tirp_core.files.questions import NeedsOutcomeError, listed
from tirp_core.files.rows import BIRTH, Inputs, Rows
from tirp_core.files.table import Table, settle
from tirp_core.files.times import TimeReader

_YEAR = 365.25 * 86_400


def assemble(
    tables: Sequence[tuple[Table, TableMapping]],
    mapping: StudyMapping,
    names: Mapping[str, SymbolName],
    drop_bad_rows: bool,
) -> Cohort:
    if mapping.time_unit not in TIME_UNITS:
        raise TirpError(f"'{mapping.time_unit}' is not a time unit. Use {', '.join(TIME_UNITS[1:])}.")
    event = canonical_id(mapping.event)
    reader = TimeReader(mapping.day_first, mapping.timezone)
    inputs, outcome_parts, lives, doubtful = Inputs(), [], [], set()
    for table, roles in tables:
        roles.check()
        if not roles.column("id"):
            lives += [table.numbers(column, required=True) for column in roles.columns("remaining_life")]
            continue
        rows = Rows(table, roles, reader)
        outcome_columns = roles.columns(*OUTCOME_ROLES)
        if outcome_columns:
            outcome_parts.append(read_outcomes(rows))
        is_event = rows.add_to(inputs, event)
        # Dropping only the row would quietly turn a case into a control.
        doubtful |= {*rows.ids[table.bad & (is_event | table.bad_in(outcome_columns))].dropna()}
        if outcome_columns and not roles.column("time"):
            doubtful |= table.ragged_cells(roles.columns("id")[0])
    notices = [*settle([table for table, _ in tables], drop_bad_rows), *reader.settle()]
    axis = TimeAxis(reader.dated, "" if reader.dated else mapping.time_unit)

    intervals = _stacked(inputs.intervals, ["id", "symbol"], ["start", "end"])
    measurements = _stacked(inputs.measurements, ["id", "variable", "text"], ["time", "value", "taken"])
    if intervals.empty and measurements["time"].isna().all():
        files = listed([table.name for table, _ in tables])
        raise TirpError(f"There are no intervals or measurements in {files}.")
    if mapping.event_log and not outcome_parts and not mapping.all_fail:
        _check_outcome(intervals, event)

    last_seen = (
        _extreme(intervals, measurements, "max") if outcome_parts or lives or mapping.all_fail else None
    )
    outcomes, left_out = None, pd.Index(sorted(doubtful), dtype="str")
    if last_seen is not None:
        outcome_parts += [_by_position(life, last_seen.index) for life in lives]
        outcomes, unknown, outcome_notices = combine_outcomes(outcome_parts, last_seen, mapping, axis)
        notices += outcome_notices
        left_out = left_out.union(unknown)
        outcomes = outcomes[~outcomes["id"].isin(left_out)]
    if len(left_out):
        intervals, measurements = (rows[~rows["id"].isin(left_out)] for rows in (intervals, measurements))
        if intervals.empty and measurements.empty:
            raise TirpError("No entity is left: each one's outcome is unreadable, or 1 from its first row.")
    notices += counted("bad_outcome", len(doubtful), "Entities left out for a bad row in their outcome: {}.")

    if measurements["time"].isna().any():
        measurements = _place_attributes(
            intervals[intervals["symbol"] != event], measurements, outcomes, inputs
        )
    measurements, repeats = _in_order(measurements, ["id", "variable", "time", "taken", "value", "text"])
    if "taken" in measurements:
        measurements, overtaken = _without_overtaken(measurements)
        notices += overtaken
    if mapping.event_log:
        intervals = intervals.sort_values(["id", "start"], kind="stable")
    else:
        intervals, more_repeats = _in_order(intervals, ["id", "start", "end", "symbol"])
        repeats += more_repeats
    return build_cohort(
        intervals,
        measurements,
        outcomes,
        names=inputs.names | dict(names),
        axis=axis,
        event_symbol=event,
        fixed=inputs.fixed,
        event_log=mapping.event_log,
        notices=[*notices, *counted("duplicates", repeats, "Repeated rows or values, kept once: {}.")],
    )


def _stacked(parts: list[pd.DataFrame], labels: list[str], numbers: list[str]) -> pd.DataFrame:
    """The parts as one table, which empties the list. Only some parts have `taken`, and then it is kept."""
    parts[:] = [part for part in parts if len(part)]
    columns = {}
    for name in labels:
        pieces = [
            pd.Categorical(part.pop(name) if name in part else [None] * len(part)) for part in parts
        ] or [pd.Categorical([])]
        joined = union_categoricals(
            [each.rename_categories(each.categories.astype("str")) for each in pieces]
        )
        columns[name] = joined.reorder_categories(sorted(joined.categories.tolist(), key=id_order))
    for name in numbers:
        if name != "taken" or any(name in part for part in parts):
            values = (part.pop(name) if name in part else np.full(len(part), np.nan) for part in parts)
            columns[name] = np.concatenate([np.empty(0), *values])
    parts.clear()
    return pd.DataFrame(columns, copy=False)


def _in_order(rows: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, int]:
    """The distinct rows, sorted, and how many were repeats."""
    rank, size = np.zeros(len(rows), np.int64), 1
    for name in (name for name in columns if name in rows):
        if isinstance(rows[name].dtype, pd.CategoricalDtype):
            codes, values = rows[name].cat.codes.to_numpy(), rows[name].cat.categories
        else:
            codes, values = pd.factorize(rows[name], sort=True)
        if size * (len(values) + 1) >= 2**63:
            rank, size = np.unique(rank, return_inverse=True)[1], len(rows)
        size *= len(values) + 1
        rank *= len(values) + 1
        rank += codes
        rank += 1
    first = np.unique(rank, return_index=True)[1]
    return rows.take(first).reset_index(drop=True), len(rows) - len(first)


def _without_overtaken(measurements: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Leave out a late result if, by the time it is known, a newer one of its variable is known too."""
    taken = measurements["taken"].fillna(measurements["time"])
    series = [measurements["id"], measurements["variable"]]
    newest = taken.groupby(series).cummax().groupby([*series, measurements["time"]]).transform("max")
    overtaken = taken < newest
    message = "Late results left out because a newer one was already known: {}."
    return measurements[~overtaken], counted("overtaken", overtaken.sum(), message)


def _extreme(intervals: pd.DataFrame, measurements: pd.DataFrame, which: str) -> pd.Series:
    """Each entity's first ("min") or last ("max") time."""
    columns = ((intervals, "start"), (intervals, "end"), (measurements, "time"))
    found = [rows.groupby("id")[name].agg(which) for rows, name in columns]
    return pd.concat([each.set_axis(each.index.astype("str")) for each in found]).groupby(level=0).agg(which)


def _place_attributes(
    intervals: pd.DataFrame, measurements: pd.DataFrame, outcomes: pd.DataFrame | None, inputs: Inputs
) -> pd.DataFrame:
    """Attributes without a time are known from the start of the record. A birth becomes an age."""
    first = _extreme(intervals, measurements, "min")
    start = first
    if outcomes is not None:
        given = outcomes.set_index("id")["start"]
        first, start = pd.concat([first, given]).groupby(level=0).min(), given.combine_first(first)

    def of_rows(times: pd.Series) -> np.ndarray:
        return times.reindex(measurements["id"].cat.categories).to_numpy(float)[measurements["id"].cat.codes]

    placed = measurements.assign(
        time=np.where(measurements["time"].isna(), of_rows(first), measurements["time"])
    )
    if (born := placed["variable"] == BIRTH).any():
        placed.loc[born, "time"] = of_rows(start)[born]
        placed["value"] = placed["value"].mask(born, np.floor((placed["time"] - placed["value"]) / _YEAR))
        age = "Age at start" if "Age" in placed["variable"].cat.categories else "Age"
        placed["variable"] = placed["variable"].cat.rename_categories({BIRTH: age})
        inputs.fixed.add(age)
    return placed[placed["time"].notna()]


def _by_position(life: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    if len(life) != len(ids) or np.isnan(life).any():
        raise TirpError(
            f"Remaining life without IDs needs one number for each of the {len(ids):,} entities, "
            f"in the order of their IDs, but there are {np.isfinite(life).sum():,}."
        )
    return pd.DataFrame({"remaining_life": life}, pd.Index(sorted(ids, key=id_order), dtype="str"))


def _check_outcome(intervals: pd.DataFrame, event: str) -> None:
    """New cases may all lack the outcome, so only an unchosen or misspelt one is refused."""
    cases = intervals.groupby("symbol")["id"].nunique().sort_values(ascending=False, kind="stable")
    if event in cases.index:
        return
    near = [activity for activity in cases.index if activity.casefold() == event.casefold()]
    if event == StudyMapping.event or near:
        raise NeedsOutcomeError(
            f"Choose the activity that is the outcome (--event): {listed(near or list(cases.index), 30)}.",
            {str(activity): int(count) for activity, count in cases.items()},
        )
