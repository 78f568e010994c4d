"""Folds and hold-outs that keep each group whole and share the cases out evenly."""

import numpy as np
import pandas as pd

from tirp_core.cohort.attributes import attributes, entity_values
from tirp_core.cohort.cohort import Cohort
from tirp_core.cohort.grid import fit_grid, record_bounds
from tirp_core.cohort.names import canonical_id
from tirp_core.errors import TirpError

BY_TIME = "time"


def assign_folds(cohort: Cohort, folds: int, seed: int = 0) -> np.ndarray:
    """Each entity's fold."""
    return _dealing_order(cohort, seed) % folds


def hold_out(
    cohort: Cohort, share: float = 0.3, seed: int = 0, *, by: str | None = None
) -> tuple[Cohort, Cohort]:
    """A training cohort, and a test cohort with about `share` of the groups.

    Parameters
    ----------
    cohort : the entities to divide. A group is never divided.
    share : how much to hold out.
    seed : for the random choice.
    by : in place of a random choice, "time" holds out the records that began last. An attribute such as
        "Site" holds out its last values, each whole, and "Site=B" that one value.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> [len(part) for part in hold_out(demo_cohort(), 0.25)]
    [300, 100]
    """
    if by is None:
        place = _dealing_order(cohort, seed)
        is_test = np.floor((place + 1) * share) > np.floor(place * share)
    else:
        is_test = _chosen_by(cohort, by, share)
        is_test = np.isin(cohort.groups, cohort.groups[is_test])
    if is_test.all() or not is_test.any():
        how = f"{share:.0%} of {len(cohort):,} entities" if by is None else f"by {by}"
        raise TirpError(f"Holding out {how} leaves one side empty.", "held_out" if by is None else "split_by")
    return cohort.take(~is_test), cohort.take(is_test)


def _chosen_by(cohort: Cohort, by: str, share: float) -> np.ndarray:
    name, is_given, value = (by, "", "") if by in attributes(cohort) else by.partition("=")
    if by == BY_TIME:
        values = (
            pd.Series(record_bounds(cohort, fit_grid(cohort)).start).groupby(cohort.groups).transform("min")
        )
        if not cohort.axis.dated and 2 * values.value_counts().max() > len(values):
            raise TirpError("Most records begin at the same time, so they cannot be split by it.", "split_by")
    else:
        values = entity_values(cohort, name.strip())
    if is_given:
        return (values.astype(object).map(canonical_id) == canonical_id(value)).to_numpy()
    rank = pd.factorize(values, sort=True)[0]
    share_above = 1 - np.cumsum(np.bincount(rank[rank >= 0], minlength=1)) / max((rank >= 0).sum(), 1)
    return rank > np.abs(share_above[:-1] - share).argmin() if len(share_above) > 1 else rank > 0


def _dealing_order(cohort: Cohort, seed: int) -> np.ndarray:
    """The place of each entity's group when groups are shuffled and those with most cases come first."""
    cases = np.bincount(cohort.groups, cohort.is_case)
    order = np.lexsort((np.random.default_rng(seed).random(len(cases)), -cases))
    return np.argsort(order)[cohort.groups]
