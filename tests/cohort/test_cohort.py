from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from tests import naive
from tirp_core.cohort import (
    TimeAxis,
    assign_folds,
    build_cohort,
    fit_grid,
    hold_out,
    pack,
    record_bounds,
    scored_steps,
)
from tirp_core.errors import LimitError, TirpError
from tirp_core.files import read_intervals


def cohort_of(rows, outcomes=None, **options):
    intervals = pd.DataFrame(rows, columns=["id", "symbol", "start", "end"])
    return build_cohort(intervals, outcomes=None if outcomes is None else pd.DataFrame(outcomes), **options)


def tcs(cohort, step=None):
    steps = scored_steps(cohort, fit_grid(cohort, step))
    return [steps.tc[steps.entity == entity].tolist() for entity in range(len(cohort))]


def test_repairs_are_made_and_counted():
    cohort = cohort_of(
        [
            (1, 1, 0, 3),
            (1.0, 1, 3, 5),
            (1, 1, 4, 6),
            (1, 2, 7, 12),
            (1, 3, 11, 13),
            (1, 4, 2, 2),
            (1, 5, 1, None),
            (1, 999, 10, 11),
            (1, 999, 20, 21),
        ]
    )
    assert cohort.intervals.drop(columns="entity").to_numpy().tolist() == [
        ["1", 0, 6],
        ["2", 7, 10],
        ["4", 2, 2],
        ["5", 1, np.inf],
    ]
    assert {notice.kind: notice.count for notice in cohort.notices} == {
        "later_events": 1,
        "after_event": 1,
        "straddling": 1,
        "open": 1,
        "merged": 2,
        "instants": 1,
    }


@pytest.mark.parametrize("seed", range(5))
def test_packed_records_equal_the_oracle(seed):
    cohort = naive.random_cohort(seed)
    vocabulary = [naive.EVENT, *cohort.symbols]
    offsets, symbol, start, end = pack(cohort, fit_grid(cohort), vocabulary)
    for entity in range(len(cohort)):
        rows = range(offsets[entity], offsets[entity + 1])
        assert {(start[row], end[row], vocabulary[symbol[row]]) for row in rows} == set(
            naive.record(cohort, entity)
        )


def test_both_classes_are_scored_to_the_records_end():
    cohort = cohort_of(
        [
            (1, 1, 2, 5),
            (2, 1, 2, 5),
            (2, 999, 9, 10),
            (3, 1, 2, 5),
            (3, 999, 5, 6),
            (4, 1, 2, 4),
            (4, 2, 3, None),
            (5, 1, 2, 4),
            (5, 2, 3, None),
            (5, 999, 9, 10),
        ]
    )
    assert tcs(cohort) == [[3, 4, 5], [3, 4, 5], [3, 4], [3, 4, 5], [3, 4, 5]]


def test_fractional_steps_land_on_the_files_own_times():
    assert tcs(cohort_of([(1, 1, 0.1, 0.2), (1, 1, 0.3, 0.7)])) == [[0.2, 0.3, 0.4, 0.5, 0.6, 0.7]]


@pytest.mark.parametrize(
    ("dated", "end", "tick", "step"),
    [
        (False, 500, 1, 1),
        (False, 501, 1, 2),
        (False, 3.25, 0.25, 0.25),
        (False, 864_000, 1, 2_000),
        (True, 7_200, 7_200, 7_200),
        (True, 864_060, 60, 1_800),
    ],
)
def test_the_step_is_the_resolution_or_a_round_value(dated, end, tick, step):
    grid = fit_grid(cohort_of([(1, 1, 0, end)], axis=TimeAxis(dated)))
    assert (grid.tick, grid.step) == (tick, step)


def test_repeating_fractions_neither_lose_a_step_nor_show_an_endpoint_early():
    cohort = cohort_of([(1, 1, 2 / 3, 29 + 2 / 3)])
    assert (len(tcs(cohort)[0]), tcs(cohort)[0][-1]) == (29, cohort.intervals["end"][0])


def test_an_events_table_that_disagrees_with_the_intervals_is_reported():
    cohort = cohort_of([(1, 1, 0, 1), (1, 999, 5, 6), (2, 1, 0, 1)], {"id": [1, 2], "event_time": [None, 3]})
    assert [(notice.kind, notice.count) for notice in cohort.notices] == [("disputed", 1)]


def test_data_in_another_unit_than_the_models_is_refused():
    hours, days = (cohort_of([(1, 1, 0, 5)], axis=TimeAxis(unit=unit)) for unit in ("hour", "day"))
    with pytest.raises(TirpError, match="in hours, but this data in days"):
        scored_steps(days, fit_grid(hours))


def test_a_typed_time_needs_its_zone_once_the_data_was_converted():
    rows = {"SeriesID": [1], "SymbolID": 1, "StartTime": "2024-03-01 09:00", "EndTime": "2024-03-01 10:00"}
    cohort = read_intervals(pd.DataFrame(rows), timezone="Asia/Tokyo")
    start = cohort.intervals["start"][0]
    assert (
        cohort.axis.moment("2024-03-01 09:00+09:00") == cohort.axis.moment(cohort.axis.label(start)) == start
    )
    with pytest.raises(TirpError, match="needs its zone"):
        cohort.axis.moment("2024-03-01 09:00")


def test_a_shared_events_table_brings_in_no_entity_of_the_other_split():
    rows = pd.DataFrame({"SeriesID": [1], "SymbolID": 1, "StartTime": 0, "EndTime": 4})
    events = pd.DataFrame({"SeriesID": [1, 2], "EventTime": [5, 6], "StartTime": 0})
    assert list(read_intervals(rows, events=events).ids) == ["1"]


def test_follow_up_sets_the_scored_steps_and_history_is_not_scored():
    outcomes = {"id": [1, 2], "event_time": [None, 6], "start": [2, 2], "end": [5, None]}
    assert tcs(cohort_of([(1, 1, -90, 1), (2, 1, 0, 1)], outcomes)) == [[3, 4, 5], [3, 4, 5]]


def test_following_only_cases_is_refused():
    with pytest.raises(TirpError, match="every entity without the event needs one"):
        cohort_of([(1, 1, 0, 1), (2, 1, 0, 1)], {"id": [1, 2], "event_time": [None, 6], "end": [None, 6]})


def test_class_one_means_an_event_one_step_after_the_last_measurement():
    measurements = pd.DataFrame({"id": [1, 1, 2], "variable": "x", "time": [0, 4, 4], "value": 1.0})
    cohort = build_cohort(None, measurements, pd.DataFrame({"id": [1, 2], "event_follows": [True, False]}))
    np.testing.assert_array_equal(record_bounds(cohort, fit_grid(cohort)).event, [5, np.nan])


def test_a_record_with_too_many_steps_names_a_step_that_fits():
    cohort = cohort_of([(1, 1, 0, 5), (2, 1, 0, 5), (3, 1, 0, 1_700_000_000)])
    with pytest.raises(LimitError, match=r"entity 3 .*step of 20000"):
        tcs(cohort)
    assert len(tcs(cohort, 20_000)[2]) == 85_000


def test_censoring_weights_recover_the_true_rate():
    rng = np.random.default_rng(0)
    event, loss = rng.geometric(0.05, (2, 20_000))
    lost = loss < event
    outcomes = {
        "id": range(20_000),
        "event_time": np.where(lost, np.nan, event),
        "end": np.minimum(event, loss),
        "censored": lost,
    }
    cohort = cohort_of([(entity, 1, 0, 1) for entity in range(20_000)], outcomes)
    steps = scored_steps(cohort, fit_grid(cohort))
    assert np.average(steps.labels(10), weights=steps.weights(10)) == pytest.approx(1 - 0.95**10, rel=0.02)
    assert steps.labels(10).mean() < 0.9 * (1 - 0.95**10)


def test_folds_and_hold_outs_keep_groups_whole_and_share_out_cases():
    outcomes = {
        "id": range(120),
        "group": np.arange(120) // 3,
        "event_time": np.where(np.arange(120) < 24, 5, np.nan),
    }
    cohort = cohort_of([(entity, 1, 0, 1) for entity in range(120)], outcomes)
    fold = assign_folds(cohort, 4)
    assert (np.ptp(fold.reshape(-1, 3), axis=1) == 0).all()
    assert np.bincount(fold, cohort.is_case).tolist() == [6, 6, 6, 6]
    train, test = hold_out(cohort, 0.25)
    assert not set(train.entities["group"]) & set(test.entities["group"])
    assert (len(test), test.is_case.sum()) == (30, 6)


@pytest.mark.parametrize(
    ("axis", "text", "value", "words"),
    [
        (TimeAxis(True), "12h", 43_200, "12 hours"),
        (TimeAxis(True), "90 min", 5_400, "90 minutes"),
        (TimeAxis(True), timedelta(days=3), 259_200, "3 days"),
        (TimeAxis(unit="hour"), "2d", 48, "48 hours"),
        (TimeAxis(), "2.5", 2.5, "2.5 time units"),
    ],
)
def test_durations_are_read_and_echoed(axis, text, value, words):
    assert axis.duration(text) == axis.duration(axis.setting(value)) == value
    assert axis.in_words(value) == words


@pytest.mark.parametrize(
    ("axis", "text", "cause"),
    [
        (TimeAxis(True), "12", "needs a unit"),
        (TimeAxis(), "12h", "cannot have a unit"),
        (TimeAxis(), "-1", "positive"),
        (TimeAxis(), "nan", "positive"),
        (TimeAxis(True), "3M", "minutes or months"),
        (TimeAxis(True), "3 months", "unknown unit"),
    ],
)
def test_a_bad_duration_names_its_cause(axis, text, cause):
    with pytest.raises(TirpError, match=cause):
        axis.duration(text)


def test_censoring_weights_hold_up_to_a_studys_last_day():
    rng = np.random.default_rng(0)
    event, loss = rng.geometric(0.02, 20_000), rng.integers(1, 81, 20_000)
    outcomes = {
        "id": range(20_000),
        "event_time": np.where(loss < event, np.nan, event),
        "censored": loss < event,
    }
    cohort = cohort_of(
        [(entity, 1, 0, 1) for entity in range(20_000)], outcomes | {"end": np.minimum(event, loss)}
    )
    steps = scored_steps(cohort, fit_grid(cohort))
    assert np.average(steps.labels(50), weights=steps.weights(50)) == pytest.approx(1 - 0.98**50, rel=0.03)
    assert not steps.weights(50)[steps.elapsed > 30].any()


def test_seconds_in_a_unit_of_time():
    axes = [TimeAxis(dated=True), TimeAxis(unit="hour"), TimeAxis(unit="week"), TimeAxis()]
    assert [axis.unit_seconds for axis in axes] == [1, 3_600, 604_800, None]
