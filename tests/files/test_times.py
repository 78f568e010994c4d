import pandas as pd
import pytest

from tests.files.samples import noted, upload
from tirp_core.errors import TirpError
from tirp_core.files import AmbiguousDateError, AmbiguousZoneError, BadRowsError, read_raw


def table(*times):
    return upload("SeriesID;TimeStamp;x\n" + "".join(f"1;{time};{at}\n" for at, time in enumerate(times)))


def read(*times, **options):
    cohort = read_raw(table(*times), **options)
    return [
        cohort.axis.label(time).removesuffix("+00:00")
        for time in cohort.measurements.sort_values("value")["time"]
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M", "%Y.%m.%d %H:%M:%S,000", "%Y%m%dT%H%M%S", "%Y%m%d%H%M%S"),
        *("%d/%m/%Y %H:%M", "%d.%m.%Y, %H:%M", "%d-%m-%y %H:%M", "%m/%d/%Y %I:%M %p", "%m/%d/%y %H:%M"),
        *("%d %b %Y %H:%M", "%d-%b-%y %H:%M", "%B %d, %Y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT"),
        *("%d%b%Y:%H:%M:%S", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %H:%M:%S.000000000"),
    ],
)
def test_date_spellings(spelling):
    moments = pd.to_datetime(["2024-02-01 14:30", "2024-03-25 09:05"])
    assert read(*moments.strftime(spelling)) == ["2024-02-01 14:30:00", "2024-03-25 09:05:00"]


def test_dates_without_separators():
    assert read("20240131", "20240201") == ["2024-01-31 00:00:00", "2024-02-01 00:00:00"]


def test_ambiguous_dates_are_asked_about():
    with pytest.raises(AmbiguousDateError, match="01/02/2024"):
        read("01/02/2024", "03/03/2024")
    assert read("01/02/2024", day_first=True) == ["2024-02-01 00:00:00"]
    assert read("01/02/2024", day_first=False) == ["2024-01-02 00:00:00"]


def test_the_table_overrules_a_wrong_answer():
    assert read("01/02/2024", "25/02/2024", day_first=False)[0] == "2024-02-01 00:00:00"


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-13-01", "March 2024", "10:30", "today", "2024-03", "7"])
def test_a_partial_or_impossible_date_is_a_bad_row(cell):
    with pytest.raises(BadRowsError, match="row 4, column TimeStamp"):
        read("2024-03-01", "2024-03-02", cell)


def test_a_daylight_saving_change_keeps_true_durations():
    true = ["2024-03-31 00:30:00", "2024-03-31 01:30:00"]
    assert read("2024-03-31 01:30+01:00", "2024-03-31 03:30+02:00") == true
    assert read("31/03/2024 01:30 GMT+1", "2024-03-31T01:30:00Z") == true
    assert read("2024-03-31 01:30", "2024-03-31 03:30", timezone="Europe/Berlin") == true
    zoned = pd.to_datetime(true, utc=True).tz_convert("Europe/Berlin")
    cohort = read_raw(pd.DataFrame({"SeriesID": 1, "TimeStamp": zoned, "x": [1, 2]}))
    assert [cohort.axis.label(time).removesuffix("+00:00") for time in cohort.measurements["time"]] == true


def test_a_repeated_hour_is_never_seen_early():
    assert read("2024-10-27 02:30", timezone="Europe/Berlin") == ["2024-10-27 01:30:00"]


def test_times_with_and_without_a_zone_are_asked_about():
    times = ("2024-03-01 10:00+01:00", "2024-03-01 11:00")
    with pytest.raises(AmbiguousZoneError):
        read(*times)
    assert read(*times, timezone="Europe/Berlin") == ["2024-03-01 09:00:00", "2024-03-01 10:00:00"]
    assert read(*times, timezone="ignore") == ["2024-03-01 10:00:00", "2024-03-01 11:00:00"]
    with pytest.raises(TirpError, match="not a time zone"):
        read(*times, timezone="../Berlin")


def test_numbers_and_dates_do_not_mix_between_tables():
    with pytest.raises(TirpError, match=r"plain numbers in column EventTime of events\.csv"):
        read("2024-03-01", events=upload("SeriesID,EventTime\n1,12\n", "events.csv"))


def test_numbers_are_exact():
    assert read_raw(table("0.1", "1700000000.123456")).measurements["time"].tolist() == [
        0.1,
        1700000000.123456,
    ]


def test_spreadsheet_day_numbers_are_pointed_out():
    assert "serial_dates" in noted(read_raw(table(45352.25, 45353.5)))
    assert "serial_dates" not in noted(read_raw(table(0, 45353.5)))
