import pandas as pd
import pytest

from tests.files.samples import noted, upload
from tirp_core.cohort import to_seconds
from tirp_core.errors import TirpError
from tirp_core.files import AmbiguousDateError, AmbiguousZoneError, BadRowsError, read_raw
from tirp_core.files.tables.reading import read_table
from tirp_core.files.tables.table import settle
from tirp_core.files.tables.times import TimeReader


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


def seconds(*cells, frame=None, **options):
    """The times of one column, and the reader that read them."""
    source = read_table(table(*cells) if frame is None else frame)
    reader = TimeReader(**options)
    times = reader.read(source, ["TimeStamp"])["TimeStamp"]
    settle([source], False)
    return times.tolist(), reader


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y%m%d%H%M",
        "%Y%m%dT%H%M",
        "%Y%m%d %H%M",
        "%Y%m%d %H:%M",
        "%Y-%m-%d %H%M",
        "%Y%m%dT%H%M%SZ",
        "%Y%m%d%H%M.0",
    ],
)
def test_compact_date_times(spelling):
    moments = pd.to_datetime(["2024-03-13 23:30", "2024-03-14 00:05"])
    assert seconds(*moments.strftime(spelling))[0] == to_seconds(moments).tolist()


def test_compact_date_times_stored_as_numbers():
    frame = pd.DataFrame({"TimeStamp": [202403132330, 202403140030]})
    first, second = seconds(frame=frame)[0]
    assert second - first == 3600


def test_compact_date_times_that_a_spreadsheet_took_for_numbers():
    first, second = seconds("202 403 132 330", "2.02403140030E+11")[0]
    assert second - first == 3600
    with pytest.raises(BadRowsError, match="lost digits"):
        seconds("2.02403E+11", "2.02404E+11")


def test_one_impossible_compact_date_does_not_make_the_rest_numbers():
    with pytest.raises(BadRowsError, match="row 4, column TimeStamp"):
        seconds("20240131", "20240201", "20241301")


@pytest.mark.parametrize("zone", ["+0530", "+05:30", " GMT+5:30", " UTC+05:30"])
def test_zone_spellings(zone):
    assert seconds(f"20240313T120000{zone}")[0] == to_seconds(["2024-03-13 06:30"]).tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ("00:30", "26:00"),
        ("0:30:00", "26:00:00"),
        ("0:30:00", "1 day, 2:00:00"),
        ("0 days 00:30:00", "1 days 02:00:00"),
        ("PT30M", "P1DT2H"),
        ("30 min", "26h"),
    ],
)
def test_elapsed_times_are_hours_unless_another_unit_is_stated(cells):
    times, reader = seconds(*cells)
    assert (times, reader.unit, reader.dated) == ([0.5, 26], "hour", False)
    assert seconds(*cells, unit="minute")[0] == [30, 1560]


def test_elapsed_times_before_the_start_and_stored_as_durations():
    assert seconds("-01:30", "00:00")[0] == [-1.5, 0]
    assert seconds(frame=pd.DataFrame({"TimeStamp": pd.to_timedelta([90, 1560], unit="min")}))[0] == [1.5, 26]


def test_months_are_not_taken_for_minutes():
    with pytest.raises(BadRowsError, match="P1M"):
        seconds("P1D", "P2D", "P1M")


def test_elapsed_times_beside_plain_numbers_need_the_numbers_unit():
    with pytest.raises(TirpError, match="Say what unit") as error:
        read_raw(table("01:00", "02:00"), events=upload("SeriesID,EventTime\n1,150\n"))
    assert error.value.setting == "time_unit"


def test_years_of_two_digits_that_may_come_first_are_asked_about():
    cells = ("24-03-13 20:30", "24-03-14 05:00")
    with pytest.raises(TirpError, match="year first or last") as error:
        seconds(*cells)
    assert error.value.setting == "time_format"
    assert seconds(*cells, time_format="%y-%m-%d %H:%M")[0] == to_seconds([f"20{c}" for c in cells]).tolist()


def test_a_year_of_two_digits_is_never_put_decades_ahead():
    with pytest.raises(BadRowsError, match="25/03/65"):
        seconds("25/03/71", "26/03/71", "25/03/65", day_first=True)


def test_a_stated_format_comes_before_numbers_and_leaves_usual_dates_readable():
    expected = to_seconds(["2024-02-01", "2024-03-05"]).tolist()
    assert seconds("01022024", "2024-03-05", time_format="%d%m%Y")[0] == expected
    for mistake in ("dd/mm/yyyy", "%H:%M", "%d/%Q/%Y"):
        with pytest.raises(TirpError, match="time format"):
            seconds("01/02/2024", time_format=mistake)


def test_the_end_of_a_day():
    assert read("2024-03-13 23:00", "2024-03-13 24:00")[1] == "2024-03-14 00:00:00"
