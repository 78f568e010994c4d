"""The timeline player on the authors' sample: opening its busiest entity, a what-if edit, and play."""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.harness import real_data, report, timed
from tests.browser.driver import chromium
from tests.browser.player import Screen
from tirp_core.files import read_intervals, read_patterns
from tirp_core.model import EventPredictor
from tirp_core.views.board import board
from tirp_core.views.player import Player, timeline_of
from tirp_core.views.player.what_if import Interval, IntervalEdit, edited

FRAME = 1 / 60
# A step a frame, through the whole record: the script's and the layout's time, and the time between frames.
STEP_THROUGH = """async (steps) => {
  const player = document.querySelector(".player");
  const [work, frames] = [[], []];
  let previous = await new Promise(requestAnimationFrame);
  for (let step = 1; step < steps; step++) {
    const began = performance.now();
    player.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    player.getBoundingClientRect();
    work.push((performance.now() - began) / 1000);
    const now = await new Promise(requestAnimationFrame);
    frames.push((now - previous) / 1000);
    previous = now;
  }
  return [work, frames];
}"""


def measure(label, model, cohort, entity, target, page):
    def opened(records=cohort):
        timeline = timeline_of(model, records, entity)
        json.dumps(timeline.data)
        return timeline

    timeline = opened()
    report(f"Build the busiest entity's timeline, {label}", timed(opened, 5), target)
    report(
        f"Explain its last step in full, {label}",
        timed(lambda: model.explain(cohort, entity, timeline.tc[-1]), 3),
    )
    record = timeline.record
    edits = [IntervalEdit(Interval(record.symbols[record.symbol[0]], record.start[0], record.end[0]))]
    seconds = timed(lambda: opened(edited(record, edits, None, frozenset())), 5)
    report(f"A what-if edit, {label}", seconds, target)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "timeline.html"
        Player(timeline).save(path)
        report(
            f"Load and draw it in Chromium, {label}",
            timed(lambda: (page.goto(path.as_uri()), Screen(page)), 3),
        )
    work, frames = page.evaluate(STEP_THROUGH, len(timeline.tc))
    report(f"Draw a step (95th percentile), {label}", statistics.quantiles(work, n=20)[-1], FRAME)
    report(f"Time between frames in play (mean), {label}", statistics.mean(frames))


def main():
    folder = real_data() / "authors-sample"
    train, test = (read_intervals(folder / f"sti_{name}.csv") for name in ("train", "test"))
    patterns = read_patterns(folder / "patterns.csv")
    some = EventPredictor(patterns, horizon=10, top=200).fit(train)
    every = EventPredictor(patterns, horizon=10, top="all", aggregation="mean").fit(train)
    forecast = some.predict(test)
    report("Build the cohort board, 200 patterns", timed(lambda: board(some, test, forecast, None), 3), 1)

    longest = test.ids[test.intervals["entity"].value_counts().index[:20]]
    busiest = max(longest, key=lambda entity: every.trace(test, entity).count[-1].sum())
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        measure("200 patterns", some, test, busiest, 0.5, page)
        measure(f"all {len(every.patterns_):,} patterns", every, test, busiest, 2, page)


if __name__ == "__main__":
    main()
