import pandas as pd
import pytest

from tests.browser.driver import CHART

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_setting_is_tried_pinned_copied_and_applied(trained_tab):
    tab = trained_tab
    tab.open("Tune")
    tab.see("The patterns were given")
    expect(tab.main.locator(CHART)).to_contain_text("Clock alone")
    point = tab.main.locator(f"{CHART} .scatterlayer .point").nth(5).bounding_box()
    tab.page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2, delay=200)
    expect(tab.main.get_by_role("spinbutton", name="Alarm threshold")).to_be_visible()
    tab.click("Reset")
    tab.switch("One record")
    expect(tab.main.locator(CHART)).to_contain_text("Risk")
    learned = tab.metric("AUROC").inner_text()
    tab.main.get_by_role("combobox", name="Forecast from").click()
    tab.page.get_by_role("option", name="Lowest").click()
    expect(tab.metric("AUROC")).not_to_have_text(learned)
    expect(tab.main.locator(CHART)).to_contain_text("Score")
    tab.click("Pin")
    tab.switch("Pinned")
    tab.see("Remove pin 1")
    assert pd.read_csv(tab.download("CSV")).iloc[0].tolist() == [
        "Setting",
        "Scorecard and finer detail",
        "Lowest",
    ]
    tab.click("Reset")
    expect(tab.metric("AUROC")).to_have_text(learned)
    for name, drawn in {"Sweep": "Average precision", "Tau by w": "Run length tau"}.items():
        tab.switch(name)
        expect(tab.main.locator(CHART).filter(has_text=drawn)).to_be_visible()
    tab.main.get_by_role("combobox", name="Alarm").click()
    tab.page.get_by_role("option", name="At a threshold").click()
    tab.main.get_by_role("spinbutton", name="Alarm threshold").fill("1")
    tab.page.keyboard.press("Enter")
    expect(tab.metric("Events caught")).to_have_text("0%")
    tab.click("Copy")
    expect(tab.page.get_by_test_id("stCode").first).to_contain_text("Aggregation(threshold=1.0)")
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_test_id("stCode").first).to_be_hidden()
    tab.click("Apply to the model")
    expect(tab.button("Apply to the model")).to_be_disabled()
    tab.open("Evaluate")
    expect(tab.metric("Events caught")).to_have_text("0%")
