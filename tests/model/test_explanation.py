import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests import naive
from tests.baselines.cohorts import cohort_of
from tirp_core import Aggregation, EventPredictor, profile_pattern
from tirp_core.patterns import holders

HOW = [
    Aggregation(),
    Aggregation(smoothing=3),
    Aggregation("scorecard"),
    Aggregation("pattern_best", "recency", smoothing=2),
]


@pytest.fixture(params=HOW, scope="module")
def model(request, learned):
    return learned.with_aggregation(request.param)


def test_contributions_add_up_to_the_batch_forecast(model, test):
    forecast = model.predict(test).query("SeriesID == '2'")
    total = logit if model.calibrated else float
    for before, now in zip(forecast[3:].itertuples(), forecast[4:].itertuples(), strict=False):
        why = model.explain(test, 2, now.tc)
        assert (why.probability, why.previous_probability) == pytest.approx(
            (now.probability, before.probability)
        )
        for table in (why.contributions, why.by_variable):
            assert why.baseline + table["contribution"].sum() == pytest.approx(total(now.probability))
            assert table["change"].sum() == pytest.approx(
                total(now.probability) - total(before.probability), abs=1e-9
            )


def test_explanations_and_traces_list_the_live_instances(learned, test):
    trace, record = learned.trace(test, 0), naive.record(test, 0)
    np.testing.assert_array_equal(
        trace.columns["probability"], learned.predict(test.take([0]))["probability"]
    )
    for tc in (7, 12.5, 14):
        live = learned.explain(test, 0, tc).instances
        expected = naive.live(record, learned.patterns_, tc)
        assert sorted(zip(live["pattern"], live["stages_seen"], live["stage_times"], strict=True)) == expected
    step = trace.tc.tolist().index(14)
    assert trace.count[step].tolist() == np.bincount(live["pattern"], minlength=20).tolist()
    best = live.iloc[0]
    starts = tuple(start for _, start in trace.starts(trace.instance[step, best["pattern"]]))
    assert starts in set(live["starts"][live["probability"] == best["probability"]])


def test_the_boards_reason_is_the_line_that_adds_most(learned, test):
    reasons = learned.reasons(test)
    assert reasons["reason"].str.contains("Symbol 4").any()
    for entity, tc, reason in reasons.itertuples(index=False):
        lines = learned.explain(test, entity, tc).contributions.query("kind == 'pattern' and points > 0")
        assert reason == next(iter(lines["name"]), "")


def test_the_finer_detail_is_one_entry_that_opens_into_variables_with_their_values():
    cohort = cohort_of("raw", 120, seed=0)
    why = EventPredictor(horizon=5).fit(cohort).explain(cohort, "0-0", 12)
    (entry,) = why.contributions.query("kind == 'detail'").itertuples()
    assert entry.name == "Finer detail" and entry.contribution != 0
    assert why.detail["contribution"].sum() == pytest.approx(entry.contribution)
    marker = cohort.select(["0-0"]).measurements.query("variable == 'marker' and time < 12")
    assert why.detail.set_index("name")["value"]["marker"] == marker["value"].iloc[-1]


def test_a_profile_counts_prefixes_and_fits_durations(learned, train):
    pattern = max(learned.patterns_, key=lambda one: one.prefixes)
    profile, counts = profile_pattern(learned, train, pattern), (holders(train, pattern) > 0).sum(axis=0)
    assert profile.prefixes["entities"].tolist() == counts[:-1].tolist()
    assert len(profile.examples) == counts[-1]
    sums = profile.durations.groupby(["stages_seen", "gap", "completes"])["fitted"].sum()
    pd.testing.assert_series_equal(sums, sums * 0 + 1, atol=1e-6)
