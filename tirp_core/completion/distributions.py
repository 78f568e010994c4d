"""Distributions of gaps, fitted to many histograms at once. Durations are in steps."""

from collections.abc import Callable

import numpy as np
from scipy.special import erf, ndtr

from tirp_core.completion.bins import DurationBins

Cdf = Callable[[np.ndarray], np.ndarray]
# The width of the histogram's smoothing, and the least spread of a family, in log duration.
_BANDWIDTH = 0.5
_LEAST_SPREAD = 0.25


def _log_moments(shares: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = shares @ np.log(values)[:, None]
    variance = shares @ np.log(values)[:, None] ** 2 - mean**2
    return mean, np.sqrt(np.maximum(variance, _LEAST_SPREAD**2))


def _exponential(shares: np.ndarray, values: np.ndarray) -> Cdf:
    return lambda x: -np.expm1(-x / (shares @ values[:, None]))


def _weibull(shares: np.ndarray, values: np.ndarray) -> Cdf:
    # The logarithm of a Weibull duration is Gumbel, whose two moments give both parameters.
    mean, spread = _log_moments(shares, values)
    shape = np.pi / (np.sqrt(6) * spread)
    return lambda x: -np.expm1(-((x / np.exp(mean + np.euler_gamma / shape)) ** shape))


def _lognormal(shares: np.ndarray, values: np.ndarray) -> Cdf:
    mean, spread = _log_moments(shares, values)
    return lambda x: ndtr((np.log(x) - mean) / spread)


def _pareto(shares: np.ndarray, values: np.ndarray) -> Cdf:
    least = values[0] / 2
    return lambda x: 1 - np.maximum(x / least, 1) ** (-1 / (shares @ np.log(values / least)[:, None]))


def _halfnormal(shares: np.ndarray, values: np.ndarray) -> Cdf:
    return lambda x: erf(x / np.sqrt(2 * shares @ values[:, None] ** 2))


FAMILIES = {
    "exponential": _exponential,
    "weibull": _weibull,
    "lognormal": _lognormal,
    "pareto": _pareto,
    "halfnormal": _halfnormal,
}
DISTRIBUTIONS = ("histogram", *FAMILIES)


def mass_between(
    shares: np.ndarray, bins: DurationBins, distribution: str, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """For each row of bin shares, the fitted probability of each range of durations."""
    if distribution in FAMILIES:
        cdf = FAMILIES[distribution](shares, bins.centres)
        return cdf(high) - cdf(np.maximum(low, 1e-9))
    position, widths = np.log(bins.centres), np.diff(bins.edges)
    smoothing = np.exp(-0.5 * ((position[:, None] - position) / _BANDWIDTH) ** 2) * widths / bins.centres
    smoothing /= smoothing.sum(axis=1, keepdims=True)
    # A bin's whole steps stand at the middle of unit cells.
    below = [np.clip((x - 0.5 - bins.edges[:-1, None]) / widths[:, None], 0, 1) for x in (low, high)]
    return shares @ (smoothing @ (below[1] - below[0]))
