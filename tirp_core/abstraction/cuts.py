"""Cut points, and names for the states between them. A value equal to a cut point is in the state above."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from tirp_core.abstraction.series import spell

METHODS = ("tails", "equal_frequency", "equal_width", "sax", "td4c")
MOST_STATES = 9

# With seven states, "tails" cuts at the quantiles 4%, 15%, 36%, 64%, 85% and 96%.
_TAILS_REACH = 2.45
_OUTLIER_SHARE = 0.005
_MOVED_BY_ROUNDING = 0.01
_TD4C_CANDIDATES = 50
_NORMAL = NormalDist()
_WORDS = {
    0: [],
    1: [("low", "high")],
    2: [("very low", "very high"), ("low", "high")],
    3: [("lowest", "highest"), ("very low", "very high"), ("low", "high")],
    4: [("lowest", "highest"), ("very low", "very high"), ("low", "high"), ("slightly low", "slightly high")],
}


def cut_points(values: np.ndarray, method: str, states: int, positive: np.ndarray) -> tuple[float, ...]:
    """Up to `states - 1` round cut points. Only TD4C looks at which values are `positive`."""
    shares = np.arange(1, states) / states
    if method in ("equal_width", "sax"):
        tamed = values.clip(*usual_range(values))
        if method == "sax":
            cuts = tamed.mean() + tamed.std() * np.array([_NORMAL.inv_cdf(share) for share in shares])
        else:
            cuts = tamed.min() + np.ptp(tamed) * shares
    elif method == "td4c" and 0 < positive.sum() < len(positive):
        cuts = _td4c(values, positive, states)
    elif method == "tails":
        cuts = _at_shares(values, np.array([_NORMAL.cdf(z) for z in (2 * shares - 1) * _TAILS_REACH]))
    else:
        cuts = _at_shares(values, shares)
    return _rounded(cuts, values)


def usual_range(values: np.ndarray) -> tuple[float, float]:
    """The range of the values without wild outliers: those far beyond the bulk of the rest."""
    low = np.quantile(values, _OUTLIER_SHARE, method="higher")
    high = np.quantile(values, 1 - _OUTLIER_SHARE, method="lower")
    reach = high - low if high > low else np.inf
    usual = values[(values >= low - reach) & (values <= high + reach)]
    return float(usual.min()), float(usual.max())


def spread(values: np.ndarray) -> float:
    """A standard deviation that outliers do not sway, and that ties do not bring to zero."""
    low, high = np.quantile(values, [0.16, 0.84])
    return float((high - low) / 2 or values.clip(*usual_range(values)).std())


def round_down(value: float) -> float:
    """A positive number to two significant digits."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.floor(value / unit + 1e-9) * unit:.2g}")


def state_words(states: int) -> tuple[str, ...]:
    """Names for 1 to 9 ordered states, from the lowest."""
    pairs = _WORDS[states // 2]
    middle = ["medium" if pairs else "measured"] if states % 2 else []
    return (*(low for low, _ in pairs), *middle, *(high for _, high in reversed(pairs)))


def state_ranges(cuts: Sequence[float]) -> list[str]:
    if not cuts:
        return [""]
    between = [f"{spell(low)} to under {spell(high)}" for low, high in pairwise(cuts)]
    return [f"under {spell(cuts[0])}", *between, f"{spell(cuts[-1])} or more"]


def _at_shares(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The values that have most nearly these shares below them, so that tied values stay together."""
    distinct, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts)[:-1] / len(values)
    nearest = np.searchsorted((below[1:] + below[:-1]) / 2, shares)
    return distinct[1:][np.unique(nearest)] if len(below) else below


def _td4c(values: np.ndarray, positive: np.ndarray, states: int) -> np.ndarray:
    """Add, one at a time, the cut that most raises the symmetric KL divergence of the classes' states."""
    candidates = _at_shares(values, np.arange(1, _TD4C_CANDIDATES) / _TD4C_CANDIDATES)
    bins = np.searchsorted(candidates, values, side="right")
    counts = np.array(
        [np.bincount(bins[rows], minlength=len(candidates) + 1) for rows in (positive, ~positive)]
    )
    # A pinch of the pooled distribution keeps an empty bin from looking infinitely telling.
    shares = 0.98 * counts / counts.sum(axis=1, keepdims=True) + 0.02 * counts.sum(axis=0) / len(values)

    def divergence(cuts: list[int]) -> float:
        first, second = np.add.reduceat(shares, [0, *(cut + 1 for cut in sorted(cuts))], axis=1)
        return float((first - second) @ np.log(first / second))

    chosen: list[int] = []
    for _ in range(min(states - 1, len(candidates))):
        free = (cut for cut in range(len(candidates)) if cut not in chosen)
        chosen.append(max(free, key=lambda cut: divergence([*chosen, cut])))
    return candidates[sorted(chosen)]


def _rounded(cuts: np.ndarray, values: np.ndarray) -> tuple[float, ...]:
    """Cuts rounded down to as few digits as move hardly any value to another state."""
    cuts, ordered = np.unique(cuts), np.sort(values)
    room = np.minimum(np.diff(cuts, prepend=-np.inf), spread(values) or 1.0)

    def rounded(cut: float, coarsest: int) -> float:
        # No finer: a cut point is a training value, and in full it could identify someone.
        for places in range(coarsest, coarsest + 3):
            lower = round(math.floor(cut * 10.0**places + 1e-6) / 10.0**places, places)
            if np.ptp(np.searchsorted(ordered, [lower, cut])) <= _MOVED_BY_ROUNDING * len(values):
                return lower
        # Many values tie just below it.
        return round(lower + 10.0**-places, places)

    coarsest = -np.floor(np.log10(room / 10)).clip(-280, 280).astype(int)
    return tuple(sorted(set(map(rounded, cuts.tolist(), coarsest.tolist(), strict=True))))
