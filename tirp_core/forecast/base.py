"""The one interface of every forecaster."""

import inspect
import reprlib
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from tirp_core.cohort import (
    EVENT_SYMBOL,
    Cohort,
    Duration,
    Notice,
    Steps,
    TimeGrid,
    add_time,
    fit_grid,
    round_duration,
    scored_steps,
)
from tirp_core.errors import NeedsHorizonError, TirpError
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.metrics.ratios import percent
from tirp_core.progress import Progress, silent

# Without a horizon, the share of steps with an unknown outcome that calls for one.
_MOST_UNKNOWN = 0.2


def before_gap(steps: Steps, gap: float | None) -> np.ndarray:
    """Which steps are not in the unseen stretch before their event."""
    return ~(steps.remaining < (gap or 0))


def catchable(steps: Steps, horizon: float | None, at_moments: bool = False) -> np.ndarray:
    """For each entity, whether it has an event that an alarm is expected to catch.

    It is not, if the record stops over a horizon before the event, or if no chosen moment is that near.
    """
    if at_moments:
        return np.isin(np.arange(len(steps.censored)), steps.entity[steps.labels(horizon)])
    _, end, event = steps.bounds
    return ~np.isnan(event) & ~(add_time(event, -end) > (horizon or np.inf))


def proposed_horizon(steps: Steps, grid: TimeGrid) -> float | None:
    """A round horizon: about a fifth of the usual wait for the event, and enough to reach most events."""
    waits = steps.remaining[steps.offsets[steps.entities]]
    if np.isnan(waits).all():
        return None
    unseen = steps.remaining[steps.last]
    return round_duration(max(np.nanmedian(waits) / 5, np.nanquantile(unseen, 0.75), grid.step), grid.axis)


def as_cohort(data: Cohort) -> Cohort:
    if not isinstance(data, Cohort):
        raise TirpError(
            f"A model takes a cohort, not a {type(data).__name__}. Make one from data frames or files with "
            "read_intervals, read_raw or read_study, as in read_raw(measurements, events=events)."
        )
    return data


class Forecaster(ABC):
    """`fit` on one cohort, then `predict` at the scored steps of any other.

    What fitting learns is kept in attributes that end in an underscore.
    """

    grid_: TimeGrid
    horizon_: float | None
    """The horizon in the data's own unit (seconds, for date-times)."""
    gap_: float | None
    """The stretch before each event that training left unseen."""
    usual_rate_: float
    """The share of training steps with the event within the horizon."""
    notices_: list[Notice]

    def __init__(
        self,
        *,
        horizon: Duration | None = None,
        step: Duration | None = None,
        gap: Duration | None = None,
        seed: int = 0,
    ) -> None:
        self.horizon = horizon
        self.step = step
        self.gap = gap
        self.seed = seed

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments that made it, as scikit-learn's `clone` asks for them."""
        return {name: getattr(self, name) for name in self._parameters()}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self._parameters().keys():
            raise TirpError(
                f"Unknown setting '{min(unknown)}'. Choose from: {', '.join(self._parameters())}."
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = {name: parameter.default for name, parameter in self._parameters().items()}
        changed = (
            f"{name}={reprlib.repr(own)}"
            for name, own in self.get_params().items()
            if own is not defaults[name] and str(own) != str(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    @classmethod
    def _parameters(cls) -> dict[str, inspect.Parameter]:
        """Of its own `__init__` and, where that passes keywords on, of its parents'."""
        found: dict[str, inspect.Parameter] = {}
        for parent in (parent for parent in cls.__mro__ if "__init__" in vars(parent)):
            own = list(inspect.signature(vars(parent)["__init__"]).parameters.values())[1:]
            found = {one.name: one for one in own if one.kind is not one.VAR_KEYWORD} | found
            if not any(one.kind is one.VAR_KEYWORD for one in own):
                break
        return found

    def fit(self, cohort: Cohort, progress: Progress = silent) -> Self:
        """Learn from the cohort. If that fails or is cancelled, the forecaster stays as it was."""
        before, cohort = dict(vars(self)), as_cohort(cohort)
        try:
            self.grid_ = fit_grid(cohort, self.step)
            self.horizon_ = (
                None if self.horizon is None else cohort.axis.duration(self.horizon, "The horizon")
            )
            self.gap_ = None if self.gap is None else cohort.axis.duration(self.gap, "The gap")
            if (self.gap_ or 0) >= (self.horizon_ or np.inf):
                raise TirpError(
                    "The gap before the event must be shorter than the horizon.", "gap", "horizon"
                )
            steps = scored_steps(cohort, self.grid_)
            steps = steps.take(before_gap(steps, self.gap_)) if self.gap_ else steps
            _check_outcomes(cohort, steps, self.grid_, self.horizon_)
            self.usual_rate_ = float(
                np.average(steps.labels(self.horizon_), weights=steps.weights(self.horizon_))
            )
            self.notices_ = _horizon_notices(steps, self.grid_, self.horizon_)
            self._fit(cohort, steps, progress)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def predict(self, cohort: Cohort, progress: Progress = silent) -> pd.DataFrame:
        """A row for each scored step: `SeriesID`, `tc`, `probability`, `time_to_event` and perhaps more."""
        self.check_fitted()
        cohort = as_cohort(cohort)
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


def _check_outcomes(cohort: Cohort, steps: Steps, grid: TimeGrid, horizon: float | None) -> None:
    """Training needs steps that are known to lead to the event, and steps that are known not to."""
    if not cohort.is_case.any():
        named = "" if cohort.event_symbol == EVENT_SYMBOL else f" ({cohort.event_name})"
        raise TirpError(
            f"No training entity has the event{named}. Name the event, or give a table of outcomes.",
            "event",
            "events",
        )
    if np.isnan(steps.remaining).all():
        raise TirpError("No case has a scored step before its event. Try a shorter step.", "step")
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    if horizon and not labels.any():
        late = _late_events(steps, grid, horizon)
        raise TirpError(late.message, *late.settings)
    if not weights[labels].any():
        raise TirpError(
            "Nearly everyone is censored before the horizon has passed, so the risk within it cannot be "
            "learnt. Set a shorter horizon.",
            "horizon",
        )
    is_known = weights > 0 if horizon else ~steps.censored[steps.entity]
    if not is_known[~labels].any():
        proposal = grid.axis.setting(proposed_horizon(steps, grid) or grid.step)
        known = "Censored steps aside, every" if steps.censored.any() else "Every"
        within = " within the horizon" if horizon else ""
        raise NeedsHorizonError(
            f"{known} training step leads to the event{within}, so there is nothing to tell apart. "
            f"Set a horizon, such as {proposal}.",
            proposal,
        )


def _horizon_notices(steps: Steps, grid: TimeGrid, horizon: float | None) -> list[Notice]:
    if horizon:
        late = _late_events(steps, grid, horizon)
        return [late] if late.count else []
    unknown = float(np.mean(steps.weights(None) == 0))
    if unknown <= _MOST_UNKNOWN:
        return []
    proposal = grid.axis.setting(proposed_horizon(steps, grid) or grid.step)
    message = (
        f"Without a horizon, follow-up ends too soon to know the outcome of {percent(unknown)} of the "
        f"training steps, so little can be learnt. Set a horizon, such as {proposal}."
    )
    return [Notice("open_ended", message, 0, ("horizon",))]


def _late_events(steps: Steps, grid: TimeGrid, horizon: float) -> Notice:
    """Counts the events that no scored step has within the horizon."""
    last, words = steps.remaining[steps.last], grid.axis.in_words
    late, cases = int((last > horizon).sum()), int((last > 0).sum())
    message = f"{late:,} of {cases:,} events fall more than {words(horizon)} after their last scored step."
    if horizon < grid.step:
        message += f" Steps are {words(grid.step)} apart: set a shorter step or a longer horizon."
        return Notice("late_events", message, late, ("step", "horizon"))
    if 2 * late > cases:
        message += (
            f" Set a longer horizon (half are within {words(np.nanmedian(last))}), or say "
            "until when each entity was watched, so that all of follow-up is scored."
        )
    return Notice("late_events", message, late, ("horizon",))
