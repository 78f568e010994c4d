"""A model's study reads new files with the same columns, and says nothing of any entity."""

import json

import pandas as pd
import pytest

from tests.files.samples import noted, rows, upload
from tirp_core.errors import TirpError
from tirp_core.files import StudyQuestion, read_raw, read_study

LABS = "mrn,drawn,test,result,unit\n"
STAYS = "mrn,Age,left,how\n"
ROLES = {"mrn": "id", "drawn": "time", "Age": "fixed", "left": "follow_end", "how": "status"}


@pytest.fixture(scope="module")
def study():
    labs = "".join(
        f"P{at},13/03/2024 0{hour}:30,Creatinine,{at + hour},mg/dL\n" for at in range(4) for hour in (1, 2)
    )
    stays = "".join(f"P{at},6{at},14/03/2024 12:00,{how}\n" for at, how in enumerate([1, 2, 3, 1]))
    sources = [upload(LABS + labs, "Smith labs.csv"), upload(STAYS + stays, "stays.csv")]
    cohort = read_study(
        sources, roles=ROLES, event=2, competing=3, event_name="death", timezone="Europe/Berlin"
    )
    return json.loads(json.dumps(cohort.study))


def new(stays, unit="mg/dl"):
    return [
        upload(stays, "b.csv"),
        upload(
            f"{LABS}N1,01/04/2024 08:00,Creatinine,2,{unit}\nN2,01/04/2024 09:00,Creatinine,3,{unit}\n",
            "a.csv",
        ),
    ]


def test_it_holds_no_id_and_no_file_name(study):
    assert "P1" not in json.dumps(study) and "Smith" not in json.dumps(study)


@pytest.mark.parametrize(
    ("stays", "cases"),
    [
        (STAYS + "N1,70,02/04/2024 08:00,1\nN2,50,02/04/2024 08:00,1\n", 0),
        (STAYS + "N1,70,02/04/2024 08:00,2\nN2,50,,\n", 1),
        (STAYS + "N1,70,,\nN2,50,,\n", 0),
        ("MRN,age\nN1,70\nN2,50\n", 0),
    ],
)
def test_new_files_need_no_answers_finished_or_not(study, stays, cases):
    cohort = read_study(new(stays), study=study)
    assert [row[:2] for row in rows(cohort.take([0]), "measurements")] == [
        ("N1", "Age"),
        ("N1", "Creatinine"),
    ]
    assert cohort.axis.label(cohort.measurements["time"][0]) == "2024-04-01 06:00:00+00:00"
    assert (cohort.is_case.sum(), cohort.event_name, cohort.event_symbol) == (cases, "death", "999")


def test_what_the_study_does_not_cover_is_still_said(study):
    with pytest.raises(TirpError, match="also reads a table with mrn, Age"):
        read_study(new("")[1], study=study)
    with pytest.raises(TirpError, match="has no column Age"):
        read_study(new("mrn,left,how\nN1,,\n"), study=study)
    with pytest.raises(StudyQuestion, match="Say which for 4"):
        read_study(new(STAYS + "N1,70,02/04/2024 08:00,4\nN2,50,,\n"), study=study)
    other_unit = read_study(new("mrn,Age\nN1,70\n", "µmol/L"), study=study)
    assert set(other_unit.measurements["variable"]) == {"Age", "Creatinine (µmol/L)"} and "units" in noted(
        other_unit
    )


def test_a_model_of_one_standard_layout_takes_another():
    wide = pd.DataFrame({"SeriesID": [1, 2], "TimeStamp": 0, "HR": [70, 80]})
    events = pd.DataFrame({"SeriesID": [1, 2], "EventTime": [3, None], "Age": [60, 70]})
    trained = read_raw(wide, events=events, roles={"Age": "fixed"}, time_unit="hour")
    long = pd.DataFrame({"SeriesID": [1, 2], "VarID": "HR", "TimeStamp": 0, "VarVal": [70, 80]})
    again = read_raw(long, events=events, study=trained.study)
    assert rows(again, "measurements") == rows(trained, "measurements") and again.axis.unit == "hour"
