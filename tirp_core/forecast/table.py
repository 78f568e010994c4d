"""The tidy table in which every forecaster answers. Its columns say what it means, so a copy says so too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import (
    Cohort,
    Notice,
    Steps,
    TimeAxis,
    TimeGrid,
    canonical_id,
    fit_grid,
    record_bounds,
    to_seconds,
)
from tirp_core.cohort.time import SECONDS, Length, rounded_times
from tirp_core.errors import TirpError
from tirp_core.files.formats.forecasts import DURATION_COLUMNS, MEANING_COLUMNS, SETTING_COLUMNS
from tirp_core.forecast.moments import Moments


@dataclass(frozen=True)
class ForecastInfo:
    """What a forecast means, so that it can be judged without its model. Durations are in the data's unit."""

    grid: TimeGrid
    horizon: float | None
    threshold: float | None = None
    calibrated: bool = True
    """False for a rule's score, which ranks but is not a risk."""
    notices: tuple[Notice, ...] = ()
    gap: float | None = None
    """The stretch before each event that training left unseen."""
    aggregation: str = ""
    at_moments: bool = False
    """Whether its rows are chosen moments, and not every step. The table's steps decide that."""


def forecast_table(
    cohort: Cohort, steps: Steps, columns: Mapping[str, np.ndarray], info: ForecastInfo
) -> pd.DataFrame:
    """`SeriesID`, `tc`, the columns and, beside a `probability`, what it means.

    With date-times, durations are in the unit that `time_unit` names.
    """
    table = pd.DataFrame({"SeriesID": cohort.ids[steps.entity], "tc": cohort.axis.shown(steps.tc), **columns})
    unit, length = duration_unit(info.grid)
    if cohort.axis.dated:
        table[table.columns.intersection(DURATION_COLUMNS)] /= length
        table["time_unit"] = unit
    notices = info.notices
    if "probability" in table:
        table = table.assign(**_meaning(info, length))
    if isinstance(steps, Moments):
        table["moments"] = steps.kind
        notices += steps.notices
    # As plain lists, since Parquet stores `attrs` as JSON.
    table.attrs["notices"] = [[kind, text, int(count), list(helps)] for kind, text, count, helps in notices]
    return table


def with_zone(table: pd.DataFrame, axis: TimeAxis) -> pd.DataFrame:
    """For a file: a `tc` that was converted to UTC says so."""
    return table.assign(tc=table["tc"].dt.tz_localize("UTC")) if axis.converted else table


def duration_unit(grid: TimeGrid) -> tuple[str, int]:
    """The unit of a table's durations, in the plural, and its length in the data's own unit."""
    if not grid.axis.dated:
        return f"{grid.axis.unit or 'time unit'}s", 1
    unit = "day" if grid.step >= SECONDS["day"] else "hour"
    return f"{unit}s", SECONDS[unit]


def forecast_notices(table: pd.DataFrame) -> list[Notice]:
    """What the model had to say of the data. Unlike the meaning, a merge or a CSV file loses it."""
    stored = table.attrs.get("notices", ())
    return [Notice(kind, text, count, tuple(helps)) for kind, text, count, helps in stored]


def forecast_info(table: pd.DataFrame, cohort: Cohort) -> ForecastInfo | None:
    """What the table's columns say that it means. None if they name no horizon."""
    horizon = _duration(table, "horizon", cohort)
    if horizon is None:
        return None
    step, tick = (_duration(table, name, cohort) for name in ("model_step", "model_tick"))
    thresholds = table["threshold"].dropna() if "threshold" in table else ()
    return ForecastInfo(
        grid=TimeGrid(tick, step, cohort.axis) if step and tick else fit_grid(cohort, step),
        horizon=None if np.isinf(horizon) else horizon,
        threshold=float(np.median(thresholds)) if len(thresholds) else None,
        calibrated=_the_one(table, "calibrated") not in (False, "false", "False", "FALSE"),
        notices=tuple(forecast_notices(table)),
        gap=_duration(table, "model_gap", cohort) or None,
        aggregation=_the_one(table, "aggregation") or "",
        at_moments="moments" in table,
    )


def forecast_arrays(
    table: pd.DataFrame, cohort: Cohort, grid: TimeGrid
) -> tuple[Steps, dict[str, np.ndarray]]:
    """The reverse of `forecast_table`: its rows as sorted steps, and its columns in the data's unit."""
    codes, ids = pd.factorize(table["SeriesID"], use_na_sentinel=False)
    positions = cohort.ids.get_indexer([canonical_id(value) for value in ids.tolist()])
    if (positions < 0).any():
        raise TirpError(
            f"The forecast has entity '{ids[positions.argmin()]}', which is not in the data. If it came "
            "from a file, read that with read_forecast, which keeps IDs such as 007 and NA as they are."
        )
    entity, tc = positions[codes].astype(np.int32), _times(table["tc"], cohort)
    order = np.lexsort((tc, entity))
    numbers = table.select_dtypes("number").columns.difference(["SeriesID", "tc", *MEANING_COLUMNS], False)
    columns = {name: table[name].to_numpy(np.float64, na_value=np.nan)[order] for name in numbers}
    for name in numbers.intersection(DURATION_COLUMNS):
        if np.isfinite(columns[name]).any():
            columns[name] *= unit_length(table, cohort)
    censored = cohort.entities["censored"].to_numpy()
    return Steps(entity[order], tc[order], record_bounds(cohort, grid), censored), columns


def unit_length(table: pd.DataFrame, cohort: Cohort) -> float:
    """How long the unit of the table's durations is, in the data's own unit."""
    if not cohort.axis.dated:
        return 1
    unit = str(_the_one(table, "time_unit")).lower().removesuffix("s")
    if unit not in SECONDS:
        raise TirpError(
            "With date-times, a forecast needs a column time_unit that names the unit of its durations: "
            "seconds, minutes, hours or days."
        )
    return SECONDS[unit]


def risks_by_horizon(columns: Mapping[str, np.ndarray], cohort: Cohort) -> dict[float, np.ndarray]:
    """The columns such as `risk_3` or `risk_12h`, by their horizon in the data's unit."""
    risks: dict[float, np.ndarray] = {}
    for name, values in columns.items():
        if str(name).startswith("risk_"):
            try:
                risks[cohort.axis.duration(name.removeprefix("risk_"))] = values
            except TirpError:
                continue  # A column of the user's own, such as risk_group.
    return dict(sorted(risks.items()))


def _meaning(info: ForecastInfo, length: float) -> dict[str, Any]:
    durations = (info.horizon or np.inf, info.grid.step, info.grid.tick, info.gap or 0)
    return {
        "threshold": np.nan if info.threshold is None else float(info.threshold),
        "calibrated": bool(info.calibrated),
        **({"aggregation": info.aggregation} if info.aggregation else {}),
        **{name: value / length for name, value in zip(SETTING_COLUMNS, durations, strict=True)},
    }


def _the_one(table: pd.DataFrame, column: str) -> Any:
    """The value that all rows share; None if they have none."""
    values = table[column].dropna().unique() if column in table else []
    if len(values) > 1:
        raise TirpError(
            f"The forecast's column {column} holds both {values[0]} and {values[1]}. "
            "Judge each model's rows on their own."
        )
    return values[0] if len(values) else None


def _duration(table: pd.DataFrame, column: str, cohort: Cohort) -> float | None:
    value = _the_one(table, column)
    if value is None:
        return None
    if isinstance(value, str):
        return cohort.axis.duration(value, f"The forecast's {column}")
    # Ten minutes, written in hours, must come back as exactly 600 seconds.
    return Length(round(value * unit_length(table, cohort), 6) if cohort.axis.dated else value)


def _times(tc: pd.Series, cohort: Cohort) -> np.ndarray:
    kind = "date-times" if cohort.axis.dated else "plain numbers"
    problem = TirpError(f"The forecast's tc must hold {kind}, as the data's times do.")
    if pd.api.types.is_numeric_dtype(tc) == cohort.axis.dated:
        raise problem
    if not cohort.axis.dated:
        return rounded_times(tc.to_numpy(np.float64, na_value=np.nan))
    try:
        return to_seconds(pd.to_datetime(tc, format="ISO8601", utc=True))
    except ValueError:
        raise problem from None
