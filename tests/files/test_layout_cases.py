"""Files that tools often misread, through the library and the commands."""

import pandas as pd
import pytest

from tests.files.layout_cases import CASES, FOLDER, events
from tests.files.samples import content
from tirp_core import files
from tirp_core.cli import main
from tirp_core.errors import TirpError

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.path)
RAW = pd.DataFrame({"SeriesID": [1, 2], "TimeStamp": 2, "HR": 80})


def flags(answers):
    for name, value in answers.items():
        if name == "roles":
            yield from (f"--role={column}={role}" for column, role in value.items())
        else:
            yield from (
                f"--{name.replace('_', '-')}={each}"
                for each in (value if isinstance(value, list) else [value])
            )


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


@each_case
def test_the_library(case):
    assert case.found(files.read_study(FOLDER / case.path, **case.answers)) == case.expected


@pytest.mark.parametrize("case", [c for c in CASES if c.answers.keys() - {"split"}], ids=lambda c: c.path)
def test_what_only_the_user_knows_is_asked(case):
    with pytest.raises(files.StudyQuestion):
        files.read_study(FOLDER / case.path)


@each_case
def test_the_command_and_its_saved_mapping(case, tmp_path, capsys):
    path, saved = FOLDER / case.path, tmp_path / "study.json"
    assert run("map", path, *flags(case.answers), "--out", saved) == 0, capsys.readouterr().err
    cohort = files.read_study(path, files.StudyMapping.load(saved), split=case.answers.get("split"))
    assert content(cohort) == content(files.read_study(path, **case.answers))
    assert files.describe_study(cohort)[0] in capsys.readouterr().out


@pytest.mark.parametrize("name", ["error_events", "formula_events", "error_end"])
def test_a_failed_formula_is_a_bad_row(name, capsys):
    path = FOLDER / f"excel/{name}.xlsx"
    with pytest.raises(files.BadRowsError, match="row 2, column E"):
        files.read_study([RAW, path])
    assert run("map", FOLDER / "text/pk2.csv", path) == 1
    assert "row 2, column E" in capsys.readouterr().err


def test_a_merged_event_time_holds_for_both_rows():
    assert events(files.read_raw(RAW, events=FOLDER / "excel/merged_events.xlsx")) == {"1": 3, "2": 3}


def test_three_relations_are_refused_by_name_or_by_their_instances(tmp_path):
    path = FOLDER / "karmalego/kl_3rel.txt"
    with pytest.raises(TirpError, match="mined with three relations"):
        files.read_patterns(path)
    (tmp_path / "bare.txt").write_text(path.read_text().partition("\n")[2])
    with pytest.raises(TirpError, match=r"row 1: .* three relations"):
        files.read_patterns(tmp_path / "bare.txt")


def test_hugobots_files_each_in_its_slot():
    folder = FOLDER / "karmalego/hugobot"
    classes, names = folder / "entity-class-relations.csv", folder / "states.csv"
    cohort = files.read_intervals(folder / "KL.txt", classes=classes, names=names)
    assert (cohort.is_case.tolist(), cohort.name("2").level) == ([True, False], 1)
    assert files.read_raw(folder / "raw.csv").is_case.tolist() == [True, False]
