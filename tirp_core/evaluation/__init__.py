"""Judging a forecast table against what happened."""

from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.evaluation.checks import evaluate
from tirp_core.evaluation.figures import Evaluation
from tirp_core.evaluation.measures import MEASURES

__all__ = ["MEASURES", "Bootstrap", "Estimate", "Evaluation", "evaluate"]
