import json

import pytest

from tests.app.driver import Visitor
from tests.baselines.cohorts import cohort_of
from tests.player.wards import ADMITTED, CASE, HOUR, ward, ward_model
from tirp_app.state.workspace import ENTITY_WORD, EVENT_WORD
from tirp_app.ui.navigation import TimelineRequest
from tirp_core.model import EventPredictor
from tirp_core.patterns import Pattern


@pytest.fixture
def visitor():
    visitor = Visitor()
    visitor.workspace.set_data(ward(), None)
    visitor.workspace.set_model(ward_model())
    return visitor


def mounted(visitor):
    (component,) = visitor.app.get("bidi_component")
    return json.loads(component.proto.json)


def add_a_drip(visitor, start):
    visitor.open("timeline")
    visitor.choose("toggle", "What if", True)
    visitor.widget("selectbox", "State").set_value("Drip")
    visitor.widget("text_input", "Start").set_value(start)
    visitor.widget("text_input", "End").set_value("")
    visitor.click("Add")


@pytest.mark.parametrize("page", ["timeline", "cohort"])
def test_an_empty_page_says_what_to_do(page):
    visitor = Visitor()
    visitor.open(page)
    assert "needs data and a trained model" in visitor.text()


def test_the_outcome_is_not_sent_until_it_is_revealed(visitor):
    visitor.open("cohort")
    assert "Outcome" not in visitor.app.dataframe[0].value
    visitor.open("timeline")
    assert mounted(visitor)["timeline"]["outcome"] is None
    assert visitor.widget("selectbox", "Entity").options[:2] == [
        "Entity 0 · trained on",
        "Entity 1 · trained on",
    ]

    visitor.choose("toggle", "Reveal outcome", True)
    assert mounted(visitor)["timeline"]["outcome"]["time"] == ward().entities["event_time"][0]
    assert visitor.widget("selectbox", "Entity").options[1] == "Entity 1 · trained on · no event recorded"
    visitor.open("cohort")
    assert "Outcome" in visitor.app.dataframe[0].value


def test_a_request_opens_its_entity_at_its_time_and_survives_a_refresh(visitor):
    visitor.workspace.settings["open_timeline"] = TimelineRequest("7", ADMITTED + 12 * HOUR, "train", True)
    visitor.open("timeline")
    assert mounted(visitor)["options"]["autoplay"]
    visitor.refresh()
    visitor.open("timeline")
    options = mounted(visitor)["options"]
    assert (visitor.widget("selectbox", "Entity").value, options["step"], options["autoplay"]) == (
        "7",
        11,
        False,
    )


def test_the_editor_offers_no_interval_from_the_future(visitor):
    visitor.workspace.settings["open_timeline"] = TimelineRequest(CASE, ADMITTED + 5 * HOUR, "train", False)
    visitor.open("timeline")
    visitor.choose("toggle", "What if", True)
    visitor.choose("selectbox", "Kind of edit", "Change an interval")
    starts = [label.split(" from ")[1] for label in visitor.widget("selectbox", "Interval").options]
    assert "2024-03-01 08:00:00" <= max(starts) < "2024-03-01 13:00:00"


def edits(visitor):
    return [button for button in visitor.app.button if button.help == "Take this edit back"]


def test_edits_are_listed_and_each_can_be_taken_back(visitor):
    add_a_drip(visitor, "2024-03-01 10:00")
    visitor.click("Add")
    assert len(edits(visitor)) == 1
    visitor.choose("selectbox", "Kind of edit", "Change a value")
    visitor.widget("number_input", "Value").set_value(150)
    visitor.click("Set")
    assert "Pulse 150 at" in edits(visitor)[1].label

    edits(visitor)[0].click()
    visitor.run()
    pulse, drip = mounted(visitor)["timeline"]["lanes"]
    assert 150 in pulse["values"] and len(edits(visitor)) == 1
    assert mounted(visitor)["timeline"]["bars"]["end"][drip["bars"][0]] is not None


def test_a_change_leaves_no_button_for_a_second_click(visitor):
    visitor.open("timeline")
    visitor.choose("toggle", "What if", True)
    visitor.choose("selectbox", "Kind of edit", "Change an interval")
    visitor.choose("selectbox", "Interval", 0)
    visitor.widget("selectbox", "State").set_value("Drip")
    visitor.click("Change")
    assert len(edits(visitor)) == 1
    assert not {"Add", "Change", "Remove"} & {button.label for button in visitor.app.button}


def test_a_second_click_removes_no_second_value(visitor):
    visitor.open("timeline")
    visitor.choose("toggle", "What if", True)
    visitor.choose("selectbox", "Kind of edit", "Change a value")
    visitor.click("Remove")
    visitor.click("Remove")
    assert len(edits(visitor)) == 1 and not visitor.app.error


def test_an_interval_after_the_records_end_is_refused(visitor):
    add_a_drip(visitor, "2024-04-01 10:00")
    assert "no forecast after 2024-04-01" in visitor.text() and not edits(visitor)


def test_a_new_model_drops_an_edit_and_keeps_the_time(visitor):
    add_a_drip(visitor, "2024-03-01 10:00")
    assert "before" in mounted(visitor)["timeline"]
    visitor.workspace.settings["timeline"].place.step = 3
    visitor.workspace.set_model(ward_model("mean"))
    visitor.run()
    assert visitor.workspace.settings["timeline"].place.step == 3
    timeline = mounted(visitor)["timeline"]
    assert "before" not in timeline and not timeline["forecast"]["calibrated"]


def test_a_model_without_patterns_can_be_asked_what_if(visitor):
    model = EventPredictor(horizon="6h", min_support=1.0, max_gap="1s", step="2h").fit(ward())
    visitor.workspace.set_model(model)
    assert not model.patterns_
    add_a_drip(visitor, "2024-03-01 10:00")
    assert "before" in mounted(visitor)["timeline"]


def test_choosing_an_entity_opens_it(visitor):
    visitor.open("timeline")
    before = mounted(visitor)["options"]["visit"]
    visitor.choose("selectbox", "Entity", "7")
    assert visitor.workspace.settings["timeline"].entity == "7"
    assert mounted(visitor)["options"]["visit"] != before


def test_a_mistyped_time_is_named_and_edits_nothing(visitor):
    add_a_drip(visitor, "noon")
    assert "Start must be a date-time such as" in visitor.text()
    assert "before" not in mounted(visitor)["timeline"]


def test_a_request_brings_its_threshold_its_pattern_and_the_way_back(visitor):
    pattern = Pattern.of(["Drip", ward().event_symbol], "b")
    tc = ward().entities["event_time"][0] - HOUR
    request = TimelineRequest(CASE, tc, "train", pattern=pattern, threshold=0.0, back="patterns")
    visitor.workspace.settings["open_timeline"] = request
    visitor.open("timeline")
    timeline = mounted(visitor)["timeline"]
    assert all(timeline["forecast"]["alarm"]) and "the threshold that you typed" in visitor.text()
    assert timeline["marked"]["bars"] == timeline["lanes"][1]["bars"]
    assert [link.label for link in visitor.app.get("page_link")] == ["Back to Patterns"]

    visitor.choose("selectbox", "Entity", "3")
    assert mounted(visitor)["timeline"]["forecast"]["threshold"] == ward_model().threshold_


def test_the_visitors_words_name_the_entity_and_the_event(visitor):
    visitor.workspace.settings |= {ENTITY_WORD: "engine", EVENT_WORD: "failure"}
    visitor.open("timeline")
    assert visitor.widget("selectbox", "Entity").options[0].startswith("Engine 0")
    assert mounted(visitor)["timeline"]["forecast"]["context"] == " risk of failure within 6 hours"
    visitor.open("cohort")
    assert "60 engines" in visitor.text() and "risk of failure" in visitor.text()


def test_new_entities_leave_an_edit_of_another_record_alone(visitor):
    add_a_drip(visitor, "2024-03-01 10:00")
    visitor.workspace.set_inputs(new=ward())
    visitor.run()
    assert len(edits(visitor)) == 1


def test_data_that_the_model_refuses_is_named_and_can_be_left(visitor):
    visitor.workspace.set_inputs(new=cohort_of("intervals", 5, seed=1))
    visitor.open("timeline")
    assert "The model cannot read the new data" in visitor.text()
    visitor.choose("selectbox", "Entities", "train")
    assert mounted(visitor)["timeline"] and not visitor.app.error
