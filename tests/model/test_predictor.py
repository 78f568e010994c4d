import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import hazards, naive
from tirp_core import (
    Aggregation,
    EventPredictor,
    Pattern,
    TirpError,
    build_cohort,
    read_intervals,
    read_patterns,
)
from tirp_core.forecast.table import forecast_notices


def test_a_cancelled_fit_leaves_the_previous_model(learned, train, test):
    model = copy.copy(learned)

    def cancel(stage, done):
        if done > 0.6:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        model.fit(train.take(range(100)), cancel)
    pd.testing.assert_frame_equal(model.predict(test), learned.predict(test))


@pytest.mark.parametrize("entities", [1, 2, 5])
@pytest.mark.parametrize("settings", [{}, {"model": "xgboost", "aggregation": "mean", "select": "auroc"}])
def test_tiny_cohorts_train(entities, settings, test):
    model = EventPredictor(horizon=8, top=5, **settings).fit(naive.random_cohort(0, entities))
    forecast = model.predict(test)
    assert forecast["probability"].between(0, 0.9999).all()
    assert (forecast["time_to_event"].dropna() > 0).all()
    assert model.tuning().forecast(model.aggregation_)["probability"].notna().all()


def test_without_a_frequent_pattern_single_intervals_still_forecast(train, test):
    model = EventPredictor(min_support=1.0, max_size=1).fit(train)
    assert model.patterns_ == []
    assert model.predict(test)["probability"].nunique() > 1
    assert model.explain(test, 0, 9).instances.empty


def test_an_entity_without_steps_has_no_rows(learned):
    cohort = build_cohort(pd.DataFrame({"id": [1], "symbol": 999, "start": 5, "end": 6}))
    assert learned.predict(cohort).empty
    assert len(learned.trace(cohort, 1).tc) == 0
    assert 0 < learned.explain(cohort, 1, 3).probability < 1


def test_overlap_and_unseen_symbols_are_reported(learned, train):
    mixed = naive.random_cohort(9, symbols=6)
    assert [(n.kind, n.count) for n in forecast_notices(learned.predict(mixed))] == [("unseen_symbols", 2)]
    assert [(n.kind, n.count) for n in forecast_notices(learned.predict(train.take(range(7))))] == [
        ("overlap", 7)
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"patterns": [Pattern.of([1, 2], "b")]}, "ends in the event"),
        ({"patterns": [Pattern.of([77, 999], "b")]}, "match nothing"),
        ({"top": 0}, "Patterns to keep must be"),
        ({"model": "cpml"}, "Unknown completion model"),
        ({"aggregation": "median"}, "Unknown aggregation"),
        ({"horizon": 0.5}, "longer horizon"),
    ],
)
def test_mistakes_name_their_cause(train, settings, cause):
    with pytest.raises(TirpError, match=cause):
        EventPredictor(**settings).fit(train)


def test_no_events_at_all_names_the_cause(train):
    with pytest.raises(TirpError, match="No training entity has the event"):
        EventPredictor().fit(train.take(~train.is_case))


@pytest.mark.parametrize(("scale", "shift"), [(0.1, 0.3), (0.25, -7), (1, 1_700_000_000)])
def test_the_unit_and_origin_of_time_change_no_forecast(train, test, patterns, scale, shift):
    def moved(cohort, scale, shift):
        table = cohort.intervals.assign(id=cohort.ids[cohort.intervals["entity"]])
        table[["start", "end"]] = (table[["start", "end"]] * scale + shift).round(6)
        outcomes = cohort.entities[["id"]].assign(
            event_time=(cohort.entities["event_time"] * scale + shift).round(6)
        )
        return build_cohort(table, outcomes=outcomes)

    def forecast(scale, shift):
        model = EventPredictor(
            patterns, horizon=5 * scale, max_gap=round(7 * scale, 6), top="all", aggregation="mean"
        )
        return model.fit(moved(train, scale, shift)).predict(moved(test, scale, shift))

    plain, other = forecast(1, 0), forecast(scale, shift)
    np.testing.assert_allclose(other["probability"], plain["probability"], rtol=1e-5)
    np.testing.assert_allclose(other["time_to_event"], plain["time_to_event"] * scale, rtol=1e-4)


def test_with_one_case_the_time_estimate_stays_in_range_and_is_doubted():
    folder = Path(__file__).parents[1] / "data"
    cohort = read_intervals(folder / "intervals.csv")
    model = EventPredictor(read_patterns(folder / "patterns.csv"), horizon=10).fit(cohort)
    assert model.predict(cohort)["time_to_event"].between(1, 108).all()
    assert "unvalidated" in {notice.kind for notice in model.notices_}


def test_a_start_time_that_training_lacked_is_reported(learned):
    rows = pd.DataFrame({"id": [1], "symbol": 1, "start": 0, "end": 9})
    cohort = build_cohort(rows, outcomes=pd.DataFrame({"id": [1], "start": 4}))
    assert [notice.kind for notice in forecast_notices(learned.predict(cohort))] == ["start_times"]


def test_settings_without_effect_are_named(train, patterns):
    model = EventPredictor(patterns, min_support=0.5, aggregation=Aggregation("max", "support"), seed=10**20)
    assert [notice.kind for notice in model.fit(train).notices_].count("idle_setting") == 2


def test_much_censoring_without_a_horizon_asks_for_one_even_after_tuning():
    cohort, _ = hazards.cohort(0, 60, competing=0.005, censoring=0.03)
    model = EventPredictor(max_size=2).fit(cohort).with_aggregation(Aggregation("scorecard"))
    assert [notice.kind for notice in model.notices_].count("open_ended") == 1
    assert "open_ended" not in [notice.kind for notice in model.set_params(horizon=10).fit(cohort).notices_]
