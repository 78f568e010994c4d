import pytest

from tests.small_study import intervals

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_saved_project_opens_in_another_browser_with_its_model(project, new_visitor):
    other = new_visitor()
    other.visit("data")
    other.click("Open a project")
    other.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(project)
    other.see("From sti_test.csv")
    other.page.keyboard.press("Escape")
    other.open("Train")
    other.see("The model is ready")
    expect(other.main.get_by_role("textbox", name="Horizon")).to_have_value("5")


def test_closing_the_question_about_a_changes_cost_keeps_the_model(trained_tab):
    tab = trained_tab
    tab.click("Remove")
    expect(tab.page.get_by_role("dialog")).to_contain_text("It will set aside the model")
    tab.close_dialog()
    tab.open("Train")
    tab.see("The model is ready")
    expect(tab.main).not_to_contain_text("not in use yet")


def test_two_tabs_keep_their_own_entities_also_through_a_refresh(tab):
    def entity(one):
        return one.main.locator("[data-testid=stSelectbox] input").nth(1)

    tab.open_demo()
    first = entity(tab).input_value()
    second = tab.another()
    second.visit("timeline")
    entity(second).click()
    second.page.get_by_role("option").filter(has_not_text=first).first.click()
    second.settle()
    expect(entity(second)).not_to_have_value(first)
    tab.main.get_by_text("What if").click()
    tab.settle()
    expect(entity(tab)).to_have_value(first)
    tab.visit("timeline")
    expect(entity(tab)).to_have_value(first)

    # The second tab is used last, and left. Closing it would return before its connection had ended.
    second.open("Cohort")
    second.page.goto("about:blank")
    tab.visit("timeline")
    expect(entity(tab)).to_have_value(first)


def test_changes_in_quick_succession_are_all_kept(tab, tmp_path):
    (tmp_path / "mine.csv").write_text(intervals(100))
    tab.visit("data")
    tab.upload("Training data", tmp_path / "mine.csv")
    tab.see("From mine.csv")
    tab.main.get_by_text("Names, outcomes and the event").click()
    tab.settle()
    for label, text in (("Symbol or activity that is the event", "2"), ("Each record is of one", "engine")):
        tab.main.get_by_role("textbox", name=label).fill(text)
        tab.page.keyboard.press("Enter")
    tab.main.get_by_role("slider").press("ArrowLeft")
    expect(tab.sidebar).to_contain_text("Test data: 25 engines")
    expect(tab.main.get_by_role("textbox", name="Symbol or activity that is the event")).to_have_value("2")
    tab.see("25 engines")
