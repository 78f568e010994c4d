"""The full report on PhysioNet 2019 hospital A, from the raw test file and a saved model.

Give a folder that holds, or is to keep, the split's files and `model.tirp`.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import command, report
from benchmarks.physionet import split

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
        model = folder / "model.tirp"
        if not model.exists():
            split(folder)
            command("train", "--raw", folder / "train.parquet", "--horizon", 12, "--out", model)
        judge = ("evaluate", model, "--raw", folder / "test.parquet", "--report", folder / "report.html")
        seconds, peak = command(*judge)
        report("Hospital A: `tirp evaluate --report`, 6,039 stays", seconds, 15, peak)
