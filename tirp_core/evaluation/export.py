"""An evaluation's figures for other programs."""

import json
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.evaluation.bootstrap import Estimate
from tirp_core.evaluation.measured import Measured
from tirp_core.evaluation.measures import MEASURES
from tirp_core.forecast.table import forecast_table


def summary(result: Measured) -> pd.DataFrame:
    rows = {
        name: [*_figures(figure).values(), *_figures(result.clock.get(name)).values()]
        for name, figure in result.measures.items()
    }
    columns = ["value", "low", "high", "clock", "clock_low", "clock_high"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("measure")


def as_dict(result: Measured, by_horizon: pd.DataFrame, by_elapsed: pd.DataFrame) -> dict[str, Any]:
    values = {name: _figures(result.measures.get(name)) for name in MEASURES}
    durations = {
        "horizon": result.horizon,
        "gap": result.info.gap,
        "cap": result.cap,
        "silence": result.silence,
    }
    whole = {
        "entities": len(result.cohort),
        "events": int(result.cohort.is_case.sum()),
        "steps": len(result.steps),
        "usual_rate": result.usual_rate,
        "time_unit": result.unit,
        **{name: value and value / result.unit_length for name, value in durations.items()},
        "early_until": result.early_until / result.unit_length,
        "threshold": result.threshold,
        "calibrated": result.calibrated,
        "aggregation": result.info.aggregation,
        "resamples": result.bootstrap.resamples,
        **{name: figures["value"] for name, figures in values.items()},
        "intervals": {name: [figures["low"], figures["high"]] for name, figures in values.items()},
        "clock": _all_figures(result.clock),
        "reduced": {name: _all_figures(measures) for name, measures in result.reduced.items()},
        "without_patterns": _all_figures(result.without_patterns),
        "patterns_add": _all_figures(result.patterns_add),
        "by_horizon": by_horizon.to_dict("records"),
        "by_elapsed": by_elapsed.to_dict("records"),
        "papers": result.papers.to_dict("records"),
        "notices": [notice._asdict() for notice in result.notices],
    }
    return json.loads(json.dumps(whole), parse_constant=lambda _: None)


def labelled_steps(result: Measured) -> pd.DataFrame:
    steps, alarms, length = result.steps, result.alarms, result.unit_length
    table = forecast_table(result.cohort, steps, result.columns, result.info)
    if result.info.at_moments:
        table["moments"] = "table"
    if result.cohort.axis.converted:
        table["tc"] = table["tc"].dt.tz_localize("UTC")
    return table.assign(
        threshold=result.columns["threshold"],
        alarm_on=alarms.is_on.astype(np.int8),
        alarm_sounds=np.isin(np.arange(len(steps)), alarms.sounded).astype(np.int8),
        label=pd.Series(alarms.labels, dtype="Int8").where(alarms.weights > 0),
        weight=alarms.weights,
        true_time_to_event=steps.remaining / length,
    )


def _figures(estimate: Estimate | None) -> dict[str, float]:
    return {name: getattr(estimate, name, np.nan) for name in ("value", "low", "high")}


def _all_figures(measures: dict[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: _figures(figure) for name, figure in measures.items()}
