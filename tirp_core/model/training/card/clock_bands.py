"""The elapsed times at which a card's points for the clock change."""

import numpy as np

from tirp_core.cohort import TimeAxis
from tirp_core.cohort.time import SECONDS

_MOST_EDGES, _TRIED = 8, 60
_CASES_AN_EDGE, _EDGES_OF_ANY_COHORT = 20, 3
_LEAST_GAIN, _LEAST_SHARE_A_BAND = 0.002, 0.02


def clock_edges(elapsed: np.ndarray, target: np.ndarray, cases: float, axis: TimeAxis) -> tuple[float, ...]:
    """Round times, each the split that explains most of what the earlier ones left of the target."""
    quantiles = np.quantile(elapsed, np.linspace(0.01, 0.99, _TRIED), method="lower")
    tried = np.unique([_rounded(time, axis) for time in quantiles])
    place = np.searchsorted(tried, elapsed, side="right")
    counts, sums = (
        np.append(0, np.cumsum(np.bincount(place, own, len(tried) + 1))) for own in (None, target)
    )

    def explained(cuts: list[int]) -> float:
        ends = [0, *sorted(cuts), len(tried) + 1]
        sizes = np.diff(counts[ends])
        is_fine = sizes.min() >= _LEAST_SHARE_A_BAND * len(target)
        return float((np.diff(sums[ends]) ** 2 / sizes).sum()) if is_fine else -np.inf

    cuts: list[int] = []
    for _ in range(int(np.clip(cases / _CASES_AN_EDGE, _EDGES_OF_ANY_COHORT, _MOST_EDGES))):
        best = max(range(1, len(tried) + 1), key=lambda cut: explained([*cuts, cut]))
        if explained([*cuts, best]) - explained(cuts) <= _LEAST_GAIN * len(target) * target.var() + 1e-6:
            break
        cuts.append(best)
    return tuple(float(tried[cut - 1]) for cut in sorted(cuts))


def _rounded(elapsed: float, axis: TimeAxis) -> float:
    """Down to two digits of the unit that it is told in."""
    unit = next((size for size in SECONDS.values() if elapsed >= 2 * size), 1) if axis.dated else 1
    precision = 10.0 ** (np.floor(np.log10(elapsed / unit)) - 1)
    return float(f"{np.floor(elapsed / unit / precision + 1e-9) * precision:.12g}") * unit
