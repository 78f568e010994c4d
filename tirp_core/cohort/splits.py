"""Folds and hold-outs that keep each group whole and share the cases out evenly."""

import numpy as np

from tirp_core.cohort.cohort import Cohort
from tirp_core.errors import TirpError


def assign_folds(cohort: Cohort, folds: int, seed: int = 0) -> np.ndarray:
    """Each entity's fold."""
    return _dealing_order(cohort, seed) % folds


def hold_out(cohort: Cohort, share: float = 0.3, seed: int = 0) -> tuple[Cohort, Cohort]:
    """A training cohort, and a test cohort with about `share` of the groups."""
    place = _dealing_order(cohort, seed)
    is_test = np.floor((place + 1) * share) > np.floor(place * share)
    if is_test.all() or not is_test.any():
        raise TirpError(f"Holding out {share:.0%} of {len(cohort):,} entities leaves one side empty.")
    return cohort.take(~is_test), cohort.take(is_test)


def _dealing_order(cohort: Cohort, seed: int) -> np.ndarray:
    """The place of each entity's group when groups are shuffled and those with most cases come first."""
    cases = np.bincount(cohort.groups, cohort.is_case)
    order = np.lexsort((np.random.default_rng(seed).random(len(cases)), -cases))
    return np.argsort(order)[cohort.groups]
