"""A user's mistake gives one message that names the cause, and writes nothing."""

from pathlib import Path

import pytest

TRAIN = "train --intervals states.csv --out new.tirp"
ABSTRACT = "abstract --raw raw.csv --out new.csv"
DETECT = "detect --intervals states.csv --patterns patterns.csv"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --out new.tirp", "--intervals"),
        ("train --intervals absent.csv --out new.tirp", "absent.csv"),
        ("train --intervals '[/red].csv' --out new.tirp", "red].csv"),
        ("train --intervals patterns.csv --out new.tirp", "swapped"),
        ("train --intervals intervals.csv --out new.tirp", "--events"),
        ("train --intervals absent.csv --out nowhere/new.tirp", "Cannot write nowhere"),
        ("train --intervals absent.csv --out .", "folder"),
        ("mine --intervals absent.csv --out new.xlsx", ".csv table"),
        ("trian", "train"),
        (f"{TRAIN} --hold-out 1", "empty"),
        ("train --intervals states.csv --out ./states.csv", "already uses"),
        ("train --raw raw.csv --clinical own.toml --out own.toml", "already uses"),
        (f"{TRAIN} --model magic", "fcpm"),
        (f"{TRAIN} --aggregation magic", "noisy_or"),
        (f"{TRAIN} --top -1", "--top"),
        (f"{TRAIN} --horizon soon", "horizon"),
        (f"{TRAIN} --only-patterns best", "--only-patterns"),
        (f"{TRAIN} --role nothing", "--role"),
        (f"{TRAIN} --role nothing=id", "no column"),
        (f"{TRAIN} --time-unit fortnight", "fortnight"),
        (f"{TRAIN} --mapping raw.csv", "not a saved mapping"),
        (f"{TRAIN} --magic", "--magic"),
        ("predict absent.tirp --raw raw.csv --out new.csv", "absent.tirp"),
        ("predict raw.csv --raw test_raw.csv --out new.csv", "model"),
        ("evaluate raw.tirp --raw raw.csv --events events.csv --w never", "never"),
        ("evaluate raw.tirp --raw raw.csv --train-events events.csv", "Group"),
        (f"{ABSTRACT} --cut Lactate=high", "--cut"),
        (f"{ABSTRACT} --cut lactate=2", "Lactate"),
        (f"{ABSTRACT} --apply raw.tirp", "--model"),
        (f"{ABSTRACT} --apply absent.json", "absent.json"),
        (f"{ABSTRACT} --model raw.tirp --states 3", "unchanged"),
        (f"{ABSTRACT} --names-out new.csv", "already uses"),
        ("abstract --intervals states.csv --out new.csv", "--raw"),
        ("mine --raw raw.csv --out new.csv", "tirp abstract"),
        ("mine --intervals states.csv --min-support 7 --out new.csv", "support"),
        (f"{DETECT} --entity nobody --tc 3", "nobody"),
        (f"{DETECT} --entity 1 --tc noon", "noon"),
    ],
)
def test_one_message_and_no_output(tirp, command, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = tirp(command, succeeds=False)
    assert run.err.count("Error: ") == 1
    assert cause in run.err.partition("Error: ")[2]
    assert run.out == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_bad_rows_are_named_and_may_be_dropped(tirp):
    Path("bad.csv").write_text("SeriesID,VarID,SymbolID,StartTime,EndTime\n1,a,a,0,2\n1,a,a,9,5\n")
    command = "mine --intervals bad.csv --among all --keep all --min-support 1 --out new.csv"
    assert "row 3" in tirp(command, succeeds=False).err
    assert "1 row" in tirp(f"{command} --drop-bad-rows").err


def test_ambiguous_dates_are_asked_about(tirp):
    Path("dated.csv").write_text("SeriesID,VarID,TimeStamp,VarVal\n1,x,01/02/2024,a\n1,x,02/02/2024,b\n")
    command = "abstract --raw dated.csv --out new.csv"
    assert "--day-first" in tirp(command, succeeds=False).err
    for flag, first in [("--day-first", "2024-02-01"), ("--month-first", "2024-01-02")]:
        tirp(f"{command} {flag}")
        assert first in Path("new.csv").read_text()


def test_a_files_text_cannot_steer_the_terminal(tirp):
    Path("odd.csv").write_text("SeriesID,VarID,TimeStamp,VarVal\n1,a\x1b[2Jb :smile:,0,1\n")
    run = tirp("abstract --raw odd.csv --out new.csv")
    assert "a?[2Jb :smile:" in run.err
    assert "\x1b" not in run.out + run.err
