"""What the comparison models share."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from tirp_core.abstraction import Abstraction, find_giveaways
from tirp_core.cohort import Cohort, Duration, Notice, Steps, assign_folds
from tirp_core.forecast.base import Forecaster
from tirp_core.forecast.table import ForecastInfo
from tirp_core.progress import Progress

_VALIDATION_FOLDS = 5


class Baseline(Forecaster):
    """A comparison model. Of `abstraction`, those that read raw values use only `allow`."""

    def __init__(
        self,
        *,
        horizon: Duration | None = None,
        step: Duration | None = None,
        gap: Duration | None = None,
        abstraction: Abstraction | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(horizon=horizon, step=step, gap=gap, seed=seed)
        self.abstraction = abstraction

    def _predict(
        self, cohort: Cohort, steps: Steps, progress: Progress
    ) -> tuple[dict[str, np.ndarray], ForecastInfo]:
        unknown = dict.fromkeys(["probability", "time_to_event"], np.full(len(steps), np.nan))
        known = self._forecast(cohort, steps, progress) if len(steps) else {}
        return unknown | known, ForecastInfo(self.grid_, self.horizon_, gap=self.gap_)

    @abstractmethod
    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        """The probability at each of one or more steps, and whatever else the method gives."""

    def _without_giveaways(self, cohort: Cohort) -> Cohort:
        allowed = (self.abstraction or Abstraction()).allow
        found = {name: why for name, why in find_giveaways(cohort, self.grid_).items() if name not in allowed}
        self.notices_ += [Notice("giveaway", f"{name} is left out: {why}.") for name, why in found.items()]
        if not found:
            return cohort
        intervals, measurements = cohort.intervals, cohort.measurements
        return replace(
            cohort,
            intervals=intervals[~intervals["symbol"].isin(found)],
            measurements=measurements[~measurements["variable"].isin(found)],
        )

    def _held_out(self, cohort: Cohort, entity: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The rows of a fifth of the groups, to validate on. None, if a side would lack an outcome."""
        held = assign_folds(cohort, _VALIDATION_FOLDS, self.seed)[entity] == 0
        return held & all(len(np.unique(labels[side])) == 2 for side in (held, ~held))


class SymbolBaseline(Baseline):
    """A comparison model that reads symbols, and so abstracts raw data first."""

    def _fit_symbols(self, cohort: Cohort) -> Cohort:
        self.abstraction_ = deepcopy(self.abstraction or Abstraction()).fit(cohort, self.grid_, self.horizon_)
        self.notices_ += self.abstraction_.notices_
        return self.abstraction_.transform(cohort)


@contextmanager
def one_thread() -> Iterator[None]:
    """Small matrices gain little from more threads, and become many times slower when cores are busy."""
    with threadpool_limits(1):
        yield


def whole_entities(steps: Steps, rows: int) -> list[Steps]:
    """The steps in pieces of about `rows`, never splitting an entity."""
    cuts = np.unique([*steps.offsets[steps.entity[::rows]], len(steps)])
    return [steps.take(slice(first, stop)) for first, stop in pairwise(cuts)]
