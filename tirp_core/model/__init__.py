"""The predictor and its settings, training, explanations, the live monitor and the model file."""

from tirp_core.completion.distributions import DISTRIBUTIONS
from tirp_core.completion.model import MODELS
from tirp_core.model.aggregation import LEARNED, RULES, SCORECARD, WEIGHTS, Aggregation, aggregate
from tirp_core.model.explain.explanation import Explanation
from tirp_core.model.explain.profile import PatternProfile, profile_pattern
from tirp_core.model.explain.trace import Trace
from tirp_core.model.monitor import Monitor
from tirp_core.model.predictor import EventPredictor, load_model
from tirp_core.model.settings import PRESETS, SETTINGS
from tirp_core.model.training.patterns.selection import SELECTION_SCORES
from tirp_core.model.training.tuning import Tuning

__all__ = [
    "DISTRIBUTIONS",
    "LEARNED",
    "MODELS",
    "PRESETS",
    "RULES",
    "SCORECARD",
    "SELECTION_SCORES",
    "SETTINGS",
    "WEIGHTS",
    "Aggregation",
    "EventPredictor",
    "Explanation",
    "Monitor",
    "PatternProfile",
    "Trace",
    "Tuning",
    "aggregate",
    "load_model",
    "profile_pattern",
]
