from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests import hazards, studies
from tirp_core import EventPredictor, Pattern, TirpError, build_cohort, evaluate
from tirp_core.cohort import scored_steps
from tirp_core.errors import NeedsHorizonError
from tirp_core.metrics import auroc, same_time_auroc


def out_of_fold_auroc(model):
    tuning = model.tuning()
    steps = scored_steps(tuning.cohort, model.grid_)
    probability = tuning.forecast(model.aggregation_)["probability"].to_numpy()
    return same_time_auroc(steps.labels(None), probability, steps.elapsed)


def test_a_planted_relation_is_found_and_explains_the_forecast():
    model = EventPredictor().fit(studies.planted_relation(0))
    test = studies.planted_relation(1)
    forecast, steps = model.predict(test), scored_steps(test, model.grid_)
    after = steps.tc > studies.RELATION_SEEN_BY + 25
    labels = steps.labels(None)[after]
    assert auroc(labels, forecast["probability"].to_numpy()[after]) > 0.9
    assert auroc(labels, forecast["intervals_probability"].to_numpy()[after]) < 0.62
    first = model.scorecard_.lines[0]
    assert ([sign.variable for sign in first.signs], first.relations) == (["A", "B"], "o")
    assert first.text.startswith("A overlapping B") and first.points > 0
    for entity in test.ids[test.is_case][:10]:
        top = model.explain(test, entity, 58).contributions.iloc[0]
        assert (top["name"], model.patterns_[top["pattern"]]) == (
            first.text,
            Pattern.of(["A", "B", 999], "obb"),
        )


@pytest.mark.parametrize(("entities", "horizon"), [(40, 10), (40, 30), (150, 30)])
def test_pure_noise_gives_an_empty_card_nearly_the_usual_rate_and_no_alarm(entities, horizon):
    model = EventPredictor(horizon=horizon, max_size=3).fit(studies.constant_hazard(3, 0.02, entities))
    risks = model.predict(studies.constant_hazard(4, 0.02, 40))["probability"]
    assert not model.scorecard_.lines and model.threshold_ == 1
    assert [notice.kind for notice in model.notices_][:2] == ["no_better_than_clock", "empty_card"]
    assert np.ptp(risks) < 0.1
    assert ("so few events" in model.notices_[0].message) == (entities == 40)


def test_shuffled_labels_give_chance_out_of_fold():
    models = [EventPredictor(top=30).fit(studies.unrelated_outcome(seed)) for seed in range(5)]
    assert min(len(model.candidates_) for model in models) > 1_000
    assert np.mean([out_of_fold_auroc(model) for model in models]) == pytest.approx(0.5, abs=0.05)


def test_only_grouped_validation_sees_through_repeat_patients():
    grouped = [studies.unrelated_outcome(seed, 300, stays_a_patient=3) for seed in range(3)]
    aurocs = [out_of_fold_auroc(EventPredictor(top=10, max_size=3).fit(cohort)) for cohort in grouped]
    assert np.mean(aurocs) == pytest.approx(0.5, abs=0.07)
    ungrouped = studies.unrelated_outcome(0, 300, stays_a_patient=3)
    ungrouped.entities["group"] = ""
    assert out_of_fold_auroc(EventPredictor(top=10, max_size=3).fit(ungrouped)) > 0.7


def test_censoring_does_not_lower_the_risk():
    train = studies.constant_hazard(0, 0.02)
    assert train.entities["censored"].mean() == pytest.approx(0.5, abs=0.05)
    forecast = (
        EventPredictor(horizon=30, top=10, max_size=3).fit(train).predict(studies.constant_hazard(1, 0.02))
    )
    assert forecast["probability"].mean() == pytest.approx(1 - 0.98**30, rel=0.1)
    assert forecast["time_to_event"].median() == pytest.approx(np.log(0.5) / np.log(0.98), rel=0.25)


def test_run_to_failure_asks_for_a_horizon_and_then_beats_the_clock():
    train, test = studies.run_to_failure(0), studies.run_to_failure(1)
    with pytest.raises(NeedsHorizonError) as asked:
        EventPredictor().fit(train)
    model = EventPredictor(horizon=asked.value.proposal, top=20).fit(train)
    forecast, steps = model.predict(test), scored_steps(test, model.grid_)
    ours, clock = (
        np.abs(forecast[name] - steps.remaining).mean() for name in ("time_to_event", "clock_time_to_event")
    )
    assert ours < 0.7 * clock
    assert model.pattern_table()["control_support"].max() > 0


def followed_for_a_month(seed):
    """Synthetic entities with a constant hazard, all censored on one last day. Most records are alike."""
    event = np.random.default_rng(seed).geometric(0.03, 200)
    rows = [(entity, "a", 0, 1) for entity in range(200)]
    rows += [
        (entity, symbol, 0, 1 + seed + entity)
        for entity in np.flatnonzero(event > 30)[:5]
        for symbol in "bcdef"
    ]
    outcomes = {
        "id": range(200),
        "event_time": np.where(event > 30, np.nan, event),
        "end": 30,
        "censored": event > 30,
    }
    return build_cohort(
        pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]), None, pd.DataFrame(outcomes)
    )


def test_risk_does_not_climb_towards_a_studys_last_day_and_a_horizon_beyond_it_is_refused():
    train, test = followed_for_a_month(0), followed_for_a_month(1_000)
    model = EventPredictor(horizon=15, top=3).fit(train)
    forecast = model.predict(test)
    assert forecast["probability"][forecast["tc"] > 20].mean() == pytest.approx(1 - 0.97**15, abs=0.1)
    assert not model.trained_on(test).any() and model.trained_on(train).any()
    assert "Nearly everyone is censored" in str(evaluate(forecast, test, horizon=40, resamples=20))
    with pytest.raises(TirpError, match="Nearly everyone is censored"):
        EventPredictor(horizon=40).fit(train)


@pytest.mark.parametrize("seed", [2, 4])
def test_a_real_signal_that_a_small_cohort_only_just_shows_is_kept(seed):
    model = EventPredictor(horizon=12, max_size=1).fit(hazards.cohort(seed, 40)[0])
    test, groups = hazards.cohort(99, 60)
    forecast = model.predict(test)
    risks = forecast.groupby(groups[forecast["SeriesID"].astype(int)])["probability"].mean()
    assert risks["severe"] > 1.6 * risks["mild"]
    assert model.scorecard_.lines and model.figures_.beats_clock and model.threshold_ < 1


def test_where_only_the_clock_tells_the_risk_follows_it_and_the_card_is_empty():
    def ageing(seed):
        cohort, _ = hazards.cohort(seed, 24, shape=3)
        return replace(cohort, intervals=cohort.intervals.assign(symbol=pd.Categorical(["stay"] * 24)))

    model, test = EventPredictor(horizon=4, max_size=1).fit(ageing(0)), ageing(1)
    forecast, labels = model.predict(test), scored_steps(test, model.grid_).labels(4)
    assert auroc(labels, forecast["probability"]) > auroc(labels, forecast["clock_probability"]) - 0.05 > 0.6
    assert not model.scorecard_.lines and not model.figures_.beats_clock and model.threshold_ == 1
