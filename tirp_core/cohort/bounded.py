"""Results at the limit of what an assay can measure, such as <0.1."""

import re
from collections.abc import Iterable

import numpy as np

_BOUNDED = re.compile(r"[<>]=?(-?[0-9]{1,20}(\.[0-9]+)?)")


def limits_of(texts: Iterable[str]) -> np.ndarray:
    """The limit that each text names, or NaN."""
    return np.array([float(match[1]) if (match := _BOUNDED.fullmatch(text)) else np.nan for text in texts])
