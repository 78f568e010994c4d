import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import naive, studies
from tests.baselines.cohorts import cohort_of
from tirp_core import Aggregation, EventPredictor, Monitor, TirpError, load_model, read_raw
from tirp_core.cohort import TimeAxis


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "xgboost", "aggregation": "mean"},
        {"model": "scpm", "aggregation": Aggregation("top_share", "score"), "max_gap": 6},
        {
            "aggregation": Aggregation(smoothing=2, patterns=(0, 1)),
            "distribution": "weibull",
            "patterns": None,
        },
    ],
)
def test_the_same_input_gives_the_same_file_and_it_forecasts_the_same(train, test, patterns, settings):
    model, twin = (
        EventPredictor(**{"patterns": patterns, "horizon": 5, "top": 4} | settings).fit(train)
        for _ in range(2)
    )
    assert saved(model) == saved(twin)
    loaded = load_model(io.BytesIO(saved(model)))
    pd.testing.assert_frame_equal(loaded.predict(test), model.predict(test), check_exact=True)
    assert saved(loaded) == saved(model)
    pd.testing.assert_frame_equal(
        *(one.tuning(train).forecast(model.aggregation_) for one in (loaded, model))
    )


def test_tuning_a_loaded_model_needs_its_own_training_data(learned):
    loaded = load_model(io.BytesIO(saved(learned)))
    with pytest.raises(TirpError, match="holds no training data"):
        loaded.tuning()
    with pytest.raises(TirpError, match="not the data"):
        loaded.tuning(naive.random_cohort(5, entities=40, span=20))


def test_training_entities_are_recognised_by_record_and_no_id_is_stored():
    everyone = studies.unrelated_outcome(0, 32)
    train = everyone.take(range(30))
    train.entities["id"] = train.entities["group"] = "patient-" + train.entities["id"]
    content = saved(EventPredictor(top=3, max_size=3).fit(train))
    assert not any(b"patient" in part for part in members(content).values())
    model = load_model(io.BytesIO(content))
    assert model.trained_on(everyone).tolist() == [True] * 30 + [False] * 2
    assert not model.trained_on(studies.unrelated_outcome(1, 30)).any()


def test_a_newer_file_says_so(learned):
    parts = members(saved(learned))
    parts["model.json"] = json.dumps(json.loads(parts["model.json"]) | {"version": 99})
    with pytest.raises(TirpError, match=r"newer .* version 99"):
        load_model(zipped(parts))


def test_cut_and_corrupted_files_are_refused(learned):
    content, rng = saved(learned), np.random.default_rng(0)
    for cut in rng.integers(len(content), size=20):
        with pytest.raises(TirpError, match="damaged"):
            load_model(io.BytesIO(content[:cut]))
    with pytest.raises(TirpError, match="damaged"):
        load_model(io.BytesIO(content[:100] + bytes(20) + content[120:]))


def test_no_array_may_be_pickled_misshapen_or_point_outside_its_table(train, patterns):
    parts = members(saved(EventPredictor(patterns, model="xgboost", top=2).fit(train)))
    for name in parts.keys() - {"model.json"}:
        array = np.load(io.BytesIO(parts[name]))
        wrong = [array.astype(object), array[..., None], array.astype(np.complex128)]
        if array.dtype == np.int32:
            wrong += [array + 10**6, array - 10**6]
        if array.size and name not in ("fingerprints.npy", "clock.npy"):
            wrong += [array[..., 1:]]
        for content in map(npy, wrong):
            with pytest.raises(TirpError, match="damaged"):
                load_model(zipped(parts | {name: content}))


def test_any_header_value_is_refused_or_harmless(learned, test):
    parts = members(saved(learned))
    header, refused = json.loads(parts["model.json"]), 0
    for key in header:
        for value in (None, -1, 0, 10**30, "x", [], [[]], {}, [10**9], float("nan")):
            try:
                load_model(zipped(parts | {"model.json": json.dumps(header | {key: value})})).predict(test)
            except TirpError:
                refused += 1
    assert refused > 8 * len(header)


def test_an_interrupted_save_leaves_the_old_file(learned, tmp_path, monkeypatch):
    path = tmp_path / "model.tirp"
    learned.save(path)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(np, "save", interrupt)
        learned.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == saved(learned)


def test_a_version_1_file_opens_and_forecasts_as_it_did():
    """The files are synthetic, and must never be made again: users hold models like this one."""
    folder = Path(__file__).parents[1] / "data"
    model = load_model(folder / "version1.tirp")
    cohort = read_raw(folder / "version1_raw.csv", intervals=folder / "version1_intervals.csv")
    expected = pd.read_csv(folder / "version1_forecast.csv", dtype={"SeriesID": "str"})
    pd.testing.assert_frame_equal(model.predict(cohort)[expected.columns], expected, rtol=1e-5)


def test_a_saved_model_still_asks_for_the_zone_of_a_typed_time(tmp_path):
    cohort = replace(cohort_of("intervals", 30, seed=1), axis=TimeAxis(dated=True, converted=True))
    EventPredictor(horizon="5s", top=3).fit(cohort).save(tmp_path / "model.tirp")
    model = load_model(tmp_path / "model.tirp")
    assert "few_cases" in [notice.kind for notice in model.notices_]
    with pytest.raises(TirpError, match="needs its zone"):
        Monitor(model).forecast("2024-04-01 11:15")
