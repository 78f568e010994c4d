"""Durations in bins that widen as they grow, so that every model is a small look-up table."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tirp_core.parallel import kernel

MOST_STEPS = 1_000_000
_BINS = 24


@dataclass(frozen=True)
class DurationBins:
    step: float
    longest: int
    """In steps. Anything longer falls in the last bin."""

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def edges(self) -> np.ndarray:
        """Bin `b` holds the durations above `edges[b]` steps, up to `edges[b + 1]`."""
        return np.append(0, np.unique(np.rint(np.geomspace(1, self.longest, _BINS)).astype(np.int64)))

    @cached_property
    def centres(self) -> np.ndarray:
        """A typical duration of each bin, in steps."""
        return np.sqrt((self.edges[:-1] + 1) * self.edges[1:])

    @cached_property
    def lookup(self) -> np.ndarray:
        """The bin of each whole number of steps."""
        return np.searchsorted(self.edges[1:], np.arange(self.longest + 1)).astype(np.uint8)

    def of(self, durations: np.ndarray) -> np.ndarray:
        return _bins_of(durations, 1 / self.step, self.lookup)


@kernel
def bin_of(duration: float, per_step: float, lookup: np.ndarray) -> int:
    return lookup[math.ceil(min(duration * per_step - 1e-6, len(lookup) - 1.0))]


@kernel
def _bins_of(durations: np.ndarray, per_step: float, lookup: np.ndarray) -> np.ndarray:
    found = np.empty(len(durations), np.uint8)
    for row, duration in enumerate(durations):
        found[row] = bin_of(duration, per_step, lookup)
    return found
