"""Which rows of a forecast table are judged, and how rows are found by entity and time."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, counted
from tirp_core.errors import TirpError
from tirp_core.forecast.base import before_gap
from tirp_core.forecast.moments import At, Moments, steps_at
from tirp_core.forecast.table import ForecastInfo

_ROUNDING = 1e-9


def check_table(forecast: pd.DataFrame) -> None:
    if not isinstance(forecast, pd.DataFrame):
        raise TirpError("A forecast is a table. Get one from predict, or from a file with read_forecast.")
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


def judged_rows(
    rows: Steps, cohort: Cohort, info: ForecastInfo, at: At | None
) -> tuple[np.ndarray, list[Notice]]:
    """A mask of the rows to judge, and what was left out or is lacking."""
    if ((np.diff(rows.entity) == 0) & (np.diff(rows.tc) == 0)).any():
        raise TirpError("The forecast has two rows for one entity at one tc. Keep one of them.")
    start, end, event = (times[rows.entity] for times in rows.bounds)
    is_judged = (start < rows.tc) & (rows.tc <= end) & ~(rows.tc >= event)
    if not is_judged.any():
        raise TirpError("No row of the forecast lies within its entity's record and before its event.")
    outside = "Forecast rows outside the scored part of a record, left out: {}."
    notices = counted("unscored_rows", (~is_judged).sum(), outside)

    expected = steps_at(cohort, info.grid, at)
    if isinstance(expected, Moments):
        is_judged = _rows_at(rows, expected)
        notices += expected.notices
    elif not info.at_moments:
        notices += counted(
            "missing_steps",
            (np.diff(expected.offsets) - np.diff(rows.take(is_judged).offsets)).clip(0).sum(),
            "Scored steps that the forecast lacks: {}. An entity without any counts as never alarmed.",
        )
    is_judged &= before_gap(rows, info.gap)
    if not is_judged.any():
        raise TirpError("Every row of the forecast lies in the gap before its event.", "gap")
    return is_judged, notices


def latest_rows(entity: np.ndarray, time: np.ndarray, steps: Steps, inclusive: bool) -> np.ndarray:
    """For each step, its entity's latest row before it, or else -1. Rows are sorted by entity and time."""
    times = np.unique(time)
    width = np.int64(len(times) + 1)
    # One whole number for an entity and a time's rank lets one search serve all entities.
    keys = entity * width + np.searchsorted(times, time)
    limits = steps.entity * width + np.searchsorted(times, steps.tc, "right" if inclusive else "left")
    row = np.searchsorted(keys, limits) - 1
    return np.where(np.append(entity, -1)[row] == steps.entity, row, -1)


def _rows_at(rows: Steps, moments: Moments) -> np.ndarray:
    row = latest_rows(rows.entity, rows.tc, moments, inclusive=True)
    if lacking := ((row < 0) | (rows.tc[row] != moments.tc)).sum():
        raise TirpError(
            f"The forecast has no row for {lacking:,} of these {len(moments):,} moments. "
            "Ask the model to forecast at them.",
            "at",
        )
    return np.isin(np.arange(len(rows)), row)
