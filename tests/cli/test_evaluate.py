"""Chosen moments and horizons, cross-validation, recalibration and the ward's rivals, as commands."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tirp_core import evaluate, load_model, read_raw

TEST = "--raw test_raw.csv --intervals test_intervals.csv --events test_events.csv"


def cohort_of_test():
    return read_raw("test_raw.csv", intervals="test_intervals.csv", events="test_events.csv")


def figures(tirp, flags):
    return json.loads(tirp(f"evaluate raw.tirp {TEST} --resamples 0 --json {flags}").out)


def test_the_written_forecast_is_judged_as_the_command_judges(tirp):
    tirp(f"predict raw.tirp {TEST} --within 3 --within 24h --out forecast.csv")
    written = pd.read_csv("forecast.csv")
    assert list(written)[6:8] == ["risk_3", "risk_24h"]
    assert written["probability"].between(written["risk_3"], written["risk_24h"]).all()
    for horizon in (None, 3):
        expected = figures(tirp, f"--horizon {horizon}" if horizon else "")
        found = evaluate(written, cohort_of_test(), horizon=horizon, resamples=0).to_dict()
        for name in ("auroc", "brier", "events_caught", "horizon"):
            assert found[name] == pytest.approx(expected[name])
    assert [row["horizon"] for row in expected["by_horizon"]] == [2, 3, 4, 8, 16, 24]


def test_moments_are_the_forecasts_of_those_steps(tirp):
    tirp(f"predict raw.tirp {TEST} --out all.csv")
    tirp(f"predict raw.tirp {TEST} --at 6h --at 12 --out some.csv")
    every, some = pd.read_csv("all.csv"), pd.read_csv("some.csv")
    assert some["probability"].tolist() == pytest.approx(every.query("tc in (6, 12)")["probability"].tolist())
    Path("labels.csv").write_text(
        "subject_id,prediction_time,boolean_value\n1,6,true\n2,12,false\n999,1,true\n"
    )
    assert "other entities, left out: 1" in tirp(f"predict raw.tirp {TEST} --at labels.csv --out two.csv").err
    assert pd.read_csv("two.csv")[["SeriesID", "tc"]].to_numpy().tolist() == [[1, 6], [2, 12]]
    assert [row["elapsed_from"] for row in figures(tirp, "--at 6h,12h")["by_elapsed"]] == [6, 12]
    assert "(--at)" in tirp(f"predict raw.tirp {TEST} --at often --out x.csv", succeeds=False).err


def test_predict_and_evaluate_hold_out_the_same_entities(tirp):
    tirp(f"predict raw.tirp {TEST} --hold-out 0.25 --out forecast.csv")
    tirp(f"evaluate raw.tirp {TEST} --hold-out 0.25 --gap 2 --resamples 0 --out labelled.csv")
    forecast, labelled = pd.read_csv("forecast.csv"), pd.read_csv("labelled.csv")
    assert forecast["SeriesID"].nunique() == 15 and set(labelled["SeriesID"]) == set(forecast["SeriesID"])
    assert labelled["true_time_to_event"].min() == 2


def test_subgroups_and_cross_validation(tirp):
    found = figures(tirp, "--folds 2 --by Admission")
    assert found["entities"] == 60 == sum(row["entities"] for row in found["subgroups"]["Admission"])
    assert "overlap" not in [notice["kind"] for notice in found["notices"]]
    text = tirp(f"evaluate raw.tirp {TEST} --resamples 0 --by Age").out
    assert "By Age" in text and "papers' protocol" not in text


def test_recalibration_needs_no_training_data(tirp):
    Path("raw.csv").unlink()
    run = tirp("recalibrate raw.tirp test_raw.csv test_intervals.csv test_events.csv --out local.tirp")
    assert "Observed over expected" in run.out
    cohort = cohort_of_test()
    result = evaluate(load_model("local.tirp").predict(cohort), cohort, resamples=0)
    assert result.measures["observed_over_expected"].value == pytest.approx(1, abs=0.05)


def test_compare_takes_what_a_ward_uses(tirp):
    data = (
        "--train raw.csv --train intervals.csv --events events.csv --horizon 8 --max-size 2 --baselines none"
    )
    rivals = "--clinical news2 --match systolic=MAP --score Lactate --regression 'MAP,Heart rate'"
    data += " --test test_raw.csv --test test_intervals.csv --test-events test_events.csv"
    run = tirp(f"compare {data} {rivals} --json --seed 3 --resamples 40 --report report.html")
    assert {name: row["error"] for name, row in json.loads(run.out).items()} == dict.fromkeys(
        ["tirp", "NEWS2", "Lactate alone", "regression"]
    )
    assert "NEWS2 lacks these parts, which count as 0: Consciousness." in run.err
    report = Path("report.html").read_text(encoding="utf-8")
    assert "<td>Lactate alone</td>" in report and "<td>40, 3</td>" in report


def test_pbc_without_a_horizon_has_a_usual_rate_that_counts_the_survivors(tirp, real_data):
    table = f"--table '{real_data}/pbc/pbcseq.csv'"
    roles = "--role id=id --role day=time --role futime=follow_end --role status=status"
    trained = tirp(f"train {table} {roles} --event 2 --competing 1 --step 50 --max-size 2 --out m.tirp").err
    assert "Set a horizon" in trained and "bili" in tirp("scorecard m.tirp").out
    # 45% of the patients died. Without the survivors, it would be over 80%.
    usual = re.search(r"The usual rate is (\d+)%", trained)
    assert 40 <= int(usual[1]) <= 55
    assert "not of entities" in trained and "follow-up that ended early" in trained
    judged = " ".join(tirp(f"evaluate m.tirp {table} --resamples 0").out.split())
    assert usual[0] in judged and "allowing for censoring" in judged
