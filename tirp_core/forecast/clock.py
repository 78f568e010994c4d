"""The forecast that knows only how long the record has run. Every other forecast must beat it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.metrics.odds import logit

_MOST_KNOTS = 20
_CASES_A_KNOT = 10


@dataclass
class ClockModel:
    """The event's rate, and the median time to it, at some elapsed times, joined by straight lines."""

    knots: np.ndarray = field(default_factory=lambda: np.zeros(1))
    rates: np.ndarray = field(default_factory=lambda: np.zeros(1))
    times: np.ndarray = field(default_factory=lambda: np.ones(1))

    def fit(self, steps: Steps, horizon: float | None) -> Self:
        labels, weights, is_case = steps.labels(horizon), steps.weights(horizon), steps.labels(None)
        if not weights[labels].any():
            return self
        # Bands hold equal shares of the positive steps, and of all steps, so that neither end is coarse.
        bands = np.clip(len(np.unique(steps.entity[labels])) // _CASES_A_KNOT, 2, _MOST_KNOTS)
        shares = np.linspace(0, 1, bands // 2 + 2)[1:-1]
        edges = np.unique([np.quantile(times, shares) for times in (steps.elapsed[labels], steps.elapsed)])
        band = np.unique(np.searchsorted(edges, steps.elapsed), return_inverse=True)[1]
        self.knots = np.bincount(band, steps.elapsed) / np.bincount(band)
        usual = np.average(labels, weights=weights)
        self.rates = (np.bincount(band, labels * weights) + 1) / (np.bincount(band, weights) + 1 / usual)
        case_weights = steps.weights(None)[is_case]
        remaining, case_band = steps.remaining[is_case], band[is_case]
        seen = np.unique(case_band)
        medians = [
            np.quantile(remaining[own], 0.5, weights=case_weights[own], method="inverted_cdf")
            for own in (case_band == index for index in seen)
        ]
        self.times = np.interp(self.knots, self.knots[seen], medians)
        return self

    def predict(self, elapsed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability and the time to the event."""
        return np.interp(elapsed, self.knots, self.rates), np.interp(elapsed, self.knots, self.times)

    def columns(self, elapsed: np.ndarray) -> dict[str, np.ndarray]:
        """The same, as they stand beside another model's forecast."""
        probability, time = self.predict(elapsed)
        return {"clock_probability": probability, "clock_time_to_event": time}

    def log_odds(self, elapsed: np.ndarray) -> np.ndarray:
        return logit(np.interp(elapsed, self.knots, self.rates))
