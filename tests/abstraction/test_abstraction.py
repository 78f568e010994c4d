from dataclasses import replace

import numpy as np
import pytest

from tests.abstraction.cohorts import messy, raw, series_of, spans, stays, timeline
from tirp_core.abstraction import METHODS, Abstraction
from tirp_core.errors import TirpError


def abstracted(cohort, **settings):
    return Abstraction(**settings).fit(cohort).transform(cohort)


def cuts_of(values, **settings):
    return Abstraction(**settings).fit(raw(series_of(values))).variables_["x"].cuts


def notices(holder):
    return {notice.kind: notice for notice in holder}


def test_a_state_lasts_until_a_different_value_or_staleness_or_the_records_end():
    cohort = raw((1, "x", time, value) for time, value in [(0, 1), (1, 2), (3, 5), (4, 9), (20, 9), (21, 1)])
    result = abstracted(cohort, cut_points={"x": [5]}, stale_after={"x": 4})
    assert timeline(result) == [("low", 0, 3), ("high", 3, 8), ("high", 20, 21), ("low", 21, 22)]


def test_staleness_follows_each_variables_own_rhythm():
    rng = np.random.default_rng(0)
    rows = [(1, name, t, rng.normal()) for name, gap in [("x", 1), ("lab", 24)] for t in range(0, 400, gap)]
    rules = Abstraction().fit(raw(rows)).variables_
    assert (rules["x"].stale_after, rules["lab"].stale_after) == (2, 48)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("equal_frequency", [25, 50, 75]),
        ("equal_width", [25, 50, 75]),
        ("sax", [30.5, 50, 69.5]),
        ("tails", [11, 50, 89]),
    ],
)
def test_cut_points_of_uniform_values_with_a_wild_outlier(method, expected):
    values = [*np.arange(1000) / 10, 1e12]
    assert cuts_of(values, method=method, states=4) == pytest.approx(expected, abs=1)


def test_td4c_cuts_where_the_classes_part():
    cohort = stays({"x": lambda rng, case, n: rng.uniform(0, 100 if case else 80, n)})
    abstraction = Abstraction(method="td4c", states=2).fit(cohort)
    assert abstraction.variables_["x"].cuts == pytest.approx([80], abs=2)
    assert abstraction.supervised_
    assert not Abstraction().fit(cohort).supervised_


def test_td4c_on_machines_that_all_fail_parts_late_from_early():
    cohort = stays(
        {"x": lambda rng, _, n: rng.uniform(0, 10, n) + 10 * (np.arange(n) >= n - 5)}, case_share=1
    )
    (cut,) = Abstraction(method="td4c", states=2).fit(cohort, horizon=4).variables_["x"].cuts
    assert cut == pytest.approx(10, abs=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e-9, 1, 1e15])
def test_heavy_ties_keep_one_state_and_the_rest_get_another(method, scale):
    values = np.r_[np.zeros(950), 0.001, np.arange(51, 100)] * scale
    cuts = cuts_of(values, method=method)
    assert np.searchsorted(cuts, 0, side="right") < np.searchsorted(cuts, 99 * scale, side="right")


@pytest.mark.parametrize("states", range(2, 10))
def test_states_have_distinct_names_ranges_and_levels(states):
    abstraction = Abstraction(states=states, trend=False).fit(raw(series_of(np.arange(2000) / 7)))
    names = list(abstraction.names_.values())
    assert [name.level for name in names] == list(range(states))
    assert len({name.state for name in names}) == states
    assert names[0].detail == f"under {abstraction.variables_['x'].cuts[0]:g}"


def test_trend_is_a_lane_of_its_own():
    result = abstracted(raw(series_of([0] * 10 + [10, 20, 30] + [30] * 12 + [20, 10, 0])))
    lane = timeline(result, "x trend")
    assert [state for state, *_ in lane] == ["steady", "rising", "steady", "falling"]
    assert lane[0][1] == 1
    assert not timeline(abstracted(raw(series_of(range(30))), trend=False), "x trend")


def test_texts_and_few_numbers_are_states_as_they_are():
    rows = series_of(["sinus", "AF", "AF", 3]) + series_of([0, 1, 1, 0], "flag") + [(1, "x", 1, "paced")]
    result = abstracted(raw(rows))
    assert timeline(result) == [("sinus", 0, 1), ("AF", 1, 3), ("paced", 1, 2), ("3", 3, 4)]
    assert timeline(result, "flag") == [("0", 0, 1), ("1", 1, 3), ("0", 3, 4)]


def test_stray_text_is_counted_and_the_variable_stays_numeric():
    cohort = raw(series_of([*range(20), "error", "<5"]))
    abstraction = Abstraction().fit(cohort)
    assert abstraction.summary().loc[0, ["kind", "stray_text"]].tolist() == ["number", 1]
    told = {notice.kind: notice.message for notice in abstraction.notices_}
    assert told["stray_text"].endswith("left out: 1 of x.") and told["bounded"].endswith("limit: x.")
    assert notices(abstraction.transform(cohort).notices)["stray_text"].count == 1


def test_fixed_attributes_hold_to_the_end_and_constants_are_left_out():
    columns = {
        "age": lambda rng, *_: rng.integers(20, 90),
        "sex": lambda rng, _, n: [rng.choice(["F", "M"])] + [None] * (n - 1),
        "site": lambda *_: 1,
        "dose": lambda rng, _, n: np.where(rng.random(n) < 0.1, 1, None),
    }
    cohort = stays(columns, entities=40)
    abstraction = Abstraction().fit(cohort)
    result = abstraction.transform(cohort)
    for variable in ("age", "sex"):
        assert [row[2:] for row in spans(result, variable)] == [(0, end) for end in result.entities["end"]]
    assert set(abstraction.variables_) == {"age", "sex", "dose", "noise"}
    assert "site" in notices(abstraction.notices_)["constant"].message


def test_a_declared_fixed_attribute_never_goes_stale_even_if_corrected():
    cohort = raw([(1, "x", 0, "A"), (1, "x", 1, "B"), (1, "y", 99, 0)], fixed=["x"])
    assert timeline(abstracted(cohort)) == [("A", 0, 1), ("B", 1, 100)]


def test_rare_codes_are_pooled_or_left_out_and_never_stored():
    rows = [(n, "code", time, f"secret {n}" if time else "common") for n in range(600) for time in (0, 1)]
    rows += [
        (n, name, 0, value)
        for n in range(600)
        for name, value in [(f"secret {n}", 1), ("note", f"secret {n}")]
    ]
    intervals = [(n, symbol, 0, 5 + n % 3) for n in range(600) for symbol in ("drug", f"secret drug {n}")]
    cohort = raw(rows, intervals=intervals)
    abstraction = Abstraction().fit(cohort)
    assert abstraction.transform(cohort).symbols == ["code: common", "code: other", "drug"]
    assert "secret" not in str(abstraction.to_json())
    told = notices(abstraction.notices_)
    assert (told["rare_variables"].count, told["rare_symbols"].count) == (600, 600)


def test_noisy_sensors_are_calmed_only_when_over_budget():
    cohort = stays({"x": lambda rng, _, n: np.linspace(0, 6, n) + rng.normal(size=n)}, 20, lengths=(300, 400))
    assert not Abstraction(budget=5000).fit(cohort).notices_
    abstraction = Abstraction(budget=150).fit(cohort)
    assert len(abstraction.transform(cohort).intervals) <= 150 * 20
    assert abstraction.variables_["x"].smoothing > 1
    assert notices(abstraction.notices_)["calmed"].count == 2


@pytest.mark.parametrize("settings", [{"budget": 60}, {"max_variables": 2}])
def test_screening_keeps_the_telling_variable(settings):
    columns = {f"n{number}": lambda rng, _, n: rng.normal(size=n) for number in range(12)}
    columns["telling"] = lambda rng, case, n: rng.normal(size=n) + case
    abstraction = Abstraction(**settings).fit(stays(columns, 100, lengths=(15, 25)))
    assert "telling" in abstraction.variables_
    assert notices(abstraction.notices_)["screened"].count == 14 - len(abstraction.variables_) > 6


def test_state_symbols_avoid_given_ones():
    cohort = raw(series_of(["a", "b"]), intervals=[(1, "x: a", 0, 1)], event_symbol="x: b")
    assert abstracted(cohort).symbols == ["x: a", "x: a*", "x: b*"]


def test_transforming_again_keeps_edits_and_another_abstraction_replaces_the_states():
    cohort = messy(0)
    first = Abstraction().fit(cohort)
    made = first.transform(cohort)
    edited = replace(made, intervals=made.intervals[::2]).take([0, 1])
    assert first.transform(edited) is edited
    assert spans(Abstraction(states=2).fit(made).transform(made)) == spans(abstracted(cohort, states=2))


def test_new_data_that_differs_is_reported():
    abstraction = Abstraction().fit(raw(series_of(["a", "b"]) + series_of([1, 2], "HR")))
    result = abstraction.transform(raw(series_of(["a", "z"]) + series_of([1, 2], "pulse")))
    assert set(notices(result.notices)) == {"unknown_variables", "absent_variables", "unknown_texts"}
    assert timeline(result) == [("a", 0, 1)]


def test_a_cohort_without_measurements_passes_through():
    cohort = messy(0)
    empty = cohort.until(0)
    assert not len(Abstraction().fit(cohort).transform(empty).intervals)
    only_intervals = replace(cohort, measurements=empty.measurements)
    assert spans(abstracted(only_intervals)) == spans(cohort)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "magic"}, "equal_width"),
        ({"states": 10}, "2 to 9"),
        ({"cut_points": {"dense": [np.nan]}}, "finite"),
        ({"cut_points": {"Dense": [1]}}, "no variable 'Dense'"),
        ({"stale_after": {"dense": -1}}, "positive"),
        ({"smoothing": 0}, "Smoothing"),
        ({"budget": 0}, "budget"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(TirpError, match=message):
        Abstraction(**settings).fit(messy(0))


@pytest.mark.parametrize(
    "damage", [{"cuts": [2, 1]}, {"states": []}, {"stale_after": -1}, {"smoothing": "x"}, {"trend": None}]
)
def test_a_damaged_abstraction_is_refused(damage):
    stored = Abstraction().fit(raw(series_of(range(30)))).to_json()
    stored["fitted"]["variables"][0] |= damage
    with pytest.raises(TirpError, match="damaged"):
        Abstraction.from_json(stored)


def test_results_at_an_assays_limit_count_as_numbers_however_many_they_are():
    below = [*range(1, 21), *["<0.5"] * 40, ">=30"]
    plain = [*range(1, 21), *[0.45] * 40, 30]
    written, substituted = (Abstraction().fit(raw(series_of(values))) for values in (below, plain))
    assert written.variables_ == substituted.variables_
    assert (
        written.states_of("x", [0, 1], ["<0.5", ">=30"])[0]
        == substituted.states_of("x", [0, 1], [0.45, 30])[0]
    )


def test_bands_that_look_like_limits_stay_texts():
    abstraction = Abstraction().fit(raw(series_of(["<40", "40-60", ">60"] * 5)))
    assert set(abstraction.variables_["x"].states) == {"<40", "40-60", ">60"}


def test_an_open_top_category_keeps_a_state_of_its_own():
    assert Abstraction().fit(raw(series_of([0, 1, 2, ">2"] * 60))).variables_["x"].cuts == (1, 2, 2.5)
