import pytest

from tests.app.driver import Visitor, dated_visitor, trained_visitor
from tirp_app.state.analyses import pattern_catalogue, pattern_profile
from tirp_core.cohort import SymbolName


@pytest.fixture
def visitor():
    return trained_visitor()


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

    examples = visitor.open_tab("patterns", "Example entities").dataframe[1].value
    assert examples["is_case"].sum() == visitor.workspace.train.is_case.sum()
    visitor.choose("text_input", "Search", "nothing like it")
    assert "No pattern matches" in visitor.text()


def test_a_patterns_supports_are_those_of_its_example_entities():
    results = Visitor(demo=True).workspace.results
    sizes = results.train.is_case.sum(), (~results.train.is_case).sum()
    for candidate, row in pattern_catalogue(results).head(8).iterrows():
        is_case = pattern_profile(results, candidate).examples["is_case"]
        assert row["case_support"] == pytest.approx(is_case.sum() / sizes[0])
        assert row["control_support"] == pytest.approx((~is_case).sum() / sizes[1])


def test_every_tab_opens_on_dated_and_censored_data():
    visitor = dated_visitor()
    for name in ["Durations", "Example entities"]:
        app = visitor.open_tab("patterns", name)
        assert not app.error and (app.dataframe or app.get("plotly_chart"))
