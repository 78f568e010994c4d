"""The contract that every forecaster keeps: its interface, its table, and the clock that it must beat."""

from tirp_core.forecast.base import Forecaster
from tirp_core.forecast.pattern_statistics import PatternStatistics

__all__ = ["Forecaster", "PatternStatistics"]
