"""A stated study's tables into one cohort."""

from dataclasses import replace

from tirp_core.cohort import EVENT_SYMBOL, Cohort, Notice, SymbolName, TimeAxis, build_cohort
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.linked import plain_tables
from tirp_core.files.questions import BadRowsError
from tirp_core.files.study.inputs.attributes import first_and_last, with_attributes
from tirp_core.files.study.inputs.cell_units import label_variables, with_units_split
from tirp_core.files.study.inputs.missing_codes import without_missing
from tirp_core.files.study.inputs.ordering import in_order
from tirp_core.files.study.inputs.rows import InputRows
from tirp_core.files.study.inputs.spellings import lookalikes, refuse_respelled
from tirp_core.files.study.inputs.units import common_variables, units_kept_apart
from tirp_core.files.study.mapped_table import mapped_tables
from tirp_core.files.study.mapping import MEANINGS
from tirp_core.files.study.outcomes.follow_up import ask_about_follow_up
from tirp_core.files.study.outcomes.meanings import Meanings
from tirp_core.files.study.outcomes.outcomes import Outcomes
from tirp_core.files.study.outcomes.questions import ask_about_event_symbols, ask_about_failed_lookups
from tirp_core.files.study.stated_study import ReadOptions, StatedStudy
from tirp_core.files.tables.table import Table, settle
from tirp_core.files.tables.times import TimeReader


def assemble(stated: StatedStudy, options: ReadOptions) -> Cohort:
    """To save memory, the list of tables is used up."""
    tables, mapping, names, is_remembered = stated
    mapping.check()
    files = first_few([table.name for table in tables])
    meanings = Meanings(mapping, is_remembered)
    reader = TimeReader(mapping.day_first, mapping.timezone, mapping.time_format, mapping.time_unit)
    plain, labels = _plain_tables(tables, reader, meanings)
    inputs, outcomes, notices = _read_rows(plain, reader, meanings, options.get("drop_bad_rows", False))
    del plain

    intervals, measurements = inputs.stacked()
    if intervals.empty and measurements["time"].isna().all() and not outcomes.lists_stays:
        raise TirpError(f"There are no intervals or measurements in {files}.")
    measurements, missing_notices = without_missing(measurements, mapping, may_ask=not is_remembered)
    measurements, units, unit_notices = units_kept_apart(measurements, mapping.units)
    if labels:
        labels &= common_variables(measurements) | set(mapping.labels)
    notices += missing_notices + unit_notices
    notices += lookalikes([*intervals["symbol"].cat.categories, *measurements["variable"].cat.categories])

    seen = first_and_last(intervals, measurements)
    entities, events = outcomes.per_entity(seen)
    notices += [*outcomes.notices, *meanings.notices]
    measurements = with_attributes(measurements, inputs, seen["first"], entities.set_index("id")["start"])
    if left_out := outcomes.left_out:
        intervals, measurements = (rows[~rows["id"].isin(left_out)] for rows in (intervals, measurements))
        if intervals.empty and measurements.empty:
            raise TirpError(f"No entity with data is left. {outcomes.notices[-1]}")
    intervals, measurements, order_notices = in_order(intervals, measurements, mapping.event_log)

    symbol, event_name = next(iter(outcomes.event_symbols), EVENT_SYMBOL), _event_name(outcomes, names)
    cohort = build_cohort(
        intervals,
        measurements,
        entities,
        events=events,
        names={**inputs.names, **names, **({symbol: SymbolName(event_name)} if event_name else {})},
        axis=outcomes.axis,
        event_symbol=symbol,
        fixed=inputs.fixed,
        event_log=mapping.event_log,
        repeats=mapping.repeats,
        keep_touching=options.get("keep_touching", False),
        notices=notices + order_notices,
    )
    if cohort.intervals.empty and not cohort.is_raw and any(n.kind == "after_event" for n in cohort.notices):
        raise TirpError(
            "All the data comes after its entity's event. Check which column is the event's time."
        )
    if not is_remembered:
        ask_about_follow_up(cohort, mapping)
    day_first = reader.found_day_first if mapping.day_first is None else mapping.day_first
    study = replace(meanings.resolved(), units=units, day_first=day_first, event_name=event_name)
    return replace(cohort, study=replace(study, labels=tuple(sorted(labels))).to_study())


def _plain_tables(
    tables: list[Table], reader: TimeReader, meanings: Meanings
) -> tuple[list[Table], set[str]]:
    """Tables that stand alone and have no units in their cells, and the variables that hold labels."""
    mapping = meanings.mapping
    given = [(table, roles.roles) for table, roles in zip(tables, mapping.tables, strict=True)]
    tables.clear()
    plain = [table for table, _ in plain_tables(given, reader, mapping.items, mapping.named(*MEANINGS))]
    labels = set(mapping.labels)
    if not meanings.is_remembered:
        labels.update(*map(label_variables, plain))
    return [with_units_split(table, labels, mapping.units) for table in plain], labels


def _read_rows(
    plain: list[Table], reader: TimeReader, meanings: Meanings, drop_bad_rows: bool
) -> tuple[InputRows, Outcomes, list[Notice]]:
    """Every table's inputs and outcomes. Bad rows are refused here, all together."""
    mapping = meanings.mapping
    sources = mapped_tables(plain, reader)
    axis = TimeAxis(reader.dated, "" if reader.dated else reader.unit, reader.converted)
    if not axis.dated and (births := mapping.columns("birth")) and reader.examples:
        raise TirpError(
            f"{births[0]} has the role birth, but times are plain numbers. For an age, use fixed.", "roles"
        )

    inputs, outcomes = InputRows(), Outcomes(plain, sources, meanings, axis)
    for source in sources:
        is_outcome = outcomes.add_symbols(source)
        inputs.add(source, is_outcome)
        outcomes.note_bad_rows(source, is_outcome)
    try:
        notices = settle(plain, drop_bad_rows)
    except BadRowsError as error:
        if not outcomes.has_bad_rows:
            raise
        raise BadRowsError(error.rows, error.count, hold_outcomes=True) from None
    notices += reader.settle()

    refuse_respelled([(source.table.name, source.ids.categories.tolist()) for source in sources])
    notices += ask_about_failed_lookups(sources, meanings)
    notices += ask_about_event_symbols(plain, sources, outcomes.event_symbols, meanings)
    if mapping.event_delay and not mapping.columns("event_flag") and not meanings.is_remembered:
        notices.append(Notice("unused_delay", "The event delay is not used: no column is an event_flag."))
    return inputs, outcomes, notices


def _event_name(outcomes: Outcomes, names: dict[str, SymbolName]) -> str:
    """The event in the user's words. One symbol alone needs none: it has its own name."""
    symbols, words = outcomes.event_symbols, outcomes.meanings.event_words
    labels = [names[symbol].label if symbol in names else symbol for symbol in symbols]
    joined = " or ".join(dict.fromkeys([*words, *labels])) if words or len(symbols) > 1 else ""
    return outcomes.mapping.event_name or joined
