"""From uploaded files to the timeline."""

import csv

import pytest

from tests import small_study
from tests.browser.player import Screen, open_file
from tirp_core.files import read_intervals, read_patterns
from tirp_core.model import EventPredictor
from tirp_core.views import sentences

expect = pytest.importorskip("playwright.sync_api").expect

NAMES = ["![a](http://127.0.0.1/a)", "=1+1 **b**", "</script><img src=c>", "<b>d</b> {{ 7 * 7 }}"]


def test_the_screen_equals_the_library_on_the_authors_sample(tab, real_data):
    folder = real_data / "authors-sample"
    tab.upload_sample(folder)
    tab.start_training(horizon=10)
    test = read_intervals(folder / "sti_test.csv")
    model = EventPredictor(read_patterns(folder / "patterns.csv"), horizon=10)
    model.fit(read_intervals(folder / "sti_train.csv"))
    places = [20, 9, 24]
    longest = test.ids[test.intervals["entity"].value_counts().index[:40]]
    entity = max(longest, key=lambda one: model.trace(test, one).holds[places].sum(axis=1).min())
    tab.see("The model is ready")
    tab.open("Timeline")
    screen = Screen(tab.page)
    screen.press("ArrowRight")
    tab.choose("Entity", f"Entity {entity}")
    forecast = model.predict(test.select([entity])).set_index("tc")
    expect(screen.clock).to_have_text(str(forecast.index[0]))

    for tc in forecast.index[places]:
        screen.drag_to(tc, release=False)
        why, row = model.explain(test, entity, tc), forecast.loc[tc]
        expect(screen.clock).to_have_text(str(tc))
        expect(screen.risk).to_have_text(sentences.percent(row["probability"]))
        times = row[["time_to_event", "time_low", "time_high"]]
        expect(screen.root.locator(".when")).to_have_text(sentences.expected_time(test.axis, *times))
        held = why.contributions[(why.contributions["kind"] == "pattern") & (why.contributions["live"] > 0)]
        assert sorted(screen.lines.locator("b").all_inner_texts()) == sorted(held["name"]) != []
        tab.page.mouse.up()


def test_names_stay_plain_text_in_pages_exports_and_downloads(tab, new_visitor, tmp_path):
    rows = "".join(f"{symbol},{name},\n" for symbol, name in enumerate(NAMES, 1))
    files = {
        "sti_train.csv": small_study.intervals(),
        "sti_test.csv": small_study.intervals(seed=1).replace("\n1002,", "\n=<i>2</i>,"),
        "patterns.csv": small_study.PATTERNS,
        "names.csv": f"SymbolID,Variable,State\n{rows}",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))
    tab.upload_sample(tmp_path)
    tab.main.get_by_text("Names, outcomes and the event's symbol").click()
    tab.upload("Names", tmp_path / "names.csv")
    tab.main.get_by_text("From names.csv").wait_for(state="attached")
    tab.train(horizon=5)

    def assert_plain(screen):
        screen.press("End")
        assert all(
            name.startswith(shown.rstrip("…")) for shown, name in zip(screen.lane_names(), NAMES, strict=True)
        )
        expect(screen.root.locator(".reasons")).to_contain_text(NAMES[1])
        expect(screen.page.locator("img[src='c'], .player img, .player a, header i")).to_have_count(0)

    def cells(within):
        with tab.download("CSV", within).open(encoding="utf-8-sig") as file:
            return [cell for row in csv.reader(file) for cell in row]

    tab.open("Timeline")
    screen = Screen(tab.page)
    screen.press("ArrowRight")
    tab.choose("Entity", "Entity =<i>2</i>")
    expect(screen.root.get_by_role("slider")).to_have_attribute("aria-valuenow", "0")
    assert_plain(screen)
    assert_plain(open_file(new_visitor(), tab.download("Export")))

    screen.button("Explain in full").click()
    patterns = cells(tab.page.get_by_role("dialog"))
    tab.close_dialog()
    tab.open("Cohort")
    board = cells(tab.main)
    for table, text in ((patterns, NAMES[1]), (board, "=<i>2</i>")):
        assert any(text in cell for cell in table)
        assert not any(cell.startswith("=") for cell in table)
    tab.open("Scorecard")
    expect(tab.main.locator(".scorecard")).to_contain_text(NAMES[1])
    tab.main.get_by_text("Edit the card").click()
    tab.main.get_by_text("Write a line").click()
    tab.see("It is on the card")
    for page in ("Patterns", "Train", "Data"):
        tab.open(page)
    assert not [url for url in requests if url.endswith(("/a", "/c"))]
