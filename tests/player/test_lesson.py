import pytest

from tests.app.driver import Visitor
from tirp_core.model import EventPredictor
from tirp_core.patterns import live_instances
from tirp_core.views.lesson import example, sums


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


def test_the_counted_probabilities_are_those_that_scpm_learns():
    model = EventPredictor(example.patterns(), model="scpm", aggregation="mean", top="all")
    learnt = model.fit(example.cohort()).explain(example.cohort(), example.ENTITY, example.TC).instances
    counted = {one.stage_times: one.probability for one in example.counted_instances()}
    assert counted == pytest.approx(dict(zip(learnt["stage_times"], learnt["probability"], strict=True)))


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


def test_each_rules_sum_on_the_reference_picture():
    visitor = on_part("6 Aggregation")
    visitor.choose("segmented_control", "Start from", "The reference's picture")
    rules = visitor.app.table[0].value.set_index("Rule")
    assert rules.loc["Mean", "Score"] == "(0.75 + 0.66 + 0.87 + 0.37 + 0.52) / 5 = **0.634**"
    assert rules.loc["Mean", "Event time"] == "(108 + 112 + 121 + 110 + 109) / 5 = **112**"
    assert rules.loc["Highest", "Event time"] == "instance 3: **121**"


@pytest.mark.parametrize("answers", [example.PUBLISHED, [(0.5, 110), (0.5, 121), (0.01, 140)]])
def test_every_worked_sum_comes_to_the_librarys_answer(answers):
    table = sums.rule_table(answers)
    cells = [cell for cell in (*table["Score"], *table["Event time"]) if " = " in cell]
    assert len(cells) >= 4
    for cell in cells:
        working, answer = cell.split(": ")[-1].split(" = ")
        working = working.replace(sums.TIMES, "*").replace(sums.MINUS, "-")
        assert eval(working) == pytest.approx(float(answer.strip("*")), rel=1e-3)


def test_an_event_time_follows_from_the_records():
    instance = example.counted_instances()[1]
    assert instance.waits == [("1", 35, 110), ("1", 84, 110), ("2", 40, 90), ("3", 80, 96), ("4", 50, 100)]
    assert instance.event_time == 84 + round((75 + 26 + 50 + 16 + 50) / 5)
