"""An evaluation's charts."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.evaluation import MEASURES, Evaluation, curves, wording
from tirp_core.evaluation.measures import REDUCED
from tirp_core.evaluation.verdict import verdict
from tirp_core.views.theme import BLUE, GREEN, GREY, GUIDE, ORANGE, PURPLE, figure, plain, translucent

STYLES = {
    curves.FORECAST: {"color": BLUE, "width": 2.6},
    REDUCED["card_probability"]: {"color": PURPLE, "width": 1.8, "dash": "longdash"},
    REDUCED["intervals_probability"]: {"color": GREEN, "width": 1.6, "dash": "dot"},
    curves.CLOCK: {"color": ORANGE, "width": 2, "dash": "dash"},
    curves.ALWAYS: {"color": GREY, "width": 1.6, "dash": "dashdot"},
}
PROTOCOL = (
    "An alarm is the first run of tau steps above a threshold. It is true if the event comes within w of the "
    "time that it estimates. Chance is not 0.5 here: read each figure against what random scores get."
)
_SHARE = {"tickformat": ".0%", "hoverformat": ".1%", "range": [0, 1.02]}


class Chart(NamedTuple):
    title: str
    caption: str
    draw: Callable[[Evaluation], Figure]


def headlines(result: Evaluation) -> list[str]:
    rate = next(name for name in ("alarms_a_day", "alarms_a_year", "alarms") if name in result.measures)
    return [
        "auroc",
        "events_caught",
        rate,
        "alarm_precision",
        "last_time_rmse" if result.cap else "time_error",
    ]


def roc(result: Evaluation) -> Figure:
    table = curves.discrimination(result)
    origins = table.drop_duplicates("forecast").assign(false_positive_rate=0.0, recall=0.0)
    made = figure("False positive rate", "Recall (sensitivity)", xaxis=_SHARE, yaxis=_SHARE)
    made.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=GUIDE)
    return _lines(made, pd.concat([origins, table]), "false_positive_rate", "recall")


def precision_recall(result: Evaluation) -> Figure:
    made = figure("Recall (sensitivity)", "Precision", xaxis=_SHARE, yaxis=_SHARE)
    made.add_shape(type="line", x0=0, x1=1, y0=result.usual_rate, y1=result.usual_rate, line=GUIDE)
    return _lines(made, curves.discrimination(result), "recall", "precision", line_shape="vh")


def calibration(result: Evaluation) -> Figure:
    table = curves.calibration(result)
    top = 1.08 * table[["predicted", "observed", "observed_high"]].max(axis=None)
    axis = {"tickformat": ".1~%", "range": [0, top]}
    made = figure("Forecast risk", "How often the event followed", xaxis=axis, yaxis=axis)
    made.add_shape(type="line", x0=0, y0=0, x1=top, y1=top, line=GUIDE)
    _lines(made, table, "predicted", "observed", mode="lines+markers")
    own = table[table["forecast"] == curves.FORECAST]
    return made.update_traces(error_y=error_bars(own, "observed"), selector=0)


def net_benefit(result: Evaluation) -> Figure:
    top = 1.08 * result.usual_rate
    made = figure(
        "Risk at which one would act",
        "Net benefit per step",
        xaxis={"tickformat": ".1~%"},
        yaxis={"range": [-0.2 * top, top], "zeroline": True, "zerolinecolor": GREY},
    )
    made.add_shape(
        type="line", x0=result.threshold, x1=result.threshold, y0=0, y1=1, yref="paper", line=GUIDE
    )
    return _lines(made, curves.decision_curve(result), "threshold", "net_benefit")


def trade_off(result: Evaluation) -> Figure:
    made = figure(
        MEASURES["false_alarms"].label, "Events caught", xaxis={"rangemode": "tozero"}, yaxis=_SHARE
    )
    return _lines(made, curves.trade_off(result), "false_alarms", "events_caught").add_scatter(
        x=[result.measures["false_alarms"].value],
        y=[result.measures["events_caught"].value],
        mode="markers",
        marker={"color": BLUE, "size": 12, "symbol": "diamond"},
        name="This threshold",
    )


def lead_time(result: Evaluation) -> Figure:
    made = figure(f"Warning of at least ({result.unit})", "Events caught", yaxis=_SHARE)
    return _lines(made, curves.lead_time(result), "lead_time", "events_caught", line_shape="vh")


def time_error(result: Evaluation) -> Figure:
    made = figure(
        f"True time to the event ({result.unit})",
        f"Mean error ({result.unit})",
        yaxis={"rangemode": "tozero"},
    )
    return _lines(made, curves.time_error(result), "true_time", "error", mode="lines+markers")


def accuracy_by_horizon(result: Evaluation) -> Figure:
    table, made = result.by_horizon, figure(f"Horizon ({result.unit})", "AUROC")
    _with_bars(made, table["horizon"], table, "auroc")
    return made.add_scatter(
        x=table["horizon"], y=table["clock_auroc"], name=curves.CLOCK, line=STYLES[curves.CLOCK], mode="lines"
    )


def calibration_by_horizon(result: Evaluation) -> Figure:
    name, table = "observed_over_expected", result.by_horizon
    made = figure(f"Horizon ({result.unit})", MEASURES[name].label, yaxis={"rangemode": "tozero"})
    return _with_bars(made, table["horizon"], table, name).add_hline(1, line=GUIDE)


def accuracy_by_elapsed(result: Evaluation) -> Figure:
    table = result.by_elapsed
    made = figure(f"Time since the record began ({result.unit})", "AUROC", xaxis={"type": "category"})
    return _with_bars(made, wording.breakdown(table, result.unit).iloc[:, 0], table, "auroc").add_hline(
        0.5, line=GUIDE
    )


def subgroup_charts(result: Evaluation, table: pd.DataFrame) -> dict[str, Figure]:
    """Discrimination, calibration and catches in each row of `result.subgroups`."""
    names = (name for name in ("auroc", "observed_over_expected", "events_caught") if name in table)
    return {name: _subgroup_chart(table, name, result.measures[name].value) for name in names}


def _subgroup_chart(table: pd.DataFrame, measure: str, overall: float) -> Figure:
    """One measure of each subgroup, beside the whole cohort's. A small group's marker is hollow."""
    value, style = table[measure], MEASURES[measure].style
    made = figure(MEASURES[measure].label, height=110 + 30 * len(table), xaxis={"hoverformat": style})
    made.add_scatter(
        x=value,
        y=table["group"].map(plain),
        mode="markers",
        name="",
        marker={"color": BLUE, "size": 10, "symbol": np.where(table["small"], "circle-open", "circle")},
        error_x=error_bars(table, measure),
    )
    if math.isfinite(overall):
        made.add_vline(overall, line=GUIDE)
    if style.endswith("%"):
        made.update_xaxes(tickformat=style)
    return made.update_yaxes(type="category", autorange="reversed", ticklabelstandoff=8)


CHARTS = {
    "roc": Chart("ROC curve", "Every step counts once. The diagonal is chance.", roc),
    "precision_recall": Chart(
        "Precision and recall",
        "The flat line is the usual rate: the share of steps that the event follows.",
        precision_recall,
    ),
    "calibration": Chart(
        "Calibration", "On the diagonal, a risk means what it says. Bars are 95% intervals.", calibration
    ),
    "net_benefit": Chart(
        "Net benefit",
        "Acting on a forecast helps where it is above 0 and above always alarming.",
        net_benefit,
    ),
    "trade_off": Chart("Catches and false alarms", "A lower threshold gives more of both.", trade_off),
    "lead_time": Chart("Lead time", "The share of all events with at least this much warning.", lead_time),
    "time_error": Chart(
        "Time error",
        "The estimate is for an event within the reach of training's follow-up, so a later one counts "
        "against it.",
        time_error,
    ),
    "accuracy_by_horizon": Chart(
        "Accuracy against the horizon",
        "All are read from one risk curve. The clock is fitted to these data.",
        accuracy_by_horizon,
    ),
    "calibration_by_horizon": Chart(
        "Calibration against the horizon",
        "At 1, the event came as often as forecast.",
        calibration_by_horizon,
    ),
    "accuracy_by_elapsed": Chart(
        "Accuracy by elapsed time", "Within a stretch, the clock has little to go on.", accuracy_by_elapsed
    ),
}


def why_not(result: Evaluation, chart: str) -> str | None:
    """The reason that one of `CHARTS` cannot be drawn, if there is one."""
    if chart == "time_error":
        return (
            "No step has both an estimated and a true time."
            if math.isnan(result.measures[chart].value)
            else None
        )
    if chart in ("calibration", "net_benefit") and not result.calibrated:
        return "This needs a risk. The forecast is a score, which only ranks."
    if chart.endswith("by_horizon") and len(result.by_horizon) < 2:
        return "This needs the risk within several horizons, which the forecast lacks."
    if not 0 < result.usual_rate < 1:
        return "This needs steps that the event follows, and steps that it does not."
    return None


def error_bars(table: pd.DataFrame, measure: str) -> dict[str, Any]:
    value, low, high = (table[measure + end] for end in ("", "_low", "_high"))
    return {"array": high - value, "arrayminus": value - low, "color": translucent(BLUE, 0.5), "width": 0}


def _with_bars(made: Figure, x: pd.Series, table: pd.DataFrame, measure: str) -> Figure:
    style = {"name": curves.FORECAST, "line": STYLES[curves.FORECAST], "mode": "lines+markers"}
    return made.add_scatter(x=x, y=table[measure], error_y=error_bars(table, measure), **style)


def _lines(made: Figure, table: pd.DataFrame, x: str, y: str, **options: Any) -> Figure:
    for name, own in table.groupby("forecast", sort=False):
        made.add_scatter(
            x=own[x], y=own[y], name=plain(name), line=STYLES[name], **{"mode": "lines", **options}
        )
    return made


def findings(result: Evaluation) -> list[str]:
    """Whether the forecast is worth using, and why, as sentences."""
    judged = verdict(result)
    return [judged.headline, *judged.reasons]
