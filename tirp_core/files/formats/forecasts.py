"""Forecast files, written here or by another method: `SeriesID,tc,probability[,time_to_event,...]`."""

from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort
from tirp_core.cohort.time import SECONDS
from tirp_core.errors import TirpError
from tirp_core.files.study.kinds import read_as
from tirp_core.files.tables.reading import TableSource
from tirp_core.files.tables.table import settle
from tirp_core.files.tables.times import TimeReader

_DURATIONS = ("time_to_event", "time_low", "time_high", "clock_time_to_event")
_ROUNDING = 1e-9
_OPTIONAL = (*_DURATIONS, "clock_probability", "intervals_probability")


def read_forecast(
    source: TableSource,
    cohort: Cohort,
    *,
    drop_bad_rows: bool = False,
    day_first: bool | None = None,
    timezone: str | None = None,
) -> pd.DataFrame:
    """A forecast table for `evaluate`, checked against the cohort that it is about."""
    table = read_as(source, "forecast")
    entity, tc, probability = table.require("SeriesID", "tc", "probability")
    if not len(table):
        raise TirpError(f"{table.name} has a header but no forecasts.")
    ids = table.labels(entity)
    table.flag(ids.notna() & ~ids.isin(cohort.ids), entity, "is not an entity of the data")
    reader = TimeReader(day_first, timezone)
    times = reader.read(table, [tc])[tc]
    table.flag(np.isnan(times) & ~table.bad, tc, "gives no time")
    if reader.examples and reader.dated != cohort.axis.dated:
        kind = "date-times" if cohort.axis.dated else "plain numbers"
        raise TirpError(f"Column {tc} of {table.name} must hold {kind}, as the data's times do.")
    columns: dict[str, Any] = {"SeriesID": ids, "tc": times}
    columns["probability"] = table.numbers(probability, required=True)
    table.flag(np.abs(columns["probability"] - 0.5) > 0.5 + _ROUNDING, probability, "is not between 0 and 1")
    columns |= {name: table.numbers(column) for name in _OPTIONAL if (column := table.find(name))}
    columns.setdefault("time_to_event", np.nan)
    forecast = pd.DataFrame(columns)
    repeated = forecast.duplicated().to_numpy()
    clashes = forecast.duplicated(["SeriesID", "tc"]).to_numpy() & ~repeated
    table.flag(clashes & ~table.bad, tc, "already has another forecast for this entity")
    if cohort.axis.dated and forecast[forecast.columns.intersection(_DURATIONS)].notna().any(axis=None):
        column = table.find("time_unit")
        units = (
            {unit.lower().removesuffix("s") for unit in table.labels(column).categories} if column else set()
        )
        if len(units) != 1 or not units <= SECONDS.keys():
            raise TirpError(
                f"With date-times, {table.name} needs a column time_unit that names one unit for its times "
                "to the event: seconds, minutes, hours or days."
            )
        forecast["time_unit"] = f"{units.pop()}s"
    settle([table], drop_bad_rows)
    reader.settle()
    forecast = forecast[~repeated & ~table.bad].sort_values(["SeriesID", "tc"], ignore_index=True)
    return forecast.assign(SeriesID=forecast["SeriesID"].astype("str"), tc=cohort.axis.shown(forecast["tc"]))
