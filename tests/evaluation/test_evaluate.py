import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.studies import followed, forecast_of, kinds, study
from tirp_core.cohort import Notice, TimeAxis
from tirp_core.errors import TirpError
from tirp_core.evaluation import evaluate

pytestmark = pytest.mark.filterwarnings("error")


def test_alarms_counted_by_hand():
    cohort = followed([20.0] * 4, [20, 20, np.nan, np.nan])
    on = {0: [2, 17, 18], 1: [3], 2: [4, 5, 8, 9]}

    def columns(steps):
        is_on = [tc in on.get(entity, []) for entity, tc in zip(steps.entity, steps.tc, strict=True)]
        return {"probability": np.where(is_on, 0.9, 0.6)}

    result = evaluate(forecast_of(cohort, columns), cohort)
    figures = result.to_dict()
    assert (figures["events_caught"], figures["lead_time"], figures["alarm_precision"]) == (0.5, 3, 1 / 5)
    assert figures["false_alarms"] == pytest.approx(100 * 4 / 78)
    assert figures["net_benefit"] == pytest.approx((2 - 6 * 0.6 / 0.4) / 78)
    assert result.entities[["outcome", "tc", "false_alarms"]].to_numpy().tolist() == [
        ["caught", 17, 1],
        ["missed", 19, 1],
        ["false alarm", 4, 2],
        ["no alarm", 20, 0],
    ]


@pytest.mark.parametrize("silence", [1, 2.5, 7, 1000])
def test_silencing_equals_a_walk_through_the_steps(silence):
    cohort, forecast = study()
    sounded, last = [], {}
    for row, (entity, tc, probability) in enumerate(forecast[["SeriesID", "tc", "probability"]].to_numpy()):
        if probability > 0.6 and tc >= last.get(entity, -np.inf) + silence:
            sounded.append(row)
            last[entity] = tc
    assert evaluate(forecast, cohort, silence=silence).alarms.sounded.tolist() == sounded


def test_time_errors_counted_by_hand():
    cohort = followed([4.0, 3, 2], [4, 3, np.nan])
    time = np.array([5, np.nan, 2, 2, 4, 9, 9])
    columns = {"probability": np.zeros(7), "time_to_event": time, "time_low": time - 1, "time_high": time + 1}
    clock = {"clock_probability": np.zeros(7), "clock_time_to_event": np.array([3.0, 99, 1, 2, 2, 1, 1])}
    figures = evaluate(forecast_of(cohort, lambda steps: columns | clock), cohort).to_dict()
    assert (figures["time_error"], figures["last_time_error"], figures["range_coverage"]) == (1.5, 2, 0.5)
    assert figures["clock"]["time_error"]["value"] == 0.25


def test_censoring_does_not_bias_the_figures():
    rng = np.random.default_rng(0)
    event, lost = (np.ceil(rng.exponential(mean, 6000)) + 1 for mean in (25, 25))
    lost = np.minimum(lost, 60)

    def judged(end):
        seen = event <= end
        cohort = followed(np.minimum(event, end), np.where(seen, event, np.nan), censored=~seen & (end < 60))
        forecast = forecast_of(cohort, lambda steps: {"probability": np.full(len(steps), 0.3)}, horizon=10.0)
        return evaluate(forecast[forecast["tc"] < 30], cohort, resamples=0)

    whole, censored = judged(np.full(6000, 60.0)), judged(lost)
    assert censored.usual_rate == pytest.approx(whole.usual_rate, rel=0.04)
    assert censored.steps.labels(10).mean() < 0.9 * whole.usual_rate
    assert censored.measures["brier"].value == pytest.approx(whole.measures["brier"].value, rel=0.03)
    errors = [result.clock["time_error"].value for result in (censored, whole)]
    assert errors[0] == pytest.approx(errors[1], rel=0.1)
    assert kinds(censored)["censored"] > 2000


def test_without_a_horizon_survivors_count_in_the_usual_rate():
    # One event, one competing outcome, and two who are still followed after both.
    cohort = followed([4.0, 4, 9, 9], [4, np.nan, np.nan, np.nan], censored=[False, False, True, True])
    forecast = forecast_of(cohort, lambda steps: {"probability": 0 * steps.tc}, horizon=None)
    result = evaluate(forecast, cohort, at=1)
    assert result.usual_rate == 1 / 4 and "allowing for censoring" in result.describe()


@pytest.mark.parametrize(
    ("unit", "measure", "steps"),
    [("hour", "alarms_a_day", 24), ("day", "alarms_a_year", 365.25), ("week", "alarms_a_year", 365.25 / 7)],
)
def test_alarms_are_counted_by_the_day_or_the_year(unit, measure, steps):
    cohort, forecast = study()
    result = evaluate(forecast, replace(cohort, axis=TimeAxis(unit=unit)), resamples=0)
    assert result.measures[measure].value == pytest.approx(steps * len(result.alarms.sounded) / len(forecast))


def test_an_alarm_just_before_a_loss_to_follow_up_is_not_false():
    cohort = followed([20.0, 20, 30], [20, np.nan, np.nan], censored=[False, True, False])
    forecast = forecast_of(cohort, lambda steps: {"probability": 1.0 * (steps.tc == 18)})
    assert evaluate(forecast, cohort).entities["outcome"].tolist() == ["caught", "unknown", "false alarm"]


def test_no_events_give_a_message():
    cohort = followed([9.0] * 5, [np.nan] * 5)
    result = evaluate(forecast_of(cohort, lambda steps: {"probability": steps.tc / 10}), cohort)
    figures = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (figures["auroc"], figures["events_caught"], figures["papers"][0]["auroc"]) == (None, None, None)
    assert figures["false_alarms"] > 0
    assert "The event follows no step" in str(result)


def test_machines_that_all_fail_are_judged_by_a_horizon():
    cohort = followed(np.arange(20.0, 60), np.arange(20.0, 60))
    forecast = forecast_of(cohort, lambda steps: {"probability": 1 / steps.remaining}).iloc[:, :3]
    assert "Set a horizon" in evaluate(forecast, cohort, horizon="none").notices[0].message
    result = evaluate(forecast, cohort, horizon=5)
    assert result.measures["auroc"].value == 1
    assert set(kinds(result)) == {"clock_fitted", "threshold_chosen", "no_times"}


def test_a_score_is_not_judged_as_a_risk():
    cohort, forecast = study()
    other_horizon = evaluate(forecast, cohort, horizon=9)
    forecast["calibrated"] = False
    for result in (evaluate(forecast, cohort), other_horizon):
        assert not {"brier", "calibration_slope", "net_benefit"} & set(result.summary.index)
        assert "a score (not a calibrated risk) above 0.600" in result.describe()


def test_guards():
    cohort, forecast = study(size=30, group=["p1", "p1", "p2", *[""] * 27])
    forecast.attrs["notices"] = [Notice("overlap", "Trained on.", 3)]
    train, _ = study(size=2, group=["p1", ""])
    for given in (train, ["p1"]):
        found = kinds(evaluate(forecast.iloc[2:], cohort, train=given))
        assert (found["overlap"], found["group_overlap"], found["missing_steps"]) == (3, 2, 2)
        assert found["few_events"] == cohort.is_case.sum()


def test_row_order_and_rows_after_the_event_change_nothing():
    cohort, forecast = study()
    case = cohort.entities[cohort.is_case].iloc[0]
    late = forecast.iloc[:1].assign(SeriesID=case["id"], tc=case["event_time"], probability=1.0)
    result = evaluate(pd.concat([forecast, late]).sample(frac=1, random_state=0), cohort)
    pd.testing.assert_frame_equal(result.summary, evaluate(forecast, cohort).summary)
    assert kinds(result)["unscored_rows"] == 1


def test_date_times_are_reported_in_hours():
    plain, forecast = study()
    hours = {name: plain.entities[name] * 3600 for name in ("event_time", "end")}
    dated = replace(
        plain,
        entities=plain.entities.assign(**hours),
        intervals=plain.intervals.assign(end=3600.0),
        axis=TimeAxis(True),
    )
    columns = {"probability": forecast["probability"], "time_to_event": forecast["time_to_event"] * 3600}
    result = evaluate(forecast_of(dated, lambda steps: columns, horizon=5 * 3600.0), dated, w="3h")
    expected = evaluate(forecast, plain, w=3)
    pd.testing.assert_frame_equal(result.summary.drop("alarms_a_day"), expected.summary)
    assert result.measures["alarms_a_day"].value == pytest.approx(
        24 * len(result.alarms.sounded) / len(forecast)
    )
    pd.testing.assert_frame_equal(result.papers, expected.papers)
    assert result.label("lead_time") == "Lead time (hours)"


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda table: table.drop(columns="tc"), {}, "no column tc"),
        (lambda table: table[:0], {}, "no rows"),
        (lambda table: table.assign(probability=np.nan), {}, "entity 0 at 1 is nan"),
        (lambda table: table.assign(probability="high"), {}, "column of numbers"),
        (lambda table: table.assign(SeriesID="nobody"), {}, "not in the data"),
        (lambda table: table.assign(tc=table["tc"] + 100), {}, "within its entity's record"),
        (lambda table: pd.concat([table, table]), {}, "two rows"),
        (lambda table: table, {"tau": 0}, "tau must"),
        (lambda table: table, {"w": -1}, "w must"),
        (lambda table: table, {"threshold": 2}, "threshold must"),
        (lambda table: table, {"resamples": -1}, "resamples must"),
    ],
)
def test_mistakes_are_named(change, settings, message):
    cohort, forecast = study()
    with pytest.raises(TirpError, match=message):
        evaluate(change(forecast), cohort, **settings)
