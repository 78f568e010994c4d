import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest

from tirp_core.baselines import StreamForecaster, SuffixTree, score_intervals
from tirp_core.baselines.waiting import heaviest_intervals, shortest_intervals
from tirp_core.errors import TirpError
from tirp_core.metrics import auroc

PATTERNS = ["<a><b>", "[^<a>]{2} <a>", "<a> (<b>|<c>)+ <a>", "<c> . <c>", "<a><b>*<c>?<a>"]
ARRIVAL = "[^<port>] [^<port>] <port>"


def naive_matches(pattern, stream):
    expression = re.compile(f"({re.sub('[<> ]', '', pattern)})$")
    found, begin = [], 0
    for at in range(len(stream)):
        if expression.search(stream[begin : at + 1]):
            found.append(at)
            begin = at + 1
    return found


@pytest.mark.parametrize("seed, pattern", list(enumerate(PATTERNS)))
def test_matches_and_waiting_times_equal_those_of_every_continuation_spelled_out(seed, pattern):
    stream = "".join(np.random.default_rng(seed).choice(list("aabbc"), 90))
    model = StreamForecaster(pattern, SuffixTree(order=3, p_min=0.03, r=1.6), horizon=4).fit([stream])
    assert model.matches(stream).tolist() == naive_matches(pattern, stream)
    for history in (stream[:stop] for stop in (0, 1, 7, 12, 20)):
        expected = np.zeros(4)
        for letters in itertools.product("abc", repeat=4):
            whole = history + "".join(letters)
            ahead = [at - len(history) for at in naive_matches(pattern, whole) if at >= len(history)]
            if ahead:
                future = range(len(history), len(whole))
                expected[ahead[0]] += math.prod(
                    model.tree_.next_symbol(whole[:at])[whole[at]] for at in future
                )
        assert model.waiting_time(history) == pytest.approx(expected)


def test_no_mass_is_lost_over_a_long_horizon():
    stream = np.random.default_rng(0).choice(list("abc"), 500).tolist()
    assert StreamForecaster("<a><b>").fit([stream]).waiting_time("c").sum() == pytest.approx(1)


def test_intervals_are_the_best_of_all_intervals():
    waiting = np.random.default_rng(0).dirichlet(np.ones(12), 40)[:, :8]
    results = zip(waiting, shortest_intervals(waiting, 0.6), heaviest_intervals(waiting, 2), strict=True)
    for row, shortest, heaviest in results:
        spans = [(low, high, row[low - 1 : high].sum()) for low in range(1, 9) for high in range(low, 9)]
        enough = [span for span in spans if span[2] >= 0.6]
        best = min(enough, key=lambda span: (span[1] - span[0], -span[2]), default=[np.nan] * 3)
        assert shortest == pytest.approx(best, nan_ok=True)
        assert heaviest == pytest.approx(max((s for s in spans if s[1] - s[0] == 2), key=lambda s: s[2]))


def test_a_regular_stream_is_forecast_exactly():
    model = StreamForecaster("<c><d>").fit(["abcd" * 50])
    forecast = model.forecast("abcdabcd", within=1)
    assert forecast["low"].tolist() == forecast["high"].tolist() == [3, 2, 1, 4] * 2
    assert forecast["expected"].tolist() == [False, False, True, False] * 2
    assert score_intervals(forecast) == pytest.approx(
        {"precision": 1, "spread": 0, "distance": 16 / 7, "withheld": 0}
    )


def test_wide_intervals_are_withheld_and_later_symbols_change_nothing():
    stream = np.random.default_rng(1).choice(list("abc"), 300).tolist()
    model = StreamForecaster("<a><b><c>").fit([stream])
    whole, narrow = model.forecast(stream), model.forecast(stream, max_spread=12)
    assert narrow["low"].isna().equals(whole["high"] - whole["low"] > 12)
    assert 0 < score_intervals(narrow)["withheld"] < 1
    assert model.forecast(stream[:99]).drop(columns="actual").equals(whole.drop(columns="actual")[:99])


@pytest.mark.parametrize("pattern", ["port", "<a", "(<a>", "", "<a>*", "<a>{3,1}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(TirpError, match="pattern"):
        StreamForecaster(pattern)


@pytest.fixture(scope="module")
def vessel(real_data):
    return pd.read_csv(real_data / "vessel" / "zones.csv")


def test_the_vessel_arrives_as_often_as_published(vessel):
    model, zones = StreamForecaster(ARRIVAL), vessel["zone"].to_numpy()
    matches = model.matches(zones)
    assert len(matches) == 506
    assert (matches[:3] + 1).tolist() == [44, 180, 217]
    voyages = np.split(zones, np.flatnonzero(vessel["timestamp"].diff() > 1_800))
    assert sum(len(model.matches(voyage)) for voyage in voyages) == 368


def test_the_vessels_arrival_is_forecast_in_contiguous_folds(vessel):
    folds = np.array_split(vessel["zone"].to_numpy(), 4)
    scores = []
    for held, stream in enumerate(folds):
        forecast = StreamForecaster(ARRIVAL).fit(folds[:held] + folds[held + 1 :]).forecast(stream, within=10)
        scores.append(auroc((forecast["actual"] <= 10).to_numpy(), forecast["probability"].to_numpy()))
    assert np.mean(scores) == pytest.approx(0.79, abs=0.02)


def test_a_pattern_that_would_explode_is_refused_and_a_long_harmless_one_is_not():
    with pytest.raises(TirpError, match="Shorten its fixed gaps"):
        StreamForecaster("<a> .{30} <b>")
    assert StreamForecaster("[^<b>]{30} <b>").matches("a" * 29 + "b" + "a" * 30 + "b").tolist() == [60]
