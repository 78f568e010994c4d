"""The one interface of every forecaster."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Duration, Notice, Steps, TimeGrid, fit_grid, round_duration, scored_steps
from tirp_core.errors import NeedsHorizonError, TirpError
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.progress import Progress, silent


class Forecaster(ABC):
    """`fit` on one cohort, then `predict` at the scored steps of any other.

    What fitting learns is kept in attributes that end in an underscore.
    """

    grid_: TimeGrid
    horizon_: float | None
    """The horizon in the data's own unit (seconds, for date-times)."""
    usual_rate_: float
    """The share of training steps with the event within the horizon."""
    notices_: list[Notice]

    def __init__(
        self, *, horizon: Duration | None = None, step: Duration | None = None, seed: int = 0
    ) -> None:
        self.horizon = horizon
        self.step = step
        self.seed = seed

    def fit(self, cohort: Cohort, progress: Progress = silent) -> Self:
        """Learn from the cohort. If that fails or is cancelled, the forecaster stays as it was."""
        before = dict(vars(self))
        try:
            self.grid_ = fit_grid(cohort, self.step)
            self.horizon_ = (
                None if self.horizon is None else cohort.axis.duration(self.horizon, "The horizon")
            )
            self.notices_ = []
            steps = scored_steps(cohort, self.grid_)
            self._check_outcomes(cohort, steps)
            self._fit(cohort, steps, progress)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def predict(self, cohort: Cohort, progress: Progress = silent) -> pd.DataFrame:
        """A row for each scored step: `SeriesID`, `tc`, `probability`, `time_to_event` and perhaps more."""
        self.check_fitted()
        steps = scored_steps(cohort, self.grid_)
        return forecast_table(cohort, steps, *self._predict(cohort, steps, progress))

    @abstractmethod
    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None: ...

    @abstractmethod
    def _predict(
        self, cohort: Cohort, steps: Steps, progress: Progress
    ) -> tuple[dict[str, np.ndarray], ForecastInfo]:
        """The forecast table's columns, with durations in the data's own unit, and how to judge them."""

    def check_fitted(self) -> None:
        if not hasattr(self, "grid_"):
            raise TirpError("The model is not trained yet: call fit first.")

    def _check_outcomes(self, cohort: Cohort, steps: Steps) -> None:
        if not cohort.is_case.any():
            raise TirpError(
                f"No training entity has the event (symbol {cohort.event_symbol}). "
                "Name the event's symbol, or give an events table.",
                "event",
                "events",
            )
        remaining = steps.remaining[~np.isnan(steps.remaining)]
        if not len(remaining):
            raise TirpError("No case has a scored step before its event. Try a shorter step.", "step")
        axis, horizon = cohort.axis, self.horizon_
        labels, weights = steps.labels(horizon), steps.weights(horizon)
        if labels.any() and not weights[labels].any():
            raise TirpError(
                "Nearly everyone is censored before the horizon has passed, so the risk within it cannot be "
                "learnt. Set a shorter horizon.",
                "horizon",
            )
        self.usual_rate_ = float(weights[labels].sum() / weights.sum()) if labels.any() else 0.0
        if labels.any() and not weights[~labels].any():
            proposal = round_duration(max(np.quantile(remaining, 0.15), remaining.min()), axis)
            known = "Censored steps aside, every" if steps.censored.any() else "Every"
            raise NeedsHorizonError(
                f"{known} training step leads to the event{' within the horizon' * bool(horizon)}, so there "
                f"is nothing to tell apart. Set a horizon, such as {axis.setting(proposal)}.",
                axis.setting(proposal),
            )
        if horizon is None:
            return
        last = steps.remaining[steps.last]
        late, cases = int((last > horizon).sum()), int((last > 0).sum())
        span = axis.in_words(horizon)
        message = f"{late:,} of {cases:,} events fall more than {span} after their last scored step."
        if horizon < self.grid_.step:
            message += (
                f" Steps are {axis.in_words(self.grid_.step)} apart: set a shorter step or a longer horizon."
            )
        elif 2 * late > cases:
            message += (
                f" Set a longer horizon (half are within {axis.in_words(np.nanmedian(last))}), or add an "
                "EndTime for every entity to the events table, so that all of follow-up is scored."
            )
        helping = ("step", "horizon") if horizon < self.grid_.step else ("horizon",)
        if late == cases:
            raise TirpError(message, *helping)
        if late:
            self.notices_.append(Notice("late_events", message, late, helping))
