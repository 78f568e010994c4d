"""Training and running each of several models, and putting any forecast on the same steps."""

import logging
import time
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tirp_core.baselines import BASELINES
from tirp_core.cohort import Cohort, Notice, Steps, TimeGrid, counted
from tirp_core.errors import TirpError
from tirp_core.evaluation.judged_rows import check_table, latest_rows
from tirp_core.forecast import Forecaster
from tirp_core.forecast.table import forecast_arrays, forecast_notices
from tirp_core.model import EventPredictor
from tirp_core.progress import Progress, part

OURS = "tirp"
_KEPT = ("probability", "probability_low", "probability_high", "time_to_event", "time_low", "time_high")


@dataclass(frozen=True, eq=False)
class Run:
    """One model's forecast table for the test cohort, or the reason why there is none."""

    forecast: pd.DataFrame | None = None
    seconds: float = np.nan
    """How long training took; NaN if it was done elsewhere."""
    error: str = ""
    notices: list[Notice] = field(default_factory=list)
    model: Forecaster | None = None


def baselines_like(ours: EventPredictor, names: Iterable[str] | None = None) -> dict[str, Forecaster]:
    """Untrained comparison models with the horizon, step, abstraction and seed of ours."""
    names = list(BASELINES if names is None else names)
    if unknown := [name for name in names if name not in BASELINES]:
        raise TirpError(f"There is no comparison model '{unknown[0]}'. Choose from {', '.join(BASELINES)}.")
    return set_like(
        ours, {name: BASELINES[name](abstraction=ours.abstraction, seed=ours.seed) for name in names}
    )


def set_like(ours: EventPredictor, others: Mapping[str, Forecaster]) -> dict[str, Forecaster]:
    """Copies of the others that take the horizon, step and gap of ours, unless they have their own."""
    copies = {name: copy(model) for name, model in others.items()}
    for model in copies.values():
        model.horizon = ours.horizon if model.horizon is None else model.horizon
        model.step = ours.step if model.step is None else model.step
        model.gap = ours.gap if model.gap is None else model.gap
    return copies


def run_models(
    models: Mapping[str, Forecaster], train: Cohort | None, test: Cohort, progress: Progress
) -> dict[str, Run]:
    """Train a copy of each model and forecast with it. Without `train`, the models are used as they are."""
    return {
        name: _run(name, model, train, test, part(progress, place / len(models), (place + 1) / len(models)))
        for place, (name, model) in enumerate(models.items())
    }


def _run(name: str, model: Forecaster, train: Cohort | None, test: Cohort, progress: Progress) -> Run:
    interruptions: list[Exception] = []

    def report(stage: str, done: float) -> None:
        try:
            progress(f"{name}: {stage}", done)
        except Exception as interruption:
            interruptions.append(interruption)
            raise

    try:
        report("Starting", 0.0)
        began, seconds = time.perf_counter(), np.nan
        if train is not None:
            model = copy(model).fit(train, part(report, 0, 0.9))
            seconds = time.perf_counter() - began
        forecast = model.predict(test, part(report, 0.9, 1))
    except Exception as error:
        # A callback that raises cancels the whole comparison.
        if interruptions:
            raise
        if isinstance(error, TirpError):
            return Run(error=str(error))
        logging.getLogger(__name__).debug("%s failed", name, exc_info=True)
        return Run(error=f"{type(error).__name__}: {error}")
    return Run(forecast, seconds, notices=[*model.notices_, *forecast_notices(forecast)], model=model)


def on_steps(
    name: str, forecast: pd.DataFrame, cohort: Cohort, grid: TimeGrid, steps: Steps
) -> tuple[dict[str, np.ndarray], list[Notice]]:
    """The forecast's columns at these steps. A step without a row takes the entity's latest earlier one.

    Scoring only the rows given would reward a method for leaving out the hard steps.
    """
    check_table(forecast)
    own, columns = forecast_arrays(forecast, cohort, grid)
    row = latest_rows(own.entity, own.tc, steps, inclusive=True)
    is_known = row >= 0
    if not is_known.any():
        raise TirpError("The forecast has no row at or before any scored step.")
    is_exact = is_known & (own.tc[row] == steps.tc)
    aligned = {
        column: np.where(is_exact, values[row], np.nan)
        for column, values in columns.items()
        if column in _KEPT
    }
    aligned["probability"] = np.where(is_known, columns["probability"][row], 0.0)
    of_all = f"of the {len(steps):,} scored steps"
    return aligned, [
        *counted(
            "carried", (is_known & ~is_exact).sum(), f"{{}} {of_all} take {name}'s latest earlier forecast."
        ),
        *counted(
            "unforecast",
            (~is_known).sum(),
            f"{{}} {of_all} have no forecast yet from {name}, and count as 0.",
        ),
    ]
