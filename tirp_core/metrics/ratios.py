"""What all the measures share."""

import numpy as np
from numpy.typing import ArrayLike


def ratio(numerator: ArrayLike, denominator: ArrayLike, otherwise: float = np.nan) -> np.ndarray:
    """The quotient, or `otherwise` where the denominator is 0."""
    numerator, denominator = np.broadcast_arrays(numerator, denominator)
    return np.divide(numerator, denominator, out=np.full(numerator.shape, otherwise), where=denominator != 0)


def as_arrays(
    labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scores = np.asarray(scores, dtype=np.float64)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, dtype=np.float64)
    return np.asarray(labels, dtype=bool), scores, weights


def percent(probability: float) -> str:
    """A probability that is never rounded to impossible or certain.

    >>> [percent(value) for value in (0, 0.0004, 0.0042, 0.184, 0.999)]
    ['0%', '<0.1%', '0.4%', '18%', '>99%']
    """
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 0.001:
        return "<0.1%"
    if probability >= 0.995:
        return ">99%"
    return f"{probability:.1%}" if probability < 0.0095 else f"{probability:.0%}"
