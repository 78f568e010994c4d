"""PhysioNet 2019 hospital A, from the raw file to a trained model and its forecasts, beside a script by hand.

Give a folder to keep the split's two files there, for `tirp compare`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import command, python, real_data, report, timed
from tirp_core import Abstraction, Monitor, load_model, read_raw


def split(folder):
    """Of the stays with a known onset, sorted by ID, positions 7, 8 and 9 of every ten are the test set."""
    table = pd.read_parquet(real_data() / "physionet2019" / "hospital_A.parquet")
    first_label = table.groupby("patient_id")["SepsisLabel"].first()
    kept = first_label.index[first_label == 0]
    is_test = np.arange(len(kept)) % 10 >= 7
    for name, stays in (("train", kept[~is_test]), ("test", kept[is_test])):
        table[table["patient_id"].isin(stays)].to_parquet(folder / f"{name}.parquet", index=False)


def library(folder):
    model, train, test = (
        load_model(folder / "model.tirp"),
        *(read_raw(folder / f"{name}.parquet") for name in ("train", "test")),
    )
    longest = test.ids[test.measurements["entity"].mode()[0]]
    monitor = Monitor(model)
    for row in test.select([longest]).measurements.itertuples():
        monitor.measure(row.variable, row.time, row.value)

    def update():
        monitor.measure("HR", row.time, 100)
        monitor.forecast(row.time + 1)

    for name, work, repeats in [
        ("`Abstraction.fit`", lambda: Abstraction().fit(train), 1),
        ("`Abstraction.transform`, 14,094 stays", lambda: model.abstraction_.transform(train), 3),
        ("`predict`, 6,039 stays", lambda: model.predict(test), 3),
        ("`explain`, the stay with most values", lambda: model.explain(test, longest, row.time), 9),
        ("one `Monitor` measurement and forecast, the same stay", update, 99),
    ]:
        report(f"Hospital A: {name}", timed(work, repeats))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
        split(folder)
        model, test = folder / "model.tirp", ["--raw", folder / "test.parquet"]
        seconds, peak = command("train", "--raw", folder / "train.parquet", "--horizon", 12, "--out", model)
        by_hand, its_peak = python("-m", "benchmarks.by_hand", folder / "train.parquet")
        report("Hospital A: pandas and XGBoost by hand", by_hand, None, its_peak)
        report("Hospital A: `tirp train --raw`, 14,094 stays", seconds, by_hand / 2, peak)
        seconds, peak = command("predict", model, *test, "--out", folder / "forecast.csv")
        report("Hospital A: `tirp predict --raw`, 6,039 stays", seconds, None, peak)
        library(folder)
