"""Log-odds, and small logistic regressions."""

import numpy as np
from numpy.typing import ArrayLike

_MOST_ROUNDS, _SETTLED, _LONGEST_MOVE = 40, 1e-3, 3.0
_LEAST_SCALE = 0.01


def expit(log_odds: ArrayLike) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -80, 80)))


def logit(probability: ArrayLike) -> np.ndarray:
    inside = np.clip(probability, 1e-12, 1 - 1e-12)
    return np.log(inside / (1 - inside))


def log_loss(log_odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's negative log-likelihood."""
    return np.logaddexp(0, log_odds) - labels * log_odds


def ridge_logistic(
    terms: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    ridge: ArrayLike,
    prior: ArrayLike = 0.0,
    offset: ArrayLike = 0.0,
) -> np.ndarray:
    """The coefficients of a few `terms`, [term, row], each pulled by its `ridge` towards its `prior`."""
    ridge, prior = (np.broadcast_to(np.asarray(one, np.float64), len(terms)) for one in (ridge, prior))
    found = prior.copy()
    for _ in range(_MOST_ROUNDS):
        probability = expit(found @ terms + offset)
        slope = terms @ (weights * (labels - probability)) - ridge * (found - prior)
        curvature = (terms * (weights * probability * (1 - probability))) @ terms.T + np.diag(ridge + 1e-9)
        move = np.linalg.solve(curvature, slope)
        length = np.abs(move).max()
        # Newton's full step overshoots where the risk is still far off.
        found += move * min(1.0, 1 / max(length / _LONGEST_MOVE, 1e-12)) / (1 + (length > 1))
        if length < _SETTLED:
            break
    return found


def calibration_of(
    log_odds: np.ndarray, labels: np.ndarray, weights: np.ndarray, ridge: float = 1.0
) -> tuple[float, float]:
    """The scale, which is pulled towards 1 and stays positive, and the shift that fit log-odds to labels."""
    centre = np.average(log_odds, weights=weights)
    usual = float(logit(np.average(labels, weights=weights)))
    terms = np.array([log_odds - centre, np.ones(len(labels))])
    scale, level = ridge_logistic(terms, labels, weights, [ridge, 0.01], [1, usual])
    if scale < _LEAST_SCALE:
        scale, level = _LEAST_SCALE, usual
    return float(scale), float(level - scale * centre)
