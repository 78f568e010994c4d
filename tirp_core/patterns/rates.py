"""The event's rate with and without an exposure that comes and goes, compared at equal elapsed times.

At each event, those who are still followed that long are its risk set. So neither the records' lengths nor a
rate that changes along the record can make an exposure look telling.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.parallel import kernel

_Z = NormalDist().inv_cdf(0.975)
# Smaller chances count as 0: arithmetic is many times slower near the least float.
_NEGLIGIBLE = 1e-280


class RiskSets(NamedTuple):
    times: np.ndarray
    """The distinct elapsed times of the events."""
    events: np.ndarray
    followed: np.ndarray

    @classmethod
    def of(cls, follow_up: np.ndarray, is_case: np.ndarray) -> RiskSets:
        times, events = np.unique(follow_up[is_case], return_counts=True)
        return cls(times, events, len(follow_up) - np.searchsorted(np.sort(follow_up), times))


def rate_ratios(sets: RiskSets, exposed: np.ndarray, exposed_events: np.ndarray) -> pd.DataFrame:
    """Mantel-Haenszel ratios with 95% score intervals, from counts by [exposure, risk set]."""
    share = exposed / sets.followed
    above = (exposed_events * (1 - share)).sum(axis=1)
    below = ((sets.events - exposed_events) * share).sum(axis=1)
    variance = (share * (1 - share)) @ sets.events
    # The ends are the ratios r at which (above - r below)^2 = z^2 r variance. They hold with no event too.
    middle = above * below + _Z**2 * variance / 2
    outer = middle + np.sqrt(middle**2 - (above * below) ** 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = {"rate_ratio": above / below, "low": above**2 / outer, "high": outer / below**2}
    return pd.DataFrame({"events": exposed_events.sum(axis=1), "expected": share @ sets.events, **ratios})


def p_values(sets: RiskSets, exposed: np.ndarray, observed: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Two-sided p-values of the `observed` numbers of exposed events, given that each is its `least` or more.

    Each event falls on an exposed entity with the exposed share of its risk set. The tails are exact, since
    among thousands of rare patterns a normal approximation makes false discoveries.
    """
    return _p_values(exposed / sets.followed, sets.events, observed.astype(np.int64), least)


@kernel
def _p_values(shares: np.ndarray, events: np.ndarray, observed: np.ndarray, least: np.ndarray) -> np.ndarray:
    found = np.ones(len(observed))
    for row, seen in enumerate(observed):
        # The chance of each count up to the one seen, and last of any higher count.
        mass, before = np.zeros(seen + 2), np.zeros(seen + 2)
        mass[0] = 1.0
        for time, share in enumerate(shares[row]):
            for _ in range(events[time] if share > 0 else 0):
                mass, before = before, mass
                mass[0] = before[0] * (1 - share)
                for count in range(seen):
                    chance = before[count + 1] * (1 - share) + before[count] * share
                    mass[count + 1] = chance if chance > _NEGLIGIBLE else 0.0
                mass[-1] = before[-1] + before[seen] * share
        kept = mass[least[row] :].sum()
        tail = min(mass[least[row] : seen + 1].sum(), mass[seen:].sum())
        found[row] = min(1.0, 2 * tail / kept) if kept > 0 else 0.0
    return found
