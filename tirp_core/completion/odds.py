"""SCPM and FCPM, as tables of factors whose product is an instance's odds of completing."""

import numpy as np

from tirp_core.completion.bins import DurationBins
from tirp_core.completion.distributions import mass_between
from tirp_core.completion.statistics import Statistics
from tirp_core.patterns.tree import PrefixTree

# How many entities' worth of the pooled distribution each class starts from.
SHRINKAGE = 30.0


def scpm(tree: PrefixTree, holders: np.ndarray) -> np.ndarray:
    """For each pair, entities with the pattern over entities with the prefix; smoothed if that is 0 or 1."""
    whole, prefix = holders[tree.whole][tree.pair_pattern], holders[tree.pair_node]
    mixed = (whole > 0) & (whole < prefix)
    return np.where(mixed, whole / np.maximum(prefix, 1), _smoothed_rate(whole, prefix))


def scpm_factors(tree: PrefixTree, statistics: Statistics) -> np.ndarray:
    rate = scpm(tree, statistics.holders)
    factors = np.ones(statistics.counts.shape[1:], np.float32)
    factors[tree.first_row[1:] - 1] = (rate / (1 - rate))[:, None]
    return factors


def fcpm_factors(
    tree: PrefixTree, statistics: Statistics, bins: DurationBins, distribution: str, epsilon: float
) -> np.ndarray:
    """Likelihood ratios for each gap; the wait's row carries the prior odds too. `epsilon` is in steps."""
    likelihood, pooled_weight = shrunk_shares(tree, statistics)
    is_wait = np.zeros(len(pooled_weight), np.bool_)
    is_wait[tree.first_row[1:] - 1] = True
    low, high = bins.centres - epsilon, bins.centres + epsilon
    for shares in likelihood:
        shares[~is_wait] = mass_between(shares[~is_wait], bins, distribution, low, high)
    # Where neither class has been seen, the ratio returns to 1.
    floor = (0.05 / (pooled_weight + 1))[:, None]
    factors = (likelihood[1] + floor) / (likelihood[0] + floor)
    prior = _smoothed_rate(statistics.totals[1], statistics.totals.sum(axis=0))
    factors[is_wait] *= (prior / (1 - prior))[:, None]
    return factors.astype(np.float32)


def shrunk_shares(tree: PrefixTree, statistics: Statistics) -> tuple[np.ndarray, np.ndarray]:
    """Each class's counts as shares, drawn towards the pooled ones, and the weight behind each row."""
    totals = np.repeat(statistics.totals, tree.pair_gaps + 1, axis=1)[..., None]
    tiny = 1e-9
    pooled = (statistics.counts.sum(axis=0) + tiny / statistics.counts.shape[2]) / (totals.sum(axis=0) + tiny)
    return (statistics.counts + SHRINKAGE * pooled) / (totals + SHRINKAGE), totals.sum(axis=0)[:, 0]


def _smoothed_rate(completing: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Each rate with one more observation, at the rate over all pairs."""
    overall = (completing.sum() + 1) / (total.sum() + 2)
    return (completing + overall) / (total + 1)
