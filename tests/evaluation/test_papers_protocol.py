from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.studies import followed, forecast_of, study
from tirp_core.evaluation import evaluate
from tirp_core.files import read_forecast, read_intervals


def verdict(rows, event, threshold, tau, w):
    run = 0
    for tc, probability, time in rows:
        run = run + 1 if probability > threshold else 0
        if run == tau:
            return "TP" if abs(tc + time - event) <= w else "FP"
    return "TN" if np.isnan(event) else "FN"


def naive_areas(forecast, cohort, thresholds, tau, w):
    """AUROC, and AUPRC by steps and by trapezoids."""
    columns = ["tc", "probability", "time_to_event"]
    records = [forecast.loc[forecast["SeriesID"] == name, columns].to_numpy() for name in cohort.ids]
    roc, prc = [], []
    for threshold in thresholds:
        pairs = zip(records, cohort.entities["event_time"], strict=True)
        count = Counter(verdict(rows, event, threshold, tau, w) for rows, event in pairs)
        recall = count["TP"] / max(count["TP"] + count["FN"], 1)
        roc.append((count["FP"] / max(count["FP"] + count["TN"], 1), recall))
        prc.append((recall, count["TP"] / max(count["TP"] + count["FP"], 1)))
    best = dict(sorted(prc))
    auroc, auprc = (np.trapezoid(*np.array(sorted(points)).T[::-1]) for points in (roc, prc))
    return auroc, np.diff([0, *best]) @ list(best.values()), auprc


@pytest.mark.parametrize(("seed", "tau", "w"), [(0, 1, 3), (1, 2, 5), (2, 3, 1), (3, 10, 20), (4, 99, 5)])
def test_equal_to_the_protocol_in_words(seed, tau, w):
    cohort, forecast = study(seed, 40)
    every = naive_areas(forecast, cohort, [-1, *forecast["probability"].unique()], tau, w)
    ours = evaluate(forecast, cohort, tau=tau, w=w, resamples=20).papers_areas
    assert ours.loc[0, ["auroc", "auprc"]].tolist() == pytest.approx(every[:2])
    coarse = naive_areas(forecast, cohort, np.arange(-1, 11) / 10, tau, w)
    ours = evaluate(forecast, cohort, tau=tau, w=w, reference=True, resamples=0).papers_areas
    assert ours.loc[0, ["auroc", "auprc"]].tolist() == pytest.approx(coarse[::2])


def test_a_perfect_forecast_gets_1_and_random_scores_do_not_get_a_half():
    cohort = followed([60.0] * 200, [60.0] * 40 + [np.nan] * 160)
    forecast = forecast_of(
        cohort, lambda steps: {"probability": 1.0 * steps.labels(None), "time_to_event": steps.remaining}
    )
    row = evaluate(forecast, cohort, tau=2, w=1).papers.iloc[0]
    assert (row["auroc"], row["auprc"]) == (1, 1)
    assert 0.3 < row["random_auroc"] < 0.7
    cohort, forecast = study(size=300)
    row = evaluate(forecast, cohort, tau=2, w=2).papers.iloc[0]
    assert row["random_auroc"] < 0.35
    assert row["auroc_low"] < row["auroc"] < row["auroc_high"]


def test_the_reference_metrics_are_reproduced(real_data):
    folder = real_data / "authors-sample"
    cohort = read_intervals(folder / "sti_test.csv")
    forecast = read_forecast(folder / "expected/reference_predictions.csv", cohort)
    expected = pd.read_csv(folder / "expected/reference_metrics.csv")
    ours = evaluate(forecast, cohort, reference=True, resamples=0).papers_areas
    pd.testing.assert_frame_equal(ours[expected.columns], expected, check_dtype=False, rtol=1e-12)
