import pandas as pd
import pytest

from tests.browser.driver import CHART

expect = pytest.importorskip("playwright.sync_api").expect


def test_an_example_opens_with_its_pattern_marked_and_back_returns_to_it(trained_tab):
    tab = trained_tab
    tab.open("Patterns")
    expect(tab.main.locator(CHART).first).to_contain_text("Go on to complete it")
    tab.see("It is complete")
    listed = pd.read_csv(tab.download("CSV"))
    tab.click_row(2, row_height=30)
    expect(tab.main.locator("h4")).to_have_text(listed["pattern"][2])

    tab.switch("Examples")
    tab.main.get_by_text("Reveal outcome").click()
    tab.see("Completed by 30")
    tab.click_row(0, table=1)
    tab.see("Marked pattern")
    tab.main.get_by_role("link", name="Back to Patterns").click()
    tab.see("Completed by 30")
    expect(tab.main.locator("h4")).to_have_text(listed["pattern"][2])

    tab.click("Export")
    popover = tab.page.get_by_test_id("stPopoverBody")
    tab.button("Make the table of instances", popover).click()
    assert (
        len(pd.read_csv(tab.download("Download the table of instances", popover)))
        == listed["instances"].sum()
    )
