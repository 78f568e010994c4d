"""Selection, aggregation, the predictor, explanations, the live monitor and the model file."""

from tirp_core.completion.distributions import DISTRIBUTIONS
from tirp_core.completion.model import MODELS
from tirp_core.model.aggregation import LEARNED, RULES, WEIGHTS, Aggregation, aggregate
from tirp_core.model.explain.attribution import Trace
from tirp_core.model.explain.explanation import Explanation
from tirp_core.model.explain.profile import PatternProfile, profile_pattern
from tirp_core.model.monitor import Monitor
from tirp_core.model.predictor import DEFAULT_TOP, EventPredictor
from tirp_core.model.storage.model_file import load_model
from tirp_core.model.training.selection import SELECTION_SCORES
from tirp_core.model.training.tuning import Tuning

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
    "Monitor",
    "PatternProfile",
    "Trace",
    "Tuning",
    "aggregate",
    "load_model",
    "profile_pattern",
]
