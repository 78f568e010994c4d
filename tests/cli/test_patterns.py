import pandas as pd
import pytest

from tests.cli.conftest import exit_status
from tests.small_study import HEADER, PATTERNS, intervals


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sti.csv").write_text(intervals(90))
    (tmp_path / "patterns.csv").write_text(PATTERNS)
    (tmp_path / "touching.csv").write_text(HEADER + "1,1,1,0,2\n1,1,1,2,5\n")


def test_given_patterns_are_studied_and_exported():
    exports = "--instances instances.csv --by-entity wide.csv"
    assert exit_status(f"patterns --intervals sti.csv --patterns patterns.csv --out study.csv {exports}") == 0
    study = pd.read_csv("study.csv").set_index("STIs")
    assert study.loc["[1, 2, 999]", ["entities", "durations", "gaps"]].tolist() == [30, "[3, 3]", "[2, 2]"]
    assert len(pd.read_csv("instances.csv")) == study["instances"].sum()
    wide = pd.read_csv("wide.csv").groupby("Class")[study.loc["[1, 2, 999]", "pattern"]].mean()
    assert wide.tolist() == pytest.approx(
        study.loc["[1, 2, 999]", ["control_support", "case_support"]].tolist()
    )


def test_patterns_mined_from_the_same_cases_are_recognised_by_their_supports(capsys):
    settings = "--intervals sti.csv --min-support 0.3 --max-size 3"
    assert exit_status(f"patterns {settings} --out at_once.csv") == 0
    assert exit_status(f"mine {settings} --out mined.csv") == 0
    capsys.readouterr()
    assert exit_status("patterns --intervals sti.csv --patterns mined.csv --out later.csv") == 0
    assert "these very events" in capsys.readouterr().err
    pd.testing.assert_frame_equal(pd.read_csv("at_once.csv"), pd.read_csv("later.csv"))
    assert exit_status(f"mine {settings} --closed --out closed.csv") == 0
    assert (
        len(pd.read_csv("closed.csv"))
        == pd.read_csv("later.csv")["closed"].sum()
        < len(pd.read_csv("mined.csv"))
    )


@pytest.mark.parametrize(("flag", "found"), [("", {"[1]": 1}), ("--keep-touching", {"[1]": 2, "[1, 1]": 1})])
def test_touching_intervals_can_be_kept_apart(flag, found):
    data = f"--intervals touching.csv {flag}"
    assert exit_status(f"mine {data} --among all --keep all --min-support 1 --out mined.csv") == 0
    assert exit_status(f"support {data} --patterns mined.csv --out counts.csv") == 0
    assert pd.read_csv("counts.csv").set_index("STIs")["instances"].to_dict() == found
