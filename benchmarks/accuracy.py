"""The table of docs/accuracy.md, and the further figures beneath it. Name data sets to run only those."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import real_data
from benchmarks.physionet import split
from tirp_core import (
    EventPredictor,
    build_cohort,
    evaluate,
    hold_out,
    metrics,
    read_event_log,
    read_intervals,
    read_patterns,
    read_raw,
    read_study,
)
from tirp_core.baselines import XGBoostForecaster
from tirp_core.cohort import scored_steps
from tirp_core.evaluation.clinical import ClinicalForecaster
from tirp_core.evaluation.comparison.rivals import RegressionForecaster

SHOWN = (
    *("average_precision", "calibration_slope", "events_caught", "early_events_caught", "alarms"),
    *("time_error", "range_coverage", "last_time_rmse"),
)


def card_share(model, test, forecast):
    """The share of the log-odds' variance, beyond the clock's, that the card explains on test data."""
    log_odds, card, clock = (
        np.log(forecast[name] / (1 - forecast[name]))
        for name in ("probability", "card_probability", "clock_probability")
    )
    of_clock = [np.ones(len(clock)), clock, model.card_lines(test)["clock_points"]]

    def left_over(terms):
        terms = np.column_stack(terms)
        return np.var(log_odds - terms @ np.linalg.lstsq(terms, log_odds)[0])

    return 1 - left_over([*of_clock, card]) / left_over(of_clock) if model.scorecard_.lines else np.nan


def judged(train, test, horizon, rival=None, patterns=None, cap=None):
    model = EventPredictor(patterns, horizon=horizon).fit(train)
    forecast = model.predict(test)
    result = evaluate(forecast, test, cap=cap)

    start, _, event = result.steps.bounds
    early = result.entities[event - start < 48]

    def auroc(table):
        return evaluate(table, test, resamples=0).measures["auroc"].value

    figures = {
        "default": result.measures["auroc"].value,
        "low": result.measures["auroc"].low,
        "high": result.measures["auroc"].high,
        "card": auroc(forecast.assign(probability=forecast["card_probability"])),
        "no relations": auroc(forecast.assign(probability=forecast["intervals_probability"])),
        "clock": result.clock["auroc"].value,
        "caught before 48": early["outcome"].eq("caught").mean(),
        "lines": len(model.scorecard_.lines),
        "card's share": card_share(model, test, forecast),
        **{name: result.measures[name].value for name in SHOWN if name in result.measures},
        **{f"clock's {name}": result.clock[name].value for name in SHOWN if name in result.clock},
    }
    for name, other in {"xgboost": XGBoostForecaster(), **(rival or {})}.items():
        figures[name] = auroc(other.set_params(horizon=horizon).fit(train).predict(test))
    return figures


def authors_sample():
    folder = real_data() / "authors-sample"
    train, test = (read_intervals(folder / f"sti_{part}.csv") for part in ("train", "test"))
    return judged(train, test, 10, patterns=read_patterns(folder / "patterns.csv"))


def physionet():
    with tempfile.TemporaryDirectory() as folder:
        split(Path(folder))
        train, test = (read_raw(Path(folder) / f"{part}.parquet") for part in ("train", "test"))
    return judged(train, test, 12, {name: ClinicalForecaster(name) for name in ("NEWS2", "qSOFA", "SIRS")})


def small_cohorts():
    """The table of docs/method.md: samples of PhysioNet's training stays, scored on other training stays."""
    with tempfile.TemporaryDirectory() as folder:
        split(Path(folder))
        stays = read_raw(Path(folder) / "train.parquet")
    pool, held = np.split(np.random.default_rng(0).permutation(len(stays)), [11_500])
    held, figures = stays.take(np.sort(held)), {}
    for size, count, order in ((300, 10, pool), (1_000, 6, pool[::-1]), (2_000, 2, pool[::-1])):
        samples = []
        for sample in order[: size * count].reshape(count, size):
            model = EventPredictor(horizon=12).fit(stays.take(np.sort(sample)))
            forecast, labels = model.predict(held), scored_steps(held, model.grid_).labels(12)
            names = ("probability", "card_probability", "clock_probability")
            aurocs = [metrics.auroc(labels, forecast[name]) for name in names]
            samples.append([bool(model.scorecard_.lines), *aurocs])
        means = zip(("with a card", "default", "card", "clock"), np.mean(samples, axis=0), strict=True)
        figures |= {f"{size} stays: {name}": mean for name, mean in means}
    return figures


def pbc():
    """Means over ten hold-outs of 30%, and the most lines that any of their cards has."""
    roles = {
        "id": "id",
        "day": "time",
        "futime": "follow_end",
        "status": "status",
        "age": "fixed",
        "sex": "fixed",
    }
    cohort = read_study(real_data() / "pbc/pbcseq.csv", roles=roles, event=2, competing=1, time_unit="day")
    rival = {"regression": RegressionForecaster(["age", "edema", "bili", "albumin", "protime"])}
    splits = pd.DataFrame([judged(*hold_out(cohort, 0.3, seed), 730, rival) for seed in range(10)])
    return splits.mean().to_dict() | {"most lines": splits["lines"].max()}


def cmapss():
    def engines(part, cycles_left):
        table = pd.read_csv(real_data() / f"cmapss/{part}_FD001.txt.gz", sep=r"\s+", header=None)
        table = table.set_axis(["id", "time", *(f"column {number}" for number in range(3, 27))], axis=1)
        # A cycle's values are known at the next, and the cycles left are counted from there.
        failures = table.groupby("id")["time"].max() + 1 + cycles_left
        return build_cohort(None, table.melt(["id", "time"]), failures.rename("event_time").reset_index())

    left = np.loadtxt(real_data() / "cmapss/RUL_FD001.txt.gz")
    return judged(engines("train", 0), engines("test", left), 30, cap=125)


def sepsis_cases():
    cohort = read_event_log(real_data() / "sepsis-cases/SEPSIS.xes.gz", outcome="Return ER")
    return judged(*hold_out(cohort), None)


if __name__ == "__main__":
    for run in (authors_sample, physionet, pbc, cmapss, sepsis_cases, small_cohorts):
        if run.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(run.__name__, ", ".join(f"{name} {value:.4g}" for name, value in run().items()), flush=True)
