"""A mistake in a file is named, with its row and column."""

import io
import itertools

import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import noted, upload
from tirp_core.errors import TirpError
from tirp_core.files import (
    BadRowsError,
    file_kind,
    read_forecast,
    read_intervals,
    read_names,
    read_patterns,
    read_raw,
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
        (11, "StartTime"),
        (12, "SeriesID"),
    ]
    assert places(error) == expected
    assert error.value.count == 6


def test_dropping_an_event_row_drops_its_entity_instead_of_making_it_a_control():
    cohort = read_intervals(upload(FAULTY), drop_bad_rows=True)
    assert list(cohort.ids) == ["1"]
    assert noted(cohort).items() >= {"bad_rows": 6, "bad_outcome": 1}.items()


@pytest.mark.parametrize("row", ["3,soon", "3,15,1", "3,#REF!"])
def test_dropping_an_outcome_row_drops_its_entity(row):
    events = upload(f"SeriesID,EventTime\n{row}\nNA,20\n007,\n")
    cohort = read_intervals(upload(samples.INTERVALS), events=events, drop_bad_rows=True)
    assert "3" not in cohort.ids and "NA" in cohort.ids


def test_bad_rows_of_several_files_come_in_one_message():
    raw = upload("SeriesID,VarID,TimeStamp,VarVal\n1,HR,1,80\n1,HR,,80\n", "raw.csv")
    with pytest.raises(BadRowsError) as error:
        read_raw(raw, classes=upload("SeriesID,Class\n1,0\n2,3\n1,1\n4,\n", "classes.csv"))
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
