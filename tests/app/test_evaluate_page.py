import json

import pytest

from tests.app.driver import Visitor, dated_visitor, trained_visitor
from tirp_app.state.workspace import ENTITY_WORD, EVENT_WORD
from tirp_core import evaluate
from tirp_core.evaluation.tuner import Trial


@pytest.fixture
def visitor():
    return trained_visitor()


def test_evaluate_shows_the_librarys_figures_on_every_tab(visitor):
    expected = evaluate(visitor.workspace.results.forecast(), visitor.workspace.test)
    app = visitor.open("evaluate")
    assert visitor.figure("AUROC") == f"{expected.measures['auroc'].value:.3f}"
    assert app.dataframe[0].value["Clock alone"].tolist() == expected.readable()["Clock alone"].tolist()
    assert "Events to judge by: only 9" in visitor.text()
    for name, charts in {"Ranking": 2, "Calibration": 2, "Alarms": 2, "Over time": 4}.items():
        assert len(visitor.open_tab("evaluate", name).get("plotly_chart")) == charts
    assert len(visitor.open_tab("evaluate", "All figures").dataframe) == 1
    visitor.choose("toggle", "Show the papers' tau and w table", True)
    assert len(visitor.app.dataframe[0].value) == 9

    visitor.open_tab("evaluate", "Who was missed")
    visitor.choose("number_input", "Alarm threshold", 1.0)
    assert visitor.figure("Events caught") == "0%"
    test = visitor.workspace.test
    assert set(visitor.app.dataframe[0].value["SeriesID"]) == set(test.ids[test.is_case])
    visitor.choose("text_input", "Run lengths (tau), in steps", "two")
    assert "whole numbers" in visitor.text()


def test_evaluate_warns_of_training_entities_and_of_one_class(visitor):
    workspace = visitor.workspace
    workspace.set_data(workspace.train, workspace.train.take(~workspace.train.is_case))
    assert not visitor.open_tab("evaluate", "Ranking").get("plotly_chart")
    assert visitor.figure("AUROC") == "n/a"
    assert "trained on" in visitor.text() and "The event follows no step" in visitor.text()


def test_every_tab_opens_on_dated_and_censored_data():
    visitor = dated_visitor()
    visitor.workspace.settings["evaluate.papers"] = True
    for name in ["Calibration", "Alarms", "Over time", "Subgroups", "Who was missed", "All figures"]:
        app = visitor.open_tab("evaluate", name)
        assert not app.error and (app.dataframe or app.get("plotly_chart"))
    assert "w (hours)" in app.dataframe[0].value and "weighted for that" in visitor.text()


def test_measures_and_axes_are_in_the_visitors_words():
    visitor = dated_visitor()
    visitor.workspace.settings |= {ENTITY_WORD: "engine", EVENT_WORD: "<b>failure"}
    assert "Alarms an engine-day" in visitor.open("evaluate").dataframe[0].value["Measure"].tolist()
    spec = visitor.open_tab("evaluate", "Calibration").get("plotly_chart")[0].proto.spec
    assert json.loads(spec)["layout"]["yaxis"]["title"]["text"] == "How often &lt;b&gt;failure followed"


def test_cross_validation_judges_every_entity(visitor):
    visitor.workspace.settings["evaluate.source"] = "Cross-validation"
    assert not visitor.open("evaluate").metric
    visitor.click("Cross-validate")
    assert f"Cross-validation: {len(visitor.workspace.loaded.whole)} entities" in visitor.text()


def test_another_horizon_and_chosen_moments(visitor):
    visitor.open("evaluate")
    visitor.choose("text_input", "Judge by the horizon", "10")
    visitor.choose("text_input", "Judge only at", "20, 25, 30")
    model, test = visitor.workspace.model, visitor.workspace.test
    expected = evaluate(model.predict(test, within=10, at=[20, 25, 30]), test, horizon=10)
    assert visitor.figure("AUROC") == f"{expected.measures['auroc'].value:.3f}"
    visitor.choose("text_input", "Judge only at", "../moments.csv")
    assert "not a file's name" in visitor.text()


def test_recalibration_can_be_undone():
    visitor = Visitor(demo=True)
    trained = visitor.workspace.model
    visitor.workspace.pins.append(Trial(tau=4))
    assert len(visitor.open_tab("evaluate", "What it learnt").get("plotly_chart")) == 3
    visitor.open_tab("evaluate", "Another site")
    assert "No input differs much" in visitor.text()
    visitor.click("Recalibrate on the test data")
    assert visitor.workspace.model is not trained and visitor.figure("Observed over expected") == "1.00"
    assert "recalibrated on these" in visitor.text() and visitor.workspace.pins == [Trial(tau=4)]
    assert "Recalibrate on the test data" not in [button.label for button in visitor.app.button]
    visitor.workspace.undo()
    assert visitor.workspace.model is trained


def test_counts_of_events_are_told_apart_from_shares_that_allow_for_censoring(visitor):
    censored = dated_visitor()
    for one in (visitor, censored):
        one.open_tab("evaluate", "Who was missed")
    assert "plain counts" in censored.text() and "plain counts" not in visitor.text()
