"""The report's methods, written from what was done."""

import platform
from importlib.metadata import version

import pandas as pd

from tirp_core.cohort import Cohort
from tirp_core.evaluation import Evaluation
from tirp_core.model import EventPredictor

_PACKAGES = ("tirp-explorer", "numpy", "pandas", "numba", "scipy", "scikit-learn")


def methods(result: Evaluation, model: EventPredictor | None, train: Cohort | None) -> list[str]:
    paragraphs = [_task(result), _data(result, train), _judging(result)]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def settings_table(result: Evaluation, model: EventPredictor | None) -> pd.DataFrame:
    words, info = result.cohort.axis.in_words, result.info
    rows = {
        "Aggregation": info.aggregation or "not stated",
        "Horizon": words(info.horizon) if info.horizon else "the rest of the record",
        "Step": words(info.grid.step),
        "Gap": words(info.gap) if info.gap else "none",
        "Alarm threshold": f"{result.threshold:.4g}",
        "Silence": words(result.silence),
        "Resamples, and their seed": f"{result.bootstrap.resamples:,}, {result.seed}",
    }
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _PACKAGES)]
    return pd.DataFrame([*rows.items(), ("Software", ", ".join(versions))], columns=["Setting", "Value"])


def _task(result: Evaluation) -> list[str]:
    words, info = result.cohort.axis.in_words, result.info
    span = f"within the next {words(info.horizon)}" if info.horizon else "in the rest of the record"
    when = "At chosen moments" if info.at_moments else f"Every {words(info.grid.step).removeprefix('1 ')}"
    what = "the risk of" if info.calibrated else "a score for"
    sentences = [
        f"{when}, from the start of an entity's record until its end or the event, the forecast gave {what} "
        f"the event {span}."
    ]
    if info.gap:
        sentences.append(f"Times within {words(info.gap)} of the event were not scored.")
    if result.cohort.implied_event_times:
        sentences.append("Only a class was given, so each event was placed at the end of its record.")
    if result.cohort.entities["competing"].any():
        sentences.append("A competing outcome ended a record, and counted as no event.")
    return sentences


def _data(result: Evaluation, train: Cohort | None) -> list[str]:
    def size(cohort: Cohort) -> str:
        return f"{len(cohort):,} entities ({cohort.is_case.sum():,} with the event)"

    if "fold" in result.columns:
        return [
            f"The {size(result.cohort)} were dealt into {result.columns['fold'].max():.0f} folds. Every "
            "stage of training was repeated without each fold, and the forecasts of the folds left out were "
            "pooled."
        ]
    if train is None:
        return [f"The forecast was evaluated on {size(result.cohort)}."]
    return [f"The model was trained on {size(train)}, and evaluated on {size(result.cohort)}."]


def _judging(result: Evaluation) -> list[str]:
    sentences = ["Discrimination was measured over all scored times, by AUROC and average precision."]
    if result.calibrated:
        sentences.append(
            "Calibration was measured by observed over expected events and by the calibration intercept and "
            "slope, and usefulness by net benefit."
        )
    sentences += [
        f"An alarm was on above {result.threshold:.3g}, and sounded at most once in "
        f"{result.cohort.axis.in_words(result.silence)}. An event was caught if the alarm was on within the "
        "horizon before it.",
        "The main figures were compared with those of a forecast from the elapsed time alone.",
    ]
    if result.steps.censored.any():
        sentences.append(
            "Scored times were weighted by the inverse Kaplan-Meier probability of remaining uncensored, "
            "which assumes that censoring is unrelated to risk."
        )
    if resamples := result.bootstrap.resamples:
        drawn = "groups of entities" if result.cohort.groups.max() + 1 < len(result.cohort) else "entities"
        sentences.append(
            f"Intervals are 95% percentile intervals from {resamples:,} bootstrap resamples of {drawn}; they "
            "do not cover the luck of training."
        )
    return sentences
