"""Time and memory as the authors' sample grows: more entities, longer records, more symbols.

Give a folder to keep the files at 10 times there, for `python -m benchmarks.app FOLDER`.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import command, real_data, report

EVENT = 999
TIMES = ["StartTime", "EndTime"]


def more_entities(table, times, rng):
    """Distinct synthetic variants of each entity: each has its own pace, and lacks a few intervals."""
    copies = []
    entity = pd.factorize(table["SeriesID"])[0]
    for copy in range(times):
        pace = rng.uniform(0.9, 1.15, entity.max() + 1)[entity, None]
        variant = table.assign(SeriesID=entity + copy * (entity.max() + 1))
        variant[TIMES] = np.rint(table[TIMES] * pace).astype(int)
        copies.append(variant[(rng.random(len(table)) > 0.03) | (table["SymbolID"] == EVENT)])
    return pd.concat(copies)


def longer_records(table, times, rng):
    """Each record with the records of other entities, drawn at random, as its past."""
    ids, span = table["SeriesID"].unique(), table["EndTime"].max()
    parts = [table]
    for back in range(1, times):
        past = table[table["SymbolID"] != EVENT].copy()
        past["SeriesID"] = past["SeriesID"].map(dict(zip(ids, rng.permutation(ids), strict=True)))
        past[TIMES] -= back * span
        parts.append(past)
    return pd.concat(parts)


def more_symbols(table, symbols, rng):
    """Each symbol split at random into several."""
    kinds = -(-symbols // (table["SymbolID"].nunique() - 1))
    split = 1_000 + table["SymbolID"] * kinds + rng.integers(kinds, size=len(table))
    return table.assign(SymbolID=split.mask(table["SymbolID"] == EVENT, EVENT))


def measure(name, folder, grow, size, options, target=None):
    sample, rng = real_data() / "authors-sample", np.random.default_rng(0)
    for split in ("sti_train.csv", "sti_test.csv"):
        grow(pd.read_csv(sample / split).astype(int), size, rng).to_csv(folder / split, index=False)
    shutil.copyfile(sample / "patterns.csv", folder / "patterns.csv")
    model, test = folder / "model.tirp", ["--intervals", folder / "sti_test.csv"]
    for step, goal, arguments in (
        (
            "train",
            target,
            ["--intervals", folder / "sti_train.csv", *options, "--horizon", 10, "--out", model],
        ),
        ("predict", None, [model, *test, "--out", folder / "forecast.csv"]),
        ("evaluate", None, [model, *test]),
    ):
        seconds, peak = command(step, *arguments)
        report(f"{name}: `tirp {step}`", seconds, goal, peak)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        given = ["--patterns", work / "patterns.csv"]
        measure("1 times", work, more_entities, 1, given)
        measure("10 times", Path(sys.argv[1]) if sys.argv[1:] else work, more_entities, 10, given)
        measure("Records 10 times as long, patterns mined", work, longer_records, 10, [])
        measure("500 symbols, patterns mined", work, more_symbols, 500, [])
        # Last, since a child's peak memory is never less than this process's has been.
        measure("100 times", work, more_entities, 100, given, target=600)
