"""Uses an installed copy, outside the checkout. `.ci/check-install` installs it and runs this file."""

import os
import subprocess
from pathlib import Path

from tests.browser.driver import Tab, chromium, serve

TIRP = Path(os.environ["TIRP_INSTALLED"])


def test_train_and_predict_run(tmp_path):
    (demo,) = TIRP.parents[1].glob("lib/*/site-packages/tirp_core/synthetic/input")
    assert sorted(path.name for path in demo.iterdir()) == [
        "demo_events.csv",
        "demo_intervals.csv",
        "demo_raw.csv",
    ]
    data = ["--intervals", demo / "demo_intervals.csv", "--events", demo / "demo_events.csv"]
    subprocess.run([TIRP, "train", *data, "--out", "model.tirp"], cwd=tmp_path, check=True)
    subprocess.run([TIRP, "predict", "model.tirp", *data, "--out", "forecast.csv"], cwd=tmp_path, check=True)
    assert (
        (tmp_path / "forecast.csv").read_text("utf-8-sig").startswith("SeriesID,tc,probability,time_to_event")
    )


def test_the_app_plays_the_demo(tmp_path):
    with serve(tmp_path, program=[TIRP], PYTHONPATH="") as url, chromium() as browser:
        tab = Tab(browser, url)
        tab.open_demo()
        tab.playing()
        assert not tab.foreign_requests
