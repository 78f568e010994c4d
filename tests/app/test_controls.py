import re

import pytest

from tests.app.driver import trained_visitor
from tests.browser.driver import ROOT
from tirp_app.ui.controls import CONTROLS, where_to_set
from tirp_core.model import SETTINGS


def test_controls_are_named_with_their_page_unless_it_is_open():
    settings = ["max_gap", "top", "day_first", "names"]
    assert (
        where_to_set(settings, "Data")
        == "See **Maximum gap** or **Patterns to keep** on the Train page, or **Names**."
    )
    assert where_to_set(["day_first"], "Data") == ""


@pytest.mark.parametrize("setting", sorted(CONTROLS.keys() - SETTINGS))
def test_each_named_control_exists(setting):
    sources = [*ROOT.glob("pages/*.py"), *ROOT.glob("tirp_app/screens/**/*.py")]
    texts = set(re.findall(r'"([^"\n]+)"', "\n".join(path.read_text() for path in sources)))
    assert CONTROLS[setting][0] in texts


def test_an_error_on_a_page_leads_to_its_control():
    visitor = trained_visitor()
    visitor.open("train")
    visitor.choose("selectbox", "Patterns", "Mined from the training cases")
    visitor.choose("number_input", "Minimum support", 0.0)
    visitor.click("Train the model")
    assert "See **Minimum support**." in visitor.text()
