"""A model at another site, and what it has learnt."""

import io

import numpy as np
import pandas as pd
import pytest

from tirp_core import EventPredictor, build_cohort, evaluate, load_model
from tirp_core.cohort import TimeGrid
from tirp_core.evaluation import sites
from tirp_core.evaluation.importance import Importance
from tirp_core.forecast.data_profile import DataProfile
from tirp_core.views.report import html_report

LENGTH = 16


def site(size, seed, rate=0.02, temperature=lambda celsius: celsius):
    """Synthetic stays whose hourly hazard rises with the temperature, and not with the pulse."""
    rng = np.random.default_rng(seed)
    fever = rng.normal(size=(size, 1)) + 0.3 * rng.normal(size=(size, LENGTH))
    strikes = rng.random((size, LENGTH)) < rate * np.exp(0.9 * fever - 0.45)
    event = np.where(strikes.any(axis=1), strikes.argmax(axis=1) + 2.0, np.nan)
    entity, time = np.divmod(np.arange(size * LENGTH), LENGTH)
    values = {
        "Temp": temperature((37 + fever / 2).round(1)),
        "Pulse": rng.normal(80, 10, fever.shape).round(),
    }
    rows = pd.concat(
        pd.DataFrame({"id": entity, "variable": name, "time": time, "value": own.ravel()})
        for name, own in values.items()
    )
    outcomes = pd.DataFrame({"id": range(size), "event_time": event, "end": LENGTH + 1})
    return build_cohort(None, rows[~(rows["time"] >= event[rows["id"]])], outcomes)


@pytest.fixture(scope="module")
def model():
    file = io.BytesIO()
    EventPredictor(horizon=4, max_size=2, top=3, lines=6).fit(site(800, 0)).save(file)
    return load_model(file)


def judged(model, cohort):
    return evaluate(model.predict(cohort), cohort, resamples=20)


def test_another_unit_is_named_and_recalibration_mends_half_the_rate(model):
    fahrenheit = site(500, 1, 0.01, lambda celsius: celsius * 1.8 + 32)
    (finding,) = sites.findings(sites.differences(model.profile_, fahrenheit, model.grid_))
    assert finding.startswith("Temp: Its mean is 98.") and finding.endswith("Is it in another unit?")

    local, further = site(6000, 2, 0.01), site(6000, 3, 0.01)
    assert sites.findings(sites.differences(model.profile_, local, model.grid_)) == []
    assert judged(model, further).measures["observed_over_expected"].value < 0.65
    mended = judged(model.recalibrated(local), further).measures["observed_over_expected"]
    assert mended.value == pytest.approx(1, abs=0.1)


def test_differences_by_hand():
    def cohort(holders, every, low, high):
        rows = [(entity, "kept", time, 1) for entity in range(200) for time in range(8)]
        rows += [
            (e, "x", time, high if e % 2 else low) for e in range(holders) for time in range(0, 8, every)
        ]
        return build_cohort(None, pd.DataFrame(rows, columns=["id", "variable", "time", "value"]))

    trained = DataProfile.of(cohort(200, 1, 9, 11), TimeGrid())
    row, same = sites.differences(trained, cohort(100, 4, 5, 19), TimeGrid()).to_dict("records")
    assert [row[name] for name in ("input", "shift", "share", "rate_ratio")] == ["x", 2 / 5, 0.5, 0.25]
    assert row["finding"] == "50% have it here, 100% in training. It is recorded 0.25 times as often here."
    assert same["finding"] == ""


def test_the_profile_holds_nothing_of_a_few():
    rows = [(entity, "common", 0, entity % 4) for entity in range(30)] + [
        (0, "common", 1, 987654),
        (1, "rare", 0, 5),
    ]
    profile = DataProfile.of(
        build_cohort(None, pd.DataFrame(rows, columns=["id", "variable", "time", "value"])), TimeGrid()
    )
    assert list(profile.inputs) == ["common"] and profile.inputs["common"].mean < 3


def test_importance_finds_the_variable_that_matters(model):
    result = judged(model, site(1500, 4))
    learnt = Importance(model, result)
    shares = learnt.table.set_index("variable")["share"]
    assert shares["Temp"] > 4 * shares.get("Pulse", 0) and shares.sum() == pytest.approx(1)
    bands = learnt.by_value("Temp")
    assert bands["steps"].sum() == len(result.steps)
    assert np.average(bands["observed"], weights=bands["steps"]) == pytest.approx(result.usual_rate)
    assert bands["odds_factor"].iloc[0] < 1 < bands["odds_factor"].iloc[-1]
    assert bands["forecast"].is_monotonic_increasing


def test_the_full_report_covers_what_its_checklist_says(model):
    report = html_report(judged(model, site(300, 5)), model=model, train=site(50, 6))
    for section in (
        "The scorecard",
        "How the model was made",
        "Against the training data",
        "Who was studied",
    ):
        assert f"<h2>{section}</h2>" in report and f"<td>{section}</td>" in report
    assert "<td>Subgroups</td>" not in report
    assert model.scorecard_.lines[0].text in report and "The aggregation is learned" in report
    assert "In the files: 50 entities" in report and "For evaluation: 300 entities" in report
