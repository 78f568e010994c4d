import io
import json
import pickle
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tests import naive, studies
from tests.baselines import cohorts
from tests.baselines.cohorts import cohort_of
from tirp_core import (
    Aggregation,
    EventPredictor,
    Monitor,
    TirpError,
    build_cohort,
    load_model,
    read_intervals,
    read_raw,
)
from tirp_core.baselines import XGBoostForecaster
from tirp_core.cohort import TimeAxis
from tirp_core.evidence.base import Column
from tirp_core.evidence.symbols import SymbolEvidence

DATA = Path(__file__).parents[1] / "data"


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
            "aggregation": Aggregation("scorecard", smoothing=2),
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


def test_a_file_knows_only_its_whole_training_set_and_a_model_at_hand_each_entity():
    everyone = studies.unrelated_outcome(0, 32)
    train = everyone.take(range(30))
    model = EventPredictor(top=3, max_size=3).fit(train)
    assert model.trained_on(everyone).tolist() == [True] * 30 + [False] * 2
    loaded = load_model(io.BytesIO(saved(model)))
    assert loaded.trained_on(train).all() and not loaded.trained_on(train.take(range(29))).any()


def test_unrelated_entities_with_like_records_are_not_taken_for_trained_on():
    train, test = (read_raw(DATA / f"false_overlap_{split}.csv") for split in ("train", "test"))
    model = EventPredictor(aggregation="mean").fit(train)
    for one in (model, load_model(io.BytesIO(saved(model)))):
        assert one.trained_on(train).all() and not one.trained_on(test).any()


def numbers_in(content):
    """Every number of a model file, from its header's text and from its arrays."""
    parts = members(content)
    found = [float(text) for text in re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", parts.pop("model.json").decode())]
    return np.concatenate([found, *(np.load(io.BytesIO(part)).ravel() for part in parts.values())])


@pytest.mark.parametrize("first_number", [7_351_901, 73_519_010_000])
def test_neither_a_file_nor_a_pickle_holds_anything_of_one_entity(first_number):
    intervals, measurements, outcomes = cohorts.tables(60, seed=0)
    ids, numbers = outcomes["id"], first_number + np.arange(60.0) * (1 if first_number < 1e9 else 7_919)
    planted = pd.DataFrame(
        [
            *((name, "record number", 0, number, None) for name, number in zip(ids, numbers, strict=True)),
            (ids[0], "marker", 0.5, 987.654, None),
            (ids[1], "marker", 0.5, -876.543, None),
            (ids[2], "ward", 0.5, np.nan, "SECRET room"),
            (ids[3], "SECRET test", 1, 4.2, None),
        ],
        columns=measurements.columns,
    )
    intervals.loc[len(intervals)] = (ids[5], "SECRET note", 1, 3)
    tables = (intervals, pd.concat([measurements, planted]), outcomes.assign(group="SECRET " + ids))
    model = EventPredictor(horizon=5).fit(
        build_cohort(*(table.assign(id="SECRET" + table["id"]) for table in tables))
    )
    content, pickled = saved(model), pickle.dumps(model)
    assert not any(b"SECRET" in part for part in (*members(content).values(), pickled))
    values = np.array([*numbers, 987.654, -876.543])
    assert not np.isin(np.abs(values), np.abs(numbers_in(content))).any()
    assert not any(value.astype(order).tobytes() in pickled for value in values for order in ("<f8", ">f8"))


def test_a_pickle_and_a_clone_work_as_in_scikit_learn(learned, train, test):
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(learned)).predict(test), learned.predict(test))
    twin = clone(learned).set_params(top=3)
    assert not hasattr(twin, "grid_") and (twin.horizon, twin.top) == (5, 3)
    assert repr(EventPredictor(horizon=5, lines=8)) == "EventPredictor(horizon=5, lines=8)"
    assert clone(XGBoostForecaster(horizon=4)).horizon == 4
    with pytest.raises(TirpError, match="takes a cohort, not a DataFrame"):
        learned.predict(train.intervals)


def test_a_new_column_of_evidence_leaves_saved_models_as_they_were(learned, test, monkeypatch):
    content, columns = saved(learned), SymbolEvidence.columns.func
    fill = SymbolEvidence.fill
    monkeypatch.setattr(
        SymbolEvidence, "columns", property(lambda own: [Column("new", "all", "x"), *columns(own)])
    )
    monkeypatch.setattr(
        SymbolEvidence, "fill", lambda own, packed, steps, out: fill(own, packed, steps, out[:, 1:])
    )
    found = load_model(io.BytesIO(content)).predict(test)
    monkeypatch.undo()
    pd.testing.assert_frame_equal(found, learned.predict(test))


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
        if array.size and name != "clock.npy":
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


@pytest.mark.parametrize("kind", ["", "_learned", "_tuned", "_rule", "_xgboost", "_dated"])
def test_a_version_1_file_opens_forecasts_explains_and_saves_as_it_did(kind):
    """The files are synthetic, and must never be made again: users hold models like these."""
    model = load_model(DATA / f"version1{kind}.tirp")
    if kind:
        cohort = read_intervals(DATA / f"version1_{'dated_states' if kind == '_dated' else 'states'}.csv")
    else:
        cohort = read_raw(DATA / "version1_raw.csv", intervals=DATA / "version1_intervals.csv")
    expected = pd.read_csv(DATA / f"version1{kind}_forecast.csv").drop(columns=["SeriesID", "tc"])
    for one in (model, load_model(io.BytesIO(saved(model)))):
        forecast = one.predict(cohort)
        pd.testing.assert_frame_equal(forecast[expected.columns], expected, rtol=1e-5, check_dtype=False)
    why = model.explain(cohort, forecast["SeriesID"].iloc[-1], forecast["tc"].iloc[-1])
    assert why.probability == pytest.approx(expected["probability"].iloc[-1])
    assert why.baseline + why.contributions["contribution"].sum() == pytest.approx(why.total)


def test_a_saved_model_still_asks_for_the_zone_of_a_typed_time(tmp_path):
    cohort = replace(cohort_of("intervals", 30, seed=1), axis=TimeAxis(dated=True, converted=True))
    EventPredictor(horizon="5s", top=3).fit(cohort).save(tmp_path / "model.tirp")
    model = load_model(tmp_path / "model.tirp")
    assert "few_cases" in [notice.kind for notice in model.notices_]
    with pytest.raises(TirpError, match="needs its zone"):
        Monitor(model).forecast("2024-04-01 11:15")
