"""What every forecaster promises, ours included."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tests.baselines.cohorts import HORIZON, cohort_of
from tirp_core.baselines import BASELINES, has_torch
from tirp_core.cohort import record_bounds, scored_steps
from tirp_core.errors import TirpError
from tirp_core.model.predictor import EventPredictor

FORECASTERS = BASELINES | {
    f"tirp-{model}-{rule}": partial(EventPredictor, model=model, aggregation=rule, top=5)
    for model in ("scpm", "fcpm", "xgboost")
    for rule in ("learned", "mean")
}
CASES = [(name, kind) for name in FORECASTERS for kind in ("intervals", "raw")]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    name, kind = request.param
    if name == "tcn" and not has_torch():
        pytest.skip("PyTorch is an optional extra")
    train, test = cohort_of(kind, 80, seed=1), cohort_of(kind, 16, seed=2)
    new = partial(FORECASTERS[name], horizon=HORIZON, seed=3)
    model = new().fit(train)
    return SimpleNamespace(new=new, model=model, train=train, test=test, forecast=model.predict(test))


def assert_same(forecast, expected):
    assert len(expected)
    # Matrix products in single precision round differently in batches of different shapes.
    pd.testing.assert_frame_equal(forecast, expected.reset_index(drop=True), rtol=1e-5, atol=1e-6)


def test_it_answers_at_exactly_the_scored_steps(case):
    forecast, steps = case.forecast, scored_steps(case.test, case.model.grid_)
    assert forecast["SeriesID"].tolist() == case.test.ids[steps.entity].tolist()
    assert forecast["tc"].tolist() == steps.tc.tolist()
    assert forecast["probability"].between(0, 1).all()
    assert forecast["probability"].nunique() > 1
    assert (forecast["time_to_event"].dropna() > 0).all()


def test_cutting_a_record_at_any_time_changes_no_earlier_forecast(case):
    bounds = record_bounds(case.test, case.model.grid_)
    last = case.forecast.groupby("SeriesID")["tc"].max()[case.test.ids].to_numpy()
    shares = [0, 1, *np.random.default_rng(0).random((5, len(case.test)))]
    for share in shares:
        cut = np.round(2 * (bounds.start + 1 + share * (last - bounds.start - 1))) / 2
        earlier = case.forecast["tc"] <= cut[case.test.ids.get_indexer(case.forecast["SeriesID"])]
        assert_same(case.model.predict(case.test.until(cut)), case.forecast[earlier])


def test_deleting_the_event_changes_no_forecast(case):
    eventless = replace(case.test, entities=case.test.entities.assign(event_time=np.nan))
    forecast = case.model.predict(eventless).merge(case.forecast[["SeriesID", "tc"]])
    assert_same(forecast, case.forecast)


def test_an_entitys_forecast_does_not_depend_on_the_others(case):
    for ids in (case.test.ids[:1], case.test.ids[-1:], case.test.ids[3::2]):
        own = case.forecast[case.forecast["SeriesID"].isin(ids)]
        assert_same(case.model.predict(case.test.select(ids)), own)


def test_the_case_of_a_variables_name_changes_no_forecast(case):
    measurements = case.test.measurements
    respelled = measurements.assign(variable=measurements["variable"].cat.rename_categories(str.swapcase))
    assert_same(case.model.predict(replace(case.test, measurements=respelled)), case.forecast)


def test_a_seed_repeats_the_forecast_exactly(case):
    pd.testing.assert_frame_equal(
        case.new().fit(case.train).predict(case.test), case.forecast, check_exact=True
    )


def test_records_with_nothing_to_see_or_to_score_do_not_fail(case):
    start = record_bounds(case.test, case.model.grid_).start
    assert case.model.predict(case.test.until(start)).empty
    blank = case.test.until(start)
    blank = replace(blank, entities=blank.entities.assign(start=0.0, end=3.0))
    assert case.model.predict(blank)["probability"].between(0, 1).sum() == 3 * len(blank)


def test_it_must_be_trained_first(case):
    with pytest.raises(TirpError, match="not trained"):
        case.new().predict(case.test)


@pytest.mark.parametrize("kind", ["intervals", "raw"])
@pytest.mark.parametrize("name", [*BASELINES, "tirp-fcpm-learned", "tirp-xgboost-mean"])
def test_moving_time_zero_changes_no_forecast_when_times_are_fractions(name, kind):
    if name == "tcn" and not has_torch():
        pytest.skip("PyTorch is an optional extra")
    model = FORECASTERS[name](horizon=HORIZON / 10).fit(cohort_of(kind, 80, 1, lambda time: time / 10))
    here, there = (cohort_of(kind, 16, 2, lambda time, zero=zero: time / 10 + zero) for zero in (0, -1.3))
    assert_same(model.predict(there).drop(columns="tc"), model.predict(here).drop(columns="tc"))
