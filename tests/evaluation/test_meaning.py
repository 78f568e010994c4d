"""A forecast says in its columns what it means, and can be made at chosen moments."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.studies import followed, forecast_of, study
from tirp_core.cohort import Notice, TimeAxis, TimeGrid, build_cohort, fit_grid
from tirp_core.errors import TirpError
from tirp_core.evaluation import evaluate
from tirp_core.files import csv_bytes, read_forecast, write_table
from tirp_core.forecast.moments import steps_at
from tirp_core.forecast.table import forecast_info, forecast_notices
from tirp_core.metrics import alarm_counts


def in_ten_minutes(cohort):
    times = {name: 1.7e9 + cohort.entities[name] * 600 for name in ("event_time", "end")}
    return replace(
        cohort,
        entities=cohort.entities.assign(**times),
        intervals=cohort.intervals.assign(start=1.7e9, end=1.7e9 + 600),
        axis=TimeAxis(True),
    )


def copies(forecast, cohort, folder):
    yield forecast.merge(pd.DataFrame({"SeriesID": cohort.ids, "gap": range(len(cohort))}), on="SeriesID")
    yield pd.read_csv(io.StringIO(forecast.to_csv(index=False)))
    yield pd.read_csv(io.BytesIO(csv_bytes(forecast)))
    forecast.to_parquet(folder / "own.parquet")
    yield pd.read_parquet(folder / "own.parquet")
    for name in ("forecast.csv", "forecast.parquet"):
        write_table(forecast, folder / name)
        yield read_forecast(folder / name, cohort)


@pytest.mark.parametrize(
    ("dated", "meaning"),
    [
        (False, {"horizon": 5.0, "gap": 2.0, "aggregation": "learned"}),
        (False, {"horizon": None, "threshold": None}),
        (True, {"horizon": 3000.0, "calibrated": False, "aggregation": "mean"}),
    ],
)
def test_every_copy_means_the_same(dated, meaning, tmp_path):
    cohort, plain = study()
    cohort = in_ten_minutes(cohort) if dated else cohort
    forecast = forecast_of(cohort, lambda steps: {"probability": plain["probability"]}, **meaning)
    info, figures = forecast_info(forecast, cohort), evaluate(forecast, cohort, resamples=0).summary
    assert {name: getattr(info, name) for name in meaning} == meaning
    assert info.grid == fit_grid(cohort)
    for copy in copies(forecast, cohort, tmp_path):
        assert forecast_info(copy, cohort) == info
        pd.testing.assert_frame_equal(evaluate(copy, cohort, resamples=0).summary, figures)


def test_notices_survive_parquet(tmp_path):
    notice = Notice("overlap", "Trained on.", np.int64(3), ("events",))
    forecast = forecast_of(study()[0], lambda steps: {"probability": 0 * steps.tc}, notices=(notice,))
    forecast.to_parquet(tmp_path / "forecast.parquet")
    assert forecast_notices(pd.read_parquet(tmp_path / "forecast.parquet")) == [notice]


def test_evaluate_asks_when_it_cannot_tell():
    cohort, forecast = study()
    with pytest.raises(TirpError, match="how far ahead") as error:
        evaluate(forecast[["SeriesID", "tc", "probability"]], cohort)
    assert error.value.setting == "horizon"
    with pytest.raises(TirpError, match=r"horizon holds both 5\.0 and 9\.0"):
        evaluate(pd.concat([forecast[:50], forecast[50:].assign(horizon=9.0)]), cohort)
    with pytest.raises(TirpError, match="tc must hold date-times"):
        evaluate(forecast.assign(time_unit="hours"), in_ten_minutes(cohort))


def pairs(steps):
    return list(zip(steps.entity.tolist(), steps.tc.tolist(), strict=True))


def test_elapsed_moments_lie_within_the_record_and_before_the_event():
    cohort = followed([10.0, 6, 3], [np.nan, 6, np.nan])
    for at in ([6, 2.5], "2.5,6"):
        steps = steps_at(cohort, TimeGrid(), at)
        assert pairs(steps) == [(0, 2.5), (0, 6), (1, 2.5), (2, 2.5)]
        assert [notice.count for notice in steps.notices] == [2]
    for at, message in ((50, "None of these moments"), ("visit", "Or give 'visits'")):
        with pytest.raises(TirpError, match=message):
            steps_at(cohort, TimeGrid(), at)


def test_visits_are_just_after_each_new_data():
    measured = pd.DataFrame({"id": 1, "variable": ["a", "b", "a"], "time": [0, 0, 20], "value": 1.0})
    intervals = pd.DataFrame({"id": [1], "symbol": "x", "start": 4, "end": 9})
    steps = steps_at(build_cohort(intervals, measured), TimeGrid(1, 5), "visits")
    assert steps.tc.tolist() == [1, 5, 10, 21]


def test_a_meds_label_file_gives_the_moments(tmp_path):
    cohort = in_ten_minutes(followed([10.0, 6], [np.nan, 6]))
    times = pd.to_datetime(1.7e9 + np.array([900, 60, 60, 9000, 60]), unit="s")
    labels = pd.DataFrame({"subject_id": [1, 0, 0, 0, 7], "prediction_time": times, "boolean_value": True})
    labels.to_parquet(tmp_path / "labels.parquet")
    for at in (labels, tmp_path / "labels.parquet", str(tmp_path / "labels.parquet")):
        steps = steps_at(cohort, fit_grid(cohort), at)
        assert pairs(steps) == [(0, 1.7e9 + 60), (1, 1.7e9 + 900)]
        assert {n.kind: n.count for n in steps.notices} == {"other_moments": 1, "unscored_moments": 1}


def test_counts_for_many_thresholds_are_those_of_evaluate():
    cohort, forecast = study()
    thresholds = [0.0, 0.3, 0.6, 0.9]
    results = [evaluate(forecast, cohort, threshold=each, resamples=0) for each in thresholds]
    steps, scores = results[0].steps, results[0].columns["probability"]
    counts = alarm_counts(
        steps.entity, steps.tc, scores, steps.labels(5), thresholds, 5, steps.weights(5), 1.0 * cohort.is_case
    )
    assert counts.alarms.tolist() == [len(result.alarms.sounded) for result in results]
    assert counts.false_alarms.tolist() == [len(result.alarms.false) for result in results]
    assert counts.events_caught.tolist() == [len(result.alarms.catches) for result in results]
