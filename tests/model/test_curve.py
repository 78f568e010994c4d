import numpy as np
import pytest

from tests import hazards, studies
from tirp_core import Aggregation, EventPredictor, TirpError, evaluate
from tirp_core.cohort import scored_steps

HORIZON, WITHIN = 12, (3, 6, 12, 24, 36)
DESIGNS = {
    "rising": {"shape": 1.6},
    "falling": {"shape": 0.6},
    "constant and censored": {"censoring": 0.015},
    "competing": {"competing": 0.01},
}


@pytest.fixture(scope="module", params=DESIGNS)
def simulated(request):
    design = DESIGNS[request.param]
    model = EventPredictor(horizon=HORIZON).fit(hazards.cohort(1, 3_000, **design)[0])
    return model, design, *hazards.cohort(0, 300, **design)


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["learned", "scorecard"])
def test_each_groups_curve_is_near_the_truth_and_agrees_with_the_time(simulated, rule):
    model, design, test, groups = simulated
    forecast = model.with_aggregation(Aggregation(rule, threshold=0.5)).predict(test, within=WITHIN)
    for group, own in forecast.groupby(groups[forecast["SeriesID"].astype(int)]):
        for time in WITHIN:
            truth = hazards.true_risk(
                design.get("shape", 1), design.get("competing", 0), group, own["tc"], time
            )
            assert own[f"risk_{time}"].mean() == pytest.approx(truth.mean(), rel=0.15)
    risks = forecast[[f"risk_{time}" for time in WITHIN]].to_numpy()
    assert (np.diff(risks) >= 0).all()
    np.testing.assert_allclose(forecast["risk_12"], forecast["probability"], rtol=1e-12)
    assert (forecast["time_to_event"].to_numpy()[:, None] <= WITHIN)[risks > 0.5].all()
    assert (forecast["time_low"] < forecast["time_to_event"]).all()
    assert (forecast["time_to_event"] < forecast["time_high"]).all()


@pytest.mark.slow
def test_a_recurring_events_curve_is_near_the_truth():
    model, (test, groups) = (
        EventPredictor(horizon=HORIZON).fit(hazards.recurring(1, 1_200)[0]),
        hazards.recurring(0, 150),
    )
    forecast = model.predict(test, within=WITHIN)
    assert forecast["SeriesID"].nunique() > 300
    for group, own in forecast.groupby(groups[forecast["SeriesID"].str.split("#").str[0].astype(int)]):
        for time in WITHIN:
            assert own[f"risk_{time}"].mean() == pytest.approx(
                hazards.true_risk(1, 0, group, 0, time), rel=0.15
            )


def test_the_curve_stops_with_follow_up_and_says_so():
    train, test = (hazards.cohort(seed, 500, shape=2, last_day=60)[0] for seed in (0, 1))
    model = EventPredictor(horizon=HORIZON).fit(train)
    assert 50 <= model.reach_ < 60 and model.predict(test)["time_high"].max() <= model.reach_
    assert f"an event that comes within {model.reach_:.0f}" in str([str(notice) for notice in model.notices_])
    with pytest.raises(TirpError, match="curve stops at"):
        model.predict(test, within=80)


def test_a_rule_has_no_curve(learned, test):
    with pytest.raises(TirpError, match="no risk curve"):
        learned.with_aggregation(Aggregation("mean")).predict(test, within=3)


def out_of_fold(model, **alarm):
    tuning = model.tuning()
    result = evaluate(tuning.forecast(Aggregation(**alarm)), tuning.cohort, resamples=0)
    return {name: figure.value for name, figure in result.measures.items()}


def test_an_alarm_can_be_asked_for_by_its_rate_or_by_the_share_to_catch(learned):
    assert 0.5 <= out_of_fold(learned, catch=0.5)["events_caught"] < 0.75
    assert 0.5 < out_of_fold(learned, alarm_rate=2)["alarms"] <= 2
    default = out_of_fold(learned)
    assert default["events_caught"] > 0.8 and default["alarm_precision"] > 0.5
    with pytest.raises(TirpError, match="in one way"):
        Aggregation(catch=0.5, threshold=0.2)


def test_the_share_to_catch_is_of_the_events_that_evaluation_counts():
    cohort = studies.warned(0, 240)
    cohort.entities.loc[::4, "event_time"] += 50
    model = EventPredictor(horizon=5, max_size=2).fit(cohort)
    assert 0.4 <= out_of_fold(model, catch=0.4)["events_caught"] < 0.6


def test_tuning_and_training_choose_one_threshold_on_a_large_cohort():
    cohort, how = studies.warned(0, 1_200), Aggregation("top_share")
    settings = {"horizon": 5, "top": 5, "max_size": 3}
    tuned = EventPredictor(aggregation="mean", **settings).fit(cohort).with_aggregation(how)
    assert len(scored_steps(cohort, tuned.grid_)) > 20_000
    assert tuned.threshold_ == EventPredictor(aggregation=how, **settings).fit(cohort).threshold_


def test_a_gap_keeps_the_last_stretch_from_giving_the_event_away(train):
    def warning_points(**settings):
        card = EventPredictor(horizon=12, max_size=2, **settings).fit(train).scorecard_
        return sum(line.points for line in card.lines if line.variables == ["Symbol 4"] and not line.absent)

    assert warning_points() > 0 >= warning_points(gap=8)
    with pytest.raises(TirpError, match="shorter than the horizon"):
        EventPredictor(horizon=5, gap=5).fit(train)
