import json
from dataclasses import replace

import numpy as np
import pytest

from tests.baselines.cohorts import HORIZON, cohort_of, tables
from tirp_core import EventPredictor, TirpError, build_cohort, compare, evaluate, experiment
from tirp_core.baselines import ClockForecaster
from tirp_core.cohort import TimeAxis, assign_folds
from tirp_core.evaluation import Estimate
from tirp_core.evaluation.comparison.results import RANKING
from tirp_core.metrics import auroc
from tirp_core.views.comparison import curve_charts, difference_chart, entity_charts

TRAIN, TEST = cohort_of("intervals", 80, seed=1), cohort_of("intervals", 70, seed=2)


def ours(**settings):
    return EventPredictor(**{"horizon": HORIZON, "top": 5} | settings)


@pytest.fixture(scope="module")
def plain():
    return compare(TRAIN, TEST, ours(), baselines=["clock", "markov"])


def with_forecast(table):
    return compare(TRAIN, TEST, ours(), baselines=[], others={"theirs": table})


def test_figures_are_those_of_each_model_evaluated_alone(plain):
    figures = json.loads(json.dumps(plain.to_dict(), allow_nan=False))
    for name, model in {"tirp": ours(), "clock": ClockForecaster(horizon=HORIZON)}.items():
        alone = evaluate(model.fit(TRAIN).predict(TEST), TEST).measures
        for key in ("auroc", "average_precision", "same_time_auroc", "brier", "time_error"):
            found = [figures[name][key + suffix] for suffix in ("", "_low", "_high")]
            assert found == pytest.approx([alone[key].value, alone[key].low, alone[key].high])
    assert figures["clock"]["auroc_difference"] == pytest.approx(
        figures["clock"]["auroc"] - figures["tirp"]["auroc"]
    )
    assert figures["clock"]["same_time_auroc"] == pytest.approx(0.5)
    assert figures["tirp"]["training_seconds"] > 0
    assert (
        plain.verdict[-1]
        == "tirp beats markov and clock: higher AUROC, average precision and same-time AUROC."
    )


def test_differences_are_paired(plain):
    twin = with_forecast(plain.runs["tirp"].forecast.sample(frac=1, random_state=0))
    gap = twin.differences["theirs"]["auroc"]
    assert (gap.value, gap.low, gap.high) == (0, 0, 0)
    assert twin.verdict == ["On no measure is tirp clearly different from theirs."]


def test_a_winning_rival_is_named_first(plain):
    oracle = plain.runs["clock"].forecast.assign(probability=plain.steps.labels(HORIZON) * 1.0)
    result = with_forecast(oracle)
    assert result.winners == ["theirs"]
    assert result.verdict[0].startswith("theirs beats tirp: higher AUROC by 0.")
    assert result.summary["Model"].tolist() == ["theirs", "tirp"]


def test_each_side_is_credited_with_the_measures_that_it_wins(plain):
    def verdict(gaps):
        own = plain.measures["tirp"]
        theirs = {name: Estimate(own[name].draws + gap) for name, gap in zip(RANKING, gaps, strict=True)}
        return replace(plain, measures={"tirp": own, "theirs": theirs}).verdict

    assert verdict([0, -0.1, 0]) == ["tirp beats theirs: higher average precision."]
    assert verdict([-0.1, 0, 0.1]) == [
        "theirs beats tirp: higher same-time AUROC by 0.100 (0.100 to 0.100).",
        "tirp beats theirs: higher AUROC.",
    ]


def test_steps_that_a_forecast_skips_are_still_scored(plain):
    whole = plain.runs["markov"].forecast
    given = whole["tc"] % 3 == 0
    result = with_forecast(whole[given])
    expected = whole["probability"].where(given).groupby(whole["SeriesID"]).ffill().fillna(0)
    assert result.columns["theirs"]["probability"].tolist() == expected.tolist()
    assert result.measures["theirs"]["auroc"].value == pytest.approx(
        auroc(plain.steps.labels(HORIZON), expected)
    )
    assert sum(n.count for n in result.notices if n.kind in ("carried", "unforecast")) == (~given).sum()


class Broken(ClockForecaster):
    def _fit(self, cohort, steps, progress):
        raise ZeroDivisionError("no luck")


def test_a_model_that_fails_does_not_sink_the_rest(plain):
    others = {"broken": Broken(), "odds": plain.runs["clock"].forecast.assign(probability=2.0)}
    result = compare(TRAIN, TEST, ours(top=0), baselines=["clock"], others=others)
    assert result.ranked == ["clock"]
    assert result.failures.keys() == {"tirp", "broken", "odds"}
    assert result.to_dict()["broken"]["auroc"] is None
    assert "broken gave no forecast. ZeroDivisionError: no luck" in str(result)


def test_a_mistake_that_stops_every_model_is_raised():
    with pytest.raises(TirpError, match="No training entity has the event"):
        compare(TRAIN.take(~TRAIN.is_case), TEST, baselines=["clock"])
    with pytest.raises(TirpError, match="no comparison model 'lstm'"):
        compare(TRAIN, TEST, baselines=["lstm"])


def test_a_callback_that_raises_cancels_everything():
    stages = []

    def cancel(stage, done):
        stages.append(stage)
        if stage.startswith("markov: Counting"):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        compare(TRAIN, TEST, ours(), baselines=["markov", "clock"], progress=cancel)
    assert not any(stage.startswith("clock") for stage in stages)


def test_one_class_gives_a_message_and_no_verdict():
    result = compare(TRAIN, TEST.take(~TEST.is_case), ours(), baselines=["clock"])
    assert "one_class" in [notice.kind for notice in result.notices]
    assert result.verdict[0].startswith("There is no verdict")
    assert len(curve_charts(result)[0].data) == 2


def test_a_trained_model_is_used_as_it_is_and_sets_the_steps():
    model = ours(step=2).fit(TRAIN)
    model.step = None
    result = compare(TRAIN, TEST, model, baselines=["clock"], retrain=False)
    assert result.runs["clock"].forecast["tc"].equals(model.predict(TEST)["tc"])
    assert result.to_dict()["tirp"]["training_seconds"] is None


def test_charts_show_the_forecasts_and_keep_the_outcome_and_markup_out(plain):
    entity = TEST.ids[TEST.is_case][0]
    own = plain.runs["markov"].forecast.query("SeriesID == @entity")
    risk, timing = entity_charts(plain, entity, reveal=False)
    assert next(risk.select_traces({"name": "markov"})).y.tolist() == own["probability"].tolist()
    band = [trace.y.tolist() for trace in timing.select_traces({"legendgroup": "markov"})][:2]
    assert band == [own["time_low"].tolist(), own["time_high"].tolist()]
    assert not risk.layout.shapes and "True time" not in timing.to_json()
    assert "True time" in entity_charts(plain, entity)[1].to_json()
    marked = compare(TRAIN, TEST, ours(), baselines=[], others={"<b>x": plain.runs["clock"].forecast})
    assert difference_chart(marked).data[0].y == ("&lt;b&gt;x",)


def test_date_times_compare_as_plain_numbers_do(plain):
    def dated(entities, seed):
        intervals, _, outcomes = tables(entities, seed)
        intervals[["start", "end"]] = 1.7e9 + 3_600 * intervals[["start", "end"]]
        outcomes["event_time"] = 1.7e9 + 3_600 * outcomes["event_time"]
        return build_cohort(intervals, None, outcomes.drop(columns="end"), axis=TimeAxis(dated=True))

    result = compare(dated(80, 1), dated(70, 2), ours(horizon="5h"), baselines=["markov"])
    assert result.measures["markov"]["auroc"].value == pytest.approx(plain.measures["markov"]["auroc"].value)
    markov = result.to_dict()["markov"]
    assert markov["time_unit"] == "hours"
    assert markov["time_error"] == pytest.approx(plain.measures["markov"]["time_error"].value)
    assert "Event" in entity_charts(result, "2-0")[0].to_json()


def test_an_experiment_scores_each_setting_on_the_same_folds():
    grid = {"aggregation": ["mean", "max"], "horizon": [3, 8]}
    result = experiment(TRAIN, ours(), grid, baselines=["clock"], folds=2)
    scores = result.table.set_index(["setting", "model", "fold"])["auroc"]
    assert len(scores) == 4 * 2 * 2
    held = assign_folds(TRAIN, 2) == 1
    for name, model in {
        "tirp": ours(aggregation="max", horizon=8),
        "clock": ClockForecaster(horizon=8),
    }.items():
        alone = evaluate(
            model.fit(TRAIN.take(~held)).predict(TRAIN.take(held)), TRAIN.take(held), resamples=0
        )
        assert scores["aggregation=max, horizon=8", name, 2] == pytest.approx(alone.measures["auroc"].value)
    mean = result.to_dict()["aggregation=max, horizon=8"]["tirp"]["auroc"]
    assert mean == pytest.approx(np.mean([scores["aggregation=max, horizon=8", "tirp", k] for k in (1, 2)]))


def test_an_experiments_mistakes_are_named():
    with pytest.raises(TirpError, match="no setting 'depth'"):
        experiment(TRAIN, grid={"depth": [1]})
    with pytest.raises(TirpError, match="from 2 folds"):
        experiment(TRAIN, folds=1)
