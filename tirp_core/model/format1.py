"""The learned forecast of format 1 files: no card and no curve, and a column for each pattern.

It is no longer trained. Such files open, forecast, explain and save as they did.
"""

from dataclasses import dataclass

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.evidence.base import Packed
from tirp_core.evidence.table import Evidence
from tirp_core.trees.additive import Additive


@dataclass(frozen=True, eq=False)
class Format1Model:
    evidence: Evidence
    risk: Additive
    log_time: Additive
    without_patterns: Additive
    time_errors: tuple[float, float, float]
    """What is added to the logarithm of the time for its low end, its middle and its high end."""

    def table(self, packed: Packed, steps: Steps, strongest: np.ndarray) -> np.ndarray:
        """What its models read, given each pattern's best probability as [step, pattern]."""
        return np.hstack([self.evidence.at(packed, steps), np.sqrt(strongest)])

    def scores(self, table: np.ndarray) -> dict[str, np.ndarray]:
        """Probabilities are still log-odds here."""
        low, middle, high = np.exp(self.log_time.predict(table) + np.array(self.time_errors)[:, None])
        return {
            "probability": self.risk.predict(table),
            "time_to_event": middle,
            "time_low": low,
            "time_high": high,
            "intervals_probability": self.without_patterns.predict(table),
        }
