import io

import pandas as pd
import pytest

from tests.app.driver import FILES, Visitor, dated_visitor, trained_visitor
from tirp_app.state.analyses import pattern_catalogue, pattern_profile
from tirp_core.patterns import pattern_instances, study_patterns


@pytest.fixture
def visitor():
    return trained_visitor()


def untrained(*slots):
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=FILES["train"])
    for slot in slots:
        visitor.upload(slot, patterns=FILES["patterns"])
    visitor.open("patterns")
    return visitor


def test_patterns_are_searched_and_their_names_stay_text(visitor):
    name = "![x](y) <b>(1"
    visitor.open("data")
    visitor.upload("Names", names=f"SymbolID,Variable,State\n1,{name},\n2,Symbol 2,high\n")
    assert len(visitor.open("patterns").dataframe[0].value) == 3
    visitor.choose("text_input", "Search", "<B>(1, symbol 2")
    assert visitor.app.dataframe[0].value["pattern"].tolist() == [f"{name}, then Symbol 2 high, then Event"]
    assert not any("![x](y)" in text.value for text in visitor.app.markdown)
    assert f"{name} lasts 3 time units" in visitor.text()
    assert "&lt;b&gt;(1" in visitor.app.get("plotly_chart")[0].proto.spec
    # As the timeline words its first stages.
    assert len(visitor.choose("text_input", "Search", f"Symbol 2 high during {name}").dataframe[0].value) == 1
    visitor.choose("text_input", "Search", "nothing like it")
    assert "No pattern matches" in visitor.text()


def test_examples_wait_for_reveal_and_are_those_who_complete_the_pattern(visitor):
    assert len(visitor.open_tab("patterns", "Examples").dataframe) == 1
    examples = visitor.choose("toggle", "Reveal outcome", True).dataframe[1].value
    train = visitor.workspace.train
    assert set(examples["SeriesID"]) == set(train.ids[train.is_case])


def test_the_demos_examples_complete_their_patterns_whose_names_differ():
    results = Visitor(demo=True).workspace.results
    model, train, catalogue = results.model, results.prepared("train"), pattern_catalogue(results)
    assert catalogue["pattern"].is_unique
    study = study_patterns(train, model.candidates_, max_gap=model.max_gap_, grid=model.grid_).table
    for support in ("case_support", "control_support"):
        assert study[support].to_numpy() == pytest.approx(catalogue[support].sort_index().to_numpy())
    for candidate in catalogue.index[:8]:
        whole = pattern_instances(
            train, [model.candidates_[candidate]], max_gap=model.max_gap_, grid=model.grid_
        )
        assert set(pattern_profile(results, candidate).examples["SeriesID"]) == set(whole["SeriesID"])


def test_the_table_has_the_librarys_rates_for_either_cohort(visitor):
    visitor.open("patterns")
    for split in ("train", "test"):
        shown = visitor.choose("selectbox", "Counted in", split).dataframe[0].value.sort_index()
        expected = study_patterns(
            visitor.workspace.results.cohort(split), visitor.workspace.model.candidates_
        )
        assert shown["q_value"].tolist() == expected.table["q_value"].tolist()
    closed = visitor.choose("selectbox", "Show", "Closed").dataframe[0].value
    assert closed["size"].tolist() == [3]


def test_the_chosen_pattern_is_still_chosen_after_a_visit_elsewhere(visitor):
    last = visitor.open("patterns").dataframe[0].value["pattern"].iloc[-1]
    visitor.open("cohort")
    visitor.workspace.settings["patterns.chosen"] = last
    visitor.open("patterns")
    assert f"#### {last}" in visitor.text()


def test_uploaded_patterns_are_studied_and_exported_without_a_model():
    visitor = untrained("Patterns")
    assert len(visitor.app.dataframe[0].value) == 4
    visitor.app.session_state["patterns.exports"] = True
    visitor.run()
    visitor.widget("button", "Make the entity-by-pattern table").click()
    visitor.app.session_state["patterns.exports"] = True
    visitor.settle()
    table = pd.read_csv(io.BytesIO(visitor.workspace.jobs["The entity-by-pattern table"].result))
    assert table.shape == (63, 2 + 4) and table.query("Class == 0")["Variable 1 symbol 1, then Event"].any()


def test_patterns_are_mined_without_a_model():
    visitor = untrained()
    assert visitor.click("Mine patterns").dataframe[0].value["pattern"].str.endswith("Event").all()
    assert not visitor.choose("checkbox", "Among everyone, with or without the event", True).dataframe
    assert "Variable 3 symbol 3" in visitor.click("Mine patterns").dataframe[0].value["pattern"].tolist()


def test_every_tab_opens_on_dated_and_censored_data():
    visitor = dated_visitor()
    for name in ["Findings", "Durations", "Examples"]:
        app = visitor.open_tab("patterns", name)
        assert not app.error and (app.dataframe or app.get("plotly_chart"))
