"""The other ways to predict an event: as forecasters, and each at its own job."""

from tirp_core.baselines.activity import ActivityForecaster, PrefixClassifier
from tirp_core.baselines.base import Baseline
from tirp_core.baselines.boosting import XGBoostForecaster
from tirp_core.baselines.clock import ClockForecaster
from tirp_core.baselines.markov import MarkovForecaster
from tirp_core.baselines.sequences import NEEDS_TORCH, SequenceLabeller, has_torch
from tirp_core.baselines.shapes import ShapeClassifier, ShapeForecaster, shape_features
from tirp_core.baselines.suffix_tree import SuffixTree
from tirp_core.baselines.tcn import TCNForecaster
from tirp_core.baselines.waiting import StreamForecaster, score_intervals

BASELINES: dict[str, type[Baseline]] = {
    "clock": ClockForecaster,
    "xgboost": XGBoostForecaster,
    "activity_mlp": ActivityForecaster,
    "markov": MarkovForecaster,
    "shape_svm": ShapeForecaster,
    "tcn": TCNForecaster,
}

__all__ = [
    "BASELINES",
    "NEEDS_TORCH",
    "ActivityForecaster",
    "Baseline",
    "ClockForecaster",
    "MarkovForecaster",
    "PrefixClassifier",
    "SequenceLabeller",
    "ShapeClassifier",
    "ShapeForecaster",
    "StreamForecaster",
    "SuffixTree",
    "TCNForecaster",
    "XGBoostForecaster",
    "has_torch",
    "score_intervals",
    "shape_features",
]
