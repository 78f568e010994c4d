import pytest

from tests.app.driver import Visitor
from tests.baselines.cohorts import HORIZON, cohort_of
from tirp_core import EventPredictor, compare, evaluate
from tirp_core.baselines import sequences
from tirp_core.files import csv_bytes
from tirp_core.views.scorecard import scorecard_sheet

TRAIN, TEST = cohort_of("intervals", 60, seed=1), cohort_of("intervals", 60, seed=2)


@pytest.fixture
def visitor():
    visitor = Visitor()
    visitor.workspace.set_data(TRAIN, TEST)
    visitor.workspace.set_model(EventPredictor(horizon=HORIZON, top=5).fit(TRAIN))
    visitor.workspace.settings["compare.models"] = ["clock", "markov"]
    return visitor


def test_without_a_model_it_says_what_to_do():
    visitor = Visitor()
    visitor.open("compare")
    assert "needs data and a trained model" in visitor.text()


def test_it_shows_the_librarys_comparison_until_the_model_changes(visitor):
    visitor.open("compare")
    assert not visitor.app.dataframe
    visitor.click("Run the comparison")
    expected = compare(TRAIN, TEST, visitor.workspace.model, baselines=["clock", "markov"])
    assert visitor.app.dataframe[0].value["AUROC"].tolist() == expected.summary["AUROC"].tolist()
    assert all(sentence in visitor.text() for sentence in expected.verdict)
    assert len(visitor.app.get("plotly_chart")) == 7
    assert not any("event" in option for option in visitor.widget("selectbox", "Entity").options)

    visitor.refresh()
    assert visitor.open("compare").dataframe
    visitor.workspace.set_model(EventPredictor(horizon=3, top=5).fit(TRAIN))
    assert not visitor.run().dataframe


def test_a_forecast_file_is_scored_beside_the_models(visitor):
    visitor.open("compare")
    file = ("mine.csv", csv_bytes(visitor.workspace.results.forecast()), "text/csv")
    visitor.widget("file_uploader", "A forecast made elsewhere").set_value([file])
    visitor.run()
    visitor.click("Run the comparison")
    shown = visitor.app.dataframe[0].value.set_index("Model")["AUROC"]
    assert shown["mine.csv"] == shown["tirp"]


def test_without_pytorch_it_says_how_to_add_it(visitor, monkeypatch):
    monkeypatch.setattr(sequences, "find_spec", lambda name: None)
    visitor.open("compare")
    assert 'pip install ".[tcn]"' in visitor.text()


def test_a_verdict_goes_when_its_file_or_its_models_change(visitor):
    perfect = visitor.workspace.results.forecast()
    perfect = perfect.assign(probability=evaluate(perfect, TEST).labelled["label"].astype(float))
    visitor.open("compare")
    visitor.upload("A forecast made elsewhere", perfect=csv_bytes(perfect))
    for change in (
        lambda: visitor.choose("button_group", "Compare with", ["clock"]),
        lambda: visitor.upload("A forecast made elsewhere", perfect=csv_bytes(perfect[:-1])),
        lambda: visitor.click("Remove perfect\\.csv"),
    ):
        visitor.click("Run the comparison")
        assert "perfect.csv beats tirp" in visitor.text()
        change()
        assert "beats" not in visitor.text()


def test_a_clinical_score_is_matched_compared_and_made_the_model():
    visitor = Visitor(demo=True)
    visitor.workspace.settings["compare.models"] = []
    visitor.workspace.model_uploaded = True  # so that it is not trained again
    visitor.open("compare")
    visitor.choose("multiselect", "Clinical scores", ["NEWS2"])
    assert "count as 0: Systolic blood pressure, Consciousness." in visitor.text()
    visitor.choose("selectbox", "Temperature", "Lactate")
    assert "cannot be Temperature" in visitor.text()
    visitor.choose("selectbox", "Temperature", "Temperature")
    visitor.click("Run the comparison")
    assert "tirp beats NEWS2" in visitor.text()
    visitor.click("Use NEWS2 as the model")
    assert "Resp rate above 24" in [line.text for line in visitor.workspace.model.scorecard_.lines]
    visitor.reopen_model(visitor.workspace.train)
    for page in ("train", "cohort"):
        visitor.open(page)
        assert "NEWS2 lacks these parts" in visitor.text()
    assert "NEWS2 lacks these parts" in scorecard_sheet(visitor.workspace.model).html()


def test_only_the_chosen_models_are_said_to_be_trained(visitor):
    visitor.open("compare")
    assert "**markov**" in visitor.text() and "**xgboost**" not in visitor.text()


def test_new_entities_leave_the_comparison_alone(visitor):
    visitor.open("compare")
    visitor.click("Run the comparison")
    visitor.workspace.set_inputs(new=TEST)
    assert visitor.run().dataframe
