"""Whether an attribute is its record's length in disguise: in whole days, say, or in bands."""

import numpy as np

_COMPARED = 600
_FEW_ENTITIES = 15
_BEYOND_CHANCE = 4.0
_NEARLY_IN_ORDER, _MOSTLY_IN_ORDER = 0.95, 0.6
# How many of one unit of time make another: hours a day, days a week, seconds a day and so on.
_UNITS = (1, 7, 12, 24, 30, 30.44, 60, 168, 365.25, 1_440, 3_600, 86_400, 604_800, 2_629_800, 31_557_600)


def is_coarse_length(values: np.ndarray, lengths: np.ndarray, is_text: bool) -> bool:
    values, lengths = values[:_COMPARED], lengths[:_COMPARED]
    distinct, at, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) < _FEW_ENTITIES or len(distinct) < 2:
        return False
    if is_text:
        if 5 * len(distinct) > len(values):
            return False
        values = (np.bincount(at, lengths) / counts)[at]
    agreement = np.sign(values[:, None] - values) * np.sign(lengths[:, None] - lengths)
    # Goodman and Kruskal's gamma: pairs that tie have no say, so coarseness costs nothing.
    surplus, pairs = abs(agreement.sum()) / 2, np.count_nonzero(agreement) / 2
    # Kendall's variance of that surplus by chance, for ties among the values.
    variance = (_spread(len(values)) - _spread(counts).sum()) / 18
    if surplus < _BEYOND_CHANCE * np.sqrt(variance):
        return False
    if len(distinct) == 2:
        return bool(surplus == pairs)
    if surplus >= _NEARLY_IN_ORDER * pairs:
        return True
    return surplus >= _MOSTLY_IN_ORDER * pairs and not is_text and _counts_whole_units(values, lengths)


def _spread(count: np.ndarray | int) -> np.ndarray:
    return np.asarray(count * (count - 1) * (2 * count + 5))


def _counts_whole_units(values: np.ndarray, lengths: np.ndarray) -> bool:
    """A count of calendar days is never more than one off the length, whatever the hour of admission."""
    if (values != np.rint(values)).any():
        return False
    widths = (
        np.ptp(np.quantile(lengths / unit - values, [0.01, 0.99]))
        for unit in _UNITS
        if np.ptp(lengths) > unit
    )
    return any(width <= 2 for width in widths)
