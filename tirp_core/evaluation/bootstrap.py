"""Confidence intervals that resample whole groups of entities, by reweighting rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import csr_array

from tirp_core.errors import TirpError
from tirp_core.metrics import ratio

RESAMPLES = 500
MOST_RESAMPLES = 10_000
# Resamples are judged a few at a time, so that their cells stay in the processor's cache.
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure with its 95% interval. Estimates from one `Bootstrap` subtract to their paired difference."""

    draws: np.ndarray
    """The figure on the data as they are, and then on each resample."""

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def low(self) -> float:
        return self._interval[0]

    @property
    def high(self) -> float:
        return self._interval[1]

    @cached_property
    def _interval(self) -> list[float]:
        defined = self.draws[1:][np.isfinite(self.draws[1:])]
        if 2 * len(defined) < len(self.draws):
            return [np.nan, np.nan]
        return np.quantile(defined, [0.025, 0.975]).tolist()

    def without_interval(self) -> Estimate:
        return Estimate(np.append(self.value, np.full(len(self.draws) - 1, np.nan)))

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.draws - other.draws)

    def __mul__(self, factor: float) -> Estimate:
        return Estimate(self.draws * factor)

    def __repr__(self) -> str:
        return f"Estimate({self.value:.4g}, 95% {self.low:.4g} to {self.high:.4g})"


def are_grouped(groups: np.ndarray) -> bool:
    """Whether any two entities share a group."""
    return bool(groups.max() + 1 < len(groups))


def check_resamples(resamples: int) -> None:
    if not 0 <= resamples <= MOST_RESAMPLES:
        raise TirpError(f"The resamples must number 0 to {MOST_RESAMPLES:,}, not {resamples:,}.", "resamples")


class Bootstrap:
    """One set of resamples, for every figure of every forecast on a cohort. With none, figures come alone."""

    def __init__(self, groups: np.ndarray, resamples: int = RESAMPLES, seed: int = 0) -> None:
        check_resamples(resamples)
        self.groups, self.resamples = groups, resamples
        rng, size = np.random.default_rng(seed), int(groups.max(initial=0)) + 1
        self.counts = np.ones((1 + resamples, size), np.uint8)
        """[draw, group]: how often the group was drawn. The first draw is the data itself."""
        for draw in self.counts[1:]:
            draw[:] = np.bincount(rng.integers(size, size=size), minlength=size)

    def draws(
        self,
        entity: np.ndarray,
        cell: np.ndarray,
        weight: np.ndarray,
        size: int,
        judge: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Total the rows' weights in `size` cells, and judge each draw. `judge` takes [draw, cell] totals."""
        if not self.resamples:
            return judge(np.bincount(cell, weight, minlength=size)[None])
        rows = csr_array((weight, (cell, self.groups[entity])), (size, self.counts.shape[1]), np.float64)
        at_once = max(16, _CELLS_AT_ONCE // max(rows.shape))
        batches = np.split(self.counts, range(at_once, len(self.counts), at_once))
        return np.concatenate([judge(np.ascontiguousarray((rows @ batch.T).T)) for batch in batches])

    def totals(self, entity: np.ndarray, *columns: ArrayLike) -> np.ndarray:
        """[column, draw]: the sum of each column's rows."""
        group, size = self.groups[entity], self.counts.shape[1]
        by_group = [np.bincount(group, np.asarray(column), minlength=size) for column in columns]
        return np.einsum("cg,dg->cd", np.array(by_group, np.float64), self.counts)

    def mean(self, entity: np.ndarray, values: np.ndarray, weights: np.ndarray) -> Estimate:
        return Estimate(ratio(*self.totals(entity, values * weights, weights)))

    def share(self, entity: np.ndarray, flags: np.ndarray, weights: np.ndarray) -> Estimate:
        """A `mean` of flags. Resamples of none, or of all, are all alike, and would claim certainty."""
        share = self.mean(entity, flags, weights)
        return share if 1e-12 < share.value < 1 - 1e-12 else share.without_interval()

    def median(self, entity: np.ndarray, values: np.ndarray, weights: np.ndarray) -> Estimate:
        levels, level = np.unique(np.append(values, np.nan), return_inverse=True)

        def middle(totals: np.ndarray) -> np.ndarray:
            below = np.cumsum(totals, axis=1)
            half = below[:, -1:] / 2
            return (
                levels[(below >= half).argmax(axis=1)]
                + levels[(below <= half).sum(axis=1).clip(max=len(levels) - 1)]
            ) / 2

        return Estimate(self.draws(entity, level[:-1], weights, len(levels), middle))
