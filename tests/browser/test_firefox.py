"""The exported timeline, opened from disk in Firefox."""

import pytest

from tests.browser.firefox import find_firefox, firefox
from tests.player.wards import ADMITTED, CASE, HOUR, ward, ward_model
from tirp_core.views.player import player

RIGHT = "\ue014"


@pytest.mark.skipif(not find_firefox(), reason="needs Firefox on PATH")
def test_the_export_opens_where_it_was_paused_and_follows_keys_and_dragging(tmp_path):
    shown = player(ward_model(), ward(), CASE, ADMITTED + 10 * HOUR)
    path = tmp_path / shown.file_name
    shown.save(path)
    assert path.name == "timeline-0-at-2024-03-01-18-00.html"
    with firefox(tmp_path) as window:

        def text(selector):
            return window.evaluate(f"document.querySelector('{selector}').textContent")

        def middle(selector):
            box = window.evaluate(f"document.querySelector('{selector}').getBoundingClientRect()")
            return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

        window.open(path.as_uri())
        assert text(".tc") == "2024-03-01 18:00"
        first = middle(".handle")
        window.press(RIGHT, RIGHT, RIGHT)
        assert text(".risk strong") == shown.timeline.data["forecast"]["headline"][12]
        window.drag(middle(".handle"), first)
        assert text(".tc") == "2024-03-01 18:00"
        assert window.evaluate("document.documentElement.scrollHeight <= innerHeight")
        assert window.evaluate("window.errors") is None
