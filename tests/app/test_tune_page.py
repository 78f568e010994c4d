import shlex
import threading
from dataclasses import replace

import pandas as pd
import pytest

from tests.app.driver import FILES, dated_visitor, trained_visitor
from tirp_app.state.workspace import ENTITY_WORD, TRAINING
from tirp_core import Aggregation, EventPredictor, evaluate, load_model
from tirp_core.cli import main
from tirp_core.metrics import auroc
from tirp_core.views.sentences import percent

RATE = "Alarms an entity-day"


@pytest.fixture
def visitor():
    return trained_visitor()


def test_tuning_is_out_of_fold_and_can_be_pinned_and_applied(visitor):
    model = visitor.workspace.model
    visitor.open("tune")
    assert "The patterns were given" in visitor.text()
    assert f"risk above {percent(model.threshold_)}" in visitor.text()
    learned = visitor.figure("AUROC")
    visitor.choose("selectbox", "Forecast from", "min")
    visitor.choose("number_input", "Smoothing (steps)", 3)
    how, tuning = Aggregation("min", smoothing=3), model.tuning()
    forecast = tuning.forecast(how)
    expected = auroc(evaluate(forecast, tuning.cohort).steps.labels(5), forecast["probability"])
    assert learned != visitor.figure("AUROC") == f"{expected:.3f}"
    assert "not a calibrated risk" in visitor.text()

    visitor.click("Pin")
    visitor.refresh()
    pins = visitor.open_tab("tune", "Pinned").dataframe[0].value.set_index("Measure")
    assert pins.loc["Setting"].tolist() == ["Scorecard and finer detail", "Lowest, smoothed over 3"]
    assert pins.loc["AUROC", "The model"].startswith(learned)
    assert visitor.workspace.model is model

    visitor.click("Apply to the model")
    assert visitor.workspace.model.aggregation_ == how
    assert "Pin 1" in visitor.app.dataframe[0].value
    visitor.choose("selectbox", "Forecast from", "max")
    visitor.click("Apply to the model")
    visitor.click("Apply pin 1")
    assert visitor.workspace.model.aggregation_ == how
    visitor.choose("selectbox", "Forecast from", "mean")
    visitor.click("Reset")
    assert visitor.widget("selectbox", "Forecast from").value == "min"
    assert not visitor.open_tab("evaluate", "Calibration").get("plotly_chart")
    assert "The forecast is a score" in visitor.text()


def test_parameters_can_be_swept(visitor):
    visitor.open_tab("tune", "Sweep")
    visitor.choose("selectbox", "Forecast from", "top_share")
    for parameter in ("rule", "weight", "top_share", "patterns", "smoothing", "threshold", "tau"):
        visitor.choose("selectbox", "Parameter to sweep", parameter)
        swept = visitor.app.dataframe[0].value
        assert swept.columns[0] == parameter and len(swept.iloc[:, 1:].drop_duplicates()) > 1
    assert visitor.open_tab("tune", "Tau by w").get("plotly_chart")
    visitor.choose("text_input", "Tolerance (w)", "soon")
    assert "must be a positive number" in visitor.text()


def test_the_copied_code_and_command_train_the_tuned_model(visitor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / f"{name}.csv").write_text(text)
    visitor.open("tune")
    visitor.choose("selectbox", "Forecast from", "top_share")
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
    before = visitor.figure("AUROC")
    visitor.reopen_model(None)
    visitor.open("tune")
    assert "upload the data that it was trained on" in visitor.text() and not visitor.app.metric
    assert visitor.open("patterns").get("plotly_chart")
    visitor.reopen_model(train.take(range(40)))
    visitor.open("tune")
    assert "not the data that the model was trained on" in visitor.text()
    visitor.reopen_model(train)
    visitor.open("tune")
    assert visitor.figure("AUROC") == before


def test_a_model_of_the_whole_file_is_tuned_on_the_whole_file(visitor):
    workspace = visitor.workspace
    workspace.set_model(EventPredictor(workspace.patterns, horizon=5).fit(workspace.loaded.whole))
    visitor.reopen_model(workspace.train)
    visitor.open("tune")
    assert "Judged on 90 training entities" in visitor.text()
    visitor.app.session_state["tune.code"] = True
    assert "hold_out" not in visitor.run().code[0].value


def test_applying_a_setting_keeps_tau_and_w_and_waits_for_a_running_training(visitor):
    visitor.open("tune")
    visitor.choose("number_input", "Run length (tau)", 4)
    visitor.choose("number_input", "Smoothing (steps)", 3)
    release = threading.Event()
    job = visitor.workspace.start(TRAINING, lambda _: release.wait(60))
    visitor.run()
    assert visitor.widget("button", "Apply to the model").disabled
    release.set()
    assert job.wait(60)
    visitor.run()
    visitor.click("Apply to the model")
    assert visitor.widget("number_input", "Run length (tau)").value == 4
    visitor.open("train")
    assert "smoothed over 3" in visitor.text()


def test_every_tab_opens_on_dated_and_censored_data():
    visitor = dated_visitor()
    for name in ["Alarms", "One record", "Sweep", "Tau by w"]:
        app = visitor.open_tab("tune", name)
        assert not app.error and (app.dataframe or app.get("plotly_chart"))


def test_a_records_outcome_waits_for_reveal(visitor):
    tuning = visitor.workspace.model.tuning()
    visitor.open_tab("tune", "One record")
    visitor.choose("selectbox", "Entity", tuning.cohort.ids[tuning.cohort.is_case][0])

    def shown():
        return visitor.app.get("plotly_chart")[0].proto.spec + "".join(
            visitor.widget("selectbox", "Entity").options
        )

    assert '"Event"' not in shown() and "· event" not in shown()
    visitor.choose("toggle", "Reveal outcome", True)
    assert '"Event"' in shown() and "· event" in shown()


def test_the_alarm_is_set_in_the_users_terms():
    visitor = dated_visitor()
    visitor.open("tune")
    visitor.choose("selectbox", "Alarm", "catch")
    visitor.choose("number_input", "Events to catch (%)", 95.0)
    assert int(visitor.figure("Events caught").rstrip("%")) >= 95
    often = float(visitor.figure(RATE))
    visitor.choose("selectbox", "Alarm", "alarm_rate")
    visitor.choose("number_input", RATE, often / 2)
    assert 0 < float(visitor.figure(RATE)) <= often / 2 + 0.005
    visitor.click("Apply to the model")
    assert visitor.workspace.model.aggregation_.alarm_rate == often / 2
    assert visitor.widget("button", "Apply to the model").disabled


def test_a_reopened_tuned_model_can_go_back_to_every_forecast_that_it_offers(visitor):
    visitor.open("tune")
    visitor.choose("selectbox", "Forecast from", "max")
    visitor.click("Apply to the model")
    visitor.reopen_model(visitor.workspace.train)
    visitor.open("tune")
    visitor.choose("selectbox", "Forecast from", "learned")
    visitor.click("Apply to the model")
    assert not visitor.app.error and visitor.workspace.model.scorecard_.lines


def test_copy_holds_out_as_the_data_page_does(visitor):
    loaded = visitor.workspace.loaded
    visitor.workspace.loaded = replace(loaded, study=replace(loaded.study, split_by="time"))
    visitor.open("tune")
    visitor.app.session_state["tune.code"] = True
    python, command = (block.value for block in visitor.run().code)
    assert "by='time'" in python and "--split-by time" in command


def test_pinned_figures_use_the_visitors_word_for_an_entity():
    visitor = dated_visitor()
    visitor.workspace.settings[ENTITY_WORD] = "patient"
    visitor.open_tab("tune", "Pinned")
    assert "Alarms a patient-day" in visitor.click("Pin").dataframe[0].value["Measure"].tolist()
