"""Evaluation in the library, and the time from a change on Tune to its redraw. The folder is as for `app`."""

import statistics
import tempfile
import time

import numpy as np
import pandas as pd

from benchmarks.harness import real_data, report, sample_folder, timed
from tests.browser.driver import Tab, chromium, serve
from tirp_core import build_cohort, evaluate, read_intervals
from tirp_core.cohort import fit_grid, scored_steps

CHANGES = {
    "the threshold": ("spinbutton", "Alarm threshold", ["0.02", "0.05", "0.1"]),
    "smoothing": ("spinbutton", "Smoothing", ["2", "3", "4"]),
    "the patterns": ("slider", "Best patterns used", ["PageDown"] * 3),
    "the rule": ("combobox", "Rule", ["Highest", "Noisy-or", "Mean of the top", "Mean of each"]),
    "the weights": ("combobox", "Weights", ["Support", "Progress", "Recency"]),
}
# Resolves, with the milliseconds since the last key was pressed, once the curve is redrawn and the page idle.
REDRAWN = """() => {
  const curve = () => document.querySelector(".js-plotly-plot")?.data;
  const idle = () => document.querySelector("[data-testid=stApp]").dataset.testScriptState === "notRunning";
  const before = JSON.stringify(curve());
  let pressed;
  document.addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  window.redrawn = new Promise(function check(resolve) {
    if (curve() && JSON.stringify(curve()) !== before && idle()) resolve(performance.now() - pressed);
    else requestAnimationFrame(() => check(resolve));
  });
}"""


def noisy_forecast(cohort):
    steps, random = scored_steps(cohort, fit_grid(cohort)), np.random.default_rng(0)
    ours, simpler = 1 / (1 + np.exp(4 - random.normal(2.0 * steps.labels(10), size=(2, len(steps)))))
    columns = {"probability": ours, "intervals_probability": simpler, "time_to_event": 1 / ours}
    return pd.DataFrame({"SeriesID": cohort.ids[steps.entity], "tc": steps.tc, **columns})


def library(sample):
    ids = np.arange(6_250)
    large = build_cohort(
        pd.DataFrame({"id": ids, "symbol": "a", "start": 0, "end": 40}),
        outcomes=pd.DataFrame({"id": ids[::10], "event_time": 41}),
    )
    for cohort, target in ((read_intervals(sample / "sti_test.csv"), 1), (large, None)):
        forecast = noisy_forecast(cohort)
        seconds = timed(lambda: evaluate(forecast, cohort, horizon=10).to_dict(), 3)  # noqa: B023
        report(f"Evaluate {len(forecast):,} steps, with intervals", seconds, target)


def redraw(tab, role, label, value):
    control = tab.main.get_by_role(role, name=label).first
    tab.page.evaluate(REDRAWN)
    if role == "slider":
        control.press(value)
    else:
        control.click()
        control.fill(value)
        if role == "combobox":
            tab.page.get_by_role("option").first.wait_for()
            control.press("ArrowDown")
        control.press("Enter")
    return tab.page.evaluate("window.redrawn") / 1000


def browser(sample):
    with chromium() as launched, tempfile.TemporaryDirectory() as folder, serve(folder) as url:
        tab = Tab(launched, url)
        tab.upload_sample(sample)
        tab.train(horizon=10)
        began = time.perf_counter()
        tab.open("Tune")
        tab.main.locator(".js-plotly-plot .main-svg").first.wait_for()
        report("Open Tune after training", time.perf_counter() - began, 1)
        for name, (role, label, values) in CHANGES.items():
            seconds = [redraw(tab, role, label, value) for value in values]
            report(f"Tune redraws after a change of {name}", statistics.median(seconds), 0.5)


if __name__ == "__main__":
    library(real_data() / "authors-sample")
    browser(sample_folder())
