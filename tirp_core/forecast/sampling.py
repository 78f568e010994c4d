"""A bounded, weighted sample of training steps."""

import numpy as np

from tirp_core.cohort import Steps


def sample_steps(
    steps: Steps, horizon: float | None, rows: int, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """About `rows` positions in order, and weights that undo both the sampling and censoring.

    The rarer outcome gets up to half of the rows. Neighbouring steps say nearly the same, so the sample is
    evenly spaced.
    """
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    rng = np.random.default_rng(seed)
    rarer, commoner = sorted((np.flatnonzero((labels == label) & (weights > 0)) for label in (1, 0)), key=len)
    chosen = []
    for known, room in ((rarer, rows // 2), (commoner, rows - min(len(rarer), rows // 2))):
        count = min(len(known), room)
        spacing = len(known) / max(count, 1)
        chosen.append(known[((np.arange(count) + rng.random(count)) * spacing).astype(np.int64)])
        weights[known] *= spacing
    positions = np.sort(np.concatenate(chosen))
    return positions, weights[positions]
