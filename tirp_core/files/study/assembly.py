"""Mapped tables into one cohort."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, SymbolName, TimeAxis, build_cohort, canonical_id, counted
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.questions import NeedsOutcomeError
from tirp_core.files.study.mapping import OUTCOME_ROLES, TIME_UNITS, StudyMapping, TableMapping
from tirp_core.files.study.ordering import distinct_in_order, is_overtaken, stacked
from tirp_core.files.study.outcomes import Outcomes
from tirp_core.files.study.rows import BIRTH, Inputs, Rows
from tirp_core.files.tables.table import Table, settle
from tirp_core.files.tables.times import TimeReader

_YEAR = 365.25 * 86_400


def assemble(
    tables: Sequence[tuple[Table, TableMapping]],
    mapping: StudyMapping,
    names: Mapping[str, SymbolName],
    drop_bad_rows: bool,
    keep_touching: bool,
) -> Cohort:
    if mapping.time_unit not in TIME_UNITS:
        raise TirpError(f"'{mapping.time_unit}' is not a time unit. Use {', '.join(TIME_UNITS[1:])}.")
    event = canonical_id(mapping.event)
    reader = TimeReader(mapping.day_first, mapping.timezone)
    inputs, outcomes = Inputs(), Outcomes(mapping)
    for table, roles in tables:
        # Only outcomes follow other tables: inputs must read the same with and without them.
        if not roles.columns("time", "fixed"):
            table.borrow_decimal_comma([other for other, _ in tables])
    ids = [(table.name, _gather(table, roles, reader, event, inputs, outcomes)) for table, roles in tables]
    notices = [*settle([table for table, _ in tables], drop_bad_rows), *reader.settle()]
    _refuse_respelled(ids)
    axis = TimeAxis(reader.dated, "" if reader.dated else mapping.time_unit, reader.converted)

    taken = ["taken"] if any("taken" in part for part in inputs.measurements) else []
    intervals = stacked(inputs.intervals, ["id", "symbol"], ["start", "end"])
    measurements = stacked(inputs.measurements, ["id", "variable", "text"], ["time", "value", *taken])
    if intervals.empty and measurements["time"].isna().all():
        files = first_few([table.name for table, _ in tables])
        raise TirpError(f"There are no intervals or measurements in {files}.")
    if mapping.event_log and not outcomes.are_given:
        notices += _check_outcome(intervals, event)
    notices += _lookalikes([*intervals["symbol"].cat.categories, *measurements["variable"].cat.categories])

    entities = None
    if outcomes.are_given:
        entities = outcomes.table(_extreme(intervals, measurements, "max"), axis)
    if left_out := list(outcomes.left_out):
        intervals, measurements = (rows[~rows["id"].isin(left_out)] for rows in (intervals, measurements))
        if intervals.empty and measurements.empty:
            raise TirpError("No entity is left: each one's outcome is unreadable, or 1 from its first row.")
    notices += outcomes.notices
    if mapping.event_delay and not any(roles.columns("event_flag") for _, roles in tables):
        notices.append(Notice("unused_delay", "The event delay is not used: no column is an event_flag."))
    if measurements["time"].isna().any():
        first = _extreme(intervals[intervals["symbol"] != event], measurements, "min")
        measurements = _with_attributes(measurements, first, entities, inputs.fixed)

    count = len(intervals) + len(measurements)
    measurements = distinct_in_order(measurements, ["id", "variable", "time", *taken, "value", "text"])
    if mapping.event_log:
        intervals = intervals.sort_values(["id", "start"], kind="stable")
    else:
        intervals = distinct_in_order(intervals, ["id", "start", "end", "symbol"])
    repeats = count - len(intervals) - len(measurements)
    notices += counted("duplicates", repeats, "Repeated rows or values, kept once: {}.")
    if taken:
        overtaken = is_overtaken(measurements)
        measurements = measurements[~overtaken]
        notices += counted("overtaken", overtaken.sum(), "Late results left out for a newer one: {}.")
    cohort = build_cohort(
        intervals,
        measurements,
        entities,
        names=inputs.names | dict(names),
        axis=axis,
        event_symbol=event,
        fixed=inputs.fixed,
        event_log=mapping.event_log,
        keep_touching=keep_touching,
        notices=notices,
    )
    if cohort.intervals.empty and not cohort.is_raw and any(n.kind == "after_event" for n in cohort.notices):
        raise TirpError(
            "All the data comes after its entity's event. Check which column is the event's time."
        )
    return replace(cohort, study=json.loads(mapping.to_json()))


def _gather(
    table: Table, roles: TableMapping, reader: TimeReader, event: str, inputs: Inputs, outcomes: Outcomes
) -> list[str]:
    """Add the table's inputs and outcomes. Returns its IDs."""
    roles.check()
    if not len(table) and roles.columns(*OUTCOME_ROLES) and not roles.column("time"):
        raise TirpError(f"{table.name} has a header but no outcomes. If no entity has any, leave it out.")
    if not roles.column("id"):
        outcomes.lives += [table.numbers(column, required=True) for column in roles.columns("remaining_life")]
        return []
    rows = Rows(table, roles, reader)
    outcomes.add(rows)
    is_event = rows.add_to(inputs, event)
    # Dropping only the row would quietly turn a case into a control.
    columns = roles.columns(*OUTCOME_ROLES)
    outcomes.unreadable |= {*rows.ids[table.bad & (is_event | table.bad_in(columns))].dropna()}
    if columns and not roles.column("time"):
        outcomes.unreadable |= table.ragged_cells(roles.columns("id")[0])
    return rows.ids.categories.tolist()


def _refuse_respelled(tables: list[tuple[str, list[str]]]) -> None:
    """007 and 7 are two IDs if a table has both. Otherwise a spreadsheet may have dropped the zeros."""
    if len(tables) < 2:
        return
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for name, ids in tables:
        for entity in ids:
            spellings[entity.casefold().lstrip("0")].setdefault(entity, name)
    held = [set(ids) for _, ids in tables]
    split = [alike for alike in spellings.values() if not any(alike.keys() <= ids for ids in held)]
    if split:
        places = " and ".join(f"{entity} in {name}" for entity, name in split[0].items())
        raise TirpError(
            f"The tables spell IDs differently, as with {places}, so one entity would become two. "
            f"Spell them alike or, if they do differ, list both in one table. IDs affected: {len(split):,}."
        )


def _extreme(intervals: pd.DataFrame, measurements: pd.DataFrame, which: str) -> pd.Series:
    """Each entity's first ("min") or last ("max") time."""
    columns = ((intervals, "start"), (intervals, "end"), (measurements, "time"))
    found = [rows.groupby("id")[name].agg(which) for rows, name in columns]
    times = pd.concat([each.set_axis(each.index.astype("str")) for each in found])
    return times.groupby(level=0).agg(which).dropna()


def _with_attributes(
    measurements: pd.DataFrame, first: pd.Series, entities: pd.DataFrame | None, fixed: set[str]
) -> pd.DataFrame:
    """Attributes without a time are known from the start of the record. A birth becomes an age."""
    start = first
    if entities is not None:
        given = entities.set_index("id")["start"]
        first, start = pd.concat([first, given]).groupby(level=0).min(), given.combine_first(first)

    def of_rows(times: pd.Series) -> np.ndarray:
        return times.reindex(measurements["id"].cat.categories).to_numpy(float)[measurements["id"].cat.codes]

    placed = measurements.assign(time=measurements["time"].mask(measurements["time"].isna(), of_rows(first)))
    if (born := (placed["variable"] == BIRTH) & measurements["time"].isna()).any():
        placed["time"] = placed["time"].mask(born, of_rows(start))
        placed["value"] = placed["value"].mask(born, np.floor((placed["time"] - placed["value"]) / _YEAR))
        age = "Age at start" if "Age" in placed["variable"].cat.categories else "Age"
        placed["variable"] = placed["variable"].cat.rename_categories({BIRTH: age})
        fixed.add(age)
    return placed[placed["time"].notna()]


def _check_outcome(intervals: pd.DataFrame, event: str) -> list[Notice]:
    """New cases may all lack the outcome, so only an unchosen or miscapitalised one is refused."""
    cases = intervals.groupby("symbol")["id"].nunique().sort_values(ascending=False, kind="stable")
    if event in cases.index:
        return []
    activities = first_few(list(cases.index), 30)
    if event == StudyMapping.event or event.casefold() in cases.index.str.casefold():
        raise NeedsOutcomeError(
            f"Choose the activity that is the outcome: {activities}.",
            {str(activity): int(count) for activity, count in cases.items()},
        )
    return [Notice("no_event", f"No case has the outcome '{event}'. The activities are {activities}.")]


def _lookalikes(labels: list[str]) -> list[Notice]:
    """`HR` and `hr` may be a slip or, like mg and Mg, two things, so they are named and not merged."""
    spellings: dict[str, set[str]] = {}
    for label in labels:
        spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), set()).add(label)
    found = [" and ".join(sorted(alike)) for alike in spellings.values() if len(alike) > 1]
    message = f"Names that look alike but are kept apart: {first_few(found)}."
    return [Notice("lookalikes", message, len(found))] if found else []
