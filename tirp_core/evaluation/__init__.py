"""Judging a forecast table against what happened."""

from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.evaluation.judging import evaluate
from tirp_core.evaluation.measures import MEASURES
from tirp_core.evaluation.result import Evaluation

__all__ = ["MEASURES", "Bootstrap", "Estimate", "Evaluation", "evaluate"]
