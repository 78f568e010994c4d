"""The selected patterns' completion models, from statistics that are gathered once for each fold."""

from dataclasses import replace
from typing import Any

import numpy as np

from tirp_core.completion.model import Completion, Recipe
from tirp_core.completion.statistics import Statistics, gather, sampling_rates
from tirp_core.model.training.training_set import FITS, TrainingSet
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress, part, together


def fit_completions(
    training: TrainingSet,
    union: np.ndarray,
    model: Any,
    distribution: str,
    epsilon: float,
    progress: Progress,
) -> list[Completion]:
    """The models of the candidates in `union`: without each fold in turn, and lastly from all."""
    tree, steps = training.detector.tree.subset(union), training.steps
    detector = replace(training.detector, tree=tree)
    has_classifiers = model not in ("scpm", "fcpm")
    rates = sampling_rates(tree, steps, has_classifiers)
    gathered = 0.1 if has_classifiers else 0.6
    statistics = training.by_fold(
        lambda fold, own, report: gather(
            detector, steps, own, training.bins, rates, np.random.default_rng([training.seed, fold]), report
        ),
        part(progress, 0, gathered),
    )
    is_case = steps.labels(None)
    steps_a_case = is_case.sum() / len(np.unique(steps.entity[is_case]))
    recipe = Recipe(
        tree,
        training.bins,
        model,
        distribution,
        epsilon / training.grid.step,
        rates,
        steps_a_case,
        training.seed,
    )
    reports = together(part(progress, gathered, 1), len(FITS))

    def without(left_out: int) -> Completion:
        kept = Statistics.sum([one for fold, one in enumerate(statistics) if fold != left_out])
        fitted = recipe.fit(kept, reports[left_out])
        reports[left_out]("Fitting completion models", 1.0)
        return fitted

    return in_threads(without, FITS)
