"""An evaluation in sentences, and as tables of text."""

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis
from tirp_core.evaluation.bootstrap import Bootstrap, are_grouped
from tirp_core.evaluation.caveats import FEW_EVENTS, FEWEST_FOR_INTERVALS
from tirp_core.evaluation.measures import MEASURES, REDUCED
from tirp_core.evaluation.performance import Performance
from tirp_core.metrics.ratios import percent

SMALL = (
    f"* Fewer than {FEW_EVENTS} events, or than {FEW_EVENTS} without one: a rough figure. "
    f"Under {FEWEST_FOR_INTERVALS}, no interval can hold."
)
_IN_BREAKDOWNS = ("auroc", "observed_over_expected", "calibration_slope", "events_caught", "alarms")


def horizon_in_words(axis: TimeAxis, horizon: float | None) -> str:
    return "in the rest of the record" if horizon is None else f"within {axis.in_words(horizon)}"


def forecast_as_text(probability: float, calibrated: bool) -> str:
    """A risk as a percentage. A rule's score is no risk, and must not look like one."""
    return percent(probability) if calibrated else f"{probability:.3f}"


def alarm_rule(result: Performance) -> str:
    """When the alarm is on, and how often it may sound."""
    if result.columns["threshold"].min() >= 1:
        return "The alarm is never on."
    kind = "risk" if result.calibrated else "score (not a calibrated risk)"
    level = forecast_as_text(result.threshold, result.calibrated)
    if np.ptp(result.columns["threshold"]):
        level += " (the middle of several thresholds)"
    silence = result.cohort.axis.in_words(result.silence)
    return f"The alarm is on at a {kind} above {level}, and sounds at most once in {silence}."


def duration_as_text(duration: float) -> str:
    """To three figures, as the measures that are durations are written."""
    return MEASURES["lead_time"].number(duration)


def resampling(bootstrap: Bootstrap) -> str:
    drawn = "groups of entities" if are_grouped(bootstrap.groups) else "entities"
    return f"{bootstrap.resamples:,} resamples of {drawn}"


def label(result: Performance, name: str) -> str:
    measure, words = MEASURES[name], result.cohort.axis.in_words
    if name == "last_time_rmse" and result.cap:
        return f"{measure.label} ({result.unit}, capped at {result.cap / result.unit_length:g})"
    side = {"early_events_caught": "up to", "late_events_caught": "after"}.get(name)
    if side and np.isfinite(result.alarms.early_until):
        return f"{measure.label} ({side} {words(result.alarms.early_until)})"
    if result.info.at_moments and "100 steps" in measure.label:
        return measure.label.replace("steps", "moments")
    return f"{measure.label} ({result.unit})" if measure.is_duration else measure.label


def description(result: Performance) -> str:
    cohort, info = result.cohort, result.info
    steps = "chosen moments" if info.at_moments else "steps"
    weighted = ", allowing for censoring" if result.steps.censored.any() else ""
    sentences = [
        f"{len(cohort):,} entities, {cohort.is_case.sum():,} with the event.",
        f"The usual rate is {percent(result.usual_rate)}: the share of their {len(result.steps):,} {steps} "
        f"that the event follows {horizon_in_words(cohort.axis, info.horizon)}{weighted}.",
    ]
    if info.gap:
        sentences.append(f"The last {cohort.axis.in_words(info.gap)} before each event are left out.")
    if info.aggregation:
        sentences.append(f"The aggregation is {info.aggregation}.")
    sentences.append(alarm_rule(result))
    if result.bootstrap.resamples:
        sentences.append(f"Ranges are 95% intervals from {resampling(result.bootstrap)}.")
    return " ".join(sentences)


def reduced(result: Performance) -> pd.DataFrame:
    """Each reduced model, and what the whole model adds to it on the same resamples."""
    rows = []
    for column in result.lesser_models:
        row, measures = {"Model": REDUCED[column]}, result.reduced[column]
        for name in ("auroc", "average_precision"):
            measure = MEASURES[name]
            row[measure.label] = measure.text(measures[name])
            gain = result.measures[name] - measures[name]
            row[f"{measure.label}: the whole model adds"] = measure.text(gain, signed=True)
        rows.append(row)
    return pd.DataFrame(rows)


def papers(result: Performance) -> pd.DataFrame:
    table = result.papers
    text = {"tau": table["tau"].astype("str"), f"w ({result.unit})": table["w"].map(duration_as_text)}
    for area in ("auroc", "auprc"):
        text[area.upper()] = _with_intervals(table, area, "auroc")
        for who in ("clock", "random"):
            text[f"{who.title()} {area.upper()}"] = table[f"{who}_{area}"].map(MEASURES["auroc"].number)
    return pd.DataFrame(text)


def breakdown(table: pd.DataFrame, unit: str, heading: str = "Group") -> pd.DataFrame:
    """The table of `by_horizon`, `by_elapsed` or `subgroups` as text. A star marks a `SMALL` part."""
    if "horizon" in table:
        heading, names = f"Horizon ({unit})", table["horizon"].map(duration_as_text)
    elif "elapsed_from" in table:
        first, last = (table[end].map(duration_as_text) for end in ("elapsed_from", "elapsed_to"))
        heading, names = f"Elapsed ({unit})", first.where(first == last, first + " to " + last)
    else:
        names = table["group"]
    text = {
        heading: names.mask(table["small"], names + " *"),
        "Entities": table["entities"].map("{:,}".format),
        "Events": table["events"].map("{:,}".format),
        "Usual rate (of steps)": table["usual_rate"].map(percent).where(table["usual_rate"].notna(), "n/a"),
    }
    text |= {
        MEASURES[name].label: _with_intervals(table, name, name) for name in _IN_BREAKDOWNS if name in table
    }
    if "clock_auroc" in table:
        text["A clock fitted here"] = table["clock_auroc"].map(MEASURES["auroc"].number)
    return pd.DataFrame(text)


def _with_intervals(table: pd.DataFrame, column: str, measure: str) -> pd.Series:
    value, low, high = (table[column + end].map(MEASURES[measure].number) for end in ("", "_low", "_high"))
    return value.where(table[f"{column}_low"].isna(), value + " (" + low + " to " + high + ")")
