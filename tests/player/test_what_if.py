import numpy as np
import pytest

from tests.player.wards import ADMITTED, CASE, CONTROL, HOUR, ward, ward_model
from tirp_core.errors import TirpError
from tirp_core.views.player import timeline_of
from tirp_core.views.player.what_if import edited


def after(entity, **edit):
    original = timeline_of(ward_model(), ward(), entity)
    return original, timeline_of(ward_model(), edited(original.record, **edit), entity).over(original)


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
@pytest.mark.parametrize("hours", [(-100, -90), (10, np.inf), (200, 300), (5, 5)])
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
