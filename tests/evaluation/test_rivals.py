"""A variable as a score, a regression on a few, and cross-validation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.baselines.cohorts import HORIZON, cohort_of, tables
from tirp_core import TirpError, build_cohort, evaluate
from tirp_core.cohort import assign_folds
from tirp_core.evaluation.comparison.rivals import RegressionForecaster, ScoreForecaster
from tirp_core.evaluation.cross_validation import cross_validate

TRAIN, TEST = cohort_of("raw", 80, seed=1), cohort_of("raw", 70, seed=2)


def latest(cohort, forecast, variable, column="value"):
    rows = cohort.measurements.query("variable == @variable")
    rows = rows.assign(SeriesID=cohort.ids[rows["entity"]], tc=rows["time"].astype(int)).sort_values("tc")
    steps = forecast[["SeriesID", "tc"]].reset_index().sort_values("tc")
    joined = pd.merge_asof(steps, rows, on="tc", by="SeriesID", allow_exact_matches=False)
    return joined.sort_values("index")[column].reset_index(drop=True)


def labels(cohort, forecast):
    return evaluate(forecast, cohort, resamples=0).steps.labels(HORIZON)


def test_a_score_ranks_as_the_variables_latest_value_does():
    forecast = ScoreForecaster("marker", horizon=HORIZON).fit(TRAIN).predict(TEST)
    values = latest(TEST, forecast, "marker").fillna(TRAIN.measurements["value"].median())
    result = evaluate(forecast, TEST)
    assert result.measures["auroc"].value == pytest.approx(roc_auc_score(labels(TEST, forecast), values))
    assert not result.calibrated


def test_a_score_may_be_worse_when_low():
    _, measured, outcomes = tables(80, 1)
    flipped = build_cohort(None, measured.assign(value=-measured["value"]), outcomes)
    model = ScoreForecaster("marker", horizon=HORIZON).fit(flipped)
    assert evaluate(model.predict(flipped), flipped).measures["auroc"].value > 0.7
    assert "lower marker counts as worse" in model.notices_[-1].message


def test_the_regression_is_scikit_learns_on_the_latest_values():
    model = RegressionForecaster(["marker", "ward"], horizon=HORIZON).fit(TRAIN)
    known = TRAIN.measurements["value"].dropna()

    def design(cohort):
        forecast = model.predict(cohort)
        marker = (
            latest(cohort, forecast, "marker").fillna(known.median()).clip(*known.quantile([0.005, 0.995]))
        )
        ward = latest(cohort, forecast, "ward", "text")
        return np.column_stack([marker / known.std(), ward == "north", ward == "south"]), labels(
            cohort, forecast
        )

    expected = LogisticRegression(tol=1e-8).fit(*design(TRAIN)).predict_proba(design(TEST)[0])[:, 1]
    np.testing.assert_allclose(model.predict(TEST)["probability"], expected, atol=0.001)


def test_a_wrong_variable_is_named():
    with pytest.raises(TirpError, match="Did you mean marker"):
        RegressionForecaster(["markr"], horizon=HORIZON).fit(TRAIN)
    with pytest.raises(TirpError, match="holds text"):
        ScoreForecaster("ward", horizon=HORIZON).fit(TRAIN)


def test_each_fold_is_forecast_by_a_model_that_has_not_seen_it():
    model = RegressionForecaster(["marker"], horizon=HORIZON)
    forecast = cross_validate(TRAIN, model, 3)
    assert not hasattr(model, "grid_") and model.step is None
    held = assign_folds(TRAIN, 3) == 1
    alone = model.fit(TRAIN.take(~held)).predict(TRAIN.take(held))
    assert forecast.query("fold == 2")["probability"].tolist() == alone["probability"].tolist()
    assert len(evaluate(forecast, TRAIN).steps) == len(model.predict(TRAIN))


def test_each_fold_keeps_its_own_threshold():
    forecast = cross_validate(TRAIN, RegressionForecaster(["marker"], horizon=HORIZON), 3)
    forecast["threshold"] = forecast["fold"] / 10
    result = evaluate(forecast, TRAIN)
    assert result.alarms.is_on.sum() == (forecast["probability"] > forecast["threshold"]).sum()
