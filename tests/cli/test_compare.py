import json

import pandas as pd
import pytest

from tests.baselines.cohorts import HORIZON, tables
from tirp_core.cli import main

QUICK = f"--horizon {HORIZON} --top 5 --baselines clock"


@pytest.fixture
def tirp(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed, split in enumerate(("train", "test"), 1):
        _, measurements, outcomes = tables(50, seed)
        raw = measurements.dropna(subset="value").drop(columns="text")
        raw.to_csv(f"{split}.csv", header=["SeriesID", "VarID", "TimeStamp", "VarVal"], index=False)
        events = outcomes[["id", "event_time"]]
        events.to_csv(f"{split}_events.csv", header=["SeriesID", "EventTime"], index=False)

    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        return ended.value.code, *capsys.readouterr()

    return run


def test_json_holds_each_model_and_a_forecast_made_elsewhere(tirp):
    tirp(f"train --raw train.csv --events train_events.csv --horizon {HORIZON} --top 5 --out model.tirp")
    tirp("predict model.tirp --raw test.csv --events test_events.csv --out mine.csv")
    files = "--train train.csv --train-events train_events.csv --test test.csv --test-events test_events.csv"
    code, out, err = tirp(f"compare {files} {QUICK} --forecast mine.csv --json --out figures.csv")
    figures = json.loads(out)
    assert code == 0 and figures.keys() == {"tirp", "clock", "mine.csv"}
    assert figures["mine.csv"]["auroc"] == pytest.approx(figures["tirp"]["auroc"], abs=1e-4)
    assert "On no measure is tirp clearly different from" in err
    assert pd.read_csv("figures.csv")["auroc"].tolist() == pytest.approx(
        [f["auroc"] for f in figures.values()]
    )


def test_without_test_data_entities_are_held_out(tirp):
    code, out, err = tirp(f"compare --train train.csv --events train_events.csv {QUICK}")
    assert code == 0 and "15 test entities" in out and "held out" in err


def test_a_grid_is_cross_validated(tirp):
    code, out, _ = tirp(
        f"compare --train train.csv --events train_events.csv {QUICK} --folds 2 --grid states=2,3 --json"
    )
    figures = json.loads(out)
    assert code == 0 and list(figures) == ["states=2", "states=3"]
    assert figures["states=2"]["tirp"]["folds"] == 2
    assert figures["states=2"]["tirp"]["auroc"] != figures["states=3"]["tirp"]["auroc"]


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--test test.csv", "--test-events"),
        ("--test test.csv --folds 3", "training data alone"),
        ("--grid top", "as in top=20,50"),
        ("--baselines lstm", "no comparison model 'lstm'"),
        ("--out train.csv", "already uses that file"),
    ],
)
def test_a_mistake_gives_one_message(tirp, flags, message):
    code, out, err = tirp(f"compare --train train.csv --events train_events.csv {flags}")
    assert (code, out) == (1, "") and message in err
