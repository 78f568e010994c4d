"""The scorecard and the risk curve, as the timeline and the board show them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.player.wards import (
    ADMITTED,
    CASE,
    CONTROL,
    HOUR,
    RECOVERS,
    WRITTEN,
    ward,
    ward_model,
    written_model,
)
from tirp_core.cohort import Notice
from tirp_core.files import read_raw
from tirp_core.model import EventPredictor, load_model
from tirp_core.views.board import board, matching
from tirp_core.views.player import player, timeline_of
from tirp_core.views.sentences import percent


def data_of(model, entity=CASE):
    return json.loads(json.dumps(timeline_of(model, ward(), entity).data, allow_nan=False))


@pytest.mark.parametrize("entity", [CASE, RECOVERS])
def test_the_lines_and_their_marks_are_the_models(entity):
    model = ward_model()
    card, expected = data_of(model, entity)["card"], model.card_lines(ward().select([entity]))
    holds = expected.filter(like="line_").to_numpy()
    assert holds.any()
    on = set()
    for step, held in enumerate(card["held"]):
        on ^= {line for at, line, _ in card["changes"] if at == step}
        assert on == {line for line, _ in held} == set(np.flatnonzero(holds[step]))
        points = [card["lines"][line]["points"] for line, _ in held]
        assert points == sorted(points, reverse=True)
        assert card["total"][step] == sum(points) + expected["clock_points"][step]


def test_the_total_and_the_finer_detail_give_the_risk():
    model = ward_model()
    data = data_of(model)
    points = np.add(data["card"]["total"], data["finer"]["points"])
    assert model.scorecard_.risk(points) == pytest.approx(data["forecast"]["probability"], rel=0.05)
    assert {name for step in data["finer"]["variables"] for name, _ in step} <= {"Pulse", "Drip"}
    assert data_of(ward_model("scorecard"))["finer"] is None


def test_what_makes_a_line_hold_is_outlined_and_an_absence_covers_its_window():
    data = data_of(written_model())
    card, drip = data["card"], ward().select([CASE]).intervals.iloc[0]
    step = data["steps"]["tc"].index(drip["start"] + HOUR)

    def outlines(step):
        return {line: card["outlines"][outline] for line, outline in card["held"][step]}

    assert outlines(step)[1][1] == {"lane": "Drip", "start": drip["start"], "end": None, "measured": False}
    assert outlines(step)[0] == [
        {"lane": "Pulse", "start": drip["start"], "end": drip["start"], "measured": True}
    ]
    assert outlines(step - 1)[2] == [{"lane": "Drip", "absent": True, "window": None}]
    assert card["lines"][2]["text"] == "No Drip so far"
    (awaited,) = card["awaited"]
    assert (
        awaited["awaits"] == "Drip starts" and step - 1 in awaited["steps"] and step not in awaited["steps"]
    )


def test_the_curve_ahead_is_the_models_risk_within_each_time():
    model = ward_model()
    ahead = data_of(model)["ahead"]
    expected = model.predict(ward().select([CASE]), within=["2h", "6h", "18h"])
    assert ahead["within"] == ["2 hours", "6 hours", "18 hours"]
    for step, row in expected.iterrows():
        assert [risk for risk, _ in ahead["outlook"][step]] == [
            percent(risk) for risk in row.filter(like="risk_")
        ]
        assert ahead["risk"][step][ahead["horizon"]] == pytest.approx(row["probability"], abs=1e-4)
    assert ahead["usual"][:15] == data_of(model, CONTROL)["ahead"]["usual"][:15]


def test_a_curve_that_follow_up_cut_short_says_where_it_stops():
    entities = ward().entities
    cohort = replace(ward(), entities=entities.assign(censored=entities["event_time"].isna()))
    model = EventPredictor(horizon="6h", top=3, max_size=2, card=WRITTEN).fit(cohort)
    data, reach = data_of(model), model.grid_.axis.in_words(model.reach_)
    assert f"The curve stops at {reach}" in data["ahead"]["note"]
    assert data["forecast"]["when"][0].startswith(f"If it comes within {reach}:")


def test_doubts_about_the_model_are_told_with_its_forecast(monkeypatch):
    model = ward_model()
    notices = [Notice("no_better_than_clock", "No better."), Notice("implied_times", "Implied.")]
    monkeypatch.setattr(model, "notices_", [*notices, Notice("sampled", "Not a doubt.")])
    data = data_of(model)
    assert (data["cautions"], data["forecast"]["doubt"]) == (
        [[0, len(data["steps"]["tc"]), "No better."]],
        "Implied.",
    )


def test_a_value_in_another_unit_is_named_for_as_long_as_it_is_the_latest():
    model, rows, time = ward_model(), ward().measurements, ADMITTED + 9 * HOUR
    mistaken = (rows["entity"] == 0) & (rows["time"] == time)
    cohort = replace(ward(), measurements=rows.assign(value=rows["value"].mask(mistaken, 4800)))
    timeline = timeline_of(model, cohort, CASE)
    ((first, stop, text),) = timeline.data["cautions"]
    assert timeline.tc[first:stop] == [time + HOUR] and text.startswith("Pulse is 4800, but")
    for hours, named in ((9, {}), (10, {CASE: "Pulse"}), (11, {})):
        column = board(model, cohort, model.predict(cohort), hours * HOUR).set_index("Entity")[
            "Unusual values"
        ]
        assert column[column != ""].to_dict() == named


def test_the_board_gives_the_timelines_first_line_and_finds_any_that_holds():
    model = written_model()
    table = board(model, ward(), model.predict(ward()), 20 * HOUR)
    for entity, reason, points in table[["Entity", "Main reason", "Points"]].head(12).to_numpy():
        timeline = timeline_of(model, ward(), entity)
        card, step = timeline.data["card"], timeline.step_at(ADMITTED + 20 * HOUR)
        assert (reason, points) == (card["lines"][card["held"][step][0][0]]["text"], card["total"][step])
    assert 0 < len(matching(table, "no drip so far", alarms_only=False)) < len(table)


def test_a_clinician_reads_no_log_odds():
    page = player(ward_model(), ward(), CASE).html()
    assert "log-odds" not in page and "Several variables" not in page


def test_a_model_of_format_1_plays_without_a_card():
    folder = Path(__file__).parents[1] / "data"
    model = load_model(folder / "version1.tirp")
    cohort = read_raw(folder / "version1_raw.csv", intervals=folder / "version1_intervals.csv")
    shown = player(model, cohort, "400")
    data = shown.timeline.data
    assert "card" not in data and "ahead" not in data
    assert any(data["finer"]["variables"]) and "Several variables" not in shown.html()
    assert data["forecast"]["context"].endswith(f"usual {percent(model.usual_rate_)} of all moments")


def test_a_zone_is_named_on_the_clock_and_in_the_exports_name():
    zoned = replace(ward(), axis=replace(ward().axis, converted=True))
    shown = player(EventPredictor(horizon="6h", top=3, max_size=2, card=WRITTEN).fit(zoned), zoned, CASE)
    assert shown.timeline.data["axis"]["zone"] == "UTC" and shown.timeline.data["outcome"]["text"].endswith(
        "UTC"
    )
    assert shown.file_name == "timeline-0-at-2024-03-01-09-00-UTC.html"
