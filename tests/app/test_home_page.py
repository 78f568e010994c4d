import pandas as pd
import pytest

import tirp_core
from tests import small_study
from tests.app.driver import Visitor
from tirp_app.state import demo
from tirp_app.ui.navigation import SECTIONS
from tirp_core.model import EventPredictor
from tirp_core.progress import silent


@pytest.mark.parametrize("page", [name for section in SECTIONS.values() for name in section])
def test_every_page_opens_empty_and_says_once_what_the_app_is_not(page):
    visitor = Visitor()
    visitor.open(page)
    assert visitor.text().count("medical device") == 1
    assert not visitor.app.error


def test_one_click_leads_to_a_timeline_of_the_demo():
    visitor = Visitor()
    visitor.click("Play the demo")
    assert visitor.app.title[0].value == "Timeline"
    workspace = visitor.workspace
    assert workspace.is_demo and workspace.train.is_raw and workspace.results.has_forecast("test")
    assert not workspace.model.trained_on(workspace.test).any()


def test_the_demo_asks_before_it_replaces_a_visitors_data():
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=small_study.intervals())
    visitor.open("home")
    assert "Play the demo" not in [button.label for button in visitor.app.button]
    visitor.click("Replace them with the demo")
    assert visitor.workspace.is_demo and visitor.workspace.loaded.whole is None


def test_the_next_start_gives_the_same_demo_without_training(monkeypatch):
    first = demo.demo_results(silent)
    monkeypatch.setattr(demo, "_building", [])
    monkeypatch.setattr(EventPredictor, "fit", None)
    pd.testing.assert_frame_equal(demo.demo_results(silent).forecast(), first.forecast())


@pytest.mark.parametrize("changed", ["demo_events.csv", "kernel.py"])
def test_other_data_or_code_has_another_key(monkeypatch, tmp_path, changed):
    monkeypatch.setattr(demo, "demo_folder", lambda: tmp_path)
    monkeypatch.setattr(tirp_core, "__file__", str(tmp_path / "__init__.py"))
    keys = []
    for content in ("1", "1", "2"):
        (tmp_path / changed).write_text(content)
        keys.append(demo._fingerprint.__wrapped__())
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize("damage", ["file", "folder"])
def test_the_demo_survives_a_damaged_cache(monkeypatch, tmp_path, damage):
    model = demo.demo_results(silent).model
    (tmp_path / f"demo-{demo._fingerprint()}.tirp").write_bytes(b"PK cut short")
    folder = tmp_path if damage == "file" else next(tmp_path.iterdir()) / "not a folder"
    monkeypatch.setattr(demo, "user_cache_path", lambda *_, **__: folder)
    monkeypatch.setattr(EventPredictor, "fit", lambda self, *_: vars(self).update(vars(model)))
    assert demo._build(silent).model.engine_ is model.engine_


def test_playing_the_demo_again_keeps_what_was_done_to_it():
    visitor = Visitor(demo=True)
    visitor.workspace.settings["train.horizon"] = "4"
    visitor.click("Play the demo")
    assert visitor.app.title[0].value == "Timeline" and visitor.workspace.settings["train.horizon"] == "4"
