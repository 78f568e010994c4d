"""Selection, aggregation, the predictor, explanations, the live monitor and the model file."""

from tirp_core.completion.distributions import DISTRIBUTIONS
from tirp_core.completion.model import MODELS
from tirp_core.forecast.aggregation import LEARNED, RULES, WEIGHTS, Aggregation, aggregate
from tirp_core.forecast.attribution import Trace
from tirp_core.forecast.base import Forecaster
from tirp_core.forecast.explanation import Explanation
from tirp_core.forecast.model_file import load_model
from tirp_core.forecast.monitor import Monitor
from tirp_core.forecast.predictor import DEFAULT_TOP, EventPredictor
from tirp_core.forecast.profile import PatternProfile, profile_pattern
from tirp_core.forecast.selection import SELECTION_SCORES, PatternStatistics
from tirp_core.forecast.tuning import Tuning

__all__ = [
    "DEFAULT_TOP",
    "DISTRIBUTIONS",
    "LEARNED",
    "MODELS",
    "RULES",
    "SELECTION_SCORES",
    "WEIGHTS",
    "Aggregation",
    "EventPredictor",
    "Explanation",
    "Forecaster",
    "Monitor",
    "PatternProfile",
    "PatternStatistics",
    "Trace",
    "Tuning",
    "aggregate",
    "load_model",
    "profile_pattern",
]
