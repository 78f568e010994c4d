"""The time model: a ridge Gamma regression for each pair, on the logarithms of its gaps and wait."""

from typing import NamedTuple

import numpy as np

from tirp_core.cohort import offsets_of
from tirp_core.completion.bins import DurationBins
from tirp_core.completion.statistics import SampledWaits
from tirp_core.parallel import kernel
from tirp_core.patterns.tree import PrefixTree


class TimeModel(NamedTuple):
    """The expected steps to the event are `exp(intercepts[pair] + slopes[rows] @ log(durations))`."""

    intercepts: np.ndarray
    slopes: np.ndarray

    def factors(self, tree: PrefixTree, bins: DurationBins) -> np.ndarray:
        """A table like that of the odds, whose product is the time to the event in the data's unit."""
        logs = self.slopes[:, None] * np.log(bins.centres, dtype=np.float32)
        logs[tree.first_row[1:] - 1] += self.intercepts[:, None] + np.log(bins.step)
        return np.exp(logs)


def fit_times(
    tree: PrefixTree, rows: SampledWaits, bins: DurationBins, ridge: float, usual_steps: float
) -> TimeModel:
    """`ridge` is in rows. A pair that never completed answers `usual_steps`."""
    completing = np.flatnonzero(rows.remaining > 0)
    order = completing[np.argsort(rows.pair[completing], kind="stable")]
    model = TimeModel(
        np.full(len(tree.pair_node), np.log(usual_steps), np.float32),
        np.zeros(tree.first_row[-1], np.float32),
    )
    offsets = offsets_of(rows.pair[order], len(tree.pair_node))
    _fit(
        offsets, rows.bins[order], rows.remaining[order], np.log(bins.centres), tree.first_row, ridge, *model
    )
    return model


@kernel
def _fit(
    offsets: np.ndarray,
    bins: np.ndarray,
    target: np.ndarray,
    log_value: np.ndarray,
    first_row: np.ndarray,
    ridge: float,
    intercepts: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Newton's method on the deviance, which is convex. The intercept is coefficient 0."""
    most = bins.shape[1] + 1
    beta, x, system = np.empty(most), np.ones(most), np.empty((most, most + 1))
    for pair in range(len(intercepts)):
        first, stop = offsets[pair], offsets[pair + 1]
        if first == stop:
            continue
        size = first_row[pair + 1] - first_row[pair] + 1
        beta[:] = 0
        beta[0] = np.log(target[first:stop].mean())
        for _ in range(50):
            system[:] = 0
            for row in range(first, stop):
                log_mean = beta[0]
                for i in range(1, size):
                    x[i] = log_value[bins[row, i - 1]]
                    log_mean += beta[i] * x[i]
                ratio = target[row] * np.exp(-log_mean)
                for i in range(size):
                    system[i, size] += x[i] * (ratio - 1)
                    for j in range(i, size):
                        system[i, j] += x[i] * x[j] * ratio
            for i in range(1, size):
                system[i, i] += ridge
                system[i, size] -= ridge * beta[i]
            largest = _solve(system, size)
            for i in range(size):
                beta[i] += system[i, size] / max(1.0, largest)
            if largest < 0.01:
                break
        intercepts[pair] = beta[0]
        for i in range(1, size):
            slopes[first_row[pair] + i - 1] = beta[i]


@kernel
def _solve(system: np.ndarray, size: int) -> float:
    """Solve a symmetric system, given by its upper half, into column `size`. Returns the largest unknown."""
    # LAPACK would cost more in calls and allocation than these few unknowns take to solve.
    for i in range(size):
        for j in range(i + 1, size):
            for k in range(j, size + 1):
                system[j, k] -= system[i, j] / system[i, i] * system[i, k]
    largest = 0.0
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            system[i, size] -= system[i, j] * system[j, size]
        system[i, size] /= system[i, i]
        largest = max(largest, abs(system[i, size]))
    return largest
