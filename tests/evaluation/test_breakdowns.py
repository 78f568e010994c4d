"""Calibration, moments, horizons, subgroups and remaining life, against outside code or a count by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.evaluation.studies import followed, forecast_of, kinds, study
from tirp_core import TirpError, build_cohort, evaluate, hold_out
from tirp_core.cohort import Notice, TimeAxis, fit_grid
from tirp_core.evaluation.verdict import verdict
from tirp_core.views.report.participants import cohort_table

pytestmark = pytest.mark.filterwarnings("error")


def with_attributes(cohort, **attributes):
    rows = [
        pd.DataFrame({"id": cohort.ids, "variable": name, "time": 0.0, kind: values}).dropna()
        for name, values in attributes.items()
        for kind in ["text" if isinstance(values[0], str) else "value"]
    ]
    measured = build_cohort(
        None, pd.concat(rows).reindex(columns=["id", "variable", "time", "value", "text"])
    )
    table = measured.measurements
    positions = cohort.ids.get_indexer(measured.ids)[table["entity"]].astype(np.int32)
    return replace(cohort, measurements=table.assign(entity=positions), fixed=frozenset(attributes))


def test_calibration_equals_scipys_and_scikit_learns():
    cohort, forecast = study(size=200)
    result = evaluate(forecast.assign(probability=forecast["probability"].clip(0.01)), cohort)
    labels, x = result.steps.labels(5), logit(result.columns["probability"])
    figures = result.to_dict()
    assert figures["observed_over_expected"] == pytest.approx(labels.sum() / expit(x).sum())
    shift = brentq(lambda shift: expit(x + shift).sum() - labels.sum(), -9, 9)
    assert figures["calibration_intercept"] == pytest.approx(shift)
    slope = LogisticRegression(alpha=0, tol=1e-9).fit(x[:, None], labels).coef_[0, 0]
    assert figures["calibration_slope"] == pytest.approx(slope, rel=1e-4)
    low, high = figures["intervals"]["calibration_intercept"]
    assert shift - 0.5 < low < shift < high < shift + 0.5


def test_early_and_late_events_and_all_alarms_by_hand():
    cohort = followed([4.0, 6, 20, 30], [4, 6, 20, 30])
    result = evaluate(forecast_of(cohort, lambda steps: {"probability": 1.0 * (steps.tc >= 5)}), cohort)
    figures = result.to_dict()
    assert [figures[name] for name in ("early_until", "early_events_caught", "late_events_caught")] == [
        13,
        0.5,
        1,
    ]
    assert figures["alarms"] == pytest.approx(100 * (1 + 3 + 5) / 56)


def test_units_cut_short_have_a_remaining_life_and_are_not_missed():
    cohort = followed([10.0, 10, 10], [13, 40, 200])
    columns = lambda steps: {"probability": 1.0 * (steps.entity == 0), "time_to_event": 0 * steps.tc + 7}  # noqa: E731
    forecast = forecast_of(cohort, columns)
    result = evaluate(forecast, cohort, cap=50)
    assert result.measures["last_time_rmse"].value == pytest.approx(np.sqrt((4**2 + 23**2 + 43**2) / 3))
    assert evaluate(forecast, cohort).measures["last_time_rmse"].value == pytest.approx(
        np.sqrt((4**2 + 23**2 + 183**2) / 3)
    )
    assert (result.measures["events_caught"].value, kinds(result)["cut_short"]) == (1, 2)
    assert result.entities["outcome"].tolist() == ["caught", "out of reach", "out of reach"]


def test_a_censored_entity_is_never_listed_as_without_the_event():
    cohort = followed([20.0] * 3, [20, np.nan, np.nan], censored=[False, True, False])
    entities = evaluate(
        forecast_of(cohort, lambda steps: {"probability": 1.0 * (steps.tc == 2)}), cohort
    ).entities
    assert entities["outcome"].tolist() == ["missed", "unknown", "false alarm"]


def test_the_gap_is_not_scored():
    cohort, forecast = study()
    result = evaluate(forecast, cohort, gap=2)
    assert np.nanmin(result.steps.remaining) == 2
    assert len(result.steps) == len(forecast) - cohort.is_case.sum()
    assert len(evaluate(forecast.assign(model_gap=2), cohort).steps) == len(result.steps)
    assert len(evaluate(forecast.assign(model_gap=2), cohort, gap=0).steps) == len(forecast)
    with pytest.raises(TirpError, match="longer than the horizon"):
        evaluate(forecast, cohort, gap=6)


def test_chosen_moments_are_judged_alone():
    cohort, forecast = study(size=300)
    result = evaluate(forecast, cohort, at=[4, 12])
    rows = evaluate(forecast, cohort).labelled
    for tc, row in zip((4, 12), result.by_elapsed.itertuples(), strict=True):
        own = rows[rows["tc"] == tc]
        assert (row.elapsed_from, row.entities, row.events) == (tc, len(own), own["label"].sum())
        assert row.auroc == pytest.approx(roc_auc_score(own["label"].astype(int), own["probability"]))
    positives = rows[rows["tc"].isin([4, 12]) & (rows["label"] == 1)]
    assert result.measures["events_caught"].value == pytest.approx((positives["probability"] > 0.6).mean())
    assert "missing_steps" not in kinds(result)
    with pytest.raises(TirpError, match="Ask the model to forecast at them"):
        evaluate(forecast, cohort, at=4.5)


def test_any_horizon_is_judged_from_its_own_column():
    cohort, forecast = study(size=200)
    steps = evaluate(forecast, cohort).steps
    risk = 0.1 * steps.labels(9) + 0.3 * np.random.default_rng(1).random(len(steps))
    forecast = forecast.assign(risk_9=risk, risk_group=3)
    own, other = evaluate(forecast, cohort), evaluate(forecast, cohort, horizon=9)
    assert other.calibrated
    assert other.measures["auroc"].value == pytest.approx(roc_auc_score(steps.labels(9), risk))
    assert other.alarms.is_on.sum() == own.alarms.is_on.sum()
    assert own.by_horizon["auroc"].tolist() == [own.measures["auroc"].value, other.measures["auroc"].value]
    pd.testing.assert_frame_equal(own.by_horizon, other.by_horizon)


def test_a_subgroup_has_the_figures_of_that_cohort_alone():
    cohort, forecast = study(size=200, censored=np.arange(200) % 3 == 0)
    sex = np.where(np.arange(200) < 12, "X", np.where(np.arange(200) % 2, "F", "M"))
    result = evaluate(forecast, with_attributes(cohort, Sex=sex))
    table = result.subgroups("Sex").set_index("group")
    women = cohort.take(sex == "F")
    alone = evaluate(forecast[forecast["SeriesID"].isin(women.ids)], women).measures
    for name in ("auroc", "observed_over_expected", "calibration_slope", "events_caught", "alarms"):
        found = table.loc["F", [name, f"{name}_low", f"{name}_high"]].tolist()
        assert found == pytest.approx([alone[name].value, alone[name].low, alone[name].high])
    assert table["small"].to_dict() == {"F": False, "M": False, "X": True}
    assert np.isfinite(table.loc["X", "auroc"]) and np.isnan(table.loc["X", "auroc_low"])
    pd.testing.assert_frame_equal(result.subgroups(pd.Series(sex)).set_index("group"), table)
    with pytest.raises(TirpError, match="Did you mean Sex"):
        result.subgroups("sex")


def test_numbers_fall_in_bands_and_dates_in_periods():
    cohort, forecast = study(size=44)
    aged = with_attributes(cohort, Age=[*np.arange(40.0, 81), np.nan, np.nan, np.nan])
    table = evaluate(forecast, aged).subgroups("Age")
    assert dict(zip(table["group"], table["entities"], strict=True)) == {
        "Under 50": 10,
        "50 to under 60": 10,
        "60 to under 70": 10,
        "70 or more": 11,
        "Not recorded": 3,
    }
    dated = yearly(40)
    periods = evaluate(forecast_of(dated, lambda steps: {"probability": 0 * steps.tc}), dated).subgroups(
        "period"
    )
    assert periods["group"].tolist() == ["2020", "2021", "2022", "2023"]


def yearly(size, **outcomes):
    start = pd.date_range("2020-01-01", "2023-12-01", size).floor("D").as_unit("s").asi8.astype(float)
    spans = pd.DataFrame({"id": range(size), "symbol": "a", "start": start, "end": start + 5 * 86400})
    return build_cohort(spans, outcomes=pd.DataFrame({"id": range(size), **outcomes}), axis=TimeAxis(True))


def test_a_split_by_time_or_site():
    _, test = hold_out(yearly(40, group=["a", *[""] * 38, "a"]), 0.25, by="time")
    assert test.ids.tolist() == [str(entity) for entity in range(29, 39)]
    cohort = with_attributes(study(size=40)[0], Site=list("ABCD" * 10))
    assert [int(entity) % 4 for entity in hold_out(cohort, 0.3, by="Site")[1].ids] == [3] * 10
    assert [int(entity) % 4 for entity in hold_out(cohort, by="Site=B")[1].ids] == [1] * 10
    for by, message in (("time", "begin at the same time"), ("Site=E", "one side empty")):
        with pytest.raises(TirpError, match=message):
            hold_out(cohort, by=by)


def test_no_interval_is_given_where_it_cannot_hold():
    cohort, forecast = study(size=15)
    result = evaluate(forecast, cohort)
    assert result.summary["low"].isna().all() and "no interval can hold" in str(result)
    cohort, forecast = study(size=200)
    everything = evaluate(forecast, cohort, threshold=0).measures
    assert everything["events_caught"].value == 1 and np.isnan(everything["events_caught"].low)


def test_the_cohort_table_by_hand():
    cohort = followed([10.0] * 5 + [20.0] * 7, [10.0] * 5 + [np.nan] * 7)
    cohort = with_attributes(cohort, Age=[*np.arange(50.0, 61), np.nan], Ward=["A"] * 11 + ["Mr Smith's"])
    table = cohort_table(
        cohort, evaluate(forecast_of(cohort, lambda s: {"probability": 0 * s.tc}), cohort).info.grid
    )
    assert table.to_numpy().tolist() == [
        ["Entities", "12", "5", "7", ""],
        ["Followed for (time units)", "20 (10 to 20)", "10 (10 to 10)", "20 (20 to 20)", ""],
        ["Age", "55 (52.5 to 57.5)", "52 (51 to 53)", "57.5 (56.2 to 58.8)", "under 5"],
        ["Ward: A", "11 (92%)", "5 (100%)", "6 (86%)", "0 (0%)"],
    ]


def test_a_small_count_cannot_be_worked_out_from_the_rest_of_the_cohort_table():
    cohort = followed([10.0] * 20, [10.0] * 8 + [np.nan] * 12)
    cohort = with_attributes(cohort, Sex=list("MMMFFFFF") + list("MF") * 6)
    assert cohort_table(cohort, fit_grid(cohort)).to_numpy().tolist()[2:] == [
        ["Sex: F", "11 (55%)", "withheld", "withheld", "0 (0%)"],
        ["Sex: M", "9 (45%)", "withheld", "withheld", "0 (0%)"],
    ]


def test_the_verdict_follows_the_intervals():
    cohort, forecast = study(size=300)
    steps = evaluate(forecast, cohort).steps
    labels, noise = steps.labels(5), np.random.default_rng(0).normal(size=len(steps))
    true_risk = expit(logit(labels.mean()) + 2 * (2 * labels + noise) - 2)

    def headline(probability, notices=()):
        table = forecast.assign(probability=probability)
        table.attrs["notices"] = notices
        return verdict(evaluate(table, cohort)).headline

    assert headline(true_risk) == "The model beats the clock on these data."
    assert "need recalibrating" in headline(true_risk / 2)
    assert "worse than the clock" in headline(1 - true_risk)
    assert "not shown to beat" in headline(evaluate(forecast, cohort).columns["clock_probability"])
    assert "has seen some" in headline(true_risk, [Notice("overlap", "Trained on.")])


def test_the_labelled_steps_can_be_judged_again():
    cohort, forecast = study()
    result = evaluate(forecast, cohort)
    assert result.labelled["label"].mean() == pytest.approx(result.usual_rate)
    pd.testing.assert_frame_equal(evaluate(result.labelled, cohort).summary, result.summary)


def test_the_clock_sounds_as_often_though_it_is_then_on_for_longer():
    cohort = followed([40.0] * 30, [40.0] * 10 + [np.nan] * 20)

    def columns(steps):
        clock = {"clock_probability": steps.tc / 50, "clock_time_to_event": 41 - steps.tc}
        return {"probability": 1.0 * (steps.tc % 10 == 1), **clock}

    result = evaluate(forecast_of(cohort, columns), cohort)
    assert len(result.clock_alarms.sounded) == len(result.alarms.sounded) == 4 * 30
    assert result.clock_alarms.is_on.sum() > 3 * result.alarms.is_on.sum()
