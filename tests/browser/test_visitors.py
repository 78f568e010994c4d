import sys

import pytest

from tests.browser.driver import ROOT, serve
from tests.small_study import PATTERNS, intervals
from tirp_app.runtime.visitors import COOKIE
from tirp_core.model import load_model

expect = pytest.importorskip("playwright.sync_api").expect

# The command, but training with a horizon of 6 goes on until it is cancelled.
ENDLESS = """
import time
from tirp_core.cli import main
from tirp_core.model import EventPredictor

def fit(self, cohort, progress, fit=EventPredictor.fit):
    while self.horizon == "6":
        progress("Training", 0.5)
        time.sleep(0.1)
    return fit(self, cohort, progress)

EventPredictor.fit = fit
main()
"""


@pytest.fixture(scope="module")
def endless(cached_demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("endless")
    with serve(folder, (sys.executable, "-c", ENDLESS), PYTHONPATH=str(ROOT), **cached_demo) as url:
        yield url


def load(tab, path, content):
    path.write_text(content)
    tab.visit("data")
    tab.upload("Training data", path)
    tab.see(f"From {path.name}")
    tab.idle()


def test_data_and_settings_survive_a_refresh_through_a_cookie_that_scripts_cannot_read(tab, tmp_path):
    load(tab, tmp_path / "mine.csv", intervals())
    (tmp_path / "patterns.csv").write_text(PATTERNS)
    tab.upload("Patterns", tmp_path / "patterns.csv")
    tab.see("From patterns.csv")
    tab.train(horizon=5)
    tab.visit("train")
    tab.see("The model is ready")
    expect(tab.main.get_by_role("textbox", name="Horizon")).to_have_value("5")

    (cookie,) = [one for one in tab.page.context.cookies() if one["name"] == COOKIE]
    assert cookie["httpOnly"] and cookie["sameSite"] == "Lax"
    assert cookie["value"] not in tab.page.evaluate("document.cookie + location.href")


def test_a_running_job_survives_a_page_switch_and_a_refresh_and_can_be_cancelled(
    new_visitor, endless, tmp_path
):
    tab = new_visitor(endless)
    load(tab, tmp_path / "mine.csv", intervals())
    tab.train(horizon=5)
    before = tab.download("Download the model").read_bytes()
    tab.start_training(horizon=6)
    tab.see("The model in use for now")

    tab.open("Data")
    expect(tab.sidebar).to_contain_text("%")
    tab.visit("train")
    tab.click("Cancel")
    tab.see("Training was cancelled")
    assert tab.download("Download the model").read_bytes() == before


def test_the_browser_draws_an_unseen_chart_and_table_during_training(new_visitor, endless, tmp_path):
    tab = new_visitor(endless)
    load(tab, tmp_path / "mine.csv", intervals())
    tab.start_training(horizon=6)
    for drawn in (".js-plotly-plot .bars", "[data-testid=stDataFrame] canvas"):
        expect(tab.sidebar.locator(drawn).first).to_be_attached()
        expect(tab.sidebar.locator(drawn).first).to_be_hidden()
    tab.click("Cancel")


def test_two_visitors_train_at_once_and_see_only_their_own(new_visitor, tmp_path):
    first, second = new_visitor(), new_visitor()
    load(first, tmp_path / "first.csv", intervals(200, seed=1))
    second.visit("data")
    expect(second.sidebar).to_contain_text("Training data: none")
    load(second, tmp_path / "second.csv", intervals(300, seed=7))
    for tab, horizon in ((first, 5), (second, 9)):
        tab.open("Train")
        tab.main.get_by_role("textbox", name="Horizon").fill(str(horizon))
    for tab in (first, second):
        tab.click("Train the model")

    for tab, horizon, entities, other in ((first, 5, "200", "second"), (second, 9, "300", "first")):
        tab.see("The model is ready")
        assert load_model(tab.download("Download the model")).horizon_ == horizon
        tab.visit("data")
        tab.see(f"The data follows {entities} entities")
        assert f"{other}.csv" not in tab.main.inner_text()
