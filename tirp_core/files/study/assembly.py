"""Mapped tables into one cohort."""

from dataclasses import replace

import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Cohort, Notice, SymbolName, build_cohort, counted
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.study.gathering import gather
from tirp_core.files.study.inputs.attributes import ages, first_and_last, placed_at
from tirp_core.files.study.inputs.missing_codes import without_missing
from tirp_core.files.study.inputs.ordering import distinct_in_order, is_overtaken, stacked
from tirp_core.files.study.inputs.spellings import lookalikes
from tirp_core.files.study.inputs.units import units_kept_apart
from tirp_core.files.study.mapped_table import InputRows
from tirp_core.files.study.outcomes.follow_up import ask_about_follow_up
from tirp_core.files.study.outcomes.meanings import Meanings
from tirp_core.files.study.stated_study import ReadOptions, StatedStudy


def assemble(stated: StatedStudy, options: ReadOptions) -> Cohort:
    """To save memory, the list of tables is used up."""
    tables, mapping, names, is_remembered = stated
    mapping.check()
    files = first_few([table.name for table in tables])
    meanings = Meanings(mapping, is_remembered)
    gathered = gather(tables, meanings, options.get("drop_bad_rows", False))
    inputs, outcomes, notices = gathered.inputs, gathered.outcomes, gathered.notices

    extra = [name for name in ("unit", "taken") if any(name in part for part in inputs.measurements)]
    labels = ["id", "variable", "text", *({"unit"} & {*extra})]
    measurements = stacked(inputs.measurements, labels, ["time", "value", *({"taken"} & {*extra})])
    intervals = stacked(inputs.intervals, ["id", "symbol"], ["start", "end"])
    if intervals.empty and measurements["time"].isna().all() and not gathered.follows_listed:
        raise TirpError(f"There are no intervals or measurements in {files}.")
    measurements, missing_notices = without_missing(measurements, mapping, may_ask=not is_remembered)
    measurements, units, unit_notices = units_kept_apart(measurements, mapping.units)
    notices += missing_notices + unit_notices
    notices += lookalikes([*intervals["symbol"].cat.categories, *measurements["variable"].cat.categories])

    seen = first_and_last(intervals, measurements)
    entities, events = outcomes.settled(seen, gathered.follows_listed)
    notices += [*outcomes.notices, *meanings.notices]
    measurements = _with_attributes(measurements, inputs, seen["first"], entities.set_index("id")["start"])
    if left_out := outcomes.all_left_out:
        intervals, measurements = (rows[~rows["id"].isin(left_out)] for rows in (intervals, measurements))
        if intervals.empty and measurements.empty:
            raise TirpError(f"No entity with data is left. {outcomes.notices[-1]}")
    intervals, measurements = _in_order(intervals, measurements, mapping.event_log, notices)

    symbol = next(iter(gathered.event_symbols), EVENT_SYMBOL)
    words = [*meanings.event_words, *(names[s].label if s in names else s for s in gathered.event_symbols)]
    event_name = mapping.event_name or " or ".join(dict.fromkeys(words))
    is_named = mapping.event_name or meanings.event_words or len(gathered.event_symbols) > 1
    cohort = build_cohort(
        intervals,
        measurements,
        entities,
        events=events,
        names={**inputs.names, **names, **({symbol: SymbolName(event_name)} if is_named else {})},
        axis=outcomes.axis,
        event_symbol=symbol,
        fixed=inputs.fixed,
        event_log=mapping.event_log,
        repeats=mapping.repeats,
        keep_touching=options.get("keep_touching", False),
        notices=notices,
    )
    if cohort.intervals.empty and not cohort.is_raw and any(n.kind == "after_event" for n in cohort.notices):
        raise TirpError(
            "All the data comes after its entity's event. Check which column is the event's time."
        )
    if not is_remembered:
        ask_about_follow_up(cohort, mapping)
    study = replace(
        meanings.resolved(),
        units=units,
        day_first=gathered.day_first,
        event_name=event_name if is_named else "",
    )
    return replace(cohort, study=study.to_study())


def _with_attributes(
    measurements: pd.DataFrame, inputs: InputRows, first: pd.Series, start: pd.Series
) -> pd.DataFrame:
    """Attributes without a time are known from the start of the record."""
    measurements = placed_at(measurements, pd.concat([first, start]).groupby(level=0).min())
    if not inputs.births:
        return measurements
    name = "Age at start" if "Age" in measurements["variable"].cat.categories else "Age"
    inputs.fixed.add(name)
    labels = ["id", "variable", "text"]
    parts = [measurements, ages(inputs.births, start.combine_first(first), name)]
    return stacked(parts, labels, [column for column in measurements if column not in labels])


def _in_order(
    intervals: pd.DataFrame, measurements: pd.DataFrame, is_event_log: bool, notices: list[Notice]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Without repeated rows, and without results that a newer one had overtaken."""
    count, taken = len(intervals) + len(measurements), ["taken"] if "taken" in measurements else []
    measurements = distinct_in_order(measurements, ["id", "variable", "time"], [*taken, "value", "text"])
    if is_event_log:
        intervals = intervals.sort_values(["id", "start"], kind="stable")
    else:
        intervals = distinct_in_order(intervals, ["id", "start", "end", "symbol"])
    repeats = count - len(intervals) - len(measurements)
    notices += counted("duplicates", repeats, "Repeated rows or values, kept once: {}.")
    if taken:
        overtaken = is_overtaken(measurements)
        measurements = measurements[~overtaken]
        notices += counted("overtaken", overtaken.sum(), "Late results left out for a newer one: {}.")
    return intervals, measurements
