import select
import socket

import pytest

from tests.browser.driver import serve

expect = pytest.importorskip("playwright.sync_api").expect

# As on a slow link, but denser: each request arrives again and again for a second.
ECHOES = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  send.call(this, data);
  const copy = data.slice();
  for (let ms = 50; window.echoing && ms < 1000; ms += 50)
    setTimeout(() => window.echoing && send.call(this, copy), ms);
};
"""


def test_the_demo_plays_in_one_click(tab):
    tab.visit()
    tab.click("Play the demo")
    tab.playing()
    assert tab.page.get_by_text("medical device").count() == 1


def test_timers_of_the_page_before_do_not_blank_the_timeline(new_visitor, tmp_path):
    with serve(tmp_path) as url:
        tab = new_visitor(url)
        tab.page.add_init_script(ECHOES)
        tab.visit()
        tab.click("Play the demo")
        tab.main.get_by_text("Cancel").or_(tab.page.locator(".player")).first.wait_for()
        tab.page.evaluate("window.echoing = true")
        tab.playing()
        tab.page.evaluate("window.echoing = false")
        tab.open("Cohort")


def test_a_deep_link_on_a_cold_server_has_the_frame_and_says_what_to_do(new_visitor, cached_demo, tmp_path):
    with serve(tmp_path, **cached_demo) as url:
        tab = new_visitor(url)
        tab.visit("timeline")
        tab.see("This page needs data and a trained model")
        assert "Not a medical device" in tab.sidebar.inner_text()
        tab.main.get_by_role("link", name="Upload data").click()
        tab.see("Training data")
    assert "Traceback" not in (tmp_path / "server.log").read_text()


def test_the_first_screen_works_from_the_keyboard(tab):
    tab.visit()
    button = tab.button("Play the demo")
    for _ in range(40):
        tab.page.keyboard.press("Tab")
        if button.evaluate("button => button === document.activeElement"):
            break
    tab.page.keyboard.press("Enter")
    tab.page.wait_for_url("**/timeline")


def test_a_request_to_another_server_is_stopped_by_the_page_and_noticed_by_these_tests(tab):
    tab.visit()
    with socket.create_server(("127.0.0.1", 0)) as other:
        url = f"http://127.0.0.1:{other.getsockname()[1]}/x.png"
        tab.page.evaluate("src => new Promise(onerror => Object.assign(new Image(), {onerror, src}))", url)
        assert select.select([other], [], [], 0)[0] == []
    assert tab.foreign_requests == [url]
    tab.foreign_requests.clear()


def test_a_setting_keeps_its_value_when_the_browser_is_slow_to_load_its_control(tab):
    held = []
    tab.page.route("**/NumberInput.*.js", lambda route: held.append(route))
    tab.visit("data")
    tab.click("Load the synthetic demo")
    tab.see("This is the synthetic demo")
    tab.open("Train")
    tab.main.get_by_role("textbox", name="Horizon").fill("6")
    tab.page.keyboard.press("Enter")
    tab.see("within 6")
    tab.settle()
    held.pop().continue_()
    expect(tab.main.get_by_role("spinbutton", name="Most lines on the scorecard")).to_have_value("30")
