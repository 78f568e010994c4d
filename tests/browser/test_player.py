"""The player on a page of its own."""

from dataclasses import replace

import pytest

from tests.browser.player import open_file
from tests.player.wards import ADMITTED, CASE, CONTROL, HOUR, ward, ward_model, written_model
from tirp_core.model import EventPredictor
from tirp_core.views.player import player

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def show(tab, tmp_path):
    def opened(cohort, entity, hour=None, model=None):
        player(model or ward_model(), cohort, entity, hour and ADMITTED + hour * HOUR).save(
            tmp_path / "it.html"
        )
        return open_file(tab, tmp_path / "it.html")

    return opened


@pytest.mark.parametrize("steps_left", [20, 6, 1])
def test_the_page_is_the_same_whatever_the_future_holds(show, steps_left):
    own = ward().select([CASE])
    hour = (own.entities["event_time"][0] - ADMITTED) / HOUR - 1 - steps_left
    past = own.until(ADMITTED + hour * HOUR)
    uneventful = replace(past, entities=past.entities.assign(end=ADMITTED + 300 * HOUR))

    def seen(cohort):
        screen = show(cohort, CASE, hour)
        lanes, cursor = (screen.root.locator(part).bounding_box() for part in (".lanes", ".cursor"))
        pages = []
        for lane in (10, 60):
            for beside in (-3, 3, 40):
                screen.page.mouse.move(cursor["x"] + beside, lanes["y"] + lane)
                pages.append(screen.root.inner_html())
        return pages

    pages = seen(own)
    assert "still going on" in pages[0]
    assert pages == seen(uneventful)


def test_the_alarm_is_marked_once_reached_and_the_event_once_revealed(show):
    forecast = ward_model().predict(ward().select([CASE]))
    first_alarm = int((forecast["probability"] > ward_model().threshold_).argmax()) + 1
    screen = show(ward(), CASE, first_alarm - 1)
    expect(screen.root.locator(".badge")).to_have_text("No alarm")
    expect(screen.root.locator(".first-alarm")).to_have_count(0)

    screen.press("ArrowRight")
    expect(screen.root.locator(".badge")).to_contain_text("▲ Alarm")
    expect(screen.root.locator(".first-alarm")).to_have_count(1)
    screen.press("End")
    expect(screen.root.locator(".event, .outcome")).to_have_count(0)
    screen.button("Reveal outcome").click()
    expect(screen.root.locator(".event")).to_be_visible()
    expect(screen.root.locator(".outcome")).to_contain_text("Event at 2024-03-02")


def test_keys_step_zoom_and_play_along_a_date_time_axis(show):
    screen = show(ward(), CONTROL)
    ticks = screen.root.locator(".tick")
    expect(screen.root.locator(".history")).to_be_visible()
    assert {"12:00", "2 Mar"} <= set(fitted := ticks.all_text_contents())

    screen.press("Shift+ArrowRight", "ArrowLeft")
    expect(screen.clock).to_have_text("2024-03-01 18:00")
    screen.press("+", "+", "+", "+")
    assert "17:00" in ticks.all_text_contents()
    screen.press("0")
    assert ticks.all_text_contents() == fitted
    screen.press("ArrowUp", "ArrowUp", "ArrowUp", "Space")
    expect(screen.clock).to_have_text("2024-03-03 10:00")
    expect(screen.root.locator(".under")).to_contain_text("last measured 21 hours ago · the record ends here")
    expect(screen.button("Play")).to_be_visible()


def test_dragging_past_the_edge_goes_on_to_the_end_of_a_long_record(show):
    own = ward().select([CONTROL])
    screen = show(replace(own, entities=own.entities.assign(end=ADMITTED + 120 * HOUR)), CONTROL)
    screen.root.get_by_role("slider").hover()
    screen.page.mouse.down()
    screen.page.mouse.move(1300, 300)
    expect(screen.clock).to_have_text("2024-03-06 08:00")


def test_the_notebook_frame_plays(tab):
    tab.page.set_content(player(ward_model(), ward(), CASE)._repr_html_())
    frame = tab.page.frame_locator("iframe")
    frame.get_by_role("button", name="Step forward").click()
    expect(frame.locator(".tc")).to_have_text("2024-03-01 10:00")


def test_eighty_lanes_scroll_and_can_be_searched(show):
    cohort = ward(extra_variables=78)
    model = EventPredictor(horizon="6h", top=5, max_size=2, aggregation="mean").fit(cohort)
    screen = show(cohort, CASE, 20, model)
    at_the_top = screen.lane_names()
    expect(screen.root.locator(".curve.time")).to_be_in_viewport(ratio=0.99)

    screen.root.locator(".lanes").evaluate("lanes => lanes.scrollTo(0, 1e6)")
    expect(screen.root.locator(".lane .name").first).not_to_have_text(at_the_top[0])
    (far_down,) = screen.lane_names()[-1:]
    assert far_down not in at_the_top
    screen.root.get_by_role("searchbox").fill(far_down.lower())
    expect(screen.root.locator(".lane .name").first).to_have_text(far_down)


def test_a_line_comes_on_with_its_outline_and_its_mark_and_the_curve_moves_on(show):
    hour = (ward().select([CASE]).intervals["start"][0] - ADMITTED) / HOUR
    screen = show(ward(), CASE, hour, written_model())
    drip = screen.root.locator(".lane", has_text="Drip")
    expect(drip.locator(".outline.absent")).to_have_count(1)
    expect(screen.root.locator(".pending")).to_contain_text("if Drip starts now")
    curve = screen.root.locator(".ahead .rising").get_attribute("d")

    screen.press("ArrowRight")
    expect(screen.lines.first).to_contain_text("+5Drip started during Pulse 105 or more")
    expect(screen.root.locator(".ended")).to_contain_text("No Drip so far")
    expect(drip.locator(".outline.strongest:not(.absent)")).to_have_count(1)
    expect(drip.locator(".chip")).to_have_text("+5")
    assert screen.root.locator(".ahead .rising").get_attribute("d") != curve

    chart, cursor = (screen.root.locator(part).bounding_box() for part in (".total", ".cursor"))
    screen.page.mouse.move(cursor["x"] - 1, chart["y"] + chart["height"] - 8)
    expect(screen.root.get_by_role("tooltip")).to_contain_text("Off: No Drip so far")
    screen.button("Time").click()
    expect(screen.root.locator(".curve.time")).to_be_visible()
