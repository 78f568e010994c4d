"""The charts and tables of tuning."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.cohort import TimeAxis
from tirp_core.evaluation import MEASURES, Evaluation
from tirp_core.evaluation.measures import RANKING, Measure
from tirp_core.evaluation.papers_protocol import run_levels
from tirp_core.evaluation.tuner import Trial, Tuner
from tirp_core.evaluation.wording import duration_as_text
from tirp_core.model import Aggregation
from tirp_core.views.sentences import percent, plural, time_title
from tirp_core.views.theme import (
    BLUE,
    DASHES,
    GREEN,
    GREY,
    OLIVE,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    figure,
    plain,
    translucent,
)

RULE_NAMES = {
    "learned": "Scorecard and finer detail",
    "scorecard": "Scorecard alone",
    "mean": "Mean",
    "max": "Highest",
    "min": "Lowest",
    "top_share": "Mean of the top share",
    "noisy_or": "Noisy-or",
    "pattern_best": "Mean of each pattern's best",
}
WEIGHT_NAMES = {
    "none": "Equal",
    "support": "Support",
    "score": "Selection score",
    "progress": "Progress",
    "recency": "Recency",
}
PARAMETER_NAMES = {
    "rule": "Forecast from",
    "weight": "Weights",
    "top_share": "Top share",
    "patterns": "Best patterns used",
    "smoothing": "Smoothing (steps)",
    "threshold": "Alarm threshold",
    "tau": "Run length (tau)",
    "w": "Tolerance (w)",
}
FIGURES = {
    **MEASURES,
    "papers_auroc": Measure("Papers' AUROC", "The papers' protocol, at this tau and w. Chance is not 0.5."),
    "papers_auprc": Measure("Papers' AUPRC", "The papers' protocol, at this tau and w."),
}
_PAPERS = ("papers_auroc", "papers_auprc")
_SWEPT = {"threshold": ("events_caught", "alarm_precision"), "tau": _PAPERS, "w": _PAPERS}
_OTHERS = (GREEN, PURPLE, SKY, OLIVE, GREY)
_SYMBOLS = ("circle", "square", "diamond")


def in_words(how: Aggregation) -> str:
    """As in "Mean, by recency, 10 patterns"."""
    parts = [RULE_NAMES[how.rule] if isinstance(how.rule, str) else "Your own rule"]
    if how.rule == "top_share":
        parts.append(f"top {percent(how.top_share)}")
    if how.is_weighted:
        parts.append(f"by {WEIGHT_NAMES[how.weight].lower()}")
    if how.patterns is not None:
        parts.append(plural(len(how.patterns), "pattern"))
    if how.smoothing > 1:
        parts.append(f"smoothed over {how.smoothing}")
    if how.threshold is not None:
        parts.append(f"threshold {how.threshold:.3g}")
    if how.alarm_rate is not None:
        parts.append("with a limit on alarms")
    if how.catch is not None:
        parts.append(f"catching {percent(how.catch)}")
    return ", ".join(parts)


def side_by_side(tuner: Tuner, trials: Mapping[str, Trial]) -> pd.DataFrame:
    """A column of text for each named trial. Differences in AUROC are from the first, and paired."""
    first, columns = next(iter(trials.values())), {}
    labels = {
        key: tuner.evaluation(first).label(key) if key in MEASURES else measure.label
        for key, measure in FIGURES.items()
        if key != "auroc" and any(key in tuner.figures(trial) for trial in trials.values())
    }
    for name, trial in trials.items():
        figures, auroc = tuner.figures(trial), tuner.auroc(trial.aggregation)
        result, gain = tuner.evaluation(trial), auroc - tuner.auroc(first.aggregation)
        columns[name] = {
            "Setting": in_words(trial.aggregation),
            "AUROC": FIGURES["auroc"].text(auroc),
            "AUROC gained": "" if trial is first else FIGURES["auroc"].text(gain, signed=True),
            **{label: FIGURES[key].number(figures.get(key, np.nan)) for key, label in labels.items()},
            "Alarm threshold": f"{figures['threshold']:.3g}",
            "tau and w": f"{trial.tau} and {tuner.grid.axis.in_words(result.ws[0])}",
        }
    return pd.DataFrame(columns).rename_axis("Measure").reset_index()


def entity_curve(
    result: Evaluation, entity: object, others: Mapping[str, Evaluation], *, revealed: bool = True
) -> Figure:
    """One entity's forecast over the others', with its threshold, its event and a rule's papers' alarm."""
    position, axis = result.cohort.position(entity), result.cohort.axis
    rows = slice(*result.steps.offsets[position : position + 2])
    tc, probability = result.steps.tc[rows], result.columns["probability"][rows]
    is_risk = all(each.calibrated for each in (result, *others.values()))
    made = figure(
        time_title(axis, "Current time"),
        "Risk" if is_risk else "Score",
        height=290,
        hovermode="x unified",
        yaxis={"tickformat": ".1~%" if is_risk else ".3~f", "rangemode": "tozero"},
    )
    times = axis.shown(tc)
    made.add_scatter(
        x=times, y=probability, name="This setting", mode="lines", line={"color": BLUE, "width": 2.6}
    )
    for index, (name, other) in enumerate(others.items()):
        line = {
            "color": _OTHERS[index % len(_OTHERS)],
            "dash": DASHES[1 + index % (len(DASHES) - 1)],
            "width": 1.6,
        }
        made.add_scatter(
            x=times, y=other.columns["probability"][rows], name=plain(name), mode="lines", line=line
        )
    event = result.steps.bounds.event[position] if revealed else np.nan
    span = axis.shown([tc[0], np.fmax(tc[-1], event)])
    dotted = {"color": GREY, "dash": "dot", "width": 1.4}
    made.add_scatter(
        x=span, y=[result.threshold] * 2, name="Threshold", mode="lines", line=dotted, hoverinfo="skip"
    )
    if not np.isnan(event):
        _mark(made, axis, (event, event), "Event", type="line", line={"color": RED, "width": 2})
    runs = np.flatnonzero(run_levels(np.zeros(len(tc)), probability, result.taus[0]) > result.threshold)[:1]
    if len(runs) and not result.calibrated:
        marker = {"color": ORANGE, "size": 12, "symbol": "triangle-up"}
        name = f"Alarm after {plural(result.taus[0], 'step')}"
        made.add_scatter(x=times[runs], y=probability[runs], name=name, mode="markers", marker=marker)
        expected, w = (tc + result.columns["time_to_event"][rows])[runs[0]], result.ws[0]
        if not np.isnan(expected):
            fill = {"fillcolor": translucent(ORANGE, 0.13), "line_width": 0, "layer": "below"}
            _mark(made, axis, (expected - w, expected + w), "Expected ± w", type="rect", **fill)
    return made


def sweep_chart(table: pd.DataFrame, axis: TimeAxis) -> Figure:
    """The measures that a sweep's parameter, its first column, can change."""
    parameter = table.columns[0]
    words = {"rule": RULE_NAMES.get, "weight": WEIGHT_NAMES.get, "w": axis.in_words}.get(parameter)
    is_choice = parameter in ("rule", "weight")
    x = table[parameter].map(words) if words else table[parameter]
    made = figure(
        PARAMETER_NAMES[parameter],
        height=300,
        hovermode="x unified",
        yaxis={"range": [0, 1.02], "hoverformat": ".3f"},
    )
    for name, symbol in zip(_SWEPT.get(parameter, RANKING), _SYMBOLS, strict=False):
        marker = {"symbol": symbol, "size": 11 if is_choice else 7}
        mode = "markers" if is_choice else "lines+markers"
        made.add_scatter(x=x, y=table[name], name=FIGURES[name].label, mode=mode, marker=marker)
    return made


def heat_map(papers: pd.DataFrame, area: str, unit: str) -> Figure:
    """The papers' "auroc" or "auprc" by tau and w, with what random scores get in each cell."""
    ours, chance = (papers.pivot(index="tau", columns="w", values=name) for name in (area, f"random_{area}"))
    category = {"type": "category", "showgrid": False}
    made = figure(
        f"Tolerance w ({unit})", "Run length tau", height=300, xaxis=category, yaxis=category, margin={"t": 8}
    )
    return made.add_heatmap(
        x=ours.columns.map(duration_as_text),
        y=ours.index.astype("str"),
        z=ours.to_numpy(),
        text=chance.map("{:.2f}".format).to_numpy(),
        texttemplate="<b>%{z:.2f}</b> (%{text})",
        hovertemplate="tau %{y}, w %{x}: %{z:.3f}; random scores %{text}<extra></extra>",
        colorscale=[[0, "#eef5fb"], [1, "#5fa8dc"]],
        textfont={"color": "#10202e"},
        showscale=False,
        xgap=2,
        ygap=2,
    )


def _mark(made: Figure, axis: TimeAxis, times: tuple[float, float], name: str, **shape: object) -> None:
    first, last = axis.shown(times).tolist()
    made.add_shape(x0=first, x1=last, y0=0, y1=1, yref="paper", name=name, showlegend=True, **shape)
