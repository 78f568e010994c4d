"""The app in Chromium: from its start to a playing demo, and how long each page takes to open.

`python -m benchmarks.app [FOLDER]`. The folder has sti_train.csv, sti_test.csv and patterns.csv; by default
it is the authors' sample.
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import real_data, report
from tests.browser.driver import Tab, chromium, serve

# What each page has drawn once it is of use.
PAGES = {
    "Cohort": "[data-testid=stDataFrame] canvas",
    "Timeline": ".player .tc",
    "Patterns": ".js-plotly-plot .main-svg",
    "Tune": ".js-plotly-plot .main-svg",
    "Evaluate": "[data-testid=stDataFrame] canvas",
    "Compare": "button[data-testid=stBaseButton-primary]",
    "Learn": "h1",
    "Home": "img",
    "Data": "h3",
    "Prepare": ".js-plotly-plot .main-svg",
    "Train": "h3",
}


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


def main():
    sample = Path(sys.argv[1]) if len(sys.argv) > 1 else real_data() / "authors-sample"
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        kernels = {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        report(
            "App start to a playing demo, the very first time", start_to_demo(browser, folder, **kernels), 30
        )
        report("App start to a playing demo", start_to_demo(browser, folder, **kernels), 5)

        with serve(folder, **kernels) as url:
            tab = Tab(browser, url)
            tab.page.context.set_default_timeout(30 * 60_000)
            tab.upload_sample(sample)
            began = time.perf_counter()
            tab.train(horizon=10)
            report("Train in the app, with the test forecasts", time.perf_counter() - began)
            for visit in ("first", "again"):
                for title in PAGES:
                    report(f"Open {title}, {visit}", opening(tab, title), 1)


if __name__ == "__main__":
    main()
