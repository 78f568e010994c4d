"""Mappings, follow-up and the times at which results became known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import content, noted, rows, upload
from tirp_core.cohort import fit_grid, record_bounds
from tirp_core.errors import TirpError
from tirp_core.files import (
    NeedsMappingError,
    StudyMapping,
    TableMapping,
    describe_study,
    read_raw,
    read_study,
    suggest_mapping,
)
from tirp_core.files.study.inputs.ordering import distinct_in_order

HOSPITAL = {
    "vitals.csv": """stay_id,charttime,heart_rate,age,nurse_name
1,2024-03-01 10:00,80,61,X
1,2024-03-01 11:00,95,61,Y
2,2024-03-01 10:00,70,45,X
""",
    "labs.csv": """stay_id,storetime,drawn,test,result,unit
1,2024-03-01 12:00,2024-03-01 10:00,Lactate,4.5,mmol/L
1,2024-03-01 15:00,2024-03-01 11:00,Lactate,2.5,mmol/L
""",
    "drugs.csv": "1,Noradrenaline,2024-03-01 10:30,2024-03-01 13:00\n2,Saline,2024-03-01 10:00,\n",
    "stays.csv": """subject_id,stay_id,admittime,dischtime,deathtime,length_of_stay
7,1,2024-03-01 09:00,2024-03-02 09:00,2024-03-02 09:00,1
7,2,2024-03-01 08:00,2024-03-04 08:00,,3
""",
}


def hospital(prefix=""):
    return [upload(text, prefix + name) for name, text in HOSPITAL.items()]


def mapped(text, roles, **settings):
    table = TableMapping("data.csv", dict(zip(text.split()[0].split(","), roles.split(), strict=True)))
    return read_study(upload(text), StudyMapping((table,), **settings))


def outcomes(cohort, *columns):
    return cohort.entities[list(columns)].astype(float).fillna(-1).to_numpy().tolist()


def test_foreign_tables_are_asked_about_with_a_good_guess():
    with pytest.raises(NeedsMappingError, match=r"vitals\.csv, .* do not have the standard") as error:
        read_study(hospital())
    assert [" ".join(table.roles.values()) for table in error.value.mapping.tables] == [
        "id time measurement fixed ignore",
        "id known_at time variable value unit",
        "id symbol time end",
        "group id follow_start follow_end event_time ignore",
    ]
    assert (
        "later than drawn in 100% of rows, by a median of 3 hours" in error.value.mapping.tables[1].question
    )


def test_several_tables_make_one_cohort():
    cohort = read_study(hospital(), suggest_mapping(hospital()))
    midnight = cohort.axis.moment("2024-03-01")
    assert [
        (*row[:2], (row[2] - midnight) / 3600, row[3]) for row in rows(cohort.take([0]), "measurements")
    ] == [
        ("1", "Lactate", 12, 4.5),
        ("1", "Lactate", 15, 2.5),
        ("1", "age", 10, 61),
        ("1", "heart_rate", 10, 80),
        ("1", "heart_rate", 11, 95),
    ]
    assert cohort.symbols == ["Noradrenaline", "Saline"]
    assert describe_study(cohort) == [
        "The data follows 2 entities in 1 group, which every split keeps whole, with 7 measurements of 3 "
        "variables and 2 intervals of 2 symbols.",
        "Each is followed from its start time to its event or the end of its follow-up, 2 days at the "
        "median. Earlier rows are history: seen, but not scored.",
        "Times are date-times, and forecasts are 30 minutes apart.",
        "1 (50%) has the event, death, and only the first counts.",
        "Counted as having no event: the other 1.",
    ]


def test_a_saved_mapping_fits_other_files_in_any_order_and_without_the_outcome(tmp_path):
    suggest_mapping(hospital()).save(tmp_path / "study.json")
    mapping = StudyMapping.load(tmp_path / "study.json")
    cohort = read_study(hospital(), mapping)
    assert content(read_study(hospital("new_")[::-1], mapping)) == content(cohort)
    unlabelled = read_study(hospital("new_")[:3], mapping)
    assert rows(unlabelled, "measurements") == rows(cohort, "measurements") and not unlabelled.is_case.any()
    with pytest.raises(TirpError, match=r"also needs a table like vitals\.csv"):
        read_study(hospital()[1:], mapping)


def test_a_role_given_to_one_column_is_taken_from_another():
    mapping = suggest_mapping(hospital()).with_roles({"labs.csv:STORETIME": "time", "age": "ignore"})
    assert mapping.tables[1].roles["drawn"] == mapping.tables[0].roles["age"] == "ignore"
    with pytest.raises(TirpError, match="no column 'pulse'"):
        mapping.with_roles({"pulse": "ignore"})


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ("id time input", "'input' .column c. is not a role"),
        ("id time time", "only one of b, c"),
        ("ignore time measurement", "needs the role 'id'"),
        ("id time value", "needs a column with the role 'variable'"),
        ("id time ignore", "no column is an input or an outcome"),
    ],
)
def test_roles_that_make_no_table(roles, message):
    with pytest.raises(TirpError, match=message):
        mapped("a,b,c\n1,2,3\n", roles)


def test_a_second_time_column_is_asked_about_even_under_our_names():
    text = "SeriesID,VarID,TimeStamp,VarVal,StoreTime\n1,K,1,4.1,3\n1,K,2,4.2,7\n"
    with pytest.raises(NeedsMappingError, match=r"StoreTime is later than TimeStamp.*at most 5 time units"):
        read_raw(upload(text))
    assert read_raw(upload(text.replace("StoreTime", "KnownAt"))).measurements["time"].tolist() == [3, 7]


def random_results(seed):
    generator = np.random.default_rng(seed)
    taken = generator.permutation(150) // 2 * 2 + np.tile([0, 1], 75)
    return pd.DataFrame(
        {
            "SeriesID": generator.integers(3, size=150),
            "VarID": generator.choice(["K", "Na"], 150),
            "TimeStamp": taken,
            "KnownAt": taken + generator.choice([0, 0, 5, 40], 150),
            "VarVal": taken / 2,
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_latest_value_is_the_newest_result_known_by_then(seed):
    results = random_results(seed)
    cohort = read_raw(results)
    assert noted(cohort)["overtaken"] > 0
    for tc in range(20, 200, 15):
        known = results[results["KnownAt"] < tc]
        newest = known.sort_values("TimeStamp").groupby(["SeriesID", "VarID"])["VarVal"].last()
        seen = rows(cohort.until(tc), "measurements")
        assert {(int(row[0]), row[1]): row[3] for row in seen} == newest.to_dict()
        assert rows(read_raw(known), "measurements") == seen


def test_an_interval_is_seen_once_known_but_the_event_is_not_moved():
    text = "i,s,a,b,k\n1,A,1,9,4\n1,B,1,2,5\n1,999,20,21,30\n"
    cohort = mapped(text, "id symbol time end known_at")
    assert rows(cohort, "intervals") == [("1", "A", 4, 9), ("1", "B", 5, 5)]
    assert outcomes(cohort, "event_time") == [[20]]


def test_follow_up_repeated_on_every_row_is_never_an_input():
    text = (
        "SeriesID,TimeStamp,HR,StartTime,EventTime,EndTime,Censored,Group\n"
        "1,1,80,2,9,,0,a\n1,3,81,2,9,,0,a\n2,1,70,0,,30,1,a\n2,2,71,0,,30,1,a\n"
    )
    cohort = read_raw(upload(text))
    assert list(cohort.measurements["variable"].unique()) == ["HR"]
    assert outcomes(cohort, "start", "event_time", "end", "censored") == [[2, 9, 9, 0], [0, -1, 30, 1]]
    assert len(set(cohort.groups)) == 1
    with pytest.raises(TirpError, match="row 5, column EndTime: '31' differs from an earlier row"):
        read_raw(upload(text.replace("71,0,,30", "71,0,,31")))


def test_survival_time_and_status():
    text = "id,day,bili,futime,status\n1,0,1.1,400,1\n1,192,2.1,400,1\n2,0,0.8,900,0\n"
    assert list(suggest_mapping(upload(text)).tables[0].roles.values())[3:] == ["follow_end", "status"]
    cohort = mapped(text, "id time measurement follow_end status")
    assert outcomes(cohort, "event_time", "end", "censored") == [[400, 400, 0], [-1, 900, 1]]
    assert outcomes(mapped(text, "id time measurement follow_end class"), "censored") == [[0], [0]]
    with pytest.raises(TirpError, match="class 0 have an event time"):
        mapped(text, "id time measurement event_time class")


def test_class_one_ends_the_record_and_entities_without_data_are_left_out():
    cohort = read_raw(upload(samples.LONG), classes=upload("SeriesID,Class\n3.0,1\nNA,0\n8,1\n"))
    assert dict(zip(cohort.ids, cohort.entities["event_follows"], strict=True)) == {"3": 1, "007": 0, "NA": 0}
    assert noted(cohort) == {"no_class": 1, "unrecorded": 1}


ENGINES = "1 1 0.5 641.8  \n1 2 0.7 642.1  \n2 1 0.4 641.9  \n10 1 0.1 640.0  \n10 2 0.2 640.5  \n"


def test_machines_that_all_fail():
    mapping = replace(suggest_mapping(upload(ENGINES)), all_fail=True)
    cohort = read_study(upload(ENGINES), mapping)
    assert record_bounds(cohort, fit_grid(cohort)).event.tolist() == [3, 2, 3]
    assert "needs a horizon" in describe_study(cohort)[-1]


def test_units_cut_short_with_their_remaining_life():
    sources = [upload(ENGINES, "test.txt"), upload("112 \n98 \n69 \n", "RUL.txt")]
    cohort = read_study(sources, suggest_mapping(sources))
    bounds = record_bounds(cohort, fit_grid(cohort))
    assert (bounds.event.tolist(), bounds.end.tolist()) == ([114, 99, 71], [3, 2, 3])
    text = "u,t,x,rul\n1,2024-03-01,5,11\n1,2024-03-02,6,10\n"
    dated = mapped(text, "id time measurement remaining_life", time_unit="day")
    assert dated.axis.label(dated.entities["event_time"][0]) == "2024-03-12 00:00:00"


def test_attributes_without_a_time_are_known_from_the_start():
    sources = [upload("SeriesID,TimeStamp,HR\n1,5,80\n", "a.csv"), upload("patient,sex\n1,F\n2,M\n", "b.csv")]
    cohort = read_study(sources, suggest_mapping(sources))
    assert rows(cohort, "measurements") == [("1", "HR", 5, 80), ("1", "sex", "F", 5)]
    assert cohort.fixed == {"sex"}


def test_no_events_at_all_is_said():
    assert "No entity is recorded as having the event" in describe_study(read_raw(upload(samples.LONG)))[-1]


def test_ordering_equals_pandas_even_when_the_key_overflows():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.integers(900, size=(2000, 8)) / 2, columns=list("abcdefgh"))
    frame = pd.concat([frame.assign(a=frame["a"] // 100)] * 2)
    expected = frame.drop_duplicates().sort_values(list(frame), ignore_index=True)
    pd.testing.assert_frame_equal(distinct_in_order(frame, list(frame)), expected)


def test_a_wide_tables_units_are_never_pooled():
    text = "SeriesID,TimeStamp,Weight,Weight unit,HR\n1,0,70,kg,80\n2,0,154,lb,70\n3,0,81,KG,75\n"
    assert set(read_raw(upload(text)).measurements["variable"]) == {"Weight (KG)", "Weight (lb)", "HR"}


def test_an_event_may_have_its_date_and_its_time_in_two_columns():
    text = "id,day,at,hr,died,died_at\n1,2024-03-01,08:00,80,2024-03-01,9:15 PM\n2,2024-03-01,09:00,70,,\n"
    cohort = mapped(text, "id time clock measurement event_time clock")
    assert cohort.axis.label(cohort.entities["event_time"][0]) == "2024-03-01 21:15:00"


def test_an_age_goes_up_on_the_birthday():
    text = "id,day,hr,born\n1,2024-01-01,80,1950-01-01\n2,2024-01-01,70,1950-01-02\n"
    ages = mapped(text, "id time measurement birth").measurements.query("variable == 'Age'")
    assert ages["value"].tolist() == [74, 73]
