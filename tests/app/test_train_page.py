import io
import threading

import pandas as pd
import pytest

from tests.app.driver import Visitor
from tests.small_study import PATTERNS, intervals
from tirp_app.state import analyses
from tirp_app.state.workspace import TRAINING
from tirp_core.evaluation import tuner
from tirp_core.model import EventPredictor


def on_train_page(**options):
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=intervals(**options))
    visitor.upload("Patterns", patterns=PATTERNS)
    visitor.open("train")
    return visitor


@pytest.fixture
def trained():
    visitor = on_train_page()
    visitor.choose("text_input", "Horizon", "5")
    visitor.click("Train the model")
    return visitor


def test_the_page_trains_the_librarys_default_model(trained):
    workspace = trained.workspace
    assert workspace.results.has_forecast("test")
    expected = EventPredictor(workspace.patterns, horizon=5).fit(workspace.train).predict(workspace.test)
    pd.testing.assert_frame_equal(workspace.results.forecast(), expected)
    assert "within 5 time units, at steps of 1 time unit" in trained.text()


def test_settings_reach_the_model_and_survive_a_page_switch_and_a_refresh(trained):
    trained.choose("selectbox", "Completion model", "scpm")
    trained.choose("selectbox", "Patterns", "Mined from the training cases")
    trained.choose("number_input", "Patterns to keep", None)
    trained.choose("selectbox", "Method", "max")
    trained.choose("number_input", "Minimum support", 0.5)
    trained.choose("text_input", "Step", "2")
    trained.open("data")
    trained.refresh()
    trained.open("train")
    trained.click("Train the model")
    model = trained.workspace.model
    assert (model.model, model.patterns, model.top, model.min_support) == ("scpm", None, "all", 0.5)
    assert (model.horizon_, model.grid_.step, model.aggregation_.rule) == (5, 2, "max")
    assert "not a risk" in trained.text()


def test_a_change_is_kept_even_if_its_callback_never_ran(trained):
    trained.app.session_state["train.horizon"] = "7"
    trained.run()
    assert trained.workspace.settings["train.horizon"] == "7"


def test_training_works_out_what_the_pages_open_with(trained, monkeypatch):
    for name in ("board", "catalogue", "profile_pattern", "evaluate", "Tuner"):
        monkeypatch.delattr(analyses, name)
    monkeypatch.delattr(tuner, "evaluate")
    for page, shown in {
        "cohort": "dataframe",
        "patterns": "plotly_chart",
        "tune": "metric",
        "evaluate": "metric",
    }.items():
        assert trained.open(page).main.get(shown)


def test_a_fault_in_a_pages_work_does_not_lose_the_model(monkeypatch):
    monkeypatch.delattr(analyses, "board")
    visitor = on_train_page()
    visitor.click("Train the model")
    assert "The model is ready" in visitor.text()


def test_a_horizon_is_proposed_when_every_entity_has_the_event():
    visitor = on_train_page(every=1)
    visitor.click("Train the model")
    proposal = visitor.workspace.jobs[TRAINING].error.proposal
    assert "--horizon" not in visitor.text()
    visitor.click(f"Train with a horizon of {proposal}")
    assert visitor.workspace.model.horizon_ == float(proposal)
    assert visitor.widget("text_input", "Horizon").value == proposal


def test_failed_training_leaves_the_model_in_use(trained):
    model = trained.workspace.model
    trained.choose("text_input", "Maximum gap", "soon")
    trained.click("Train the model")
    assert "not 'soon'" in trained.text() and trained.workspace.model is model


def test_cancelled_training_leaves_the_model_in_use(trained, monkeypatch):
    def fit(self, cohort, progress):
        while not threading.Event().wait(0.01):
            progress("Fitting", 0.5)

    model = trained.workspace.model
    monkeypatch.setattr(EventPredictor, "fit", fit)
    trained.widget("button", "Train the model").click()
    trained.run()
    assert "The model in use for now" in trained.text()
    trained.click("Cancel")
    assert "Training was cancelled" in trained.text() and trained.workspace.model is model


def test_a_saved_model_works_with_test_data_alone(trained):
    trained.workspace.model.save(file := io.BytesIO())
    other = Visitor()
    other.open("train")
    other.upload("Open a saved model", model=file.getvalue())
    other.open("data")
    other.upload("Test data", test=intervals(10, seed=1))
    other.open("cohort")
    assert other.workspace.train is None and len(other.app.dataframe[0].value) == 10
    expected = trained.workspace.model.predict(other.workspace.test)
    pd.testing.assert_frame_equal(other.workspace.results.forecast(), expected)


def test_a_damaged_model_file_replaces_nothing(trained):
    model = trained.workspace.model
    model.save(file := io.BytesIO())
    trained.upload("Open a saved model", model=file.getvalue()[:-100])
    assert "damaged or cut short" in trained.text() and trained.workspace.model is model


@pytest.mark.parametrize("held_out", [0, 20])
def test_a_saved_models_training_file_is_split_as_it_was_for_the_model(trained, held_out):
    trained.open("data")
    trained.choose("slider", "Share of the training file held out", held_out)
    trained.open("train")
    trained.click("Train the model")
    trained.workspace.model.save(file := io.BytesIO())
    other = Visitor()
    other.open("train")
    other.upload("Open a saved model", model=file.getvalue())
    other.open("data")
    other.upload("Training data", train=intervals())
    assert other.workspace.train.ids.equals(trained.workspace.train.ids)
