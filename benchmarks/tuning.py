"""Evaluation in the library, and the time from a change on Tune or Scorecard to its redraw."""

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
    "the alarm": ("combobox", "Alarm", ["Catch a share", "At most so many", "At a threshold"]),
    "the threshold": ("spinbutton", "Alarm threshold", ["0.02", "0.05", "0.1"]),
    "smoothing": ("spinbutton", "Smoothing", ["2", "3", "4"]),
    "the rule": ("combobox", "Forecast from", ["Highest", "Noisy-or", "Mean of the top", "Mean of each"]),
    "the patterns": ("slider", "Best patterns used", ["PageDown"] * 3),
    "the weights": ("combobox", "Weights", ["Support", "Progress", "Recency"]),
}
# Resolves, with the milliseconds since the last key, once the result has changed and the page is idle.
REDRAWN = """() => {
  const chart = () => JSON.stringify(document.querySelector(".js-plotly-plot")?.data);
  const texts = () => [...document.querySelectorAll(".scorecard, .stMain .stMarkdown")];
  const result = () => chart() ?? texts().map((part) => part.textContent).join();
  const idle = () => document.querySelector("[data-testid=stApp]").dataset.testScriptState === "notRunning";
  const before = result();
  let pressed;
  document.addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  window.redrawn = new Promise(function check(resolve) {
    if (result() && result() !== before && idle()) resolve(performance.now() - pressed);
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
    control.wait_for()
    tab.settle()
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


def edit_the_card(tab):
    tab.open("Scorecard")
    lines = tab.main.locator(".scorecard .lines td.text")
    lines.first.wait_for()
    texts = lines.all_inner_texts()[:3]
    tab.main.get_by_text("Edit the card").click()
    seconds = [redraw(tab, "combobox", "A line", text) for text in texts]
    report("Scorecard redraws after a line is struck out", statistics.median(seconds), 1)
    tab.main.get_by_text("Write a line").click()
    tab.see("hold it at some time")
    seconds = [redraw(tab, "combobox", "Intervals", "2")]
    seconds += [redraw(tab, "combobox", "A and B", name) for name in ("B started after", "A overlaps")]
    report("Scorecard judges a written line of two intervals", statistics.median(seconds), 1)


def browser(sample):
    with chromium() as launched, tempfile.TemporaryDirectory() as folder, serve(folder) as url:
        tab = Tab(launched, url)
        tab.upload_sample(sample)
        tab.train(horizon=10)
        edit_the_card(tab)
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
