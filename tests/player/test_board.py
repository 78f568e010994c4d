import numpy as np
import pandas as pd
import pytest

from tests.player.wards import ADMITTED, HOUR, ward, ward_model
from tirp_core.views.board import ALARM, EARLIER_ALARM, board, bookmarks, elapsed_times, matching


def board_of(cohort, at):
    return board(ward_model(), cohort, ward_model().predict(cohort), at)


@pytest.mark.parametrize("hours", [1, 24, 40, None])
def test_each_row_is_the_entitys_forecast_at_that_time(hours):
    model = ward_model()
    forecast = model.predict(ward())
    forecast = forecast[forecast["tc"] <= pd.Timestamp(ADMITTED + (hours or 1000) * HOUR, unit="s")]
    table = board_of(ward(), hours and hours * HOUR)

    assert table["Forecast"].is_monotonic_decreasing
    assert set(table["Entity"]) == set(
        forecast.groupby("SeriesID").size().loc[lambda n: n >= (hours or 0)].index
    )
    for row in table.to_dict("records"):
        own = forecast.loc[forecast["SeriesID"] == row["Entity"], "probability"].to_numpy()
        alarms = own > model.threshold_
        assert (row["Forecast"], row["Elapsed (hours)"]) == (own[-1], len(own))
        assert row["Trend"] == pytest.approx(own[-24:], abs=1e-4)
        assert row["Alarm"] == (ALARM if alarms[-1] else EARLIER_ALARM if alarms.any() else "")


def test_nothing_but_the_outcome_column_tells_of_later_times():
    whole, cut = (board_of(cohort, 20 * HOUR) for cohort in (ward(), ward().until(ADMITTED + 20 * HOUR)))
    hidden = ["Outcome", "Trained on"]
    pd.testing.assert_frame_equal(whole.drop(columns=hidden), cut.drop(columns=hidden))
    assert whole["Trained on"].all() and (whole["Outcome"] == "Event").sum() == ward().is_case.sum()


def test_without_a_card_a_variable_is_given_with_its_state(monkeypatch):
    model = ward_model()
    monkeypatch.setattr(type(model), "scorecard_", None)
    monkeypatch.setattr(type(model), "reasons", lambda *_: pd.DataFrame({"reason": ["Pulse"] * len(ward())}))
    for entity, reason in board_of(ward(), 20 * HOUR)[["Entity", "Main reason"]].head(5).to_numpy():
        known = model.prepare(ward()).select([entity]).until(ADMITTED + 20 * HOUR)
        going_on = known.intervals.loc[np.isinf(known.intervals["end"]), "symbol"]
        assert reason.replace(", now", "") in {known.name(symbol).label for symbol in going_on}


def test_search_and_filters():
    table = board_of(ward(), 28 * HOUR)

    def found(search="", alarms_only=False):
        return matching(table, search, alarms_only=alarms_only)

    assert found("59")["Entity"].tolist() == ["59"]
    assert len(table) > len(found(" PULSE ")) == table["All reasons"].str.contains("Pulse").sum() > 0
    assert found(".*").empty
    assert set(found(alarms_only=True)["Alarm"]) == {ALARM}
    reason = table["Main reason"].max()
    assert reason in set(found(" ".join(reversed(reason.split())))["Main reason"])


def test_the_times_on_offer_reach_the_longest_record():
    assert elapsed_times(ward(), ward_model().grid_) == [hour * HOUR for hour in range(1, 51)]


def test_bookmarks_follow_the_forecasts():
    forecast = ward_model().predict(ward()).assign(probability=0.0)
    steps_left = forecast.groupby("SeriesID").cumcount(ascending=False)
    cases = ward().ids[ward().is_case]
    alarms = {"1": 2, "4": 7, **dict.fromkeys(cases[1:], 1), "6": 5, "9": 15}
    forecast.loc[steps_left < forecast["SeriesID"].map(alarms), "probability"] = 1.0

    assert bookmarks(ward_model(), ward(), forecast) == ("6", cases[0], "4")
    assert bookmarks(ward_model(), ward(), forecast.assign(probability=np.zeros(len(forecast))))[::2] == (
        None,
        None,
    )
