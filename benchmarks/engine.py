"""Detection, mining, training and prediction on the authors' sample, as commands and in the library."""

import io
import tempfile
from pathlib import Path

from benchmarks.harness import command, real_data, report, timed
from tirp_core import (
    EventPredictor,
    Monitor,
    count_support,
    evaluate,
    live_instances,
    load_model,
    mine,
    read_intervals,
    read_patterns,
)


def commands(sample, work):
    train, test = (["--intervals", sample / f"sti_{split}.csv"] for split in ("train", "test"))
    patterns, model, out = ["--patterns", sample / "patterns.csv"], work / "model.tirp", work / "out.csv"
    fit = ["train", *train, *patterns, "--horizon", 10, "--out", model]
    predict = ["predict", model, *test, "--out", out]
    by_support = ["--select", "support", "--aggregation", "mean"]

    def run(name, target, *steps):
        seconds, peaks = zip(*(command(*step) for step in steps), strict=True)
        report(name, sum(seconds), target, max(peaks))

    run("`tirp support`, all patterns", 4, ["support", *train, *patterns, "--out", out])
    run("`tirp detect`, all patterns", None, ["detect", *test, *patterns, "--entity", 3, "--tc", 40])
    run(
        "`tirp mine`, support 0.05, to size 5",
        None,
        ["mine", *train, "--min-support", 0.05, "--max-size", 5, "--keep", "all", "--out", out],
    )
    run(
        "`tirp train` then `predict`: all 8,639 patterns, FCPM, mean",
        60,
        [*fit, *by_support, "--top", "all"],
        predict,
    )
    run(
        "`tirp train`: XGBoost, 100 patterns, mean",
        60,
        [*fit, *by_support, "--model", "xgboost", "--top", 100],
    )
    run("`tirp train`: XGBoost, 100 patterns, learned", 60, [*fit, "--model", "xgboost", "--top", 100])
    run("`tirp train`: defaults, patterns mined", 30, ["train", *train, "--horizon", 10, "--out", model])
    run("`tirp train`: defaults", 30, fit)
    run("`tirp predict`", 3, predict)
    run("`tirp evaluate`, with intervals", 5, ["evaluate", model, *test])
    return model


def library(sample, model_file):
    train, test = (read_intervals(sample / f"sti_{split}.csv") for split in ("train", "test"))
    patterns, model = read_patterns(sample / "patterns.csv"), load_model(model_file)
    busiest = test.ids[test.intervals["entity"].mode()[0]]
    monitor, forecast = Monitor(model), model.predict(test)
    for row in test.select([busiest]).intervals.itertuples():
        monitor.start(row.symbol, row.start)
        monitor.end(row.symbol, row.end)

    def update():
        monitor.instant(1, 60)
        monitor.forecast(61)

    for name, work, target, repeats in [
        ("`count_support`, all patterns", lambda: count_support(train, patterns), None, 3),
        ("`mine`, support 0.2, any size", lambda: mine(train, 0.2, keep="all"), 0.5, 5),
        ("`mine`, support 0.05, to size 5", lambda: mine(train, 0.05, max_size=5, keep="all"), 5, 3),
        ("`fit`, defaults", lambda: EventPredictor(patterns, horizon=10).fit(train), None, 3),
        ("`save`", lambda: model.save(io.BytesIO()), None, 5),
        ("`load_model`", lambda: load_model(model_file), None, 5),
        ("`predict`", lambda: model.predict(test), None, 5),
        ("`evaluate`, with intervals", lambda: evaluate(forecast, test).to_dict(), None, 3),
        ("`reasons`, every entity", lambda: model.reasons(test), None, 5),
        ("`live_instances`, all patterns", lambda: live_instances(test, patterns, busiest, 60), None, 3),
        ("`explain`, the entity with most intervals", lambda: model.explain(test, busiest, 60), None, 9),
        ("One `Monitor` update and forecast, the same entity", update, 0.002, 99),
    ]:
        report(name, timed(work, repeats), target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sample = real_data() / "authors-sample"
        library(sample, commands(sample, Path(folder)))
