"""The whole comparison on the authors' sample, and the Markov model on the vessel stream."""

import pandas as pd

from benchmarks.harness import command, real_data, report, timed
from tirp_core.baselines import StreamForecaster


def main():
    zones = pd.read_csv(real_data() / "vessel" / "zones.csv")["zone"].tolist()
    seconds = timed(lambda: StreamForecaster("[^<port>]{2} <port>").fit([zones]).forecast(zones), repeats=3)
    report(f"Learn the vessel stream and forecast at its {len(zones):,} rows", seconds, 1)

    sample = real_data() / "authors-sample"
    files = ["--train", sample / "sti_train.csv", "--test", sample / "sti_test.csv"]
    seconds, peak_mb = command("compare", *files, "--patterns", sample / "patterns.csv", "--horizon", 10)
    report("`tirp compare`, all seven models, authors' sample", seconds, 180, peak_mb)


if __name__ == "__main__":
    main()
