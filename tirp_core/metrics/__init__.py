"""Measures of a forecast, as functions of arrays. Each is NaN where it is undefined, as with one class."""

from tirp_core.metrics.calibration import brier, calibration_line, calibration_slope, log_odds, net_benefit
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
    "Ranking",
    "auroc",
    "average_precision",
    "best_threshold",
    "brier",
    "calibration_line",
    "calibration_slope",
    "log_odds",
    "net_benefit",
    "ratio",
    "same_time_auroc",
    "threshold_counts",
]
