"""Lines that the outcomes show outright: relations in time, which the evidence model cannot see, and any
line where that model is not trusted.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tirp_core.metrics.odds import expit, ridge_logistic
from tirp_core.model.training.examples import Examples
from tirp_core.model.training.training_set import FITS
from tirp_core.scorecard import Line

_MOST_LINES = 5
# Of a thousand idle candidates, one passes this about once in thirty times.
_STANDARD_ERRORS = 4.0
_A_FURTHER_SIGN, _LEAST_GAIN = 0.8, 4.0
RIDGE = 0.3
"""In cases, on each effect that is fitted to the outcomes."""


def significant_lines(
    candidates: Sequence[Sequence[Line]],
    holds: Mapping[Line, np.ndarray],
    examples: Examples,
    bands: np.ndarray,
    offset: np.ndarray,
) -> list[list[Line]]:
    """For each fold left out, and for none, those of its `candidates` that add to the clock and `offset`."""
    steps_held = {line: np.flatnonzero(holds[line]).astype(np.int32) for line in set().union(*candidates)}

    def without(fold: int) -> list[Line]:
        weights = examples.weights * (examples.fold != fold)
        left = list(candidates[fold])
        found: list[Line] = []
        while left and len(found) < _MOST_LINES and weights[examples.labels].any():
            terms = np.vstack([np.ones(len(examples)), bands, *(holds[line] for line in found)])
            effects = ridge_logistic(terms, examples.labels, weights, RIDGE, offset=offset)
            probability = expit(effects @ terms + offset)
            errors, spread = (
                weights * (examples.labels - probability),
                weights * probability * (1 - probability),
            )
            of_groups = np.bincount(examples.group, errors)
            gains = [
                _gain(steps_held[line], errors, spread, examples.group, of_groups)
                * _A_FURTHER_SIGN ** len(line.signs)
                for line in left
            ]
            if max(gains) < _LEAST_GAIN:
                break
            found.append(left[int(np.argmax(gains))])
            # Other windows and stages of the same signs would only restate it.
            left = [line for line in left if set(line.signs) != set(found[-1].signs)]
        return found

    return [without(fold) for fold in FITS]


def _gain(
    held: np.ndarray, errors: np.ndarray, spread: np.ndarray, group: np.ndarray, of_groups: np.ndarray
) -> float:
    """What a line would add to the likelihood; 0 unless that is sure, with each group as one observation."""
    own_spread = spread[held].sum()
    share = own_spread / spread.sum()
    scores = np.bincount(group[held], errors[held], len(of_groups)) - share * of_groups
    score = scores.sum()
    if score**2 <= _STANDARD_ERRORS**2 * (scores @ scores):
        return 0.0
    return float(score**2 / (own_spread * (1 - share) + RIDGE))
