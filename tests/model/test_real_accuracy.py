"""Floors on the authors' test split. They guard against faults; no setting is chosen by them."""

import pytest

from tirp_core import EventPredictor, evaluate, read_intervals, read_patterns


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
