"""The whole comparison on the authors' sample, and each method at its own job."""

import numpy as np
import pandas as pd

from benchmarks.harness import command, real_data, report, timed
from tirp_core import read_intervals
from tirp_core.baselines import PrefixClassifier, SequenceLabeller, ShapeClassifier, StreamForecaster


def main():
    zones = pd.read_csv(real_data() / "vessel" / "zones.csv")["zone"].tolist()
    seconds = timed(lambda: StreamForecaster("[^<port>]{2} <port>").fit([zones]).forecast(zones), repeats=3)
    report(f"Learn the vessel stream and forecast at its {len(zones):,} rows", seconds, 1)

    sample = real_data() / "authors-sample"
    files = ["--train", sample / "sti_train.csv", "--test", sample / "sti_test.csv"]
    seconds, peak_mb = command("compare", *files, "--patterns", sample / "patterns.csv", "--horizon", 10)
    report("`tirp compare`, all seven models, authors' sample", seconds, 180, peak_mb)

    cohort, rng = read_intervals(sample / "sti_train.csv"), np.random.default_rng(0)
    series, shapes = rng.normal(size=(400, 260)), np.arange(400) % 4
    regimes = np.arange(260) > rng.integers(260, size=(400, 1))
    for name, work in [
        ("`PrefixClassifier`, authors' sample", lambda: PrefixClassifier().fit(cohort).predict(cohort)),
        (
            "`ShapeClassifier`, 400 synthetic series of 260",
            lambda: ShapeClassifier(52).fit(series + shapes[:, None], shapes).predict(series),
        ),
        (
            "`SequenceLabeller`, the same size",
            lambda: SequenceLabeller().fit(list(series + regimes), list(regimes)).predict(list(series)),
        ),
    ]:
        report(f"Fit and predict: {name}", timed(work, repeats=3))


if __name__ == "__main__":
    main()
