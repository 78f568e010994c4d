import pandas as pd
import pytest

from tests.app.driver import Visitor
from tests.small_study import HEADER, PATTERNS, intervals


@pytest.fixture
def visitor():
    visitor = Visitor()
    visitor.open("data")
    return visitor


@pytest.fixture
def trained(visitor):
    visitor.upload("Training data", train=intervals())
    visitor.upload("Patterns", patterns=PATTERNS)
    visitor.open("train")
    visitor.click("Train the model")
    visitor.open("data")
    assert visitor.workspace.model is not None
    return visitor


def sizes(visitor):
    return [
        None if cohort is None else len(cohort)
        for cohort in (visitor.workspace.train, visitor.workspace.test)
    ]


def test_the_standard_files_need_no_answers(visitor):
    visitor.upload("Training data", train=intervals())
    assert sizes(visitor) == [28, 12]
    assert set(visitor.workspace.train.ids).isdisjoint(visitor.workspace.test.ids)
    visitor.upload("Test data", test=intervals(10, seed=1))
    visitor.upload("Patterns", patterns=PATTERNS)
    assert sizes(visitor) == [40, 10]
    assert "The data follows 40 entities" in visitor.text()
    assert "3 of 4 patterns predict the event" in visitor.text()
    assert not visitor.app.error and not visitor.app.warning


def test_the_hold_out_can_be_changed_and_keeps_the_training_settings(visitor):
    visitor.upload("Training data", train=intervals())
    visitor.workspace.settings["train.horizon"] = "5"
    visitor.choose("slider", "Share of the training file held out", 0)
    assert sizes(visitor) == [40, None]
    assert visitor.workspace.settings["train.horizon"] == "5"


def test_repairs_are_told(visitor):
    visitor.upload("Training data", train=intervals() + "1,7,7,2,5\n" * 2)
    (notice,) = [one for one in visitor.workspace.train.notices if one.kind == "duplicates"]
    assert notice.message in visitor.text()


@pytest.mark.parametrize(
    ("slot", "content", "told"),
    [
        ("Training data", HEADER + "1,1,1,0,5\n1,1,2,soon,9\n", "row 3"),
        ("Training data", b"%PDF-1.7 a scan", "PDF"),
        ("Training data", b"", "empty"),
        ("Training data", PATTERNS, "swapped"),
        ("Training data", "SeriesID,EventTime\n1,5\n", "bad.csv"),
        ("Test data", PATTERNS, "swapped"),
        ("Patterns", intervals(), "swapped"),
        ("Names", PATTERNS, "swapped"),
        ("Training outcomes", intervals(), "swapped"),
    ],
    ids=lambda value: value[:13] if isinstance(value, str) else None,
)
def test_a_bad_file_says_why_and_replaces_nothing(trained, slot, content, told):
    workspace = trained.workspace
    before = (workspace.results, workspace.patterns, workspace.loaded)
    trained.upload(slot, bad=content)
    assert told in trained.app.error[0].value.replace("\\", "")
    assert all(
        a is b for a, b in zip(before, (workspace.results, workspace.patterns, workspace.loaded), strict=True)
    )
    trained.click("Discard the change")
    assert not trained.app.error


def test_a_refused_file_does_not_block_the_next_one(visitor):
    visitor.upload("Patterns", bad=intervals())
    visitor.upload("Training data", train=intervals())
    assert sizes(visitor) == [28, 12] and not visitor.app.error


def test_bad_rows_are_listed_and_dropped_only_for_the_file_asked_about(visitor):
    bad = "5,1,1,soon,9\n5,1,1,9,3\n"
    visitor.upload("Training data", train=intervals() + bad)
    last = intervals().count("\n")
    assert sorted(visitor.app.dataframe[0].value["Row"]) == [last + 1, last + 2]
    visitor.click("Drop these 2 rows")
    assert sizes(visitor) == [28, 12]
    visitor.upload("Test data", test=intervals(10, seed=1) + bad)
    assert "2 rows cannot be read" in visitor.text()


@pytest.mark.parametrize(("answer", "date"), [("Day first", "2024-02-01"), ("Month first", "2024-01-02")])
def test_ambiguous_dates_are_asked_about(visitor, answer, date):
    visitor.upload("Training data", train=HEADER + "1,1,1,01/02/2024,03/04/2024\n")
    assert visitor.workspace.train is None
    visitor.click(answer)
    assert visitor.workspace.train.intervals["start"][0] == pd.Timestamp(date).timestamp()


def test_an_event_log_asks_for_its_outcome(visitor):
    rows = [f"{case},{name},2024-03-0{day} 10:00\n" for case in "ABC" for day, name in enumerate("xyz", 1)]
    visitor.upload("Training data", log="case_id,activity,timestamp\n" + "".join(rows[:-1]))
    visitor.choose("selectbox", "Outcome", "z")
    visitor.click("Use this outcome")
    assert visitor.workspace.train.is_case.tolist() == [True, True, False]


def test_outcomes_and_names_may_come_before_or_after_the_data(visitor):
    visitor.upload("Training outcomes", events="SeriesID,EventTime\n1,9\n2,\n")
    visitor.upload("Training data", train=HEADER + "1,1,1,0,5\n2,1,1,0,7\n")
    visitor.upload("Names", names="SymbolID,Variable,State\n1,Pulse,high\n")
    assert visitor.workspace.train.is_case.tolist() == [True, False]
    assert visitor.workspace.train.name("1").label == "Pulse high"
    visitor.upload("Training data", other=HEADER + "1,1,1,0,6\n2,1,1,0,8\n")
    assert not visitor.workspace.train.is_case.any()


def test_new_test_data_keeps_the_model_and_new_training_data_drops_it(trained):
    model = trained.workspace.model
    trained.upload("Test data", test=intervals(10, seed=1))
    assert trained.workspace.model is model and sizes(trained) == [28, 10]
    assert not trained.workspace.results.has_forecast("test")
    trained.upload("Training data", train=intervals(30, seed=2))
    trained.click("Make the change")
    assert trained.workspace.model is None and sizes(trained) == [30, 10]


def test_a_visitors_file_replaces_all_of_the_demo():
    visitor = Visitor(demo=True)
    visitor.open("data")
    visitor.upload("Test data", test=intervals(10, seed=1))
    assert sizes(visitor) == [None, 10]
    assert visitor.workspace.model is None and not visitor.workspace.is_demo


def test_clearing_forgets_everything(trained):
    trained.click("Clear")
    assert sizes(trained) == [None, None] and trained.workspace.model is None
    assert "From " not in trained.text()


def test_a_change_reported_without_a_new_value_costs_nothing(trained):
    model, patterns = trained.workspace.model, trained.workspace.patterns
    trained.choose("text_input", "Symbol or activity that is the event", "999 ")
    assert trained.workspace.model is model
    trained.choose("text_input", "Symbol or activity that is the event", "2")
    trained.click("Make the change")
    assert trained.workspace.train.event_symbol == "2" and trained.workspace.patterns is patterns
