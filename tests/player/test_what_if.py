from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.player.wards import ADMITTED, CASE, CONTROL, HOUR, ward, ward_model
from tirp_core.cohort import SymbolName, TimeGrid, build_cohort
from tirp_core.errors import TirpError
from tirp_core.views.player import timeline_of
from tirp_core.views.player.record import Record
from tirp_core.views.player.what_if import (
    Interval,
    IntervalEdit,
    ValueEdit,
    edited,
    exclusive_variables,
    in_words,
)


def after(entity, *edits, remove=None, add=None):
    model = ward_model()
    original = timeline_of(model, ward(), entity)
    record = original.record
    if remove is not None:
        remove = Interval(record.symbols[record.symbol[remove]], record.start[remove], record.end[remove])
    edits = [*edits, IntervalEdit(remove, add and Interval(*add))]
    cohort = edited(record, edits, model.abstraction_, frozenset())
    return original, timeline_of(model, cohort, entity).over(original)


def test_no_edit_changes_nothing():
    original, same = after(CASE)
    assert same.data["forecast"] == original.data["forecast"]


def test_removing_the_precursor_lowers_the_curve_from_its_start_on():
    record = timeline_of(ward_model(), ward(), CASE).record
    (drip,) = np.flatnonzero(record.symbol == record.code["Drip"])
    original, changed = after(CASE, remove=int(drip))

    new, old = (np.array(changed.data[name]["probability"]) for name in ("forecast", "before"))
    unseen = np.array(original.tc) <= record.start[drip]
    assert old.tolist() == original.data["forecast"]["probability"]
    assert (new[unseen] == old[unseen]).all()
    assert new[-1] < old[-1]
    assert "not a treatment effect" in changed.title


@pytest.mark.parametrize("entity", [CASE, CONTROL])
@pytest.mark.parametrize("hours", [(-100, -90), (10, np.inf), (20, 300), (5, 5)])
def test_an_edit_leaves_the_steps_and_the_outcome(entity, hours):
    original, changed = after(entity, add=("Drip", *(ADMITTED + hour * HOUR for hour in hours)))
    assert (changed.tc, changed.data["outcome"]) == (original.tc, original.data["outcome"])


def test_other_levels_give_way_to_an_added_one():
    levels = [symbol for symbol, name in ward_model().abstraction_.names_.items() if name.variable == "Pulse"]
    start, end = ADMITTED + 3.5 * HOUR, ADMITTED + 9.5 * HOUR
    records = [timeline.record for timeline in after(CONTROL, add=(levels[-1], start, end))]

    def states_at(record, time):
        going_on = record.symbol[(record.start <= time) & (time < record.end)]
        return {record.symbols[code] for code in going_on} & set(levels)

    for time in ADMITTED + np.arange(0, 14, 0.25) * HOUR:
        assert states_at(records[1], time) == (
            {levels[-1]} if start <= time < end else states_at(records[0], time)
        )


def pulses(timeline):
    (lane,) = [lane for lane in timeline.data["lanes"] if lane["name"] == "Pulse"]
    return dict(zip(lane["times"], lane["values"], strict=True))


@pytest.mark.parametrize("level", [0, 3, -1])
def test_measurements_move_into_an_added_state(level):
    abstraction = ward_model().abstraction_
    rule = abstraction.variables_["Pulse"]
    level %= len(rule.states)
    start, end = ADMITTED + 3.5 * HOUR, ADMITTED + 9.5 * HOUR
    old, new = map(pulses, after(CONTROL, add=(abstraction.symbols_["Pulse"][level], start, end)))
    assert new.keys() == {*old, start}
    for time, value in new.items():
        assert (
            np.searchsorted(rule.cuts, value, "right") == level if start <= time < end else value == old[time]
        )


def test_measurements_go_with_a_removed_state_and_stay_with_one_put_back():
    record = timeline_of(ward_model(), ward(), CASE).record
    bar = int(np.flatnonzero(record.symbol == record.code["Pulse: high"])[0])
    symbol, start, end = record.symbols[record.symbol[bar]], record.start[bar], record.end[bar]
    old, new = map(pulses, after(CASE, remove=bar))
    assert new == {time: value for time, value in old.items() if not start <= time < end} != old
    original, same = after(CASE, remove=bar, add=(symbol, start, end))
    assert same.data["forecast"] == original.data["forecast"]


def test_an_end_before_the_start_is_refused():
    with pytest.raises(TirpError, match="must not end before it starts"):
        after(CASE, add=("Drip", ADMITTED + HOUR, ADMITTED))


def test_an_edited_value_gives_the_forecast_of_a_record_that_had_it():
    time, own = ADMITTED + 9 * HOUR, ward().select([CONTROL])
    original, changed = after(CONTROL, ValueEdit("Pulse", time, 160))
    rows = own.measurements
    as_if = replace(own, measurements=rows.assign(value=rows["value"].mask(rows["time"] == time, 160)))
    assert changed.data["forecast"] == timeline_of(ward_model(), as_if, CONTROL).data["forecast"]
    assert changed.data["forecast"] != original.data["forecast"]
    assert time not in pulses(after(CONTROL, ValueEdit("Pulse", time, None))[1])
    with pytest.raises(TirpError, match="Pulse was not measured at"):
        after(CONTROL, ValueEdit("Pulse", time + 1, None))


def test_states_that_never_hold_together_give_way_to_each_other():
    rows = [(1, "medical", 0, 20), (1, "aspirin", 0, 9), (2, "surgical", 0, 9)]
    rows += [(2, "aspirin", 0, 9), (2, "heparin", 3, 5)]
    names = {state: SymbolName("Admission", state) for state in ("medical", "surgical")}
    names |= {state: SymbolName("Drug", state) for state in ("aspirin", "heparin")}
    cohort = build_cohort(pd.DataFrame(rows, columns=["id", "symbol", "start", "end"])).with_names(names)
    record = Record(cohort.select([1]), TimeGrid(), names, {})
    edits = [IntervalEdit(added=Interval(symbol, 4, 30)) for symbol in ("surgical", "heparin")]
    table = edited(record, edits, None, exclusive_variables(cohort)).intervals
    assert dict(zip(table["symbol"], table["end"], strict=True)) == {
        "medical": 4,
        "surgical": 30,
        "aspirin": 9,
        "heparin": 30,
    }


def test_a_fixed_attribute_changes_for_the_whole_record():
    rows = pd.DataFrame([(1, "f", 0, 20), (2, "m", 0, 20)], columns=["id", "symbol", "start", "end"])
    names = {state: SymbolName("Sex", state) for state in "fm"}
    cohort = replace(build_cohort(rows).with_names(names), fixed=frozenset({"Sex"}))
    record, edit = Record(cohort.select([1]), TimeGrid(), names, {}), IntervalEdit(added=Interval("m", 4, 6))
    table = edited(record, [edit], None, exclusive_variables(cohort)).intervals
    assert table[["symbol", "start", "end"]].to_numpy().tolist() == [["m", 0, np.inf]]
    assert in_words(edit, record) == "Added Sex m throughout"
