"""Results at the limit of what an assay can measure, such as <0.1."""

import re
from collections.abc import Iterable

import numpy as np

_BOUNDED = re.compile(r"([<>])(=?)(-?[0-9]{1,20}(?:\.([0-9]+))?)")


def limits_of(texts: Iterable[str]) -> np.ndarray:
    """The number that each text stands for, or NaN. A strict limit is passed by half of its last digit."""
    return np.array(
        [_number(*match.groups("")) if (match := _BOUNDED.fullmatch(text)) else np.nan for text in texts]
    )


def _number(side: str, or_equal: str, limit: str, decimals: str) -> float:
    beyond = 0 if or_equal else 0.5 * 10.0 ** -len(decimals)
    return round(float(limit) + (beyond if side == ">" else -beyond), len(decimals) + 1)
