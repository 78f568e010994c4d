"""Forecasts of every entity by a model that has not seen it, for studies too small to hold a part out."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, assign_folds, fit_grid
from tirp_core.errors import TirpError
from tirp_core.forecast import Forecaster
from tirp_core.forecast.table import forecast_notices
from tirp_core.progress import Progress, part, silent

FOLDS = 5
GIVEN_PATTERNS = Notice(
    "optimistic",
    "The patterns were given. If they were mined from these entities, the figures are optimistic.",
)


def cross_validate(
    cohort: Cohort, model: Forecaster, folds: int = FOLDS, *, progress: Progress = silent, **asked: Any
) -> pd.DataFrame:
    """Train the whole pipeline anew for each fold, and forecast that fold. `evaluate` judges the result.

    Abstraction, mining, the scorecard, calibration and the threshold all see the other folds only.

    Parameters
    ----------
    cohort : all the entities, as they were read. Folds keep groups whole.
    model : gives the settings, and is not changed.
    folds : how many.
    progress : called with a stage and the share done.
    **asked : passed on to `predict`, such as `within` and `at`.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> from tirp_core.baselines import ClockForecaster
    >>> forecast = cross_validate(demo_cohort(), ClockForecaster(horizon=8), folds=3)
    >>> forecast["fold"].unique().tolist()
    [1, 2, 3]
    """
    fold_of, tables = checked_folds(cohort, folds, model.seed), []
    # Each fold would otherwise choose its own step, and its steps could not be pooled with the others'.
    model, grid = copy(model), fit_grid(cohort, model.step)
    model.step = grid.axis.setting(grid.step)
    for fold in range(folds):
        report = part(progress, fold / folds, (fold + 1) / folds)
        try:
            fitted = copy(model).fit(cohort.take(fold_of != fold), report)
        except TirpError as error:
            raise TirpError(f"Without fold {fold + 1}: {error}", *error.settings) from None
        tables.append(fitted.predict(cohort.take(fold_of == fold), **asked).assign(fold=fold + 1))
    forecast = pd.concat(tables, ignore_index=True)
    notices = _pooled([notice for table in tables for notice in forecast_notices(table)])
    if getattr(model, "patterns", None) is not None:
        notices.append(GIVEN_PATTERNS)
    forecast.attrs["notices"] = notices
    return forecast.assign(model_tick=forecast["model_tick"].min())


def checked_folds(cohort: Cohort, folds: int, seed: int) -> np.ndarray:
    """Each entity's fold, if every fold can have an event."""
    case_groups = len(np.unique(cohort.groups[cohort.is_case]))
    if not 2 <= folds <= case_groups:
        raise TirpError(
            f"There must be from 2 folds to one for each case or group of cases ({case_groups:,}).", "folds"
        )
    return assign_folds(cohort, folds, seed)


def _pooled(notices: list[Notice]) -> list[Notice]:
    """One notice of each kind: the first fold's that has it."""
    first: dict[str, Notice] = {}
    for notice in notices:
        first.setdefault(notice.kind, notice._replace(message=f"In one fold: {notice.message}"))
    return list(first.values())
