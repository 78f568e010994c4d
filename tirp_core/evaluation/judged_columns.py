"""The columns that `evaluate` judges: at the horizon asked for, and with what a bare table lacks."""

from dataclasses import replace

import numpy as np

from tirp_core.cohort import Cohort, Duration, Notice, Steps, TimeAxis
from tirp_core.errors import TirpError
from tirp_core.evaluation.performance import Columns
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.table import ForecastInfo, risks_by_horizon
from tirp_core.metrics import best_threshold

WHOLE_RECORD = "none"


def as_asked(
    info: ForecastInfo, axis: TimeAxis, horizon: Duration | None, gap: Duration | None
) -> ForecastInfo:
    """The forecast's meaning, with any horizon or gap that is asked for in place of its own."""
    if horizon in (WHOLE_RECORD, np.inf):
        info = replace(info, horizon=None)
    elif horizon is not None:
        info = replace(info, horizon=axis.duration(horizon, "The horizon"))
    if gap is not None:
        info = replace(info, gap=None if gap in (0, "0") else axis.duration(gap, "The gap"))
    if info.gap and info.horizon and info.gap > info.horizon:
        raise TirpError("The gap is longer than the horizon, so the event could follow no step.", "gap")
    return info


def for_horizon(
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


def fill_in(columns: Columns, rows: Steps, steps: Steps, horizon: float | None) -> list[Notice]:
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


def settle_threshold(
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
