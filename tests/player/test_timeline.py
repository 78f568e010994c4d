import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.player.wards import ADMITTED, CASE, CONTROL, FOLLOWED, HISTORY, HOUR, ward, ward_model
from tirp_core.cohort import TimeAxis
from tirp_core.errors import TirpError
from tirp_core.views import sentences
from tirp_core.views.player import player, timeline_of
from tirp_core.views.player.explanation import instances_of, live_patterns
from tirp_core.views.player.reasons import LISTED_PATTERNS


@pytest.mark.parametrize("aggregation", ["learned", "mean"])
def test_the_curves_are_the_forecast(aggregation):
    model = ward_model(aggregation)
    expected = model.predict(ward().select([CASE]))
    data = json.loads(json.dumps(timeline_of(model, ward(), CASE).data, allow_nan=False))

    forecast = data["forecast"]
    assert forecast["probability"] == pytest.approx(expected["probability"], abs=1e-6)
    hours = np.array(forecast["time"], float) / HOUR
    assert hours == pytest.approx(expected["time_to_event"].to_numpy(), rel=1e-5, nan_ok=True)
    alarms = np.flatnonzero(expected["probability"] > model.threshold_)
    assert forecast["first_alarm"] == min(alarms, default=None)


def test_reasons_are_the_strongest_live_patterns_with_their_own_intervals():
    model = ward_model("mean")
    timeline = timeline_of(model, ward(), CASE)
    record, step = timeline.record, len(timeline.tc) - 2
    why = model.explain(ward(), CASE, timeline.tc[step])
    patterns = live_patterns(model, why, record.cohort)
    reasons = timeline.data["reasons"][step]

    assert timeline.data["live"][step] == len(why.instances)
    assert f" {sentences.percent(patterns['Chance'].max())} chance" in reasons[0]["figures"]
    assert len(reasons) == min(len(patterns), LISTED_PATTERNS) > 0
    for reason in reasons:
        pattern = int(reason["key"].split()[1])
        own = why.instances[why.instances["pattern"] == pattern]
        assert tuple(record.start[reason["bars"]]) in set(own["starts"])
        assert f" {sentences.percent(own['probability'].max())} chance" in reason["figures"]
        listed = instances_of(own, model.patterns_[pattern], record.cohort, model.grid_)
        assert timeline.data["prefixes"][reason["prefix"]]["words"] in set(listed["Seen so far"])


def test_only_a_calibrated_forecast_is_called_a_risk():
    risk, score = (timeline_of(ward_model(how), ward(), CASE).data["forecast"] for how in ("learned", "mean"))
    assert risk["context"] == " risk of the event within 6 hours"
    assert all(text.endswith("%") for text in risk["headline"])
    assert "not a calibrated risk" in score["context"]
    assert "%" not in "".join([*score["headline"], score["threshold_text"]])


def test_history_is_drawn_and_follow_up_is_played():
    data = timeline_of(ward_model(), ward(), CONTROL).data
    assert (data["axis"]["first"], data["axis"]["start"]) == (ADMITTED - HISTORY * HOUR, ADMITTED)
    assert data["lanes"][0]["times"][0] == ADMITTED - HISTORY * HOUR
    assert data["steps"]["tc"] == [ADMITTED + hour * HOUR for hour in range(1, FOLLOWED + 1)]
    assert data["steps"]["note"][-1] == "2.08 days in · last measured 21 hours ago"


def test_lanes_do_not_tell_what_an_entity_is_going_to_show():
    with_drip, without = (timeline_of(ward_model(), ward(), entity).data for entity in (CASE, CONTROL))
    assert [lane["name"] for lane in without["lanes"]] == ["Pulse", "Drip"]
    assert without["lanes"][1]["bars"] == []
    assert (without["symbols"], without["axis"]) == (with_drip["symbols"], with_drip["axis"])


def test_a_variable_that_the_model_does_not_read_is_not_in_the_export():
    status = pd.DataFrame({"entity": [0], "variable": ["Died"], "time": [ADMITTED], "value": [1.0]})
    own = ward().select([CASE])
    rows = pd.concat([own.measurements, status], ignore_index=True)
    rows = rows.astype({"entity": np.int32, "variable": "category", "text": "category"})
    assert "Died" not in player(ward_model(), replace(own, measurements=rows), CASE).html()


def test_a_record_without_a_step_is_refused():
    with pytest.raises(TirpError, match="Entity 0 has no step to play"):
        timeline_of(ward_model(), ward().until(ADMITTED + 60), CASE)


def test_the_player_opens_at_a_date_time_and_saves_what_a_notebook_shows(tmp_path):
    shown = player(ward_model(), ward(), CASE, tc="2024-03-01 18:30")
    shown.save(tmp_path / "timeline.html")
    assert shown.timeline.tc[shown.step] == ADMITTED + 10 * HOUR
    assert (tmp_path / "timeline.html").read_text(encoding="utf-8") == shown.html()
    assert shown._repr_html_().count("<") == 2


@pytest.mark.parametrize(
    ("times", "sentence"),
    [
        ((7.26 * HOUR, 3 * HOUR, 15.4 * HOUR), "in about 7.3 hours (80% range: 3 to 15 hours)"),
        ((5 * HOUR, 0.5 * HOUR, 72 * HOUR), "in about 5 hours (80% range: 30 minutes to 3 days)"),
        ((HOUR, np.nan, np.nan), "in about 1 hour"),
    ],
)
def test_the_expected_time_in_words(times, sentence):
    assert sentences.expected_time(TimeAxis(dated=True), *times) == f"If it comes: {sentence}"
