import io
import shlex
import threading
from dataclasses import replace

import pandas as pd
import pytest

from tests.app.driver import Visitor
from tests.baselines.cohorts import tables
from tests.small_study import PATTERNS, intervals
from tirp_app.state.analyses import pattern_catalogue, pattern_profile
from tirp_app.state.workspace import TRAINING
from tirp_core import Aggregation, EventPredictor, build_cohort, evaluate, hold_out, load_model
from tirp_core.cli import main
from tirp_core.cohort import SymbolName, TimeAxis
from tirp_core.metrics import auroc

FILES = {"train": intervals(90), "patterns": PATTERNS}


@pytest.fixture
def visitor():
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=FILES["train"])
    visitor.upload("Patterns", patterns=FILES["patterns"])
    visitor.workspace.settings["train.horizon"] = "5"
    visitor.open("train")
    visitor.click("Train the model")
    return visitor


def figure(visitor, label):
    return visitor.widget("metric", label).value


def open_tab(visitor, page, name):
    visitor.workspace.settings[f"{page}.tab"] = name
    return visitor.open(page)


def as_uploaded(visitor, train):
    file = io.BytesIO()
    visitor.workspace.model.save(file)
    visitor.workspace.set_model(load_model(file), uploaded=True)
    visitor.workspace.set_data(train, visitor.workspace.test)


@pytest.mark.parametrize("page", ["evaluate", "tune", "patterns"])
def test_an_empty_page_says_what_to_do(page):
    visitor = Visitor()
    visitor.open(page)
    assert "needs data and a trained model" in visitor.text()


def test_evaluate_shows_the_librarys_figures_on_every_tab(visitor):
    expected = evaluate(visitor.workspace.results.forecast(), visitor.workspace.test)
    app = visitor.open("evaluate")
    assert figure(visitor, "AUROC") == f"{expected.measures['auroc'].value:.3f}"
    assert app.dataframe[0].value["Clock alone"].tolist() == expected.readable()["Clock alone"].tolist()
    assert "Events to judge by: only 9" in visitor.text()
    for name, charts in {"Ranking": 2, "Calibration": 2, "Alarms": 2, "Timing": 1}.items():
        assert len(open_tab(visitor, "evaluate", name).get("plotly_chart")) == charts
    assert len(open_tab(visitor, "evaluate", "Papers' protocol").dataframe[0].value) == 9

    open_tab(visitor, "evaluate", "Misses and false alarms")
    visitor.choose("number_input", "Alarm threshold", 1.0)
    assert figure(visitor, "Events caught") == "0%"
    test = visitor.workspace.test
    assert set(visitor.app.dataframe[0].value["SeriesID"]) == set(test.ids[test.is_case])
    visitor.choose("text_input", "Run lengths (tau), in steps", "two")
    assert "whole numbers" in visitor.text()


def test_evaluate_warns_of_training_entities_and_of_one_class(visitor):
    workspace = visitor.workspace
    workspace.set_data(workspace.train, workspace.train.take(~workspace.train.is_case))
    assert not open_tab(visitor, "evaluate", "Ranking").get("plotly_chart")
    assert figure(visitor, "AUROC") == "n/a"
    assert "trained on" in visitor.text() and "The event follows no step" in visitor.text()


def test_tuning_is_out_of_fold_and_can_be_pinned_and_applied(visitor):
    model = visitor.workspace.model
    visitor.open("tune")
    assert "The patterns were given" in visitor.text()
    assert f"risk above {model.threshold_:.3f}" in visitor.text()
    learned = figure(visitor, "AUROC")
    visitor.choose("selectbox", "Rule", "min")
    visitor.choose("number_input", "Smoothing (steps)", 3)
    how, tuning = Aggregation("min", smoothing=3), model.tuning()
    forecast = tuning.forecast(how)
    expected = auroc(evaluate(forecast, tuning.cohort).steps.labels(5), forecast["probability"])
    assert learned != figure(visitor, "AUROC") == f"{expected:.3f}"
    assert "not a calibrated risk" in visitor.text()

    visitor.click("Pin")
    visitor.refresh()
    pins = open_tab(visitor, "tune", "Pinned").dataframe[0].value.set_index("Measure")
    assert pins.loc["Setting"].tolist() == ["Learned", "Lowest, smoothed over 3"]
    assert pins.loc["AUROC", "The model"].startswith(learned)
    assert visitor.workspace.model is model

    visitor.click("Apply to the model")
    assert visitor.workspace.model.aggregation_ == how
    assert "Pin 1" in visitor.app.dataframe[0].value
    visitor.choose("selectbox", "Rule", "mean")
    visitor.click("Reset")
    assert visitor.widget("selectbox", "Rule").value == "min"
    assert not open_tab(visitor, "evaluate", "Calibration").get("plotly_chart")
    assert "The forecast is a score" in visitor.text()


def test_parameters_can_be_swept(visitor):
    open_tab(visitor, "tune", "Sweep")
    visitor.choose("selectbox", "Rule", "top_share")
    for parameter in ("rule", "weight", "top_share", "patterns", "smoothing", "threshold", "tau"):
        visitor.choose("selectbox", "Parameter to sweep", parameter)
        swept = visitor.app.dataframe[0].value
        assert swept.columns[0] == parameter and len(swept.iloc[:, 1:].drop_duplicates()) > 1
    assert open_tab(visitor, "tune", "Tau by w").get("plotly_chart")
    visitor.choose("text_input", "Tolerance (w)", "soon")
    assert "must be a positive number" in visitor.text()


def test_the_copied_code_and_command_train_the_tuned_model(visitor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / f"{name}.csv").write_text(text)
    visitor.open("tune")
    visitor.choose("selectbox", "Rule", "top_share")
    visitor.choose("selectbox", "Weights", "recency")
    visitor.choose("slider", "Top share", 0.5)
    visitor.choose("multiselect", "Or only these patterns", [2, 0])
    visitor.app.session_state["tune.code"] = True
    python, command = (block.value for block in visitor.run().code)
    visitor.click("Apply to the model")
    expected = visitor.workspace.model
    assert expected.aggregation_ == Aggregation("top_share", "recency", 0.5, (0, 2))

    names = {}
    exec(python, names)
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(command.replace("\\\n", ""))[1:])
    for model in (names["model"], load_model("model.tirp")):
        assert model.threshold_ == expected.threshold_
        pd.testing.assert_frame_equal(model.predict(names["test"]), visitor.workspace.results.forecast())


def test_an_uploaded_model_needs_its_own_training_data(visitor):
    train = visitor.workspace.train
    visitor.open("tune")
    before = figure(visitor, "AUROC")
    as_uploaded(visitor, None)
    visitor.open("tune")
    assert "upload the data that it was trained on" in visitor.text() and not visitor.app.metric
    assert visitor.open("patterns").get("plotly_chart")
    as_uploaded(visitor, train.take(range(40)))
    visitor.open("tune")
    assert "not the data that the model was trained on" in visitor.text()
    as_uploaded(visitor, train)
    visitor.open("tune")
    assert figure(visitor, "AUROC") == before


def test_a_model_of_the_whole_file_is_tuned_on_the_whole_file(visitor):
    workspace = visitor.workspace
    workspace.set_model(EventPredictor(workspace.patterns, horizon=5).fit(workspace.loaded.whole))
    as_uploaded(visitor, workspace.train)
    visitor.open("tune")
    assert "forecasts of 90 training entities" in visitor.text()
    visitor.app.session_state["tune.code"] = True
    assert "hold_out" not in visitor.run().code[0].value


def test_patterns_are_searched_and_their_names_stay_text(visitor):
    name = "![x](y) <b>(1"
    visitor.workspace.model.names_ |= {"1": SymbolName(name), "2": SymbolName("Symbol 2")}
    visitor.workspace.set_model(visitor.workspace.model)
    assert len(visitor.open("patterns").dataframe[0].value) == 3
    visitor.choose("text_input", "Search", "<B>(1, symbol 2")
    assert visitor.app.dataframe[0].value["pattern"].tolist() == [f"{name}, then Symbol 2, then Event"]
    assert not any("![x](y)" in text.value for text in visitor.app.markdown)
    charts = [chart.proto.spec for chart in visitor.app.get("plotly_chart")]
    assert len(charts) == 2 and "&lt;b&gt;(1" in charts[0]

    examples = open_tab(visitor, "patterns", "Example entities").dataframe[1].value
    assert examples["is_case"].sum() == visitor.workspace.train.is_case.sum()
    visitor.choose("text_input", "Search", "nothing like it")
    assert "No pattern matches" in visitor.text()


def test_every_tab_opens_on_dated_and_censored_data():
    spans, _, outcomes = tables(60, seed=1)
    spans[["start", "end"]] *= 3600
    outcomes[["event_time", "end"]] *= 3600
    outcomes["censored"] = outcomes["event_time"].isna() & (outcomes.index % 2 == 0)
    train, test = hold_out(build_cohort(spans, None, outcomes, axis=TimeAxis(dated=True)))
    visitor = Visitor()
    visitor.workspace.set_data(train, test)
    model = EventPredictor(horizon="5h", top=3, max_size=3)
    visitor.workspace.set_model(model.fit(train))
    tabs = {
        "patterns": ["Durations", "Example entities"],
        "tune": ["One entity", "Sweep", "Tau by w"],
        "evaluate": [
            "Summary",
            "Calibration",
            "Alarms",
            "Timing",
            "Misses and false alarms",
            "Papers' protocol",
        ],
    }
    for page, names in tabs.items():
        for name in names:
            app = open_tab(visitor, page, name)
            assert not app.error and (app.dataframe or app.get("plotly_chart"))
    assert "w (hours)" in app.dataframe[0].value and "lost to follow-up" in visitor.text()


def test_applying_a_setting_keeps_tau_and_w_and_waits_for_a_running_training(visitor):
    visitor.open("tune")
    visitor.choose("number_input", "Run (tau)", 4)
    visitor.choose("number_input", "Smoothing (steps)", 3)
    release = threading.Event()
    job = visitor.workspace.start(TRAINING, lambda _: release.wait(60))
    visitor.run()
    assert visitor.widget("button", "Apply to the model").disabled
    release.set()
    assert job.wait(60)
    visitor.run()
    visitor.click("Apply to the model")
    assert visitor.widget("number_input", "Run (tau)").value == 4
    visitor.open("train")
    assert "smoothed over 3" in visitor.text()


def test_a_patterns_supports_are_those_of_its_example_entities():
    results = Visitor(demo=True).workspace.results
    sizes = results.train.is_case.sum(), (~results.train.is_case).sum()
    for candidate, row in pattern_catalogue(results).head(8).iterrows():
        is_case = pattern_profile(results, candidate).examples["is_case"]
        assert row["case_support"] == pytest.approx(is_case.sum() / sizes[0])
        assert row["control_support"] == pytest.approx((~is_case).sum() / sizes[1])


@pytest.mark.parametrize("page", ["cohort", "timeline", "evaluate", "compare"])
def test_data_that_lacks_a_variable_of_the_model_is_pointed_out(page):
    visitor = Visitor(demo=True)
    test = visitor.workspace.test
    visitor.open(page)
    assert "this data lacks" not in visitor.text()
    fewer = replace(test, measurements=test.measurements[test.measurements["variable"] != "Lactate"])
    visitor.workspace.set_data(visitor.workspace.train, fewer)
    visitor.open(page)
    assert visitor.text().count("this data lacks: Lactate") == 1


@pytest.mark.parametrize("page", ["timeline", "patterns"])
def test_a_model_of_other_data_shows_no_numbers(page):
    visitor = Visitor(demo=True)
    visitor.workspace.set_model(visitor.workspace.model, uploaded=True)
    visitor.workspace.set_data(build_cohort(tables(20, 1)[0]), None)
    visitor.open(page)
    assert "None of this data's symbols" in visitor.text() and "Held by" not in visitor.text()
