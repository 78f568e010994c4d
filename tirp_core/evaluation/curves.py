"""The tables behind the charts. In each, `forecast` says whose a row is."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tirp_core.cohort import Steps
from tirp_core.evaluation.accuracy import time_errors
from tirp_core.evaluation.bootstrap import Bootstrap
from tirp_core.evaluation.evaluation import Evaluation
from tirp_core.evaluation.measures import REDUCED
from tirp_core.evaluation.performance import Columns
from tirp_core.metrics import net_benefit, ratio, threshold_counts

FORECAST, CLOCK, ALWAYS = "Forecast", "Clock alone", "Always alarm"
_SHARES_ALARMED = np.geomspace(0.001, 0.7, 24)
_CURVE_POINTS, _CALIBRATION_BANDS, _TIME_BANDS = 300, 8, 10


def discrimination(result: Evaluation) -> pd.DataFrame:
    """The ROC and precision-recall curves."""
    labels, weights = result.steps.labels(result.horizon), result.steps.weights(result.horizon)
    others = {REDUCED[name]: {"probability": result.columns[name]} for name in result.lesser_models}
    return _of_each(result, lambda own: threshold_curve(labels, own["probability"], weights), others)


def calibration(result: Evaluation) -> pd.DataFrame:
    return _of_each(
        result,
        lambda own: _calibration_curve(result.steps, own["probability"], result.horizon, result.bootstrap),
    )


def decision_curve(result: Evaluation) -> pd.DataFrame:
    """Net benefit by threshold, up to the risks that the forecast still reaches."""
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


def lead_time(result: Evaluation) -> pd.DataFrame:
    """The share of all events that are caught at least `lead_time` ahead."""
    curves = {FORECAST: result.alarms.lead_curve(), CLOCK: result.clock_alarms.lead_curve()}
    table = _joined(curves)
    return table.assign(lead_time=table["lead_time"] / result.unit_length)


def time_error(result: Evaluation) -> pd.DataFrame:
    return _of_each(result, lambda own: _error_curve(result.steps, own["time_to_event"]) / result.unit_length)


def threshold_curve(labels: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """Points of the ROC and precision-recall curves, evenly spread along them."""
    levels, true, false = threshold_counts(labels, probability, weights)
    recall, false_rate = ratio(true, true[-1], 0.0), ratio(false, false[-1], 0.0)
    along = recall + false_rate
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS)))
    return pd.DataFrame(
        {
            "at_least": levels[kept],
            "false_positive_rate": false_rate[kept],
            "recall": recall[kept],
            "precision": ratio(true, true + false)[kept],
        }
    )


def _of_each(
    result: Evaluation, curve: Callable[[Columns], pd.DataFrame], others: dict[str, Columns] | None = None
) -> pd.DataFrame:
    forecasts = {FORECAST: result.columns, **(others or {}), CLOCK: result.clock_columns}
    return _joined({name: curve(columns) for name, columns in forecasts.items()})


def _joined(curves: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(curves, names=["forecast"]).reset_index(level=0).reset_index(drop=True)


def _calibration_curve(
    steps: Steps, probability: np.ndarray, horizon: float | None, bootstrap: Bootstrap
) -> pd.DataFrame:
    """The mean forecast and the observed rate in bands of the forecast."""
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    # With equal counts, nearly all bands of a rare event would lie at 0. These narrow as the risk rises.
    shares = np.linspace(0, 1, _CALIBRATION_BANDS + 1)[1:-1]
    edges = np.quantile(probability, shares, weights=np.sqrt(probability) + 1e-9, method="inverted_cdf")
    band = np.searchsorted(edges, probability)
    rows = []
    for own in (np.flatnonzero(band == index) for index in np.unique(band[weights > 0])):
        observed = bootstrap.mean(steps.entity[own], labels[own], weights[own])
        forecast = np.average(probability[own], weights=weights[own])
        rows.append((forecast, observed.value, observed.low, observed.high, len(own)))
    return pd.DataFrame(rows, columns=["predicted", "observed", "observed_low", "observed_high", "steps"])


def _error_curve(steps: Steps, time: np.ndarray) -> pd.DataFrame:
    """The mean absolute error in bands of the true time to the event."""
    error, weights = time_errors(steps, time)
    remaining, error, weights = (values[weights > 0] for values in (steps.remaining, error, weights))
    edges = np.quantile(remaining, np.linspace(0, 1, _TIME_BANDS + 1)[1:-1]) if len(remaining) else remaining
    band = np.unique(np.searchsorted(edges, remaining), return_inverse=True)[1]
    means = {"true_time": remaining, "error": error}
    return pd.DataFrame(
        {
            name: np.bincount(band, values * weights) / np.bincount(band, weights)
            for name, values in means.items()
        }
    )
