"""What the comparison models learn, beyond the contract."""

import numpy as np
import pandas as pd
import pytest

from tests.baselines.cohorts import HORIZON, cohort_of, tables
from tirp_core.abstraction import Abstraction
from tirp_core.baselines import BASELINES, has_torch, sequences
from tirp_core.cohort import TimeAxis, build_cohort, scored_steps
from tirp_core.errors import TirpError
from tirp_core.metrics import auroc, same_time_auroc

needs_torch = pytest.mark.skipif(not has_torch(), reason="PyTorch is an optional extra")
LEARNERS = ["xgboost", "activity_mlp", "markov", "shape_svm", pytest.param("tcn", marks=needs_torch)]


def skill(model, test):
    labels = scored_steps(test, model.grid_).labels(model.horizon_)
    return auroc(labels, model.predict(test)["probability"].to_numpy())


@pytest.mark.parametrize("kind", ["intervals", "raw"])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_planted_precursor_is_learned(name, kind):
    model = BASELINES[name](horizon=HORIZON).fit(cohort_of(kind, 120, seed=1))
    assert skill(model, cohort_of(kind, 100, seed=2)) > 0.8


@pytest.mark.parametrize("name", LEARNERS)
def test_a_precursor_that_is_an_instant_is_learned(name):
    def instants(entities, seed):
        intervals, _, outcomes = tables(entities, seed)
        return build_cohort(intervals.assign(end=intervals["start"]), None, outcomes, event_log=True)

    model, test = BASELINES[name](horizon=HORIZON).fit(instants(120, seed=1)), instants(100, seed=2)
    steps = scored_steps(test, model.grid_)
    assert same_time_auroc(steps.labels(HORIZON), model.predict(test)["probability"], steps.elapsed) > 0.7


@pytest.mark.parametrize("name", LEARNERS)
def test_an_outcome_column_is_left_out_until_it_is_allowed(name):
    _, measurements, outcomes = tables(100, seed=1)
    status = outcomes.assign(variable="status", time=0, value=outcomes["event_time"].notna() * 1.0)
    cohort = build_cohort(None, pd.concat([measurements, status]), outcomes)
    flipped = build_cohort(
        None, pd.concat([measurements, status.assign(value=1 - status["value"])]), outcomes
    )
    guarded = BASELINES[name]().fit(cohort)
    assert any("status" in notice.message for notice in guarded.notices_)
    assert guarded.predict(cohort).equals(guarded.predict(flipped))
    allowed = BASELINES[name](abstraction=Abstraction(allow=["status"])).fit(cohort)
    assert not allowed.predict(cohort).equals(allowed.predict(flipped))


@pytest.mark.parametrize("name", ["clock", *LEARNERS])
def test_censoring_does_not_lower_the_risk(name):
    random, hazard, horizon, count = np.random.default_rng(0), 0.08, 12, 500
    event, lost = random.geometric(hazard, count), random.geometric(hazard, count)
    rows = [(entity, time) for entity in range(count) for time in range(min(event[entity], lost[entity]))]
    noise = pd.DataFrame(rows, columns=["id", "start"]).assign(symbol=random.choice(["a", "b"], len(rows)))
    outcomes = pd.DataFrame({"id": range(count), "end": np.minimum(event, lost), "censored": lost < event})
    outcomes["event_time"] = np.where(lost < event, np.nan, event)
    cohort = build_cohort(noise.assign(end=noise["start"]), None, outcomes)
    forecast = BASELINES[name](horizon=horizon).fit(cohort).predict(cohort)
    assert forecast["probability"].mean() == pytest.approx(1 - (1 - hazard) ** horizon, rel=0.15)


def test_validation_keeps_groups_whole():
    intervals, _, outcomes = tables(60, seed=1)
    cohort = build_cohort(intervals, None, outcomes.assign(group=np.arange(60) // 3))
    held = BASELINES["xgboost"]()._held_out(cohort, np.arange(60), cohort.is_case)
    assert held.sum() == 12
    assert not set(cohort.groups[held]) & set(cohort.groups[~held])


@pytest.mark.parametrize("name", LEARNERS)
def test_three_entities_with_date_times_are_enough_to_train(name):
    intervals, _, outcomes = tables(3, seed=1)
    intervals[["start", "end"]] = 1.7e9 + 3_600 * intervals[["start", "end"]]
    outcomes[["event_time", "end"]] = 1.7e9 + 3_600 * outcomes[["event_time", "end"]]
    cohort = build_cohort(intervals, None, outcomes, axis=TimeAxis(dated=True))
    forecast = BASELINES[name](horizon="5h").fit(cohort).predict(cohort)
    assert forecast["probability"].between(0, 1).all()
    assert (forecast["time_to_event"].dropna() < 500).all()


def test_the_markov_range_holds_most_events():
    model, test = (
        BASELINES["markov"]().fit(cohort_of("intervals", 200, seed=1)),
        cohort_of("intervals", 99, 2),
    )
    forecast = (
        model.predict(test)
        .assign(true=scored_steps(test, model.grid_).remaining)
        .dropna(subset=["true", "time_to_event"])
    )
    assert forecast["time_to_event"].between(forecast["time_low"], forecast["time_high"]).all()
    assert 0.7 < forecast["true"].between(forecast["time_low"], forecast["time_high"]).mean() < 0.97


def test_without_pytorch_the_message_says_how_to_add_it(monkeypatch):
    monkeypatch.setattr(sequences, "find_spec", lambda name: None)
    with pytest.raises(TirpError, match=r'pip install "\.\[tcn\]"'):
        BASELINES["tcn"]().fit(cohort_of("intervals", 10, seed=1))
