"""Nothing goes unless it depends on what changed; then the app asks first, and Undo brings it back."""

import copy
import threading
from dataclasses import replace

import pandas as pd
import pytest

from tests.app.driver import FILES, Visitor, trained_visitor
from tests.small_study import HEADER, PATTERNS, intervals
from tirp_app.runtime import internals
from tirp_app.state.card_edits import Edits, pending_edits
from tirp_app.state.results import renamed
from tirp_app.state.views import CARD_DRAFT
from tirp_app.state.workspace import TRAINING
from tirp_core import EventPredictor, build_cohort, hold_out, read_study
from tirp_core.cohort import SymbolName
from tirp_core.evaluation.tuner import Trial

EVENT = "Symbol or activity that is the event"
NAMES = "SymbolID,Variable,State\n1,Pulse,high\n2,Lactate,high\n999,Shock,\n"
AMBIGUOUS = HEADER + "1,1,1,01/02/2024,03/04/2024\n"


@pytest.fixture
def visitor():
    visitor = trained_visitor()
    visitor.workspace.pins.append(Trial(tau=4))
    visitor.open("data")
    return visitor


def remove(visitor, slot):
    visitor.app.button(key=f"remove {slot}").click()
    visitor.settle()


def test_names_rename_the_model_and_change_no_forecast(visitor):
    workspace = visitor.workspace
    before = workspace.results.forecast()
    visitor.upload("Names", names=NAMES)
    pd.testing.assert_frame_equal(workspace.results.forecast(), before)
    assert workspace.pins and workspace.words.event == "Shock" and "Set aside" not in visitor.text()
    assert workspace.results.prepared().name("1").label == "Pulse high"
    visitor.upload("Names", other=NAMES.replace("Pulse", "Heart rate"))
    assert workspace.results.prepared().name("1").label == "Heart rate high"


def test_the_same_records_again_keep_the_model(visitor):
    model = visitor.workspace.model
    visitor.upload("Training data", copy=FILES["train"])
    assert visitor.workspace.model is model


def test_test_data_keeps_the_pins_and_what_follows_from_training_alone(visitor):
    workspace = visitor.workspace
    workspace.cached("of training", lambda: "kept", on=["train", "model"])
    workspace.cached("of the test", lambda: "stale", on=["test"])
    visitor.upload("Test data", test=intervals(10, seed=1))
    assert workspace.pins == [Trial(tau=4)] and not workspace.losses
    assert [workspace.cached(key, lambda: "fresh") for key in ("of training", "of the test")] == [
        "kept",
        "fresh",
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda visitor: remove(visitor, "Training data"),
        lambda visitor: remove(visitor, "Patterns"),
        lambda visitor: visitor.upload("Training data", other=intervals(30, seed=2)),
        lambda visitor: visitor.upload("Patterns", other=PATTERNS.replace("[2, 999]", "[4, 999]")),
        lambda visitor: visitor.choose("text_input", EVENT, "2"),
        lambda visitor: visitor.choose("slider", "Share of the training file held out", 10),
    ],
)
def test_a_change_that_costs_the_model_says_so_first_and_can_be_undone(visitor, change):
    workspace = visitor.workspace
    before = workspace.snapshot()
    change(visitor)
    assert "It will set aside **the model and its pin**" in visitor.text()
    visitor.click("Keep things as they are")
    assert workspace.snapshot() == before and workspace.draft is None
    change(visitor)
    visitor.click("Make the change")
    assert workspace.model is None and "the model and its pin" in visitor.text()
    visitor.open("cohort")
    visitor.click("Undo")
    assert workspace.snapshot() == before and "Set aside" not in visitor.text()
    visitor.open("data")
    assert workspace.snapshot() == before


def test_a_second_mistake_does_not_push_the_model_out_of_undo(visitor):
    model = visitor.workspace.model
    remove(visitor, "Patterns")
    visitor.click("Make the change")
    remove(visitor, "Training data")
    visitor.click("Undo")
    assert visitor.workspace.model is model


def test_undoing_a_training_can_be_undone_too(visitor):
    workspace = visitor.workspace
    first = workspace.model
    visitor.open("train")
    visitor.click("Train the model")
    second = workspace.model
    assert "the earlier model and its pin" in visitor.text()
    visitor.click("Undo")
    assert workspace.model is first and workspace.pins
    visitor.click("Undo")
    assert workspace.model is second


def test_a_model_of_mined_patterns_does_not_depend_on_the_patterns_file(visitor):
    model = visitor.workspace.model
    model.patterns = None
    remove(visitor, "Patterns")
    assert visitor.workspace.model is model


@pytest.mark.parametrize(
    ("slot", "content", "told"),
    [
        (
            "Patterns",
            "STIs,TempRels\n\"[71, 72, 999]\",\"['b','b','b']\"\n",
            "not in the training data: 71, 72",
        ),
        ("Patterns", "STIs,TempRels\n\"[1, 2]\",['b']\n", "ends in this data's event"),
        ("Names", "SymbolID,Variable,State\n71,Pulse,high\n", "names none"),
        ("Test data", HEADER + "1,71,71,0,5\n", "none of the variables"),
        ("New entities", HEADER + "1,71,71,0,5\n", "none of the variables"),
    ],
)
def test_a_file_that_fits_nothing_is_questioned_first(visitor, slot, content, told):
    before = visitor.workspace.snapshot()
    visitor.upload(slot, other=content)
    assert told in visitor.text() and visitor.workspace.snapshot() == before
    visitor.click("Use it anyway")
    if slot == "Patterns":
        visitor.click("Make the change")
    assert "From other.csv" in visitor.text()


def test_a_mistyped_event_is_questioned_first(visitor):
    before = visitor.workspace.snapshot()
    visitor.choose("text_input", EVENT, "99")
    assert "No entity has '99'" in visitor.text()
    visitor.click("Discard the change")
    assert visitor.workspace.snapshot() == before and visitor.widget("text_input", EVENT).value == "999"


def test_the_class_file_of_other_entities_replaces_nothing():
    def classes(first):
        return "SeriesID,Class\n" + "".join(f"{first + n},{n % 2}\n" for n in range(10))

    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=HEADER + "".join(f"{n},1,1,0,5\n" for n in range(10)))
    visitor.upload("Training outcomes", ours=classes(0))
    train = visitor.workspace.train
    visitor.upload("Training outcomes", theirs=classes(50))
    assert "such as 50" in visitor.text() and visitor.workspace.train is train


def test_files_that_wait_on_a_question_stay_when_another_slot_is_filled():
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=AMBIGUOUS)
    visitor.upload("Patterns", patterns=PATTERNS)
    visitor.upload("Test data", test=AMBIGUOUS.replace("\n1,", "\n2,"))
    assert len(visitor.workspace.patterns) == 4
    visitor.click("Day first")
    workspace = visitor.workspace
    assert (workspace.train.ids[0], workspace.test.ids[0], workspace.draft) == ("1", "2", None)


def test_declining_a_cost_keeps_the_files_that_wait_on_a_question(visitor):
    visitor.upload("Test data", test=AMBIGUOUS)
    remove(visitor, "Patterns")
    visitor.click("Keep things as they are")
    assert visitor.workspace.patterns and "the day or the month first" in visitor.text()
    visitor.open("train")
    assert "not in use yet" in visitor.text()


def test_test_data_that_is_the_training_data_is_pointed_out():
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=intervals())
    visitor.upload("Test data", test=intervals())
    assert "The test data is training data" in visitor.text()
    visitor.upload("Test data", test=intervals(3) + intervals(5, seed=1).removeprefix(HEADER))
    assert "also holds 3 entities" in visitor.text()
    visitor.upload("Test data", test=HEADER + "1,1,1,0,5\n2,1,1,0,7\n")
    assert not visitor.app.warning


@pytest.mark.parametrize("slot", ["New entities", "Training data"])
def test_new_entities_for_a_saved_model_are_all_forecast(slot):
    visitor = Visitor()
    visitor.workspace.set_model(trained_visitor().workspace.model, uploaded=True)
    visitor.open("data")
    visitor.upload(slot, today=intervals(12, seed=3))
    if slot == "Training data":
        visitor.click("Yes, forecast them")
    assert visitor.workspace.splits == ["new"]
    assert len(visitor.open("cohort").dataframe[0].value) == 12


def test_an_error_goes_when_its_cause_does(visitor):
    visitor.workspace.start(
        TRAINING, lambda _: EventPredictor(horizon="soon").fit(visitor.workspace.train), print
    )
    assert visitor.open("train").error
    assert not visitor.choose("text_input", "Horizon", "6").error


def test_each_tab_keeps_its_own_view_and_a_refresh_carries_on_from_it(visitor, monkeypatch):
    open_tabs = {"first", "second"}
    monkeypatch.setattr(internals, "is_connected", open_tabs.__contains__)
    monkeypatch.setattr(internals, "lately_closed", list)

    def search_in(tab, text=None):
        monkeypatch.setattr(internals, "session_id", lambda: tab)
        visitor.refresh()
        visitor.open("patterns")
        if text:
            visitor.choose("text_input", "Search", text)
        return visitor.widget("text_input", "Search").value

    search_in("first", "symbol 1")
    assert search_in("second") == ""
    search_in("second", "symbol 2")
    assert search_in("first") == "symbol 1"
    search_in("second")
    open_tabs.remove("first")
    assert search_in("first, refreshed") == "symbol 1"

    # The second tab is used last, but closed before the first is refreshed again.
    search_in("second")
    open_tabs.clear()
    monkeypatch.setattr(internals, "lately_closed", lambda: ["second", "first, refreshed"])
    assert search_in("first, refreshed again") == "symbol 1"


def test_a_site_can_be_held_out_and_a_split_that_fails_changes_nothing():
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=intervals())
    workspace = visitor.workspace
    sites = {"id": range(40), "variable": "Site", "time": 0, "text": ["A"] * 28 + ["B"] * 12, "value": None}
    measured = pd.concat([pd.DataFrame(sites), pd.DataFrame(sites).assign(variable="Land", text="x")])
    whole = replace(
        workspace.loaded.whole,
        measurements=build_cohort(None, measured).measurements,
        fixed=frozenset({"Site", "Land"}),
    )
    workspace.loaded = replace(workspace.loaded, whole=whole)
    visitor.run()
    visitor.choose("selectbox", "Hold out", "Site")
    assert workspace.test.ids.tolist() == [str(n) for n in range(28, 40)]
    visitor.choose("selectbox", "Hold out", "Land")
    assert "leaves one side empty. See **Hold out**." in visitor.text()
    visitor.click("Discard the change")
    assert visitor.widget("selectbox", "Hold out").value == "Site" and len(workspace.test) == 12


def test_bringing_a_file_back_keeps_what_was_done_to_the_model_since(visitor):
    workspace = visitor.workspace
    visitor.upload("Test data", first=intervals(10, seed=1))
    visitor.upload("Test data", second=intervals(12, seed=2))
    workspace.set_model(tuned := copy.copy(workspace.model))
    workspace.pins.append(Trial(tau=5))
    visitor.click("Undo")
    assert len(workspace.test) == 10 and workspace.model is tuned and len(workspace.pins) == 2


def test_names_leave_a_running_training_alone(visitor):
    release = threading.Event()
    job = visitor.workspace.start(TRAINING, lambda _: release.wait(60), on=["train"])
    visitor.widget("file_uploader", "Names").set_value(("names.csv", NAMES.encode(), "text/csv"))
    while "From names.csv" not in visitor.text():
        visitor.run()
    release.set()
    assert job.wait(60) and job.succeeded


@pytest.mark.parametrize("slot", ["Training data", "Patterns"])
def test_a_change_that_stops_a_training_says_so_until_the_next_one(visitor, slot):
    workspace, release = visitor.workspace, threading.Event()
    job = workspace.start(TRAINING, lambda _: release.wait(60), on=["train"])
    assert "Training was stopped" not in visitor.text()
    visitor.app.button(key=f"remove {slot}").click()
    while "and the training in progress" not in visitor.text():
        visitor.run()
    assert job.running
    visitor.click("Make the change")
    release.set()
    assert job.cancelled and "Training was stopped" in visitor.text()
    workspace.start(TRAINING, lambda _: None)
    visitor.settle()
    assert "Training was stopped" not in visitor.text()


def test_the_events_typed_name_reaches_the_model_and_goes_with_that_event(visitor):
    workspace = visitor.workspace
    visitor.choose("text_input", "The event is called", "relapse")
    assert workspace.pins and not workspace.losses
    assert visitor.open("patterns").dataframe[0].value["pattern"].str.endswith("then relapse").all()
    visitor.open("data")
    visitor.choose("text_input", EVENT, "2")
    visitor.click("Make the change")
    assert "relapse" not in visitor.text()


def visits(entities, outcomes=True):
    rows = [
        {
            "pid": n,
            "day": day,
            "bili": n % 3 + day / 10,
            "age": 40 + n % 11,
            "futime": 30 + n % 7,
            "status": "dead" if n % 3 == 2 else "alive",
        }
        for n in entities
        for day in (0, 9, 21)
    ]
    return pd.DataFrame(rows).iloc[:, : 6 if outcomes else 4].to_csv(index=False)


@pytest.fixture
def clinic():
    """Visits that are read without `age`, and new entities beside them."""
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", visits=visits(range(40)))
    visitor.choose("multiselect", "Known at the start", [])
    visitor.click("Read the tables")
    visitor.choose("selectbox", "alive (27 entities)", "censored")
    visitor.choose("selectbox", "dead (13 entities)", "event")
    visitor.click("Use these meanings")
    visitor.workspace.set_model(EventPredictor(horizon=10, max_size=2).fit(visitor.workspace.train))
    visitor.run()
    visitor.upload("New entities", today=visits(range(50, 62), outcomes=False))
    return visitor


@pytest.mark.parametrize(
    ("kind", "label", "other", "own"),
    [
        ("multiselect", "Known at the start", ["age"], []),
        ("selectbox", "Unit of plain-number times", "day", ""),
        ("selectbox", "bili", "ignore", "measurement"),
        ("toggle", "Has a header row", False, True),
    ],
)
def test_a_change_of_columns_that_is_taken_back_waits_for_nothing(clinic, kind, label, other, own):
    clinic.open_tab("data", "Columns")
    assert "are suggestions" not in clinic.text()
    clinic.choose(kind, label, other)
    assert "Your changes under Columns" in clinic.text()
    clinic.choose(kind, label, own)
    assert "Your changes under Columns" not in clinic.text()


def test_new_entities_are_read_as_the_training_data_now_is(clinic):
    clinic.open_tab("data", "Columns")
    assert not clinic.workspace.new.fixed
    clinic.choose("multiselect", "Known at the start", ["age"])
    clinic.click("Read the tables")
    clinic.click("Make the change")
    assert set(clinic.workspace.new.fixed) == {"age"} and len(clinic.workspace.new) == 12


def test_new_entities_are_set_aside_with_their_study(clinic):
    clinic.upload("Training data", other=intervals())
    clinic.click("Make the change")
    assert clinic.workspace.new is None and "today.csv" in clinic.workspace.losses
    clinic.click("Undo")
    assert len(clinic.workspace.new) == 12


@pytest.mark.parametrize("slot", ["Test data", "New entities"])
def test_a_table_unlike_the_training_data_is_pointed_out(clinic, slot):
    clinic.upload(slot, prices="name,price\napple,3\npear,4\n")
    assert "cannot be read as the training data was" in clinic.text()
    clinic.click("Discard the change")
    assert clinic.workspace.draft is None and len(clinic.workspace.new) == 12


def test_undo_brings_back_edits_of_the_card_that_were_not_applied(visitor):
    workspace, edits = visitor.workspace, Edits(("a line",), ())
    workspace.settings[CARD_DRAFT] = workspace.origin, edits
    remove(visitor, "Training data")
    visitor.click("Make the change")
    visitor.click("Undo")
    assert pending_edits(workspace, workspace.model) == edits


def test_a_saved_model_reads_its_own_tables_and_new_ones_without_questions(tmp_path):
    (tmp_path / "visits.csv").write_text(visits(range(40)))
    roles = {"pid": "id", "day": "time", "futime": "follow_end", "status": "status"}
    train, _ = hold_out(read_study(tmp_path / "visits.csv", roles=roles, event="dead"), 0.2)
    visitor = Visitor()
    visitor.workspace.set_model(EventPredictor(horizon=10, max_size=2).fit(train))
    visitor.reopen_model(None)
    visitor.open("data")
    visitor.upload("New entities", today=visits(range(50, 62), outcomes=False))
    visitor.upload("Training data", visits=visits(range(40)))
    assert len(visitor.workspace.new) == 12 and visitor.workspace.train.ids.equals(train.ids)


def test_undo_brings_finished_work_back_with_its_model(visitor):
    workspace = visitor.workspace
    assert workspace.start("Long work", lambda _: "its result").wait(60)
    remove(visitor, "Training data")
    visitor.click("Make the change")
    assert "Long work" not in workspace.jobs
    visitor.click("Undo")
    assert workspace.jobs["Long work"].succeeded


def test_data_keeps_the_name_of_its_event_beside_a_saved_model_of_another(visitor):
    workspace = visitor.workspace
    visitor.upload("Names", names=NAMES)
    workspace.set_model(renamed(workspace.model, {"999": SymbolName("Relapse")}), uploaded=True)
    visitor.open_tab("data", "Study")
    assert visitor.figure("With Shock") and "9 with Shock" in visitor.text()
    visitor.open("train")
    assert "it forecasts Shock" in visitor.text() and "It forecasts Relapse" in visitor.text()
