import pandas as pd
import pytest

from tests.small_study import PATTERNS, intervals

expect = pytest.importorskip("playwright.sync_api").expect

CHART = ".js-plotly-plot"


def metric(tab, label):
    own = tab.main.get_by_test_id("stMetric").filter(has=tab.page.get_by_text(label, exact=True))
    return own.get_by_test_id("stMetricValue")


def switch(tab, name):
    tab.settle()
    tab.main.get_by_role("tab", name=name, exact=True).click()


def click_row(tab, row, row_height=35):
    grid = tab.main.get_by_test_id("stDataFrame").first
    grid.locator("canvas").first.wait_for()
    tab.settle()
    position = {"x": 150, "y": 35 + row_height * (row + 0.5)}
    grid.hover(position=position)
    grid.click(position=position, delay=80)


def test_from_upload_to_a_tuned_and_judged_model(tab, tmp_path):
    files = {"sti_train": intervals(90), "sti_test": intervals(60, seed=1), "patterns": PATTERNS}
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    tab.upload_sample(tmp_path)
    tab.train(horizon=5)

    tab.open("Patterns")
    expect(tab.main.locator(CHART).first).to_contain_text("Go on to complete it")
    listed = pd.read_csv(tab.download("CSV"))
    click_row(tab, 2, row_height=30)
    expect(tab.main.locator("h4")).to_have_text(listed["pattern"][2])

    tab.open("Tune")
    tab.see("The patterns were given")
    expect(tab.main.locator(CHART)).to_contain_text("Risk")
    learned = metric(tab, "AUROC").inner_text()
    tab.main.get_by_role("combobox", name="Rule").click()
    tab.page.get_by_role("option", name="Lowest").click()
    expect(metric(tab, "AUROC")).not_to_have_text(learned)
    expect(tab.main.locator(CHART)).to_contain_text("Score")
    tab.click("Pin")
    switch(tab, "Pinned")
    tab.see("Remove pin 1")
    assert pd.read_csv(tab.download("CSV")).iloc[0].tolist() == ["Setting", "Learned", "Lowest"]
    tab.click("Reset")
    expect(metric(tab, "AUROC")).to_have_text(learned)
    for name, drawn in {"Sweep": "Events caught", "Tau by w": "Run length tau"}.items():
        switch(tab, name)
        expect(tab.main.locator(CHART).filter(has_text=drawn)).to_be_visible()
    tab.main.get_by_role("spinbutton", name="Alarm threshold").fill("1")
    tab.page.keyboard.press("Enter")
    expect(metric(tab, "Events caught")).to_have_text("0%")
    tab.click("Copy")
    expect(tab.page.get_by_test_id("stCode").first).to_contain_text("Aggregation(threshold=1.0)")
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_test_id("stCode").first).to_be_hidden()
    tab.click("Apply to the model")
    expect(tab.button("Apply to the model")).to_be_disabled()

    tab.open("Evaluate")
    expect(metric(tab, "Events caught")).to_have_text("0%")
    auroc = metric(tab, "AUROC").inner_text()
    report = tab.download("Report")
    switch(tab, "Misses and false alarms")
    tab.see("Missed events (20)")
    missed = pd.read_csv(tab.download("CSV")).iloc[1]
    click_row(tab, 1)
    tab.page.wait_for_url("**/timeline")
    expect(tab.page.locator(".player .tc")).to_contain_text(f"{missed['tc']:g}")
    expect(tab.main.get_by_role("combobox", name="Entity", exact=True)).to_have_value(
        f"Entity {missed['SeriesID']:g}"
    )
    tab.open("Evaluate")
    tab.see("Missed events (20)")

    tab.page.context.set_offline(True)
    tab.page.goto(report.as_uri())
    expect(tab.page.locator(".cards b").first).to_have_text(auroc)
    expect(tab.page.locator(CHART)).to_have_count(7)
