"""Checking a forecast table and the settings, and filling in what a foreign table lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Duration, Notice, Steps, counted, fit_grid, scored_steps
from tirp_core.cohort.time import SECONDS
from tirp_core.errors import TirpError
from tirp_core.evaluation.bootstrap import RESAMPLES, Bootstrap
from tirp_core.evaluation.figures import Evaluation
from tirp_core.evaluation.guards import group_overlap, outcome_notices
from tirp_core.evaluation.papers import TAUS, W_STEPS
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.table import ForecastInfo, forecast_arrays, forecast_info
from tirp_core.metrics import best_threshold

WHOLE_RECORD = "none"
_SILENT_STEPS = 10
_ROUNDING = 1e-9


def evaluate(
    forecast: pd.DataFrame,
    cohort: Cohort,
    *,
    horizon: Duration | None = None,
    tau: int | Sequence[int] | None = None,
    w: Duration | Sequence[Duration] | None = None,
    threshold: float | None = None,
    silence: Duration | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    train: Cohort | Iterable[object] | None = None,
    reference: bool = False,
) -> Evaluation:
    """Judge a table of `SeriesID`, `tc`, `probability` and perhaps `time_to_event` by the cohort's outcomes.

    `horizon` and `threshold` default to the model's, and `silence` to the horizon. `tau` and `w` are one
    value or several. With `resamples=0` there are no intervals. `train`, the training cohort or its groups,
    is checked for shared groups. `reference` runs the papers' protocol as their code does.
    """
    _check(forecast, threshold)
    axis = cohort.axis
    stated = forecast_info(forecast, cohort)
    if stated is None and horizon is None and not reference:
        raise TirpError(
            "The forecast has no column horizon, so it does not say how far ahead it looks. Give the "
            f"horizon, or '{WHOLE_RECORD}' for an event at any later time.",
            "horizon",
        )
    info = stated or ForecastInfo(fit_grid(cohort), None)
    if horizon in (WHOLE_RECORD, np.inf):
        span = None
    else:
        span = info.horizon if horizon is None else axis.duration(horizon, "The horizon")
    notices = [*info.notices, *([] if train is None else group_overlap(cohort, train))]
    rows, columns = forecast_arrays(forecast, cohort, info.grid)
    if stated and span != info.horizon:
        message = (
            "The model was trained for another horizon, so its forecast is judged as a score, not as a risk."
        )
        notices.append(Notice("other_horizon", message))
        info = replace(info, calibrated=False)
        columns.pop("clock_probability", None)

    start, end, event = (times[rows.entity] for times in rows.bounds)
    is_scored = (start < rows.tc) & (rows.tc <= end) & ~(rows.tc >= event)
    if not is_scored.any():
        raise TirpError("No row of the forecast lies within its entity's record and before its event.")
    steps = rows.take(is_scored)
    notices += _coverage(rows, steps, scored_steps(cohort, info.grid)) + outcome_notices(steps, span)
    notices += _fill_in(columns, rows, steps, span)
    threshold = info.threshold if threshold is None else threshold
    if threshold is None:
        threshold = best_threshold(steps.labels(span), columns["probability"][is_scored], steps.weights(span))
        message = (
            "No alarm threshold was given. It was chosen on these data, so the alarm figures are optimistic."
        )
        notices.append(Notice("threshold_chosen", message))

    unit = str(forecast.get("time_unit", pd.Series(["hour"])).iloc[0]).removesuffix("s") if axis.dated else ""
    return Evaluation(
        cohort=cohort,
        steps=steps,
        columns={name: values[is_scored] for name, values in columns.items()},
        reference_rows=(rows, columns) if reference else None,
        horizon=span,
        threshold=float(threshold),
        silence=(span or _SILENT_STEPS * info.grid.step)
        if silence is None
        else axis.duration(silence, "The silence"),
        taus=_taus(tau),
        ws=[axis.duration(value, "w") for value in _several(w)] or [k * info.grid.step for k in W_STEPS],
        calibrated=info.calibrated,
        unit=f"{unit or axis.unit or 'time unit'}s",
        unit_length=SECONDS.get(unit, 1),
        bootstrap=Bootstrap(cohort.groups, resamples, seed),
        seed=seed,
        notices=notices,
    )


def _check(forecast: pd.DataFrame, threshold: float | None) -> None:
    if missing := [name for name in ("SeriesID", "tc", "probability") if name not in forecast]:
        raise TirpError(f"The forecast has no column {missing[0]}. It needs SeriesID, tc and probability.")
    if not len(forecast):
        raise TirpError("The forecast has no rows: no entity has a step to score.")
    if not pd.api.types.is_any_real_numeric_dtype(forecast["probability"]):
        raise TirpError("The forecast's probability must be a column of numbers.")
    valid = np.abs(forecast["probability"].to_numpy(np.float64, na_value=np.nan) - 0.5) <= 0.5 + _ROUNDING
    if not valid.all():
        row = forecast.iloc[valid.argmin()]
        raise TirpError(
            f"The probability of entity {row['SeriesID']} at {row['tc']} is {row['probability']}. "
            "It must be from 0 to 1."
        )
    if threshold is not None and not 0 <= threshold <= 1:
        raise TirpError(f"The threshold must be from 0 to 1, not {threshold}.")


def _coverage(rows: Steps, steps: Steps, expected: Steps) -> list[Notice]:
    if ((np.diff(rows.entity) == 0) & (np.diff(rows.tc) == 0)).any():
        raise TirpError("The forecast has two rows for one entity at one tc. Keep one of them.")
    return [
        *counted(
            "unscored_rows",
            len(rows) - len(steps),
            "Forecast rows outside the scored part of a record, left out: {}.",
        ),
        *counted(
            "missing_steps",
            (np.diff(expected.offsets) - np.diff(steps.offsets)).clip(0).sum(),
            "Scored steps that the forecast lacks: {}. An entity without any counts as never alarmed.",
        ),
    ]


def _fill_in(
    columns: dict[str, np.ndarray], rows: Steps, steps: Steps, horizon: float | None
) -> list[Notice]:
    """Add the clock's columns, and an empty time, where the table has none."""
    notices = []
    columns["probability"] = columns["probability"].clip(0, 1)
    if not np.isfinite(columns.setdefault("time_to_event", np.full(len(rows), np.nan))).any():
        notices.append(
            Notice("no_times", "The forecast has no times, so the papers' protocol uses the clock's.")
        )
    names = ("clock_probability", "clock_time_to_event")
    if not all(name in columns and np.isfinite(columns[name]).all() for name in names):
        columns.update(zip(names, ClockModel().fit(steps, horizon).predict(rows.elapsed), strict=True))
        notices.append(Notice("clock_fitted", "The clock was fitted on these very data, which favours it."))
    return notices


def _several(setting: Any) -> list[Any]:
    return [] if setting is None else list(setting) if pd.api.types.is_list_like(setting) else [setting]


def _taus(tau: int | Sequence[int] | None) -> list[int]:
    taus = _several(tau) or list(TAUS)
    if not all(isinstance(value, int | np.integer) and value >= 1 for value in taus):
        raise TirpError(f"tau must be a whole number of steps, at least 1, not {tau}.")
    return taus
