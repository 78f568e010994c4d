import csv
import io
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import content, upload
from tirp_core import files
from tirp_core.cohort import SymbolName, TimeAxis, build_cohort
from tirp_core.errors import TirpError
from tirp_core.files.formats.forecasts import read_moments
from tirp_core.patterns import Pattern

AWKWARD = [
    "=SUM(A1)",
    "+x",
    "-",
    "@home",
    "'=quoted",
    "it's",
    'say "a, b"',
    "NA",
    "007",
    "é;\tü",
    "-5",
    "[1]",
]


def awkward_cohort(dated):
    zero, count = (1.7e9 if dated else -3.0), len(AWKWARD)
    start = zero + np.arange(count) / 4
    intervals = pd.DataFrame({"id": AWKWARD, "symbol": AWKWARD[::-1], "start": start, "end": start + 1.234})
    intervals.loc[0, "end"], intervals.loc[1, "end"] = np.nan, start[1]
    outcomes = pd.DataFrame(
        {
            "id": AWKWARD,
            "event_time": [zero + 50] + [np.nan] * (count - 1),
            "event_follows": np.arange(count) == 1,
            "start": zero,
            "end": [np.nan] * 2 + [zero + 60] * (count - 2),
            "censored": np.arange(count) == 2,
            "group": ["=a", "b"] * (count // 2),
        }
    )
    names = {symbol: SymbolName(symbol, "-", "-1 to 2", at) for at, symbol in enumerate(AWKWARD)}
    return build_cohort(intervals, None, outcomes, names=names, axis=TimeAxis(dated), event_symbol="Death")


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet"])
def test_a_cohort_reads_back_the_same(tmp_path, dated, suffix):
    cohort = awkward_cohort(dated)
    intervals, events, names = (tmp_path / f"{name}{suffix}" for name in "abc")
    files.write_table(files.intervals_table(cohort), intervals)
    files.write_table(files.events_table(cohort), events)
    files.write_table(files.names_table(cohort), names)
    again = files.read_intervals(intervals, events=events, names=names, event="Death")
    assert content(again) == content(cohort)
    assert again.names == cohort.names


def test_the_intervals_file_alone_keeps_events_and_lanes():
    cohort = files.read_intervals(upload(samples.INTERVALS))
    again = files.read_intervals(upload(files.csv_bytes(files.intervals_table(cohort))))
    assert (content(again), again.names) == (content(cohort), cohort.names)


def test_patterns_read_back_the_same():
    patterns = [Pattern((symbol, "999"), "b", 1 / 3, 2.0) for symbol in [*AWKWARD, "a\\b", "5"]]
    patterns.append(Pattern(("1",), ""))
    again = files.read_patterns(upload(files.csv_bytes(files.patterns_table(patterns))))
    assert list(map(repr, again)) == list(map(repr, patterns))


def test_a_dated_forecast_reads_back_the_same():
    cohort = files.read_raw(upload(samples.LONG))
    tc = pd.to_datetime(["2024-03-01 11:00:00.0", "2024-03-01 12:00:00.5"])
    forecast = pd.DataFrame(
        {
            "SeriesID": "3",
            "tc": tc,
            "probability": [0.1, 1 / 3],
            "time_to_event": [np.nan, 2],
            "time_unit": "hours",
        }
    )
    pd.testing.assert_frame_equal(files.read_forecast(upload(files.csv_bytes(forecast)), cohort), forecast)
    with pytest.raises(TirpError, match="needs a column time_unit"):
        files.read_forecast(forecast.drop(columns="time_unit"), cohort)


def test_a_table_of_moments_needs_a_row():
    with pytest.raises(TirpError, match="has a header but no moments"):
        read_moments(upload("SeriesID,tc\n"), files.read_intervals(upload(samples.INTERVALS)))


def test_no_cell_is_a_formula_and_numbers_stay_numbers():
    frame = pd.DataFrame(
        {"=a": ["=1+1", " @x", "\t-x"], "n": [-1.5, 2, np.nan], "any": [(1, 2), "+A1", None]}
    )
    written = files.csv_bytes(frame.assign(kind=pd.Categorical(["-x"] * 3))).decode()
    assert list(csv.reader(io.StringIO(written))) == [
        ["'=a", "n", "any", "kind"],
        ["'=1+1", "-1.5", "(1, 2)", "'-x"],
        ["'@x", "2", "'+A1", "'-x"],
        ["'-x", "", "", "'-x"],
    ]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "forecast.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), files.atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(found, found.read_text()) for found in tmp_path.iterdir()] == [(path, "old")]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "forecast.csv"
    path.touch(0o600)
    mode = path.stat().st_mode
    files.write_table(pd.DataFrame({"a": [1]}), path)
    assert (path.read_text(), path.stat().st_mode) == ("a\n1\n", mode)


@pytest.mark.parametrize("name", ["absent/a.csv", ".", "a.xlsx"])
def test_an_impossible_target_is_a_plain_error(tmp_path, name):
    with pytest.raises(TirpError, match="Cannot write"):
        files.write_table(pd.DataFrame({"a": [1]}), tmp_path / name)


ENDED_WHILE_WRITING = """
import signal, sys
from tirp_core.files import atomic_write
with atomic_write(sys.argv[1]) as file:
    file.write(b"new")
    file.flush()
    signal.raise_signal(signal.SIGTERM)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_during_a_write_leaves_only_the_old_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    run = subprocess.run([sys.executable, "-c", ENDED_WHILE_WRITING, path])
    assert run.returncode == -signal.SIGTERM
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]
