"""The app in Chromium: from its start to a playing demo, each page's opening, and the main actions.

`python -m benchmarks.app [FOLDER]`. The folder has sti_train.csv, sti_test.csv and patterns.csv; by default
it is the authors' sample.
"""

import statistics
import tempfile
import time

from benchmarks.harness import report, sample_folder, timed
from tests.browser.driver import Tab, chromium, serve
from tests.browser.player import Screen

# What each page has drawn once it is of use.
PAGES = {
    "Scorecard": "table",
    "Cohort": "[data-testid=stDataFrame] canvas",
    "Timeline": ".player .tc",
    "Patterns": ".js-plotly-plot .main-svg",
    "Tune": ".js-plotly-plot .main-svg",
    "Evaluate": "[data-testid=stDataFrame] canvas",
    "Compare": "button[data-testid=stBaseButton-primary]",
    "Learn": "h1",
    "Home": "img",
    "Data": ".js-plotly-plot .main-svg",
    "Train": "h3",
}
SLOW_MODELS = ("xgboost", "activity_mlp", "shape_svm", "tcn")
REPEATS = 3
# Resolves, with the milliseconds since the last click, once the player paints another step or an edit.
REDRAWN = """(player) => {
  const shown = () => `${player.querySelector(".tc").textContent} ${Boolean(player.querySelector(".was"))}`;
  const before = shown();
  let acted;
  addEventListener("pointerup", (event) => (acted = event.timeStamp), true);
  window.redrawn = new Promise(function check(resolve) {
    const done = shown() !== before;
    requestAnimationFrame(() => (done ? resolve(performance.now() - acted) : check(resolve)));
  });
}"""


def start_to_demo(browser, folder, **environment):
    began = time.perf_counter()
    with serve(folder, **environment) as url:
        tab = Tab(browser, url)
        tab.page.goto(url)
        tab.click("Play the demo")
        tab.page.locator(".player button[aria-label=Pause]").wait_for()
        seconds = time.perf_counter() - began
        tab.page.context.close()
    return seconds


def opening(tab, title):
    began = time.perf_counter()
    tab.open(title)
    tab.main.locator(PAGES[title]).first.wait_for(state="attached")
    tab.idle()
    return time.perf_counter() - began


def redrawing(tab, action, *arguments):
    screen = Screen(tab.page)
    screen.press("End")
    tab.settle()
    screen.root.evaluate(REDRAWN)
    action(*arguments)
    return tab.page.evaluate("window.redrawn") / 1000


def timeline(tab):
    tab.open("Timeline")
    picker = tab.main.get_by_role("combobox", name="Entity", exact=True)
    picker.click()
    tab.page.get_by_role("option").first.wait_for()
    others = tab.page.get_by_role("option", selected=False).all_inner_texts()[:REPEATS]
    picker.press("Escape")
    seconds = [redrawing(tab, tab.choose, "Entity", entity) for entity in others]
    report("Open an entity", statistics.median(seconds), 0.5)

    tab.main.get_by_text("What if").click()
    tab.see("not the effect of a treatment")
    seconds = []
    for _ in range(REPEATS):
        seconds.append(redrawing(tab, tab.click, "Add"))
        redrawing(tab, tab.main.locator("[class*=st-key-take-back] button:visible").click)
    report("A what-if edit", statistics.median(seconds), 0.5)


def pressing(tab, button, result):
    ready = tab.button(button)
    began = time.perf_counter()
    ready.click()
    tab.main.locator(result).first.wait_for(state="attached")
    tab.idle()
    return time.perf_counter() - began


def long_actions(tab):
    tab.open("Patterns")
    tab.see("It is complete")
    tab.main.get_by_role("combobox", name="Counted in").click()
    tab.page.get_by_role("option", name="Test data").click()
    report("Study the patterns in the test data", timed(lambda: (tab.settle(), tab.see("It is complete"))))
    tab.open("Evaluate")
    report("Download Evaluate's report", timed(lambda: tab.download("Report")))
    tab.open("Compare")
    for name in SLOW_MODELS:
        for pill in tab.main.get_by_role("button", name=name, exact=True).all():
            pill.click()
            tab.settle()
    seconds = pressing(tab, "Run the comparison", ".js-plotly-plot .main-svg")
    report("Compare with the clock and Markov, training ours again", seconds)


def main():
    sample = sample_folder()
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        kernels = {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        report(
            "App start to a playing demo, the very first time", start_to_demo(browser, folder, **kernels), 30
        )
        report("App start to a playing demo", start_to_demo(browser, folder, **kernels), 5)

        with serve(folder, **kernels) as url:
            tab = Tab(browser, url)
            tab.page.context.set_default_timeout(30 * 60_000)
            report("Open Data and upload the three files", timed(lambda: tab.upload_sample(sample)))
            report("Train in the app, with the test forecasts", timed(lambda: tab.train(horizon=10)))
            for visit in ("first", "again"):
                for title in PAGES:
                    report(f"Open {title}, {visit}", opening(tab, title), 1)
            timeline(tab)
            long_actions(tab)


if __name__ == "__main__":
    main()
