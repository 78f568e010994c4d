from dataclasses import replace

import pytest

from tests.app.driver import Visitor
from tests.baselines.cohorts import tables
from tirp_core import build_cohort


@pytest.mark.parametrize("page", ["evaluate", "tune", "patterns"])
def test_an_empty_page_says_what_to_do(page):
    visitor = Visitor()
    visitor.open(page)
    assert "needs data and a trained model" in visitor.text()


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
