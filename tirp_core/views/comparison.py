"""Charts of a comparison. Each model keeps its colour and its dashes in all of them."""

from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from tirp_core.baselines import BASELINES
from tirp_core.evaluation import MEASURES
from tirp_core.evaluation.comparison.results import Comparison
from tirp_core.evaluation.comparison.runs import OURS
from tirp_core.evaluation.curves import threshold_curve
from tirp_core.views.sentences import time_title, time_unit
from tirp_core.views.theme import (
    BLUE,
    GREEN,
    GREY,
    GUIDE,
    OLIVE,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    add_band,
    figure,
    plain,
)

_COLOURS = (BLUE, GREY, ORANGE, GREEN, PURPLE, OLIVE, RED, SKY)
# Short dashes, so that a line that bends at every step can still be followed.
_DASHES = ("solid", "2px,3px", "solid", "7px,3px", "4px,2px", "7px,2px,2px,2px", "3px,2px", "10px,3px")
_LEGEND_BELOW = {"y": 0, "yref": "container", "yanchor": "bottom"}


def difference_chart(comparison: Comparison, measure: str = "auroc") -> Figure:
    """Each model's paired difference from ours, with its 95% interval."""
    names = [name for name in comparison.ranked if name in comparison.differences]
    chart = figure(
        f"{MEASURES[measure].label} minus that of {OURS}", height=110 + 36 * len(names), showlegend=False
    )
    for name in names:
        gap, colour = comparison.differences[name][measure], _line(comparison, name)["color"]
        chart.add_scatter(
            x=[gap.value],
            y=[plain(name)],
            mode="markers",
            marker={"color": colour, "size": 11},
            error_x={"array": [gap.high - gap.value], "arrayminus": [gap.value - gap.low], "color": colour},
            hovertemplate=f"{plain(name)}: {MEASURES[measure].text(gap, signed=True)}<extra></extra>",
        )
    chart.add_vline(0, line={"color": BLUE, "width": 2})
    for text, side, shift in ((f"{OURS} better", "right", -8), ("other better", "left", 8)):
        place = {"x": 0, "y": 1, "yref": "paper", "yanchor": "bottom", "xanchor": side, "xshift": shift}
        chart.add_annotation(text=text, showarrow=False, **place)
    return chart.update_yaxes(type="category", autorange="reversed", ticklabelstandoff=8)


def curve_charts(comparison: Comparison) -> tuple[Figure, Figure]:
    """Every model's ROC curve, and its precision-recall curve."""
    horizon, steps = comparison.info.horizon, comparison.steps
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    shares = {"tickformat": ".0%", "rangemode": "tozero"}
    layout: dict[str, Any] = {
        "height": 420,
        "legend": _LEGEND_BELOW,
        "xaxis": shares,
        "yaxis": shares,
        "margin_t": 10,
    }
    roc, precision = (
        figure("False-positive rate", "Recall", **layout),
        figure("Recall", "Precision", **layout),
    )
    for name in comparison.ranked:
        curve = threshold_curve(labels, comparison.columns[name]["probability"], weights)
        style = {"name": plain(name), "mode": "lines", "line": _line(comparison, name)}
        roc.add_scatter(x=[0, *curve["false_positive_rate"]], y=[0, *curve["recall"]], **style)
        curve = curve[curve["recall"] > 0]
        precision.add_scatter(x=curve["recall"], y=curve["precision"], line_shape="vh", **style)
    roc.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=GUIDE)
    return roc, precision.add_hline(np.average(labels, weights=weights), line=GUIDE)


def entity_charts(comparison: Comparison, entity: object, reveal: bool = True) -> tuple[Figure, Figure]:
    """One entity over time: every model's probability, and its time to the event, with any bands."""
    cohort, steps = comparison.cohort, comparison.steps
    position = cohort.position(entity)
    rows = slice(*steps.offsets[position : position + 2])
    tc, (unit, length) = cohort.axis.shown(steps.tc[rows]), time_unit(comparison.info.grid)
    layout: dict[str, Any] = {
        "height": 400,
        "legend": _LEGEND_BELOW,
        "hovermode": "x unified",
        "margin_b": 110,
        "yaxis_rangemode": "tozero",
    }
    now = time_title(cohort.axis, "Current time")
    risk = figure(now, "Probability", yaxis_tickformat=".1~%", **layout)
    timing = figure(now, f"Time to the event ({unit})", yaxis_hoverformat=".3~r", **layout)
    for name in comparison.ranked:
        own = {key: values[rows] for key, values in comparison.columns[name].items()}
        line = _line(comparison, name)
        style = {"x": tc, "name": plain(name), "legendgroup": name, "line": line}
        style["mode"] = "lines" if len(tc) > 1 else "markers"
        if "probability_low" in own:
            add_band(risk, tc, own["probability_low"], own["probability_high"], line["color"], name)
        risk.add_scatter(y=own["probability"], **style)
        if "time_low" in own and "time_high" in own:
            add_band(timing, tc, own["time_low"] / length, own["time_high"] / length, line["color"], name)
        if np.isfinite(own.get("time_to_event", np.nan)).any():
            timing.add_scatter(y=own["time_to_event"] / length, **style)
    if reveal and cohort.is_case[position]:
        event = cohort.axis.shown(steps.bounds.event[[position]]).tolist()[0]
        timing.add_scatter(
            x=tc,
            y=steps.remaining[rows] / length,
            name="True time",
            mode="lines",
            line={"color": RED, "width": 2.5},
        )
        for chart in (risk, timing):
            chart.add_vline(event, line={"color": GREY, "width": 2})
            chart.add_annotation(x=event, y=1, yref="paper", yanchor="bottom", text="Event", showarrow=False)
    return risk, timing


def _line(comparison: Comparison, name: str) -> dict[str, Any]:
    place = list(dict.fromkeys([OURS, *BASELINES, *comparison.runs])).index(name)
    dash = _DASHES[place % len(_DASHES)]
    return {"color": _COLOURS[place % len(_COLOURS)], "dash": dash, "width": 3 if name == OURS else 1.8}
