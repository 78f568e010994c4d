"""An evaluation as tables of text."""

import textwrap

import numpy as np
import pandas as pd

from tirp_core.evaluation.guards import FEW_EVENTS, FEWEST_FOR_INTERVALS
from tirp_core.evaluation.measured import Measured
from tirp_core.evaluation.measures import MEASURES, REDUCED
from tirp_core.evaluation.verdict import verdict
from tirp_core.metrics.ratios import percent

SMALL = (
    f"* Fewer than {FEW_EVENTS} events, or than {FEW_EVENTS} without one: a rough figure. "
    f"Under {FEWEST_FOR_INTERVALS}, no interval can hold."
)
_IN_BREAKDOWNS = ("auroc", "observed_over_expected", "calibration_slope", "events_caught", "alarms")


def label(result: Measured, name: str) -> str:
    measure, words = MEASURES[name], result.cohort.axis.in_words
    if name == "last_time_rmse" and result.cap:
        return f"{measure.label} ({result.unit}, capped at {result.cap / result.unit_length:g})"
    if name in ("early_events_caught", "late_events_caught") and np.isfinite(result.early_until):
        return f"{measure.label} ({'up to' if 'early' in name else 'after'} {words(result.early_until)})"
    if result.info.at_moments and "100 steps" in measure.label:
        return measure.label.replace("steps", "moments")
    return f"{measure.label} ({result.unit})" if measure.is_duration else measure.label


def description(result: Measured) -> str:
    cohort, info, words = result.cohort, result.info, result.cohort.axis.in_words
    span = "in the rest of the record" if info.horizon is None else f"within {words(info.horizon)}"
    level = (
        f"risk above {percent(result.threshold)}"
        if info.calibrated
        else f"score above {result.threshold:.3g}"
    )
    if np.ptp(result.columns["threshold"]):
        level += " (the middle of several thresholds)"
    steps = "chosen moments" if info.at_moments else "steps"
    sentences = [
        f"{len(cohort):,} entities, {cohort.is_case.sum():,} with the event.",
        f"It follows {span} at {percent(result.usual_rate)} of their {len(result.steps):,} {steps}: the "
        "usual rate.",
    ]
    if info.gap:
        sentences.append(f"The last {words(info.gap)} before each event are left out.")
    if info.aggregation:
        sentences.append(f"The aggregation is {info.aggregation}.")
    if not info.calibrated:
        sentences.append("The forecast is a score that ranks, not a calibrated risk.")
    if result.threshold < 1:
        sentences.append(f"The alarm is on at a {level}, and sounds at most once in {words(result.silence)}.")
    if resamples := result.bootstrap.resamples:
        resampled = "groups" if cohort.groups.max() + 1 < len(cohort) else "entities"
        sentences.append(f"Ranges are 95% intervals from {resamples:,} resamples of {resampled}.")
    return " ".join(sentences)


def summary(result: Measured) -> pd.DataFrame:
    rows = [
        (label(result, name), MEASURES[name].text(figure), MEASURES[name].text(result.clock.get(name)))
        for name, figure in result.measures.items()
    ]
    return pd.DataFrame(rows, list(result.measures), ["Measure", "Forecast", "Clock alone"])


def reduced(result: Measured) -> pd.DataFrame:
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


def papers(result: Measured) -> pd.DataFrame:
    table = result.papers
    text = {"tau": table["tau"].astype("str"), f"w ({result.unit})": table["w"].map("{:g}".format)}
    for area in ("auroc", "auprc"):
        text[area.upper()] = _with_intervals(table, area, "auroc")
        for who in ("clock", "random"):
            text[f"{who.title()} {area.upper()}"] = table[f"{who}_{area}"].map(MEASURES["auroc"].number)
    return pd.DataFrame(text)


def breakdown(table: pd.DataFrame, unit: str, heading: str = "Group") -> pd.DataFrame:
    """The table of `by_horizon`, `by_elapsed` or `subgroups` as text. A star marks a `SMALL` part."""
    if "horizon" in table:
        heading, names = f"Horizon ({unit})", table["horizon"].map("{:g}".format)
    elif "elapsed_from" in table:
        first, last = (table[end].map("{:.4g}".format) for end in ("elapsed_from", "elapsed_to"))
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


def as_text(
    result: Measured,
    by_horizon: pd.DataFrame,
    by_elapsed: pd.DataFrame,
    subgroups: dict[str, pd.DataFrame] | None = None,
) -> str:
    tables = {"": summary(result), "What the model's parts carry\n": reduced(result)}
    if len(by_horizon) > 1:
        tables["By horizon\n"] = breakdown(by_horizon, result.unit)
    tables["By elapsed time\n"] = breakdown(by_elapsed, result.unit)
    for name, groups in (subgroups or {}).items():
        tables[f"By {name}\n"] = breakdown(groups, result.unit, name)
    if result.shows_papers:
        tables["The papers' protocol (chance is what random scores get, not 0.5)\n"] = papers(result)
    judged = verdict(result)
    parts = [
        "\n".join(
            [
                judged.headline,
                *(textwrap.fill(f"- {one}", 100, subsequent_indent="  ") for one in judged.reasons),
            ]
        ),
        textwrap.fill(description(result), 100),
        *(textwrap.fill(f"Note: {notice}", 100) for notice in result.notices),
        *(title + table.to_string(index=False) for title, table in tables.items() if len(table)),
    ]
    if any(" *" in part for part in parts):
        parts.append(SMALL)
    return "\n\n".join(parts)


def _with_intervals(table: pd.DataFrame, column: str, measure: str) -> pd.Series:
    value, low, high = (table[column + end].map(MEASURES[measure].number) for end in ("", "_low", "_high"))
    return value.where(table[f"{column}_low"].isna(), value + " (" + low + " to " + high + ")")
