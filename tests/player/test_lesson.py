import pytest

from tests.app.driver import Visitor
from tirp_core.patterns import live_instances
from tirp_core.views.lesson import example


def on_part(name):
    visitor = Visitor()
    visitor.open("learn")
    visitor.choose("segmented_control", "Part", name)
    return visitor


def test_five_instances_are_live_in_the_worked_example():
    reasons = example.timeline()["reasons"][example.step_of(105)]
    assert sorted(reason["figures"] for reason in reasons) == [
        "pattern 1 · stages at 19, 21, 27, 35",
        "pattern 1 · stages at 54, 57, 79, 84",
        "pattern 2 · stages at 10, 21, 27",
        "pattern 2 · stages at 75, 85",
        "pattern 3 · stages at 42, 49, 63",
    ]


@pytest.mark.parametrize("tc", [3, 10, 11, 21, 22, 62, 63, 64, 109])
def test_the_listed_instances_are_the_librarys(tc):
    live = live_instances(example.cohort(), example.patterns(), example.ENTITY, tc)
    listed = [
        reason["figures"].split(" at ")[1] for reason in example.timeline()["reasons"][example.step_of(tc)]
    ]
    assert listed == [", ".join(f"{time:g}" for time in times) for times in live["stage_times"]]


def test_the_trained_probabilities_are_those_counted_by_hand():
    for row in example.scored_instances().itertuples():
        held = example.holding(example.patterns()[row.pattern], row.stages_seen)
        assert row.probability == pytest.approx(held["whole"].sum() / held["prefix"].sum(), abs=1e-6)


def test_moving_the_ends_changes_the_relation():
    visitor = on_part("2 Relations")
    for ends, words in {
        (7, 9): "A before B",
        (6, 9): "A meets B",
        (1, 3): "B starts A",
        (3, 3): "some length",
    }.items():
        visitor.choose("slider", "Interval B", ends)
        assert words in visitor.text()


def test_the_prefix_and_its_count_follow_the_slider():
    visitor = on_part("3 Stages and prefixes")
    visitor.choose("radio", "Pattern", 1)
    assert "Prefix: (C+) < (C\N{MINUS SIGN} B+)" in visitor.text()
    visitor.choose("segmented_control", "Part", "5 Counting")
    assert "SCPM = 3 / 5 = 0.60" in visitor.text()
    visitor.choose("select_slider", "Stages seen", 1)
    assert "SCPM = 3 / 8 = 0.38" in visitor.text()


def test_the_rules_on_the_reference_picture():
    visitor = on_part("6 Aggregation")
    visitor.choose("segmented_control", "Start from", "The reference's picture")
    assert "Score 0.634, event at 112\n" in visitor.text()
    visitor.choose("segmented_control", "Rule", "max")
    assert "Score 0.870, event at 121\n" in visitor.text()
