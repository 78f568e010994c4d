"""NEWS2, qSOFA and SIRS against their published tables, which are written out here a second time."""

import io

import numpy as np
import pandas as pd
import pytest

from tirp_core import TirpError, build_cohort, evaluate
from tirp_core.evaluation.clinical import ClinicalForecaster, clinical_card, read_score

SIZE = 3000


def news2(row):
    """Chart 1 of the Royal College of Physicians' 2017 report, with SpO2 scale 1."""

    def points(value, *steps):
        return next(score for highest, score in steps if value <= highest)

    return (
        points(row.RR, (8, 3), (11, 1), (20, 0), (24, 2), (999, 3))
        + points(row.SpO2, (91, 3), (93, 2), (95, 1), (100, 0))
        + (2 if row.Oxygen or row.FiO2 > 0.21 else 0)
        + points(row.SBP, (90, 3), (100, 2), (110, 1), (219, 0), (999, 3))
        + points(row.HR, (40, 3), (50, 1), (90, 0), (110, 1), (130, 2), (999, 3))
        + (3 if row.GCS < 15 else 0)
        + points(row.Temp, (35.0, 3), (36.0, 1), (38.0, 0), (39.0, 1), (99, 2))
    )


def qsofa(row):
    return sum([row.RR >= 22, row.SBP <= 100, row.GCS < 15])


def sirs(row):
    breathing, cells = row.RR > 20 or row.PaCO2 < 32, not 4 <= row.WBC <= 12 or row.Bands > 10
    return sum([not 36 <= row.Temp <= 38, row.HR > 90, breathing, cells])


@pytest.fixture(scope="module")
def charts():
    rng = np.random.default_rng(0)
    ranges = {"RR": (6, 28), "SpO2": (89, 101), "Oxygen": (0, 2), "SBP": (85, 225), "HR": (35, 135)}
    ranges |= {"GCS": (13, 16), "Temp": (345, 396), "PaCO2": (29, 45), "WBC": (2, 15), "Bands": (0, 14)}
    table = pd.DataFrame({name: rng.integers(*limits, SIZE) for name, limits in ranges.items()})
    return table.assign(Temp=table["Temp"] / 10, FiO2=rng.choice([0.21, 0.4], SIZE))


def cohort_of(charts):
    rows = charts.reset_index(names="id").melt("id").assign(time=0.0)
    is_text = rows["value"].map(lambda value: isinstance(value, str))
    rows = rows.assign(text=rows["value"].where(is_text), value=rows["value"].mask(is_text).astype(float))
    events = np.where(charts.index % 3 == 0, 2, np.nan)
    return build_cohort(None, rows, pd.DataFrame({"id": charts.index, "event_time": events, "end": 1}))


def points(score, charts, match=None):
    cohort = cohort_of(charts)
    return ClinicalForecaster(score, match, horizon=1).fit(cohort).predict(cohort)["points"].tolist()


@pytest.mark.parametrize(("name", "published"), [("NEWS2", news2), ("qSOFA", qsofa), ("sirs", sirs)])
def test_points_are_those_of_the_published_table(name, published, charts):
    assert points(name, charts) == [published(row) for row in charts.itertuples()]


def test_other_units_give_the_same_points(charts):
    other = charts.assign(Temp=(charts["Temp"] * 1.8 + 32).round(2), WBC=charts["WBC"] * 1000)
    other["FiO2"] = (charts["FiO2"] * 100).round()
    for name in ("NEWS2", "SIRS"):
        assert points(name, other) == points(name, charts)
    assert "Temperature from Temp in F" in clinical_card("SIRS", cohort_of(other)).notices[0].message


def test_a_unit_in_brackets_is_no_part_of_a_name_but_other_words_are(charts):
    units = {"Temp": "Temp (°C)", "HR": "HR [bpm]", "RR": "RR (/min)", "SBP": "SBP (mm Hg)"}
    assert points("NEWS2", charts.rename(columns=units)) == points("NEWS2", charts)
    assert points("NEWS2", charts.rename(columns={"SBP": "BP systolic"})) == points("NEWS2", charts)
    card = clinical_card("NEWS2", cohort_of(charts.rename(columns={"SpO2": "SpO2 (target)"})))
    assert card.notices[1].message.endswith("count as 0: Oxygen saturation.")


def test_consciousness_may_be_text(charts):
    worded = charts.drop(columns="GCS").assign(ACVPU=charts["GCS"].map({15: "A", 14: "V", 13: "U"}))
    assert points("qSOFA", worded) == points("qSOFA", charts)
    assert points("qSOFA", worded, {"not_alert": "ACVPU:U"}) == points(
        "qSOFA", charts.replace({"GCS": {14: 15}})
    )


def test_the_alarm_is_the_published_trigger(charts):
    cohort = cohort_of(charts)
    forecast = ClinicalForecaster("NEWS2", horizon=1).fit(cohort).predict(cohort)
    assert evaluate(forecast, cohort, resamples=0).alarms.is_on.tolist() == (forecast["points"] >= 5).tolist()


def test_missing_parts_and_wrong_matches_are_named(charts):
    cohort = cohort_of(charts.drop(columns=["GCS"]).rename(columns={"HR": "Puls"}))
    assert clinical_card("NEWS2", cohort).notices[1].message.endswith("count as 0: Pulse, Consciousness.")
    assert clinical_card("NEWS2", cohort, {"pulse": "Puls"}).notices[1].message.endswith("0: Consciousness.")
    for match, message in {
        ("temperature", "Temp:F"): "cannot be Temperature in F",
        ("temperature", "Temp:K"): "in C or F, not in 'K'",
        ("temperature", "RR"): "cannot be Temperature in C or F",
        ("oxygen", "SpO2"): "never 0",
        ("pulse", "HR"): "has no 'HR'",
        ("puls", "Puls"): "No score has the input",
    }.items():
        with pytest.raises(TirpError, match=message):
            clinical_card("NEWS2", cohort, dict([match]))


def test_a_score_of_ones_own(charts):
    text = 'name = "Mine"\n[parts.Cells]\nWBC = [{ above = 12, points = 2 }, { under = 4, points = 1 }]\n'
    own = read_score(io.BytesIO(text.encode("utf-8-sig")))
    assert points(own, charts) == (2 * (charts["WBC"] > 12) + (charts["WBC"] < 4)).tolist()
    for fault, message in {
        ("under = 4", "under = 13"): "overlap",
        ("above", "over"): "over",
        ("]\nW", "W"): "TOML",
    }.items():
        with pytest.raises(TirpError, match=message):
            read_score(io.BytesIO(text.replace(*fault).encode()))
