"""Small cohorts with forecasts made by hand."""

import numpy as np
import pandas as pd

from tirp_core.cohort import build_cohort, fit_grid, scored_steps
from tirp_core.forecast.table import ForecastInfo, forecast_table


def followed(ends, events, **outcomes):
    """Entities followed from time 0 to `ends`, with the event at `events` (NaN for none)."""
    ids = np.arange(len(ends))
    intervals = pd.DataFrame({"id": ids, "symbol": "a", "start": 0, "end": 1})
    return build_cohort(
        intervals, outcomes=pd.DataFrame({"id": ids, "end": ends, "event_time": events, **outcomes})
    )


def study(seed=0, size=60, **outcomes):
    """A cohort in which about a third have the event, and a noisy forecast for a horizon of 5."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(2, 30, size).astype(float)
    cohort = followed(ends, np.where(rng.random(size) < 0.35, ends, np.nan), **outcomes)
    return cohort, forecast_of(
        cohort,
        lambda steps: {
            "probability": (0.25 * steps.labels(5) + 0.7 * rng.random(len(steps))).round(2),
            "time_to_event": rng.integers(1, 12, len(steps)).astype(float),
        },
    )


def forecast_of(cohort, columns, horizon=5.0, threshold=0.6, **info):
    grid = fit_grid(cohort)
    steps = scored_steps(cohort, grid)
    return forecast_table(cohort, steps, columns(steps), ForecastInfo(grid, horizon, threshold, **info))


def kinds(result):
    return {notice.kind: notice.count for notice in result.notices}
