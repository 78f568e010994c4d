import pandas as pd
import pytest

from tests.browser.driver import CHART

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_click_on_a_row_shows_its_pattern(trained_tab):
    tab = trained_tab
    tab.open("Patterns")
    expect(tab.main.locator(CHART).first).to_contain_text("Go on to complete it")
    listed = pd.read_csv(tab.download("CSV"))
    tab.click_row(2, row_height=30)
    expect(tab.main.locator("h4")).to_have_text(listed["pattern"][2])
