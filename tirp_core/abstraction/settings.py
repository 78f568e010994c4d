"""What the user may choose about abstraction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tirp_core.abstraction.cuts import METHODS, MOST_STATES
from tirp_core.errors import TirpError


@dataclass(eq=False)
class AbstractionSettings:
    method: str = "tails"
    """How cut points are found: one of `METHODS`."""
    states: int | None = None
    """States a variable, from 2 to 9. None gives 3, 5 or 7, by how many values there are."""
    cut_points: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The user's own thresholds for some variables."""
    trend: bool = True
    """Add falling, steady and rising for the variables that are measured repeatedly."""
    stale_after: Mapping[str, float | str] = field(default_factory=dict)
    """The user's own staleness limits for some variables."""
    smoothing: int | None = None
    """The span of the trailing mean, in measurements. None smooths only as the budget demands."""
    hysteresis: float | None = None
    """The margin around cut points, in standard deviations. None adds it only as the budget demands."""
    budget: int = 600
    """The most state intervals that an average training entity may have."""
    max_variables: int = 100
    allow: Sequence[str] = ()
    """Inputs that are used even though they seem to give away the outcome."""

    def check(self) -> None:
        if self.method not in METHODS:
            raise TirpError(f"The abstraction method is one of {', '.join(METHODS)}, not '{self.method}'.")
        if self.states is not None and self.states not in range(2, MOST_STATES + 1):
            raise TirpError(f"A variable has 2 to {MOST_STATES} states, not {self.states}.")
        for variable, cuts in self.cut_points.items():
            if not 0 < len(set(cuts)) < MOST_STATES or not all(map(math.isfinite, cuts)):
                raise TirpError(f"{variable} needs 1 to {MOST_STATES - 1} cut points, all finite numbers.")
        if self.smoothing is not None and self.smoothing not in range(1, 10_001):
            raise TirpError(f"Smoothing is over 1 to 10,000 measurements, not {self.smoothing}.")
        if self.hysteresis is not None and not 0 <= self.hysteresis <= 10:
            raise TirpError(f"Hysteresis is from 0 to 10 standard deviations, not {self.hysteresis}.")
        if self.budget < 1 or self.max_variables < 1:
            raise TirpError("The interval budget and the number of variables must be at least 1.")
