import numpy as np
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from tests.evaluation.studies import forecast_of, study
from tirp_core.evaluation import Bootstrap, evaluate
from tirp_core.metrics import calibration_line, same_time_auroc


def test_each_draw_is_the_measure_on_repeated_entities():
    cohort, forecast = study(size=300)
    result = evaluate(forecast, cohort, resamples=4)
    for draw, counts in enumerate(result.bootstrap.counts):
        rows = np.repeat(np.arange(len(forecast)), counts[cohort.groups[result.steps.entity]])
        given = result.steps.labels(5)[rows], forecast["probability"].to_numpy()[rows]
        figures = {name: figure.draws[draw] for name, figure in result.measures.items()}
        assert figures["auroc"] == pytest.approx(roc_auc_score(*given))
        assert figures["average_precision"] == pytest.approx(average_precision_score(*given))
        assert figures["brier"] == pytest.approx(brier_score_loss(*given))
        assert figures["same_time_auroc"] == pytest.approx(
            same_time_auroc(*given, result.steps.elapsed[rows])
        )
        assert figures["calibration_slope"] == pytest.approx(calibration_line(*given)[1], rel=0.02)


@pytest.mark.parametrize("size", [0, 1, 6, 7])
def test_the_median_of_each_draw(size):
    values, bootstrap = np.random.default_rng(size).random(size), Bootstrap(np.arange(8), 30)
    repeated = [np.repeat(values, counts[:size]) for counts in bootstrap.counts]
    expected = [np.median(own) if len(own) else np.nan for own in repeated]
    np.testing.assert_allclose(bootstrap.median(np.arange(size), values, np.ones(size)).draws, expected)


def test_intervals_hold_the_truth_about_95_times_in_100():
    rng, bootstrap, entity = (
        np.random.default_rng(0),
        Bootstrap(np.arange(100)),
        np.repeat(np.arange(100), 20),
    )
    means = [bootstrap.mean(entity, rng.normal(size=100)[entity], np.ones(2000)) for _ in range(300)]
    assert 0.9 < np.mean([mean.low < 0 < mean.high for mean in means]) < 0.99


def test_copies_within_a_group_do_not_narrow_an_interval():
    values = np.repeat(np.random.default_rng(0).normal(size=50), 9)
    alone, grouped = (
        Bootstrap(groups).mean(np.arange(450), values, np.ones(450))
        for groups in (np.arange(450), np.arange(450) // 9)
    )
    assert (grouped.high - grouped.low) / (alone.high - alone.low) == pytest.approx(3, rel=0.2)
    cohort, forecast = study(group=[f"p{index // 3}" for index in range(60)])
    result = evaluate(forecast, cohort)
    assert result.bootstrap.counts.shape == (501, 20)
    assert "resamples of groups" in result.describe()


def test_what_patterns_add_is_a_paired_difference():
    cohort, _ = study(size=200)
    rng = np.random.default_rng(1)

    def columns(steps):
        base = 0.1 * steps.labels(5) + 0.8 * rng.random(len(steps))
        return {"probability": base + 0.01 * steps.labels(5), "intervals_probability": base}

    result = evaluate(forecast_of(cohort, columns), cohort)
    gain, ours, theirs = (
        part["auroc"] for part in (result.patterns_add, result.measures, result.without_patterns)
    )
    assert gain.value == pytest.approx(ours.value - theirs.value)
    assert ours.low < theirs.high
    assert gain.low > 0
