"""Judging a forecast table against what happened."""

from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.evaluation.evaluation import Evaluation, evaluate
from tirp_core.evaluation.measures import MEASURES

__all__ = ["MEASURES", "Bootstrap", "Estimate", "Evaluation", "evaluate"]
