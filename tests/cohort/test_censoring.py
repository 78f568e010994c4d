"""Censoring weights, with ties and competing outcomes."""

import numpy as np
import pandas as pd
import pytest

from tirp_core.cohort import Steps, TimeGrid, build_cohort, record_bounds, scored_steps


def cohort_of(times, kinds):
    times, kinds = np.asarray(times, float), np.asarray(kinds)
    ids = np.arange(len(times))
    outcomes = {
        "id": ids,
        "event_time": np.where(kinds == "event", times, np.nan),
        "end": times,
        "censored": kinds == "censored",
        "competing": kinds == "competing",
    }
    intervals = pd.DataFrame({"id": ids, "symbol": "A", "start": 0, "end": 0.5})
    return build_cohort(intervals, outcomes=pd.DataFrame(outcomes))


def at_start(cohort):
    bounds = record_bounds(cohort, TimeGrid())
    return Steps(np.arange(len(cohort)), bounds.start, bounds, cohort.entities["censored"].to_numpy())


def test_an_event_is_not_at_risk_of_a_censoring_at_the_same_time():
    # scikit-survival: kaplan_meier_estimator gives 0.375 at time 2, and 2/3 with reverse=True.
    steps = at_start(cohort_of([1, 1, 2, 3], ["event", "censored", "event", "censored"]))
    assert steps.weights(2).tolist() == pytest.approx([1, 0, 1.5, 1.5])
    assert np.average(steps.labels(2), weights=steps.weights(2)) == pytest.approx(0.625)


def aalen_johansen(times, kinds, until):
    free, risk = 1.0, 0.0
    for time in np.unique(times[times <= until]):
        at_risk, ending = (times >= time).sum(), kinds[times == time]
        risk += free * (ending == "event").sum() / at_risk
        free *= 1 - (ending != "censored").sum() / at_risk
    return risk


@pytest.mark.parametrize("seed", range(4))
def test_weighted_labels_equal_the_cumulative_incidence_from_any_step(seed):
    random = np.random.default_rng(seed)
    times, kinds = random.integers(1, 15, 200), random.choice(["event", "competing", "censored"], 200)
    steps = scored_steps(cohort_of(times, kinds), TimeGrid())
    for now, horizon in [(1, 3), (1, 9), (4, 1), (4, 6)]:
        here = steps.tc == now
        scored = steps.entity[here]
        risk = np.average(steps.labels(horizon)[here], weights=steps.weights(horizon)[here])
        assert risk == pytest.approx(aalen_johansen(times[scored], kinds[scored], now + horizon))


@pytest.mark.parametrize("seed", range(4))
def test_without_a_horizon_those_who_outlast_follow_up_count_as_free_of_the_event(seed):
    random = np.random.default_rng(seed)
    times = random.integers(1, 20, 200)
    kinds = np.where(times >= 15, "censored", random.choice(["event", "competing", "censored"], 200))
    steps = scored_steps(cohort_of(times, kinds), TimeGrid())
    for now in (1, 4, 10):
        here = steps.tc == now
        scored = steps.entity[here]
        risk = np.average(steps.labels(None)[here], weights=steps.weights(None)[here])
        assert risk == pytest.approx(aalen_johansen(times[scored], kinds[scored], np.inf))


def test_without_a_horizon_a_few_long_records_do_not_stand_for_everyone():
    times = np.array([*range(2, 21), 30, 40])
    steps = scored_steps(cohort_of(times, np.array(["censored"] * 19 + ["event", "censored"])), TimeGrid())
    # Three quarters are censored by time 17. The six that were followed so far stand for all 21.
    assert steps.entity_weights().tolist() == pytest.approx([0] * 15 + [21 / 6] * 6)
