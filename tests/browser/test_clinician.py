import re

import pandas as pd
import pytest

from tests.browser.player import Screen
from tirp_core.views.sentences import percent

expect = pytest.importorskip("playwright.sync_api").expect


def test_from_the_board_to_a_patients_reasons_and_outcome(tab):
    page = tab.page
    tab.open_demo()
    tab.open("Cohort")
    tab.main.get_by_text("At an elapsed time").click()
    tab.see("had ended by then")
    tab.main.get_by_text("Alarms only").click()
    expect(tab.main.get_by_text("patients,")).to_contain_text(
        re.compile(r"^(\d+) of \d+ patients, \1 in alarm")
    )
    board = pd.read_csv(tab.download("CSV"))
    assert "Outcome" not in board and board["Alarm"].str.contains("Alarm").all()
    top = board.iloc[0]
    assert top["Forecast"] == board["Forecast"].max()

    grid = tab.main.get_by_test_id("stDataFrame")
    grid.locator("td").first.wait_for(state="attached")
    grid.hover(position={"x": 300, "y": 52})
    grid.click(position={"x": 300, "y": 50}, delay=100)
    screen = Screen(page)
    expect(tab.main.get_by_role("combobox", name="Entity", exact=True)).to_have_value(
        f"Patient {top['Entity']}"
    )
    expect(screen.clock).to_have_text(f"{top['Elapsed (hours)']:g}")
    expect(screen.risk).to_have_text(percent(top["Forecast"]))
    for part in (
        ".risk",
        ".controls",
        ".lanes",
        ".curve.probability",
        ".curve.total",
        ".reasons",
        ".outlook",
    ):
        expect(screen.root.locator(part)).to_be_in_viewport(ratio=0.99)

    line = screen.lines.first
    expect(line.locator("b")).to_have_text(top["Main reason"])
    expect(screen.root.locator(".count")).to_have_text(f"{top['Points']} points")
    line.click()
    expect(line).to_have_attribute("aria-pressed", "true")
    outlined = screen.root.locator(".marked:has(.outline.strongest) .name").all_text_contents()
    assert outlined and all(name in top["Main reason"] for name in outlined)

    screen.root.get_by_text("Finer detail").click()
    expect(screen.root.locator(".variable").first).to_be_visible()
    screen.button("Explain in full").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its reasons add up to")
    tab.close_dialog()

    screen.press("ArrowLeft", "ArrowLeft")
    expect(screen.root.locator(".outcome")).to_have_count(0)
    tab.main.get_by_text("Reveal outcome").click()
    expect(screen.root.locator(".outcome")).to_be_visible()
    page.reload()
    expect(Screen(page).clock).to_have_text(f"{top['Elapsed (hours)'] - 2:g}")
    tab.open("Cohort")
    expect(tab.main.get_by_test_id("stDataFrame").locator("th", has_text="Outcome")).to_be_attached()


def test_a_line_is_struck_out_and_the_card_prints_on_one_page(tab, new_visitor):
    tab.open_demo()
    tab.open("Scorecard")
    lines = tab.main.locator(".scorecard .lines td.text")
    first = lines.first.inner_text()
    tab.main.get_by_text("Edit the card").click()
    tab.choose("A line", first)
    expect(lines.get_by_text(first, exact=True)).to_have_count(0)
    tab.click("Apply to the model")
    expect(tab.button("Apply to the model")).to_be_disabled()

    paper = new_visitor().page
    paper.goto(tab.download("To print").as_uri())
    assert paper.locator(".lines td.text").all_inner_texts() == lines.all_inner_texts()
    assert len(re.findall(rb"/Type /Page\b", paper.pdf(format="A4"))) == 1
