"""The sample of training steps that learned models are fitted to, and tests of what a score earns on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.forecast.sampling import sample_steps
from tirp_core.metrics import auroc
from tirp_core.metrics.odds import calibration_of, logit
from tirp_core.model.training.training_set import FOLDS, TrainingSet

_ROWS = (20_000, 40_000)
# More steps add little once there are this many for each positive one, or for each entity.
_ROWS_A_POSITIVE, _ROWS_AN_ENTITY = 8, 60
_MOST_STRATA = 100
SURE = 2.5
"""So many standard errors tell a gain from luck. Folds learn from each other, so noise passes 2 about once in
fifteen times, and this about once in a hundred."""


def in_cases(weights: np.ndarray, labels: np.ndarray, entity: np.ndarray) -> np.ndarray:
    """An entity's steps are nearly copies, so the positive ones weigh as much in all as there are cases."""
    return weights * len(np.unique(entity[labels])) / weights[labels].sum()


@dataclass(frozen=True, eq=False)
class Examples:
    steps: Steps
    labels: np.ndarray
    sampling: np.ndarray
    """How many training steps each stands for."""
    weights: np.ndarray
    """They undo censoring too, and are `in_cases`."""
    fold: np.ndarray
    group: np.ndarray

    @classmethod
    def of(cls, training: TrainingSet) -> Examples:
        every, horizon = training.steps, training.horizon
        wanted = min(_ROWS_A_POSITIVE * every.labels(horizon).sum(), _ROWS_AN_ENTITY * len(training.cohort))
        rows, weights = sample_steps(every, horizon, int(np.clip(wanted, *_ROWS)), training.seed)
        steps = every.take(rows)
        labels, entity = steps.labels(horizon), steps.entity
        sampling = weights / steps.weights(horizon)
        return cls(
            steps,
            labels,
            sampling,
            in_cases(weights, labels, entity),
            training.fold[entity],
            training.cohort.groups[entity],
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def usual_log_odds(self) -> float:
        return float(logit(np.average(self.labels, weights=self.weights)))

    def out_of_fold(self, by_fold: np.ndarray | list[np.ndarray]) -> np.ndarray:
        """Each example's value from the fit that left its fold out."""
        return np.choose(self.fold, by_fold[:FOLDS])

    def auroc(self, scores: np.ndarray) -> float:
        return auroc(self.labels, scores, self.weights)

    def calibration(self, log_odds: np.ndarray, ridge: float = 1.0) -> tuple[float, float]:
        return calibration_of(log_odds, self.labels, self.weights, ridge)

    def standard_errors(self, gains: np.ndarray) -> float:
        """How many standard errors the weighted sum is above 0, with each group as one observation."""
        of_groups = np.bincount(self.group, self.weights * gains)
        is_case = (np.bincount(self.group, self.labels) > 0).astype(np.int64)
        means = np.bincount(is_case, of_groups) / np.maximum(np.bincount(is_case), 1)
        # Between the spread around 0, which hides a few cases' clear gain, and that around their mean.
        spread = of_groups - means[is_case] / 2
        return float(of_groups.sum() / np.sqrt(spread @ spread + 1e-12))

    def beyond_the_clock(self, values: np.ndarray) -> np.ndarray:
        """The values less their mean at about the same elapsed time."""
        totals = np.bincount(self._stratum, self.weights * values) / np.bincount(self._stratum, self.weights)
        return values - totals[self._stratum]

    def lead_over_clock(self, scores: np.ndarray) -> float:
        """In standard errors: how surely the scores tell apart steps at the same elapsed time."""
        varying = self.beyond_the_clock(scores)
        varying[np.abs(varying) < 1e-9] = 0
        return self.standard_errors(varying * self.beyond_the_clock(self.labels))

    def lead_over_chance(self, scores: np.ndarray) -> float:
        """In standard errors: how surely out-of-fold scores rank each fold's own steps."""
        ranks = np.zeros(len(self))
        for rows in (np.flatnonzero(self.fold == fold) for fold in np.unique(self.fold)):
            level = np.unique(scores[rows], return_inverse=True)[1]
            shares = np.bincount(level, self.weights[rows]) / self.weights[rows].sum()
            ranks[rows] = (np.cumsum(shares) - shares / 2 - 0.5)[level]
        return self.standard_errors(ranks * (self.labels - np.average(self.labels, weights=self.weights)))

    @cached_property
    def _stratum(self) -> np.ndarray:
        elapsed, shares = self.steps.elapsed, np.linspace(0, 1, _MOST_STRATA)
        edges = [np.quantile(own, shares, method="lower") for own in (elapsed, elapsed[self.labels])]
        return np.unique(np.searchsorted(np.unique(edges), elapsed, side="right"), return_inverse=True)[1]
