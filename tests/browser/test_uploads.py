import pandas as pd

from tests.hospital_tables import write_tables
from tests.small_study import HEADER, intervals
from tirp_core.files import read_intervals, read_names

MARKUP = "![x](/x.png) <img src=/y.png> :material/home: **bold**"


def test_a_malformed_upload_names_its_row_as_plain_text_and_replaces_nothing(tab, tmp_path):
    (tmp_path / "good.csv").write_text(intervals())
    (tmp_path / "bad.csv").write_text(HEADER + f"1,1,1,0,5\n1,1,2,{MARKUP},9\n")
    tab.visit("data")
    tab.upload("Training data", tmp_path / "good.csv")
    tab.see("From good.csv")
    tab.train(horizon=5)
    tab.open("Data")
    tab.upload("Training data", tmp_path / "bad.csv")
    tab.see("bad.csv, row 3, column StartTime")
    shown = tab.main.get_by_test_id("stAlertContentError").inner_text().replace("\u2060", "")
    assert MARKUP in shown
    tab.see("From good.csv")
    tab.open("Train")
    tab.see("The model is ready")


def test_three_foreign_tables_go_from_upload_to_a_playing_timeline(tab, tmp_path):
    paths = write_tables(tmp_path)
    pd.read_csv(paths[0]).rename(columns={"billing_code": MARKUP}).to_csv(paths[0], index=False)
    tab.visit("data")
    tab.upload("Training data", *paths)
    tab.see("stored is later than taken in 100% of rows")
    # The planted column is constant within a stay, so it is an input only if that is asked for.
    tab.choose("Known at the start", f"{MARKUP} (vitals.csv)")
    tab.page.keyboard.press("Escape")
    tab.click("Read the tables")
    tab.see("The data follows 90 entities")

    tab.switch("States")
    tab.see("is left out: its first value already tells")
    assert not tab.main.locator("img").count()
    tab.switch("Downloads")
    written = read_intervals(
        tab.download("Training intervals"), names=read_names(tab.download("Symbol names"))
    )
    assert len(written) == 63 and written.is_case.sum() == 21
    assert {written.name(symbol).variable for symbol in written.symbols} >= {"pulse", "lactate"}

    tab.train(horizon="4h")
    tab.main.get_by_role("link", name="Play a timeline").click()
    tab.page.locator(".player button[aria-label=Play]").click()
    tab.playing()
    assert "2024" in tab.page.locator(".player .tc").inner_text()
