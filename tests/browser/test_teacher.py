import pytest

from tests.browser.player import Screen, open_file

expect = pytest.importorskip("playwright.sync_api").expect


def bookmark(tab, name):
    # A timeline that reached its end now would start a run of its own.
    Screen(tab.page).press("Home")
    picker = tab.main.get_by_role("combobox", name="Entity", exact=True)
    before = picker.input_value()
    tab.click("Bookmarks")
    tab.page.get_by_role("menuitem", name=name).click()
    expect(picker).not_to_have_value(before)
    tab.idle()


def test_the_lesson(tab):
    tab.visit("learn")
    screen = Screen(tab.page)
    screen.drag_to(30)
    expect(screen.clock).to_have_text("30")
    tab.click("Next: relations")
    tab.see("A overlaps B")
    tab.main.get_by_role("slider").nth(1).press("ArrowLeft")
    tab.main.get_by_role("slider").nth(1).press("ArrowLeft")
    tab.see("A meets B")
    tab.click("Next: stages")
    tab.click("Next: live instances")
    expect(screen.reasons).to_have_count(5)
    tab.settle()
    screen.drag_to(22)
    expect(screen.reasons).to_contain_text(["stages at 19", "stages at 19, 21", "stages at 10, 21"])
    tab.click("Next: counting")
    tab.see("SCPM = 4 / 6 = 0.67")
    tab.click("Next: aggregation")
    tab.main.get_by_text("The reference's picture").click()
    tab.see("0.52) / 5 = 0.634")
    tab.click("Next: scorecard")
    tab.see("Total: 0")
    tab.main.get_by_test_id("stCheckbox").first.locator("label").click()
    tab.see("Total: 10 + 0 = 10")


def test_bookmarks_what_if_and_an_export_that_plays_offline(tab, new_visitor):
    tab.open_demo()
    screen = Screen(tab.page)
    tab.playing()
    outcome = screen.root.locator(".outcome")
    for name, text, alarms in [
        ("A miss", "Septic shock at", 0),
        ("A false alarm", "No event", 1),
        ("An early catch", "Septic shock at", 1),
    ]:
        bookmark(tab, name)
        tab.settle()
        expect(outcome).to_have_count(0)
        tab.main.get_by_text("Reveal outcome").click()
        expect(outcome).to_contain_text(text)
        expect(screen.root.locator(".first-alarm")).to_have_count(alarms)

    screen.press("End")
    tab.main.get_by_text("What if").click()
    tab.see("not the effect of a treatment")
    unedited = screen.risk.inner_text()
    tab.choose("State", "Antibiotics")
    tab.main.get_by_role("textbox", name="Start").fill("0")
    tab.main.get_by_role("textbox", name="End").fill("")
    tab.click("Add")
    expect(screen.root.locator(".was")).to_have_text(f"unedited {unedited}")
    old, new = (
        screen.root.locator(f".probability .{curve}").get_attribute("d") for curve in ("before", "line")
    )
    assert old != new
    bars = screen.root.locator(".lane", has_text="Heart rate").locator(".bars")
    area = bars.bounding_box()
    tab.page.mouse.click(area["x"] + 4, area["y"] + 4)
    expect(screen.root.locator(".marked .name")).to_have_text("Heart rate")
    tab.click("Remove")
    tab.see("Removed Heart rate")
    expect(screen.root.locator(".marked")).to_have_count(0)
    assert bars.bounding_box()["x"] > area["x"]
    last, edited = screen.clock.inner_text(), screen.risk.inner_text()

    path = tab.download("Export")
    offline = open_file(new_visitor(), path)
    expect(offline.page.locator("header")).to_contain_text("not a treatment effect")
    expect(offline.root.locator(".outcome")).to_have_count(0)
    expect(offline.clock).to_have_text(last)
    offline.press("Home")
    expect(offline.clock).to_have_text("1")
    offline.press("ArrowUp", "ArrowUp", "ArrowUp", "Space")
    expect(offline.clock).to_have_text(last)
    expect(offline.risk).to_have_text(edited)

    tab.click("Bookmarks")
    tab.page.get_by_role("menuitem", name="Reset the demo").click()
    expect(screen.root.locator(".was, .outcome")).to_have_count(0)
    expect(screen.clock).to_have_text("1")


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (820, 1000)])
def test_what_if_leaves_room_for_every_lane(new_visitor, width, height):
    tab = new_visitor(viewport={"width": width, "height": height})
    tab.open_demo()
    screen = Screen(tab.page)
    screen.press("End")
    tab.main.get_by_text("What if").click()
    tab.click("Add")
    tab.see("Added")
    expect(screen.root.locator(".lane", has_text="Sedation")).to_be_in_viewport(ratio=0.9)
    assert screen.root.locator(".lanes").bounding_box()["width"] > 500
