"""Measures of a forecast, as functions of arrays. Each is NaN where it is undefined, as with one class."""

from tirp_core.metrics.alarms import AlarmCounts, alarm_counts, event_peaks, sounding_rows
from tirp_core.metrics.calibration import brier, calibration_intercept, calibration_line, net_benefit
from tirp_core.metrics.ranking import (
    Ranking,
    auroc,
    average_precision,
    best_threshold,
    same_time_auroc,
    threshold_counts,
)
from tirp_core.metrics.ratios import ratio

__all__ = [
    "AlarmCounts",
    "Ranking",
    "alarm_counts",
    "auroc",
    "average_precision",
    "best_threshold",
    "brier",
    "calibration_intercept",
    "calibration_line",
    "event_peaks",
    "net_benefit",
    "ratio",
    "same_time_auroc",
    "sounding_rows",
    "threshold_counts",
]
