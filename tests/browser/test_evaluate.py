import pandas as pd
import pytest

from tests.browser.driver import CHART

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_miss_opens_its_timeline_and_the_report_opens_offline(trained_tab):
    tab = trained_tab
    tab.open("Evaluate")
    tab.click("Settings")
    tab.page.get_by_role("spinbutton", name="Alarm threshold").fill("1")
    tab.page.keyboard.press("Enter")
    tab.page.keyboard.press("Escape")
    expect(tab.metric("Events caught")).to_have_text("0%")
    auroc = tab.metric("AUROC").inner_text()
    report = tab.download("Report")
    tab.switch("Who was missed")
    tab.see("Missed events (20)")
    missed = pd.read_csv(tab.download("CSV")).iloc[1]
    tab.click_row(1)
    tab.page.wait_for_url("**/timeline")
    tab.see("Alarms follow the threshold that you typed")
    expect(tab.page.locator(".player .tc")).to_contain_text(f"{missed['tc']:g}")
    expect(tab.main.get_by_role("combobox", name="Entity", exact=True)).to_have_value(
        f"Entity {missed['SeriesID']:g}"
    )
    tab.open("Evaluate")
    tab.see("Missed events (20)")

    tab.page.context.set_offline(True)
    tab.page.goto(report.as_uri())
    expect(tab.page.locator(".cards b").first).to_have_text(auroc)
    expect(tab.page.locator(CHART)).to_have_count(tab.page.locator("figure").count())
