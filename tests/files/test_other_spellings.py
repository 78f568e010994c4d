"""Outcomes, times and logs under other names and codes than the usual ones. All data is synthetic."""

import pandas as pd
import pytest

from tests.files.samples import upload
from tests.files.test_outcomes import asked, endings, inputs, vitals
from tirp_core.errors import TirpError
from tirp_core.files import (
    events_table,
    intervals_table,
    read_event_log,
    read_intervals,
    read_raw,
    read_study,
)
from tirp_core.files.tables.writing import csv_bytes


@pytest.mark.parametrize("mark", ["1", "D", "x"])
def test_a_status_that_is_blank_for_the_rest_is_not_overlooked(mark):
    ends = upload(f"SeriesID;EventTime;Vital\n1;5;{mark}\n2;6;\n3;7;\n4;8;\n")
    question = asked(read_study, [vitals(), ends])
    assert f"{mark} (1), blank (3)" in str(question)
    assert question.answers[0].settings == {"roles": {"Vital": "status"}}


@pytest.mark.parametrize("column", ["CNSR", "is_censored", "Survived", "alive"])
def test_one_is_not_assumed_to_be_the_event_under_a_name_that_says_otherwise(column):
    tables = [vitals(), pd.DataFrame({"SeriesID": [1, 2, 3, 4], "days": [5, 6, 7, 8], column: [0, 1, 1, 1]})]
    roles = {"SeriesID": "id", "days": "follow_end", column: "status"}
    answers = {tuple(a.settings["event"]): a.settings for a in asked(read_study, tables, roles=roles).answers}
    assert answers.keys() == {("0",), ("1",)}
    cohort = read_study(tables, roles=roles, **answers["0",])
    assert endings(cohort) == ["event 5", "censored 6", "censored 7", "censored 8"]
    assert endings(read_study(tables, roles=roles, event=0)) == endings(cohort)
    assert endings(read_study(tables, study=cohort.study)) == endings(cohort)


def test_a_flag_on_start_stop_rows_never_puts_the_event_at_a_start():
    rows = pd.DataFrame({"id": 1, "from": [0, 10], "to": [10, 25], "died": [0, 1], "crp": [1, 3]})
    roles = {"id": "id", "from": "time", "to": "end"}
    with pytest.raises(TirpError, match="Give died the role status"):
        read_study(rows, roles=roles | {"died": "event_flag"})
    assert endings(read_study(rows, roles=roles | {"died": "status"})) == ["event 25"]


def test_times_of_day_beside_a_standard_column_of_dates_are_asked_about():
    text = "SeriesID;TimeStamp;HR;Time\n1;13.03.2024;70;8:15 AM\n1;13.03.2024;72;9:15 AM\n"
    cohort = read_raw(upload(text), **asked(read_raw, upload(text)).answers[0].settings)
    assert (inputs(cohort), cohort.measurements["time"].diff().iloc[1]) == ({"HR"}, 3600)


def test_99_9_may_mean_missing_only_where_it_stands_apart():
    rows = vitals(hours=4)
    is_code = rows["TimeStamp"] == 3
    assert "HR=99.9" in str(asked(read_raw, rows.assign(HR=rows["HR"].mask(is_code, 99.9))))
    assert len(read_raw(rows.assign(HR=(rows["HR"] + 23.5).mask(is_code, 99.9))).measurements) == 16


def spans_of_log(**times):
    log = pd.DataFrame({"case": 1, "activity": list("ABCDZ"), **times})
    return read_event_log(log, outcome="Z").intervals[["start", "end"]].to_numpy().tolist()


@pytest.mark.parametrize("names", [("timestamp", "end_timestamp"), ("started", "timestamp")])
def test_a_log_with_two_times_a_row_has_intervals(names):
    times = dict(zip(names, ([0, 1, 4, 6, 9], [2, 3, 5, 8, 9]), strict=True))
    assert spans_of_log(**times) == [[0, 2], [1, 3], [4, 5], [6, 8]]


def test_the_start_and_end_of_a_case_are_not_those_of_its_activities():
    times = [0, 1, 4, 6, 9]
    assert spans_of_log(timestamp=times, start_date=0, end_time=9) == spans_of_log(timestamp=times)


def test_omop_follows_those_with_an_observation_period_whatever_tables_are_added():
    tables = [
        "person_id,observation_period_start_date,observation_period_end_date\n"
        "1,2024-03-01,2024-03-09\n2,2024-03-01,2024-03-09\n",
        "person_id,measurement_concept_id,measurement_date,value_as_number\n1,11,2024-03-02,80\n",
        "person_id,death_date\n1,2024-03-04\n4,2024-03-04\n",
        "person_id,drug_concept_id,drug_exposure_start_date\n2,12,2024-03-02\n3,12,2024-03-02\n",
        "person_id,gender_concept_id,year_of_birth\n1,8532,1950\n2,8532,1960\n5,8532,1970\n",
    ]
    for count in (3, 4, 5):
        cohort = read_study([upload(text) for text in tables[:count]], event="Death")
        assert (list(cohort.ids), cohort.is_case.tolist()) == (["1", "2"], [True, False])


def test_exported_times_that_were_converted_name_their_zone():
    rows = "1,A,2024-03-01 10:00,2024-03-01 11:00\n1,999,2024-03-01 12:00,2024-03-01 12:00\n"
    text = f"SeriesID,SymbolID,StartTime,EndTime\n{rows}2,A,2024-03-01 10:00,2024-03-01 11:00\n"
    cohort = read_intervals(upload(text), timezone="Europe/Berlin")
    intervals, events = (csv_bytes(table(cohort)).decode() for table in (intervals_table, events_table))
    assert "1,2024-03-01 11:00:00+00:00" in events
    again = read_intervals(upload(intervals), events=upload(events), timezone="Europe/Berlin")
    assert (again.intervals["start"].tolist(), endings(again)) == (
        cohort.intervals["start"].tolist(),
        endings(cohort),
    )
