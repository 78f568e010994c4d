import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tirp_core.evaluation import evaluate
from tirp_core.files import read_patterns, read_raw
from tirp_core.model import Aggregation, Monitor, load_model

EXAMPLE = Path(__file__).parents[1] / "data"
WORKED = f"--intervals '{EXAMPLE}/intervals.csv' --patterns '{EXAMPLE}/patterns.csv'"
TEST = "--raw test_raw.csv --intervals test_intervals.csv --events test_events.csv"
QUICK = "--model scpm --aggregation mean --min-support 0.5 --max-size 2"


def library_forecast():
    cohort = read_raw("test_raw.csv", intervals="test_intervals.csv", events="test_events.csv")
    return load_model("raw.tirp").predict(cohort), cohort


def test_predict_writes_the_librarys_forecast_in_the_fixed_columns(tirp):
    assert tirp(f"predict raw.tirp {TEST} --out forecast.csv").out == ""
    written, (expected, _) = pd.read_csv("forecast.csv", dtype={"SeriesID": str}), library_forecast()
    assert list(written)[:6] == ["SeriesID", "tc", "probability", "time_to_event", "time_low", "time_high"]
    pd.testing.assert_frame_equal(written.iloc[:, :6], expected[written.columns[:6]], check_dtype=False)


def test_evaluate_prints_the_librarys_figures_as_json_or_text(tirp):
    figures = json.loads(tirp(f"evaluate raw.tirp {TEST} --tau 2 --tau 4 --w 6h --resamples 20 --json").out)
    expected = evaluate(*library_forecast(), resamples=0).to_dict()
    assert figures["auroc"] == pytest.approx(expected["auroc"])
    assert [(row["tau"], row["w"]) for row in figures["papers"]] == [(2, 6), (4, 6)]
    text = tirp(f"evaluate raw.tirp {TEST} --resamples 0 --report report.html").out
    assert f"{expected['auroc']:.3f}" in text
    assert f"{expected['auroc']:.3f}" in Path("report.html").read_text(encoding="utf-8")


def test_evaluate_checks_groups_against_the_training_events(tirp):
    for name, first in [("events.csv", 0), ("test_events.csv", 57)]:
        pd.read_csv(name).assign(Group=np.arange(60) + first).to_csv(name, index=False)
    assert "--train-events" in tirp(f"evaluate raw.tirp {TEST} --resamples 0").err
    assert "too: 3." in tirp(f"evaluate raw.tirp {TEST} --resamples 0 --json --train-events events.csv").err


def test_evaluate_judges_the_share_that_train_held_out(tirp):
    assert (
        "from 45 entities" in tirp(f"train --intervals states.csv {QUICK} --hold-out 0.25 --out m.tirp").err
    )
    run = tirp("evaluate m.tirp --intervals states.csv --hold-out 0.25 --reference --resamples 0 --json")
    assert json.loads(run.out)["entities"] == 15
    assert "trained on" not in run.err


def test_split_by_alone_keeps_from_training_those_that_evaluate_judges(tirp):
    split = "--raw raw.csv --events events.csv --split-by Admission=medical"
    medical = (pd.read_csv("raw.csv")["VarVal"] == "medical").sum()
    assert f"from {60 - medical} entities" in tirp(f"train {split} {QUICK} --out m.tirp").err
    assert json.loads(tirp(f"evaluate m.tirp {split} --resamples 0 --json").out)["entities"] == medical


def test_the_cards_lines_are_written_for_the_steps_that_predict_forecasts(tirp):
    tirp("train --raw raw.csv --all-fail --horizon 8 --max-size 2 --lines 3 --out m.tirp")
    tirp("predict m.tirp --raw test_raw.csv --out forecast.csv")
    tirp("scorecard m.tirp --raw test_raw.csv --out lines.csv")
    forecast, lines = (pd.read_csv(name)[["SeriesID", "tc"]] for name in ("forecast.csv", "lines.csv"))
    pd.testing.assert_frame_equal(lines, forecast)


def test_every_written_tc_names_its_zone(tirp):
    for name, column in [("raw.csv", "TimeStamp"), ("events.csv", "EventTime")]:
        table = pd.read_csv(name)
        table[column] = pd.Timestamp("2024-03-01 00:00+09:00") + pd.to_timedelta(table[column], "h")
        table.to_csv(name, index=False)
    data = "--raw raw.csv --events events.csv"
    tirp(f"train {data} --horizon 8h --max-size 2 --lines 3 --out m.tirp")
    for command in ("predict", "scorecard", "evaluate --resamples 0"):
        tirp(f"{command} m.tirp {data} --out steps.csv")
        assert pd.Timestamp(pd.read_csv("steps.csv")["tc"].min()) == pd.Timestamp("2024-03-01 01:00+09:00")


def test_every_setting_of_train_reaches_the_model(tirp):
    tirp(
        "train --raw raw.csv --events events.csv --out m.tirp --horizon 6 --model fcpm "
        "--distribution weibull --select support --top 4 --aggregation top_share --weight recency "
        "--top-share 0.5 --smoothing 2 --only-patterns 0,2 --threshold 0.25 --min-support 0.2 --max-size 2 "
        "--max-gap 9 --step 2 --epsilon 3 --seed 7 --method sax --states 2 --cut Lactate=2,4 --no-trend "
        "--stale-after Lactate=5 --smooth-values 3 --hysteresis 0.1 --budget 90 --max-variables 4 --allow Age"
    )
    model = load_model("m.tirp")
    assert model.aggregation_ == Aggregation("top_share", "recency", 0.5, (0, 2), 2, 0.25)
    assert (model.horizon_, model.max_gap_, model.grid_.step, model.epsilon_) == (6, 9, 2, 3)
    assert (model.distribution, model.select, model.seed) == ("weibull", "support", 7)
    assert [len(pattern) for pattern in model.patterns_] == [2] * 4
    assert model.abstraction_.to_json()["settings"] == {
        "method": "sax",
        "states": 2,
        "cut_points": {"Lactate": [2, 4]},
        "trend": False,
        "stale_after": {"Lactate": "5"},
        "smoothing": 3,
        "hysteresis": 0.1,
        "budget": 90,
        "max_variables": 4,
        "allow": ["Age"],
    }


def test_abstract_applies_a_saved_or_a_models_abstraction_unchanged(tirp):
    tirp(f"abstract {TEST} --apply abstraction.json --out applied.csv")
    tirp(f"abstract {TEST} --model raw.tirp --out by_model.csv")
    assert "Lactate" in tirp(f"abstract {TEST} --states 3 --no-trend --out refitted.csv").out
    applied, by_model, refitted = (
        Path(f"{name}.csv").read_text() for name in ("applied", "by_model", "refitted")
    )
    assert applied == by_model != refitted
    refused = tirp("predict raw.tirp --intervals applied.csv --out forecast.csv", succeeds=False)
    assert "Give it the measurements" in refused.err and "(--raw)" in refused.err


def test_mined_patterns_have_the_support_that_support_counts_and_they_train(tirp):
    tirp("support --intervals states.csv --patterns patterns.csv --max-gap 8 --out support.csv")
    counts, cases = pd.read_csv("support.csv"), pd.read_csv("events.csv")["EventTime"].count()
    assert list(counts) == ["STIs", "TempRels", "entities", "instances"]
    np.testing.assert_allclose(counts["entities"], pd.read_csv("patterns.csv")["VerSupp"] * cases)
    tirp(f"train --intervals states.csv --patterns patterns.csv {QUICK} --top all --out m.tirp")
    assert set(load_model("m.tirp").patterns_) == set(read_patterns("patterns.csv"))


def test_mine_among_all_keeps_patterns_without_the_event(tirp):
    tirp("mine --intervals intervals.csv --min-support 0.3 --among all --keep all --max-size 2 --out all.csv")
    assert ("Blood culture", "Antibiotics") in [pattern.symbols for pattern in read_patterns("all.csv")]


def test_detect_prints_the_worked_examples_five_live_instances(tirp):
    live = pd.read_csv(io.StringIO(tirp(f"detect {WORKED} --entity 1 --tc 105").out))
    assert list(live) == ["STIs", "TempRels", "stages_seen", "stage_times"]
    assert len(live) == 5
    assert [19, 21, 27, 35] in list(map(json.loads, live["stage_times"]))
    assert tirp(f"detect {WORKED} --entity 1 --tc 1").out == "STIs,TempRels,stages_seen,stage_times\n"


def test_classes_put_the_event_after_the_last_measurement(tirp):
    events = pd.read_csv("events.csv")
    events.assign(Class=events.pop("EventTime").notna() * 1).to_csv("classes.csv", index=False)
    tirp("abstract --raw raw.csv --classes classes.csv --out by_class.csv")
    tirp("abstract --raw raw.csv --events events.csv --out by_event.csv")
    assert Path("by_class.csv").read_text() == Path("by_event.csv").read_text()


def test_an_event_logs_outcome_is_remembered_by_the_model(tirp):
    steps = pd.read_csv("intervals.csv")[["SeriesID", "SymbolID", "StartTime"]].to_numpy().tolist()
    steps += [
        [case, "Shock", hour] for case, hour in pd.read_csv("events.csv").dropna().astype(int).to_numpy()
    ]
    log = pd.DataFrame(steps, columns=["case_id", "activity", "timestamp"])
    log["timestamp"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(log["timestamp"], "h")
    log.to_csv("log.csv", index=False)
    assert "Shock" in tirp("train --log log.csv --out m.tirp", succeeds=False).err
    tirp(f"train --log log.csv --outcome Shock {QUICK} --out m.tirp")
    assert json.loads(tirp("evaluate m.tirp --log log.csv --resamples 0 --json").out)["events"] > 10
    tirp("predict m.tirp --log log.csv --out forecast.csv")
    assert list(pd.read_csv("forecast.csv"))[:4] == ["SeriesID", "tc", "probability", "time_to_event"]
    assert set(pd.read_csv("forecast.csv")["time_unit"]) == {"hours"}


def test_foreign_tables_are_read_by_role_flags_or_a_saved_mapping(tirp):
    pd.read_csv("raw.csv").set_axis(["who", "what", "when", "how"], axis=1).to_csv("a.csv", index=False)
    pd.read_csv("events.csv").set_axis(["who", "bad"], axis=1).to_csv("b.csv", index=False)
    roles = "--role who=id --role what=variable --role when=time --role how=value --role b.csv:bad=event_time"
    tables = "--table a.csv --table b.csv"
    assert "--role" in tirp(f"abstract {tables} --time-unit hour --out x.csv", succeeds=False).err
    assert "when=time" in tirp(f"map a.csv b.csv {roles} --out mapping.json").out
    results = []
    for data in [
        f"{tables} {roles}",
        f"{tables} --mapping mapping.json",
        "--raw raw.csv --events events.csv",
    ]:
        tirp(f"abstract {data} --out x.csv")
        results.append(Path("x.csv").read_text())
    assert results[0] == results[1] == results[2].replace(",,999,", ",bad,999,")


def test_known_at_delays_a_result(tirp):
    Path("late.csv").write_text("SeriesID,VarID,TimeStamp,VarVal,stored_at\n1,lab,0,a,0\n1,lab,2,b,7\n")
    assert "known" in tirp("abstract --raw late.csv --out x.csv", succeeds=False).err
    for flag, starts in [("--known-at", [0, 7]), ("--ignore", [0, 2])]:
        tirp(f"abstract --raw late.csv {flag} stored_at --out x.csv")
        assert pd.read_csv("x.csv")["StartTime"].tolist() == starts


def test_a_giveaway_is_named_until_allowed(tirp):
    events = pd.read_csv("events.csv")
    with open("raw.csv", "a") as file:
        file.writelines(
            f"{stay},[bold]died,0,{int(hour > 0)}\n" for stay, hour in events.itertuples(index=False)
        )
    command = "abstract --raw raw.csv --events events.csv --out x.csv"
    assert "[bold]died is left out" in tirp(command).err
    assert "died" not in Path("x.csv").read_text()
    tirp(f"{command} --allow [bold]died")
    assert "died" in Path("x.csv").read_text()


def test_all_fail_asks_for_a_horizon(tirp):
    assert "--horizon" in tirp("train --raw raw.csv --all-fail --out m.tirp", succeeds=False).err


def test_predict_imports_no_heavy_library(tirp):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "tirp_core.cli",
        "predict",
        "raw.tirp",
        *TEST.split(),
    ]
    run = subprocess.run([*command, "--out", "forecast.csv"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"streamlit", "plotly", "torch", "sklearn", "scipy.stats"})


def test_running_records_are_forecast_past_their_data_until_the_time_given(tirp):
    Path("new.csv").write_text("SeriesID,VarID,SymbolID,StartTime,EndTime\n1,1,Oxygen,3,3.5\n")
    run = tirp("predict raw.tirp --intervals new.csv --out forecast.csv")
    assert "before their first step: 1." in run.err and "--until" in run.err
    tirp("predict raw.tirp --intervals new.csv --until 6 --out forecast.csv")
    written, monitor = pd.read_csv("forecast.csv"), Monitor(load_model("raw.tirp"))
    monitor.start("Oxygen", 3)
    monitor.end("Oxygen", 3.5)
    assert written["tc"].tolist() == [4, 5, 6]
    assert written["probability"].iloc[-1] == pytest.approx(monitor.forecast(6).probability)
