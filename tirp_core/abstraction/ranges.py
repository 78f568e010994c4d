"""A variable's training range, too coarse to tell of any entity, and new values that fall far outside it."""

import math
from collections.abc import Mapping

import numpy as np

from tirp_core.abstraction.series import Series, spell
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Notice

_MARGIN = 0.25
# One odd record among many is named on its own timeline, not in every notice about the rest.
_NOTABLE_SHARE = 0.02
_FEW_ENTITIES = 5


def shared_range(values: np.ndarray, groups: np.ndarray, holders: int) -> tuple[float, float]:
    """The lowest and the highest value that this many groups reach."""
    lows, highs = np.full((2, groups.max() + 1), np.nan)
    np.fmin.at(lows, groups, values)
    np.fmax.at(highs, groups, values)
    lows, highs = np.sort(lows[~np.isnan(lows)]), np.sort(highs[~np.isnan(highs)])
    rank = min(holders, (len(lows) + 1) // 2)
    return float(lows[rank - 1]), float(highs[-rank])


def widened(low: float, high: float) -> tuple[float, float]:
    """A range with a margin, for the rarer values beyond it, in round numbers. A positive one stays so."""
    margin = _MARGIN * (high - low)
    return rounded_outwards(max(low - margin, low / 2) if low >= 0 else low - margin, high + margin)


def rounded_outwards(low: float, high: float) -> tuple[float, float]:
    def rounded(value: float, size: float, up: bool) -> float:
        places = -math.floor(math.log10(size))
        return round((math.ceil if up else math.floor)(value * 10.0**places) / 10.0**places, places)

    size = min(max((high - low) / 4 or abs(high) or 1.0, 1e-200), 1e200)
    return rounded(low, min(size, low) if low > 1e-200 else size, False), rounded(high, size, True)


def range_notices(rules: Mapping[str, Variable], measured: Mapping[str, Series]) -> list[Notice]:
    """The variables that are far from their training range in some entities, or outside it in most."""
    notices = []
    for name, rule in rules.items():
        if rule.cuts is None or name not in measured or not (series := measured[name].numbers()).size:
            continue
        entities = int(series.is_first.sum())
        is_odd = rule.is_far(series.value)
        count = _mostly(series, is_odd)
        if rule.typical_range and entities >= _FEW_ENTITIES:
            for is_outside in (series.value < rule.typical_range[0], series.value > rule.typical_range[1]):
                if 2 * (shifted := _mostly(series, is_outside)) > entities:
                    is_odd, count = is_outside, shifted
        if count and count >= _NOTABLE_SHARE * entities:
            low, high = rule.typical_range or rule.usual_range
            among = f" in {count:,} of {entities:,} entities" if entities > 1 else ""
            message = (
                f"{name} is about {np.median(series.value[is_odd]):.3g}{among}, but was mostly from "
                f"{spell(low)} to {spell(high)} in training. If it is in another unit, the forecast is wrong."
            )
            notices.append(Notice("out_of_range", message, count))
    return notices


def _mostly(series: Series, rows: np.ndarray) -> int:
    """How many entities have more than half of their rows among these."""
    if not rows.any():
        return 0
    return int((2 * np.bincount(series.entity, rows) > np.bincount(series.entity)).sum())
