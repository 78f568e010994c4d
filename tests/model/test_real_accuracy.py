"""Floors on real data. They guard against faults; no setting is chosen by them."""

import pytest

from tirp_core import EventPredictor, evaluate, read_intervals, read_patterns, read_study


@pytest.fixture(scope="module")
def judge(real_data):
    sample = real_data / "authors-sample"
    train, test = (read_intervals(sample / f"sti_{split}.csv") for split in ("train", "test"))
    patterns = read_patterns(sample / "patterns.csv")
    return lambda **settings: evaluate(
        EventPredictor(patterns, horizon=10, **settings).fit(train).predict(test), test
    )


def test_fcpm_with_the_mean_of_ten_patterns(judge):
    assert judge(select="support", top=10, aggregation="mean").measures["auroc"].value >= 0.77


def test_the_defaults_discriminate_are_calibrated_and_beat_the_clock(judge):
    evaluation = judge()
    ours, clock = (
        {name: one.value for name, one in found.items()} for found in (evaluation.measures, evaluation.clock)
    )
    assert ours["auroc"] >= 0.915
    assert ours["average_precision"] >= 0.16
    assert 0.8 <= ours["calibration_slope"] <= 1.25
    assert ours["brier"] < clock["brier"]
    assert ours["time_error"] < min(clock["time_error"], 8.7)
    assert 0.72 <= ours["range_coverage"] <= 0.88


def test_a_censored_trial_without_a_horizon_gets_its_known_predictors_and_a_caution(real_data):
    roles = {"id": "id", "day": "time", "futime": "follow_end", "status": "status"}
    roles |= {"age": "fixed", "sex": "fixed"}
    cohort = read_study(real_data / "pbc/pbcseq.csv", roles=roles, event=2, competing=1, time_unit="day")
    model = EventPredictor().fit(cohort)
    assert {"bili", "age"} <= {name for line in model.scorecard_.lines for name in line.variables}
    assert model.figures_.auroc > 0.75 and 0.4 < model.usual_rate_ < 0.5
    assert "open_ended" in [notice.kind for notice in model.notices_]
