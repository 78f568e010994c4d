"""A large lab table, read to a cohort of chosen items: `python -m benchmarks.linked [ROWS]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import python, report

ROWS, ITEMS, CHOSEN = 50_000_000, 1_000, 50
ROWS_A_STAY, ROWS_A_BLOCK = 250, 1_000_000
MINUTE, STAY_MINUTES = np.timedelta64(60, "s"), 5 * 1_440
READ = """
import sys
from tirp_core.files import read_study
cohort = read_study(sys.argv[1], event="Death", items=sys.argv[2:])
assert cohort.measurements["variable"].nunique() == len(sys.argv[2:])
"""


def write_hospital(folder, rows):
    """Synthetic tables in MIMIC-IV's layout. A quarter of the results name only their patient."""
    random = np.random.default_rng(0)
    stays = np.arange(rows // ROWS_A_STAY)
    admitted = np.datetime64("2120-01-01", "s") + random.integers(0, 50 * 525_600, len(stays)) * MINUTE
    left = admitted + STAY_MINUTES * MINUTE
    admissions = {"subject_id": 10_000_000 + stays, "hadm_id": 20_000_000 + stays, "admittime": admitted}
    admissions |= {"dischtime": left, "deathtime": pd.Series(left).where(random.random(len(stays)) < 0.1)}
    pd.DataFrame(admissions).to_csv(folder / "admissions.csv", index=False)
    items = {"itemid": 50_000 + np.arange(ITEMS), "label": [f"Test {at}" for at in range(ITEMS)]}
    pd.DataFrame(items | {"fluid": "Blood", "category": "Chemistry"}).to_csv(
        folder / "d_labitems.csv", index=False
    )
    with open(folder / "labevents.csv", "wb") as file:
        for first in range(0, rows, ROWS_A_BLOCK):
            row = np.arange(first, min(first + ROWS_A_BLOCK, rows))
            stay = row // ROWS_A_STAY
            taken = admitted[stay] + random.integers(0, STAY_MINUTES, len(row)) * MINUTE
            value = random.gamma(4, 10, len(row)).round(1)
            block = {
                "labevent_id": row,
                "subject_id": 10_000_000 + stay,
                "hadm_id": pa.array(20_000_000 + stay, mask=random.random(len(row)) < 0.25),
                "itemid": 50_000 + random.integers(0, ITEMS, len(row)),
                "charttime": taken,
                "storetime": taken + random.integers(10, 120, len(row)) * MINUTE,
                "value": value,
                "valuenum": value,
                "valueuom": pa.repeat("mg/dL", len(row)),
                "priority": pa.repeat("ROUTINE", len(row)),
            }
            options = pyarrow.csv.WriteOptions(include_header=first == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(block), file, options)


def main():
    rows = int(sys.argv[1]) if sys.argv[1:] else ROWS
    with tempfile.TemporaryDirectory() as folder:
        write_hospital(Path(folder), rows)
        seconds, peak_mb = python("-c", READ, folder, *(f"Test {at}" for at in range(CHOSEN)))
    name = f"Read {rows:,} lab rows of {ITEMS:,} items to a cohort of {CHOSEN}, whole process"
    report(name, seconds, 120 * rows / ROWS, peak_mb)


if __name__ == "__main__":
    main()
