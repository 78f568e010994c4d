"""Past a limit, a command refuses and names the setting that helps, within a capped memory."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 * 1024**3,) * 2)
from tirp_core.cli import main
main()
"""
EPOCH = 1_700_000_000

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


def tirp(folder, *arguments, records, patterns=None):
    rows = [
        (entity, 1, symbol, start, end)
        for entity, record in enumerate(records)
        for symbol, start, end in record
    ]
    table = pd.DataFrame(rows, columns=["SeriesID", "VarID", "SymbolID", "StartTime", "EndTime"])
    table.to_csv(folder / "intervals.csv", index=False)
    if patterns:
        pd.DataFrame(patterns, columns=["STIs", "TempRels"]).to_csv(folder / "patterns.csv", index=False)
        arguments = (*arguments, "--patterns", folder / "patterns.csv")
    files = ["--intervals", folder / "intervals.csv", "--out", folder / "out.csv"]
    done = subprocess.run([sys.executable, "-c", CAPPED, *arguments, *files], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, " ".join(done.stderr.split())


def repeats(count, is_case):
    return [(1, 3 * index, 3 * index + 1) for index in range(count)] + [
        (999, 3 * count, 3 * count + 1)
    ] * is_case


def chain(size):
    return [([1] * (size - 1) + [999], ["b"] * (size * (size - 1) // 2))]


def test_too_many_instances(tmp_path):
    records = [repeats(5_000, entity % 2) for entity in range(6)]
    status, message = tirp(tmp_path, "train", records=records, patterns=chain(4))
    assert status == 1 and "--max-gap" in message


def test_one_symbol_repeated_thousands_of_times_trains_with_the_defaults(tmp_path):
    assert (
        tirp(tmp_path, "train", records=[repeats(4_000 + entity, entity % 2) for entity in range(6)])[0] == 0
    )


def test_too_many_mined_patterns(tmp_path):
    record = [(symbol, 3 * symbol, 3 * symbol + 1) for symbol in range(1, 60)] + [(999, 200, 201)]
    status, message = tirp(tmp_path, "mine", "--min-support", "0.5", records=[record] * 4)
    assert status == 1 and "--max-size" in message


def test_too_large_a_pattern(tmp_path):
    status, message = tirp(tmp_path, "support", records=[repeats(5, True)], patterns=chain(17))
    assert status == 1 and "16 intervals at most" in message


@pytest.mark.parametrize(("options", "refused"), [([], False), (["--step", "1"], True)])
def test_epoch_seconds_get_a_round_step_and_too_many_steps_are_refused(tmp_path, options, refused):
    rng = np.random.default_rng(0)
    records = [
        [
            (1 + index % 3, start, start + 5_000)
            for index, start in enumerate(EPOCH + rng.integers(10**6, size=9))
        ]
        + [(999, EPOCH + 1_010_000, EPOCH + 1_010_001)] * (entity % 2)
        for entity in range(8)
    ]
    status, message = tirp(tmp_path, "train", "--aggregation", "mean", *options, records=records)
    assert (status, "--step" in message) == (refused, refused)
