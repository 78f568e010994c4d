"""Quantiles that may be stored in a model and shown: round, and never one entity's own value."""

from collections.abc import Sequence

import numpy as np

from tirp_core.abstraction.series import Series

FEW_ENTITIES = 5
_MOST_VALUES = 50_000
# A value of so few digits, such as an age of 65, says nothing of whoever has it.
_HARMLESS_DIGITS = 2


def round_quantiles(series: Series, shares: Sequence[float]) -> np.ndarray:
    """In order, and each as round as the distance to its neighbours allows."""
    quantiles = np.quantile(series.value[:: series.size // _MOST_VALUES + 1], shares, method="inverted_cdf")
    first = np.flatnonzero(series.is_first)
    place = min(FEW_ENTITIES - 1, (len(first) - 1) // 2)
    low = np.sort(np.minimum.reduceat(series.value, first))[place]
    high = np.sort(np.maximum.reduceat(series.value, first))[-1 - place]
    distinct, position = np.unique(quantiles.clip(low, high), return_inverse=True)
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    room = np.minimum(np.minimum(gaps[:-1], gaps[1:]), np.abs(distinct).max() / 5 + 1e-300)
    rounded = [_unowned(series, value, _round_step(gap)) for value, gap in zip(distinct, room, strict=True)]
    return np.sort(np.array(rounded)[position])


def _round_step(gap: float) -> float:
    """The largest of ..., 0.1, 0.5, 1, 5, ... that keeps values this far apart distinct."""
    power = 10.0 ** np.floor(np.log10(max(0.7 * gap, 1e-300)))
    return 5 * power if 5 * power <= 0.7 * gap else power


def _unowned(series: Series, value: float, step: float) -> float:
    """The nearest multiple of `step`, moved off it if that is a telling value of only a few entities."""
    rounded = float(f"{np.round(value / step) * step + 0.0:.12g}")
    if rounded == float(f"{rounded:.{_HARMLESS_DIGITS}g}"):
        return rounded
    holders = len(np.unique(series.entity[series.value == rounded]))
    return float(f"{rounded - step / 2:.12g}") if 0 < holders < FEW_ENTITIES else rounded
