"""The tables behind the charts. In each, `forecast` says whose a row is."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tirp_core.evaluation.bootstrap import Bootstrap
from tirp_core.evaluation.measured import Columns
from tirp_core.evaluation.measures import REDUCED
from tirp_core.evaluation.per_step import calibration_curve, threshold_curve
from tirp_core.evaluation.result import Evaluation
from tirp_core.evaluation.timing import error_curve
from tirp_core.metrics import net_benefit

FORECAST, CLOCK, ALWAYS = "Forecast", "Clock alone", "Always alarm"
_SHARES_ALARMED = np.geomspace(0.001, 0.7, 24)


def discrimination(result: Evaluation) -> pd.DataFrame:
    """The ROC and precision-recall curves."""
    labels, weights = result.steps.labels(result.horizon), result.steps.weights(result.horizon)
    others = {REDUCED[name]: {"probability": result.columns[name]} for name in result.lesser_models}
    return _of_each(result, lambda own: threshold_curve(labels, own["probability"], weights), others)


def calibration(result: Evaluation) -> pd.DataFrame:
    return _of_each(
        result,
        lambda own: calibration_curve(result.steps, own["probability"], result.horizon, result.bootstrap),
    )


def benefit(result: Evaluation) -> pd.DataFrame:
    """The decision curve, up to the risks that the forecast still reaches."""
    labels, weights = result.steps.labels(result.horizon), result.steps.weights(result.horizon)
    highest = max(np.quantile(result.columns["probability"], 0.998), 1.2 * result.threshold, 0.01)
    thresholds = np.linspace(0, min(highest, 0.95), 60)

    def curve(own: Columns) -> pd.DataFrame:
        gained = net_benefit(labels, own["probability"], thresholds, weights)
        return pd.DataFrame({"threshold": thresholds, "net_benefit": gained})

    return _of_each(result, curve, {ALWAYS: {"probability": np.ones(len(labels))}})


def trade_off(result: Evaluation) -> pd.DataFrame:
    """The alarm measures as the threshold falls."""
    once = Bootstrap(result.bootstrap.groups, 0)

    def curve(own: Columns) -> pd.DataFrame:
        probability, rows = own["probability"], []
        levels = np.nextafter(np.quantile(probability, 1 - _SHARES_ALARMED), -1)
        for level in np.unique([*levels, result.threshold, probability.max()])[::-1]:
            measures = result.alarms_of(probability > level).measures(once)
            rows.append({"threshold": level} | {name: figure.value for name, figure in measures.items()})
        table = pd.DataFrame(rows)
        return table.assign(lead_time=table["lead_time"] / result.unit_length)

    return _of_each(result, curve)


def warning(result: Evaluation) -> pd.DataFrame:
    """The share of all events that are caught at least `lead_time` ahead."""
    curves = {FORECAST: result.alarms.lead_curve(), CLOCK: result.clock_alarms.lead_curve()}
    table = _joined(curves)
    return table.assign(lead_time=table["lead_time"] / result.unit_length)


def time_error(result: Evaluation) -> pd.DataFrame:
    return _of_each(result, lambda own: error_curve(result.steps, own["time_to_event"]) / result.unit_length)


def _of_each(
    result: Evaluation, curve: Callable[[Columns], pd.DataFrame], others: dict[str, Columns] | None = None
) -> pd.DataFrame:
    forecasts = {FORECAST: result.columns, **(others or {}), CLOCK: result.clock_columns}
    return _joined({name: curve(columns) for name, columns in forecasts.items()})


def _joined(curves: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(curves, names=["forecast"]).reset_index(level=0).reset_index(drop=True)
