"""`evaluate`: from a forecast table and some settings to the steps that are judged, and how."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Duration, Notice, Steps, TimeAxis, fit_grid
from tirp_core.errors import TirpError
from tirp_core.evaluation.bootstrap import RESAMPLES
from tirp_core.evaluation.guards import bootstrap_for, group_overlap, outcome_notices
from tirp_core.evaluation.measured import Columns
from tirp_core.evaluation.papers import TAUS, W_STEPS
from tirp_core.evaluation.result import Evaluation
from tirp_core.evaluation.rows import check_table, judged_rows
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.moments import At
from tirp_core.forecast.table import ForecastInfo, forecast_arrays, forecast_info, risks_by_horizon
from tirp_core.metrics import best_threshold
from tirp_core.metrics.alarms import default_silence

WHOLE_RECORD = "none"


def evaluate(
    forecast: pd.DataFrame,
    cohort: Cohort,
    *,
    horizon: Duration | None = None,
    at: At | None = None,
    gap: Duration | None = None,
    cap: Duration | None = None,
    tau: int | Sequence[int] | None = None,
    w: Duration | Sequence[Duration] | None = None,
    threshold: float | None = None,
    silence: Duration | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    train: Cohort | Iterable[object] | None = None,
    reference: bool = False,
) -> Evaluation:
    """Judge a forecast by the cohort's outcomes.

    Parameters
    ----------
    forecast : a table of `SeriesID`, `tc`, `probability` and perhaps more, as `predict` gives it.
    cohort : the entities that it is about, with their outcomes.
    horizon : how far ahead the event may come; by default the forecast's own. "none" is the whole record.
    at : judge only these moments: elapsed times, "visits", or a table of entities and times.
    gap : leave out the steps that are nearer than this to their event; by default the model's gap.
    cap : for the RMSE at the last step, count any longer remaining life as this.
    tau, w : the papers' run length and tolerance, each one value or several.
    threshold : alarm above this; by default the forecast's own.
    silence : how long an alarm stays silent after it sounds; by default the horizon.
    resamples, seed : for the intervals. With no resamples there are none.
    train : the training cohort or its groups, to check that no group is on both sides.
    reference : run the papers' protocol as their code does.

    Examples
    --------
    >>> from tirp_core import demo_cohort, hold_out
    >>> from tirp_core.baselines import ClockForecaster
    >>> train, test = hold_out(demo_cohort())
    >>> forecast = ClockForecaster(horizon=8).fit(train).predict(test)
    >>> round(evaluate(forecast, test).measures["same_time_auroc"].value, 3)
    0.5
    """
    check_table(forecast)
    axis, stated = cohort.axis, forecast_info(forecast, cohort)
    if stated is None and horizon is None and not reference:
        raise TirpError(
            "The forecast has no column horizon, so it does not say how far ahead it looks. Give the "
            f"horizon, or '{WHOLE_RECORD}' for an event at any later time.",
            "horizon",
        )
    own = stated or ForecastInfo(fit_grid(cohort), None)
    info = _as_asked(own, axis, horizon, gap)
    rows, columns = forecast_arrays(forecast, cohort, info.grid)
    is_judged, left_out = judged_rows(rows, cohort, info, at)
    steps, at_moments = rows.take(is_judged), at is not None or info.at_moments

    notices = [*info.notices, *([] if train is None else group_overlap(cohort, train)), *left_out]
    notices += outcome_notices(steps, info.horizon, cohort.groups, at_moments)
    if stated and info.horizon != own.horizon:
        columns, is_risk, notice = _for_horizon(columns, cohort, own, info.horizon)
        info = replace(info, calibrated=is_risk)
        notices.append(notice)
    notices += _fill_in(columns, rows, steps, info.horizon)
    judged = {name: values[is_judged] for name, values in columns.items()}
    notices += _settle_threshold(judged, steps, info.horizon, threshold)

    quiet = default_silence(info.horizon, info.grid.step)
    return Evaluation(
        cohort=cohort,
        steps=steps,
        columns=judged,
        info=replace(info, at_moments=at_moments),
        reference_rows=(rows, columns) if reference else None,
        silence=quiet if silence is None else axis.duration(silence, "The silence"),
        cap=None if cap is None else axis.duration(cap, "The cap"),
        taus=_taus(tau),
        ws=[axis.duration(value, "w") for value in _several(w)] or [k * info.grid.step for k in W_STEPS],
        shows_papers=reference or bool(_several(tau) or _several(w)) or not own.calibrated,
        bootstrap=bootstrap_for(steps, info.horizon, cohort.groups, resamples, seed),
        seed=seed,
        notices=notices,
    )


def _as_asked(
    info: ForecastInfo, axis: TimeAxis, horizon: Duration | None, gap: Duration | None
) -> ForecastInfo:
    if horizon in (WHOLE_RECORD, np.inf):
        info = replace(info, horizon=None)
    elif horizon is not None:
        info = replace(info, horizon=axis.duration(horizon, "The horizon"))
    if gap is not None:
        info = replace(info, gap=None if gap in (0, "0") else axis.duration(gap, "The gap"))
    if info.gap and info.horizon and info.gap > info.horizon:
        raise TirpError("The gap is longer than the horizon, so the event could follow no step.", "gap")
    return info


def _for_horizon(
    columns: Columns, cohort: Cohort, own: ForecastInfo, horizon: float | None
) -> tuple[Columns, bool, Notice]:
    """The columns that speak of another horizon than the forecast's own, and whether they give a risk."""
    kept = {name: values for name, values in columns.items() if not str(name).endswith("_probability")}
    risks = risks_by_horizon(columns, cohort)
    if horizon not in risks or not np.isfinite(risks[horizon]).all():
        message = (
            "The forecast has no risk within this horizon, so it is judged as a score that ranks. "
            "Ask the model for that risk too."
        )
        return kept, False, Notice("other_horizon", message, 0, ("within",))
    if own.horizon:
        kept[f"risk_{cohort.axis.setting(own.horizon)}"] = columns["probability"]
    kept["probability"] = risks[horizon]
    if own.threshold is not None:
        quiet_steps = int((columns["probability"] <= columns["threshold"]).sum())
        level = np.append(0, np.sort(risks[horizon]))[quiet_steps]
        kept["threshold"] = np.full(len(risks[horizon]), level)
    message = (
        "This is not the model's own horizon. Its threshold is carried over to keep the alarm on as often."
    )
    return kept, True, Notice("carried_threshold", message)


def _fill_in(columns: Columns, rows: Steps, steps: Steps, horizon: float | None) -> list[Notice]:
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


def _settle_threshold(
    columns: Columns, steps: Steps, horizon: float | None, given: float | None
) -> list[Notice]:
    """Give every step its threshold. The table's own may differ by row, as between folds."""
    notices = []
    if given is None:
        if np.isfinite(columns.get("threshold", np.nan)).all():
            return []
        given = best_threshold(steps.labels(horizon), columns["probability"], steps.weights(horizon))
        message = (
            "No alarm threshold was given. It was chosen on these data, so the alarm figures are optimistic."
        )
        notices.append(Notice("threshold_chosen", message, 0, ("threshold",)))
    elif not 0 <= given <= 1:
        raise TirpError(f"The threshold must be from 0 to 1, not {given}.", "threshold")
    columns["threshold"] = np.full(len(steps), float(given))
    return notices


def _several(setting: Any) -> list[Any]:
    return [] if setting is None else list(setting) if pd.api.types.is_list_like(setting) else [setting]


def _taus(tau: int | Sequence[int] | None) -> list[int]:
    taus = _several(tau) or list(TAUS)
    if not all(isinstance(value, int | np.integer) and value >= 1 for value in taus):
        raise TirpError(f"tau must be a whole number of steps, at least 1, not {tau}.", "tau")
    return taus
