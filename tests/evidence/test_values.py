from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tirp_core import Abstraction, EventPredictor, Monitor, TirpError
from tirp_core.cohort import build_cohort, fit_grid, scored_steps
from tirp_core.evidence.base import Packed
from tirp_core.evidence.values import ValueEvidence
from tirp_core.metrics import auroc
from tirp_core.trees.boosting import Binned, boost, deal

HORIZON = 4


def watched(seed, entities):
    """Synthetic stays whose pulse never changes state. Before an event it is only taken more often."""
    random, rows, outcomes = np.random.default_rng(seed), [], []
    for stay in range(entities):
        end, is_case = int(random.integers(15, 40)), stay % 2
        times = {*range(0, end, 3), *range(end - HORIZON - 2, end * is_case)}
        rows += [(stay, "Pulse", time, random.uniform(60, 90)) for time in sorted(times)]
        rows.append((stay, "Age", 0, random.uniform(20, 90)))
        outcomes.append((stay, end if is_case else np.nan, end))
    return build_cohort(
        measurements=pd.DataFrame(rows, columns=["id", "variable", "time", "value"]),
        outcomes=pd.DataFrame(outcomes, columns=["id", "event_time", "end"]),
    )


@pytest.fixture(scope="module")
def model():
    abstraction = Abstraction(cut_points={"Pulse": [100]}, trend=False)
    return EventPredictor(horizon=HORIZON, top=5, abstraction=abstraction).fit(watched(0, 120))


def test_a_sign_that_the_states_hide_is_learnt_and_credited_to_its_variable(model):
    test = watched(1, 60)
    labels = scored_steps(test, model.grid_).labels(HORIZON)
    assert auroc(labels, model.predict(test)["probability"].to_numpy(), np.ones(len(labels))) > 0.95
    why = model.explain(test, 1, test.entities["event_time"][1] - 1).by_variable
    assert why.loc[why["contribution"].idxmax(), "name"] == "Pulse"


def test_states_without_their_measurements_are_refused(model):
    intervals = model.prepare(watched(1, 4)).intervals.rename(columns={"entity": "id"})
    with pytest.raises(TirpError, match="reads the values of"):
        model.predict(build_cohort(intervals))
    with pytest.raises(TirpError, match="reads the values of Pulse"):
        Monitor(model).start("Pulse: low", 0)


def test_values_are_normal_scores_and_zero_until_measured():
    rows = pd.DataFrame({"id": range(1001), "variable": "x", "time": 2, "value": np.arange(1001.0) ** 3})
    cohort = build_cohort(measurements=rows, outcomes=pd.DataFrame({"id": range(1001), "start": 0, "end": 3}))
    packed, steps = (
        Packed.of(cohort, fit_grid(cohort), ["999"], ["x"]),
        scored_steps(cohort, fit_grid(cohort, 1)),
    )
    table = np.empty((len(steps), 1), np.float32)
    ValueEvidence.fit(packed, {}, 1.0, 2.0).fill(packed, steps, table)
    assert not table[steps.tc <= 2].any()
    assert table[steps.tc == 3][[0, 159, 500, 841, 1000], 0] == pytest.approx([1, 3, 4, 5, 7], abs=0.1)


def test_boosting_by_groups_learns_from_every_group_and_keeps_the_columns_apart():
    random = np.random.default_rng(0)
    features = random.normal(size=(4000, 121)).astype(np.float32)
    groups = deal(121, shared=7, seed=0)
    assert np.bincount(np.concatenate(groups)).tolist() == [1] * 7 + [3] + [1] * 113
    signs = [group[-1] for group in groups]
    target = (features[:, signs] > 0).sum(axis=1) + (features[:, 7] > 0) * (features[:, signs[0]] > 0)
    settings = {"eta": 0.3, "max_depth": 2}
    forest, _ = boost(
        Binned(features, groups), lambda output: (output - target, np.ones(4000)), 120, settings
    )
    assert np.abs(forest.predict(features) - target).mean() < 0.06


@pytest.mark.parametrize(
    ("name", "value"), [("Pulse", "120"), ("pulse", 120), ("PULSE ", " 120,0"), ("Pulse", ">= 120")]
)
def test_the_monitor_reads_names_and_values_as_a_file_would(model, name, value):
    spelled, plain, empty = Monitor(model, 0), Monitor(model, 0), Monitor(model, 0)
    for time in range(10, 16):
        spelled.measure(name, time, value)
        plain.measure("Pulse", time, 120.0)
    for missing in (None, pd.NA, np.nan, np.inf, "NA", ""):
        spelled.measure(name, 15.5, missing)
    assert spelled.forecast(16) == plain.forecast(16) != empty.forecast(16)


def test_the_monitor_refuses_a_number_that_could_be_either_of_two(model):
    with pytest.raises(TirpError, match="decimal or a thousands comma"):
        Monitor(model).measure("Pulse", 0, "1,200")


def test_following_on_keeps_known_ends_and_comes_before_preparing(model):
    ended = watched(1, 4)
    running = replace(ended, entities=ended.entities.assign(end=[10, np.nan, np.nan, np.nan]))
    forecast = model.predict(running.followed_to(50))
    assert forecast.groupby("SeriesID")["tc"].max()[["0", "2"]].tolist() == [10, 50]
    with pytest.raises(TirpError, match="as it was read"):
        model.prepare(running).followed_to(50)
