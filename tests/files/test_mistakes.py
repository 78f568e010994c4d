"""A mistake in a file is named, with its row and column."""

import io
import itertools
from dataclasses import replace

import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import noted, upload
from tirp_core.errors import TirpError
from tirp_core.files import (
    BadRowsError,
    NeedsMappingError,
    file_kind,
    read_forecast,
    read_intervals,
    read_names,
    read_patterns,
    read_raw,
    read_study,
    suggest_mapping,
)

FAULTY = """Ward 7

SeriesID,VarID,SymbolID,StartTime,EndTime
1,1,1,2,10

1,1,1,30,20
1,1,2
1,1,2,soon,40
,1,2,1,2
2,1,1,1,5
2,9,999,,8
1.23457E+18,1,1,1,2
"""


def places(error):
    return list(zip(error.value.rows["row"], error.value.rows["column"], strict=True))


def test_all_bad_rows_are_reported_together_with_their_own_numbers():
    with pytest.raises(BadRowsError, match="row 6, column EndTime: '20' is before") as error:
        read_intervals(upload(FAULTY))
    expected = [
        (6, "EndTime"),
        (7, ""),
        (8, "StartTime"),
        (9, "SeriesID"),
        (12, "SeriesID"),
    ]
    assert places(error) == expected
    assert error.value.count == 5


def test_dropping_an_event_row_drops_its_entity_instead_of_making_it_a_control():
    cohort = read_intervals(upload(FAULTY.replace("999,,8", "999,soon,8")), drop_bad_rows=True)
    assert list(cohort.ids) == ["1"]
    assert noted(cohort).items() >= {"bad_rows": 6, "bad_outcome": 1}.items()
    assert [notice.count for notice in cohort.left_out] == [1]


def test_no_advice_drops_an_outcome():
    with pytest.raises(BadRowsError, match="Outcomes are among these") as error:
        read_intervals(upload(samples.INTERVALS), events=upload("SeriesID,EventTime\n3,soon\nNA,20\n"))
    assert not error.value.settings and "drop" not in str(error.value)


@pytest.mark.parametrize("row", ["3,soon", "3,15,1", "3,#REF!"])
def test_dropping_an_outcome_row_drops_its_entity(row):
    events = upload(f"SeriesID,EventTime\n{row}\nNA,20\n007,\n")
    cohort = read_intervals(upload(samples.INTERVALS), events=events, drop_bad_rows=True)
    assert "3" not in cohort.ids and "NA" in cohort.ids


def test_bad_rows_of_several_files_come_in_one_message():
    raw = upload("SeriesID,VarID,TimeStamp,VarVal\n1,HR,1,80\n1,HR,,80\n", "raw.csv")
    with pytest.raises(BadRowsError) as error:
        read_raw(raw, classes=upload("SeriesID,Class\n1,0\n,1\n1,1\n4,\n", "classes.csv"))
    assert error.value.rows[["file", "row"]].to_numpy().tolist() == [
        ["raw.csv", 3],
        *(["classes.csv", row] for row in (3, 4, 5)),
    ]


def test_excel_rows_keep_their_numbers_and_rounded_ids_are_refused():
    frame = pd.DataFrame({"SeriesID": [1, 1234567890123456789], "TimeStamp": 1, "HR": 80})
    frame.to_excel(book := io.BytesIO(), startrow=4, index=False)
    with pytest.raises(BadRowsError, match=r"row 7, column SeriesID.*lost digits"):
        read_raw(book)


def test_bad_patterns():
    lines = [
        "\"[1, 2, 3]\",\"['b','c','b']\"",
        "\"[1, 2]\",['x']",
        '"[1, 2]",[]',
        "[1,[]",
        f'"{[1] * 17}",[]',
    ]
    text = "STIs,TempRels\n[7],[]\n" + "\n".join(lines).replace("[1,[]", "[1 ,[]")
    with pytest.raises(BadRowsError, match=r"row 3, column TempRels.*no intervals could satisfy") as error:
        read_patterns(upload(text))
    assert [row for row, _ in places(error)] == [3, 4, 5, 6, 7]
    assert [pattern.symbols for pattern in read_patterns(upload(text), drop_bad_rows=True)] == [("7",)]


def test_bad_forecasts():
    text = "SeriesID,tc,probability\n3,1,-1e-15\n3,1,0.5\n3,2,45\n9,1,0.5\n3,3,\n"
    with pytest.raises(BadRowsError) as error:
        read_forecast(upload(text), read_intervals(upload(samples.INTERVALS)))
    assert places(error) == [(3, "tc"), (4, "probability"), (5, "SeriesID"), (6, "probability")]


SLOTS = {
    "intervals": (samples.INTERVALS, read_intervals),
    "patterns": (samples.PATTERNS, read_patterns),
    "names": (samples.NAMES, read_names),
    "raw data": (samples.LONG, read_raw),
    "events": (samples.EVENTS, lambda file: read_raw(upload(samples.LONG), events=file)),
    "forecast": (samples.FORECAST, lambda file: read_forecast(file, None)),
}


def test_a_file_in_the_wrong_slot_is_named_for_what_it_is():
    for kind, slot in itertools.permutations(SLOTS, 2):
        assert file_kind(upload(SLOTS[kind][0])) == kind
        with pytest.raises(TirpError, match=f"looks like (an? )?{kind}.*given as (an? )?{slot}.*swapped"):
            SLOTS[slot][1](upload(SLOTS[kind][0]))


HEADER = "SeriesID,VarID,TimeStamp,VarVal\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no intervals or measurements"),
        ("SeriesID,VarID,VarVal\n1,HR,80\n", "no column TimeStamp"),
        (HEADER + '1,HR,1,"80\n1,HR,2,81\n', "row 2: a quotation mark is opened"),
        (HEADER + "1,HR,1,80,5\n1,HR,2,81,5\n", "row 2: '1,HR,1,80,5' has 5 cells instead of 4"),
        (HEADER + "1,HR,1,80\n1,HR,2,81\nTotal,HR,3,161\n", "row 4.*totals"),
        ('{"tables": []}', "JSON"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected Excel"),
        (b"\x1f\x8b\x08\x00", "damaged, cut short"),
        (b"PAR1 and no more", "damaged, cut short"),
        (b"PK\x03\x04 and no more", "damaged, cut short"),
    ],
)
def test_the_cause_is_named(text, message):
    with pytest.raises(TirpError, match=message):
        read_raw(upload(text))


def test_a_missing_file(tmp_path):
    with pytest.raises(TirpError, match=r"Cannot open .*absent\.csv"):
        read_intervals(tmp_path / "absent.csv")


def test_events_of_other_entities():
    with pytest.raises(TirpError, match="No ID in the events table"):
        read_intervals(upload(samples.INTERVALS), events=upload("SeriesID,EventTime\np3,4\n"))


def two_stays(first, second):
    return upload(f"SeriesID,VarID,TimeStamp,VarVal\n{first},HR,0,80\n{first},HR,1,85\n{second},HR,0,70\n")


@pytest.mark.parametrize(("in_data", "in_events"), [("050", "50"), ("p1", "P1")])
def test_an_id_that_is_spelled_in_two_ways_does_not_turn_a_case_into_a_control(in_data, in_events):
    events = upload(f"SeriesID,EventTime\n{in_events},2\n100,3\n", "events.csv")
    with pytest.raises(TirpError, match=f"{in_data} in data.csv and {in_events} in events.csv"):
        read_raw(two_stays(in_data, 100), events=events)


def test_ids_that_look_alike_stay_apart_if_one_table_has_both():
    cohort = read_raw(two_stays("007", 7), events=upload("SeriesID,EventTime\n7,2\n"))
    assert dict(zip(cohort.ids, cohort.is_case, strict=True)) == {"007": False, "7": True}


def test_entities_that_a_full_events_table_lacks_are_counted():
    assert noted(read_raw(two_stays(1, 2), events=upload("SeriesID,EventTime\n1,2\n3,\n")))["unlisted"] == 1


@pytest.mark.parametrize("status", ["Status", "event"])
def test_a_survival_table_does_not_make_everyone_a_case(status):
    tables = [two_stays(1, 2), upload(f"SeriesID,EventTime,{status}\n1,2,1\n2,9,0\n", "events.csv")]
    with pytest.raises(NeedsMappingError, match=f"whatever its {status}") as asked:
        read_study(tables)
    entities = read_study(tables, asked.value.mapping).entities
    assert entities[["event_time", "end", "censored"]].fillna(-1).values.tolist() == [
        [2, 2, False],
        [-1, 9, True],
    ]
    assert read_study(tables, asked.value.mapping.with_roles({status: "ignore"})).is_case.all()


def test_an_event_time_for_every_censored_entity_is_refused():
    with pytest.raises(TirpError, match="Censored entities have an event time"):
        read_raw(two_stays(1, 2), events=upload("SeriesID,EventTime,Censored\n1,2,0\n2,9,1\n"))


def test_a_flag_beside_event_times_is_asked_about_only_if_they_disagree():
    cohort = read_raw(two_stays(1, 2), events=upload("SeriesID,EventTime,Died\n1,2,1\n2,,0\n"))
    assert cohort.is_case.tolist() == [True, False]
    with pytest.raises(NeedsMappingError, match="Died does not always agree"):
        read_raw(two_stays(1, 2), events=upload("SeriesID,EventTime,Died\n1,2,0\n2,,1\n"))


def test_thousands_points_follow_the_other_tables_or_are_pointed_out():
    raw = "SeriesID;VarID;TimeStamp;VarVal\n1;T;0;{}\n1;T;900;{}\n"
    events = "SeriesID;EventTime\n1;2.500\n"
    told = read_raw(upload(raw.format("37,5", "< 0,10")), events=upload(events))
    assert told.entities["event_time"].tolist() == [2500] and "unsure_point" in noted(told)
    assert samples.rows(told, "measurements")[1] == ("1", "T", "<0.1", 900, 0.05)
    assert "unsure_point" in noted(read_raw(upload(raw.format(">1.000", 38))))
    alone = read_raw(upload(raw.format("1.125", "2.250")), events=upload("SeriesID;EventTime\n1;999,5\n"))
    assert alone.measurements["value"].tolist() == [1.125, 2.25] and "unsure_point" in noted(alone)


def test_the_mapping_of_failed_units_takes_a_list_of_remaining_lives_or_says_what_it_assumes():
    mapping = replace(suggest_mapping(two_stays(1, 2)), all_fail=True)
    assert noted(read_study(two_stays(1, 2), mapping))["all_fail"] == 2
    cut_short = read_study([two_stays(1, 2), upload("30\n50\n", "lives.txt")], mapping)
    assert cut_short.entities["event_time"].tolist() == [31, 50] and "all_fail" not in noted(cut_short)


def test_the_partly_blank_time_is_guessed_to_be_the_event_and_a_wrong_choice_is_named():
    stays = "Fall,Aufnahme,Verlegung\n1,2024-03-01,2024-03-05\n2,2024-03-01,\n"
    raw = "SeriesID,VarID,TimeStamp,VarVal\n1,HR,2024-03-02,80\n2,HR,2024-03-03,70\n"
    tables = [upload(stays, "stays.csv"), upload(raw)]
    mapping = suggest_mapping(tables)
    assert mapping.tables[0].column("event_time") == "Verlegung"
    with pytest.raises(TirpError, match="All the data comes after"):
        read_study(tables, mapping.with_roles({"Verlegung": "ignore", "Aufnahme": "event_time"}))


def test_a_second_time_of_plain_numbers_is_asked_about():
    with pytest.raises(NeedsMappingError, match="stored is later than TimeStamp"):
        read_raw(upload("SeriesID,VarID,TimeStamp,VarVal,stored\n1,HR,0,80,4\n1,HR,1,85,9\n"))
