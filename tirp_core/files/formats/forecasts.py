"""Forecast files, written here or by another method, and tables of the moments to forecast at."""

import re
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort
from tirp_core.cohort.time import SECONDS
from tirp_core.errors import TirpError
from tirp_core.files.table_kinds import read_as
from tirp_core.files.tables.reading import TableSource, read_table
from tirp_core.files.tables.table import Table, settle
from tirp_core.files.tables.times import TimeReader

DURATION_COLUMNS = ("time_to_event", "time_low", "time_high", "clock_time_to_event")
SETTING_COLUMNS = ("horizon", "model_step", "model_tick", "model_gap")
"""Durations that hold for the whole forecast. A horizon of inf stands for the rest of the record."""
_WORDED_COLUMNS = ("aggregation", "moments")
MEANING_COLUMNS = (*SETTING_COLUMNS, *_WORDED_COLUMNS, "calibrated")
_ROUNDING = 1e-9
_MOMENT_COLUMNS = (("SeriesID", "tc"), ("subject_id", "prediction_time"))


def read_forecast(
    source: TableSource,
    cohort: Cohort,
    *,
    drop_bad_rows: bool = False,
    day_first: bool | None = None,
    timezone: str | None = None,
) -> pd.DataFrame:
    """A forecast table for `evaluate`, checked against the cohort that it is about.

    Parameters
    ----------
    source : a file or a data frame with `SeriesID`, `tc` and `probability`.
    cohort : the entities that were forecast.
    drop_bad_rows, day_first, timezone : as for `read_study`.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> made_elsewhere = pd.DataFrame({"SeriesID": [1, 2], "tc": 3, "probability": [0.1, 0.4]})
    >>> read_forecast(made_elsewhere, demo_cohort())["SeriesID"].tolist()
    ['1', '2']
    """
    table = read_as(source, "forecast")
    entity, tc, probability = table.require("SeriesID", "tc", "probability")
    if not len(table):
        raise TirpError(f"{table.name} has a header but no forecasts.")
    ids = table.labels(entity)
    table.flag(ids.notna() & ~ids.isin(cohort.ids), entity, "is not an entity of the data")
    times = _times(table, tc, cohort, TimeReader(day_first, timezone))
    columns: dict[str, Any] = {"SeriesID": ids, "tc": times}
    columns["probability"] = table.numbers(probability, required=True)
    table.flag(np.abs(columns["probability"] - 0.5) > 0.5 + _ROUNDING, probability, "is not between 0 and 1")
    columns |= _optional_columns(table)
    columns.setdefault("time_to_event", np.nan)
    forecast = pd.DataFrame(columns)
    repeated = forecast.duplicated().to_numpy()
    clashes = forecast.duplicated(["SeriesID", "tc"]).to_numpy() & ~repeated
    table.flag(clashes & ~table.bad, tc, "already has another forecast for this entity")
    durations = forecast[forecast.columns.intersection([*DURATION_COLUMNS, *SETTING_COLUMNS])]
    if cohort.axis.dated and durations.notna().any(axis=None):
        column = table.find("time_unit")
        units = (
            {unit.lower().removesuffix("s") for unit in table.labels(column).categories} if column else set()
        )
        if len(units) != 1 or not units <= SECONDS.keys():
            raise TirpError(
                f"With date-times, {table.name} needs a column time_unit that names one unit for its "
                "durations: seconds, minutes, hours or days."
            )
        forecast["time_unit"] = f"{units.pop()}s"
    settle([table], drop_bad_rows)
    forecast = forecast[~repeated & ~table.bad].sort_values(["SeriesID", "tc"], ignore_index=True)
    return forecast.assign(SeriesID=forecast["SeriesID"].astype("str"), tc=cohort.axis.shown(forecast["tc"]))


def read_moments(
    source: TableSource, cohort: Cohort, *, day_first: bool | None = None, timezone: str | None = None
) -> pd.DataFrame:
    """`SeriesID` and `tc`, from those columns, a MEDS label file, or a table of just an ID and a time."""
    table = read_table(source)
    if not len(table):
        raise TirpError(f"{table.name} has a header but no moments to forecast at.")
    known = (names for names in _MOMENT_COLUMNS if table.has(*names))
    entity, tc = table.require(*next(known, table.columns if len(table.columns) == 2 else _MOMENT_COLUMNS[0]))
    ids, times = table.labels(entity), _times(table, tc, cohort, TimeReader(day_first, timezone))
    settle([table], None)
    return pd.DataFrame({"SeriesID": ids.astype("str"), "tc": cohort.axis.shown(times)})


def _times(table: Table, column: str, cohort: Cohort, reader: TimeReader) -> np.ndarray:
    times = reader.read(table, [column])[column]
    table.flag(np.isnan(times) & ~table.bad, column, "gives no time")
    if reader.examples and reader.dated != cohort.axis.dated:
        kind = "date-times" if cohort.axis.dated else "plain numbers"
        raise TirpError(f"Column {column} of {table.name} must hold {kind}, as the data's times do.")
    reader.settle()
    return times


def _optional_columns(table: Table) -> dict[str, Any]:
    """Times to the event, further risks, and what the forecast means."""
    names = (name.strip().lower().replace(" ", "_") for name in table.columns)
    risks = [name for name in names if re.fullmatch(r"risk_[\d.]+[a-z]*|.+_probability", name)]
    numeric = (*DURATION_COLUMNS, *risks, "threshold", *SETTING_COLUMNS[1:])
    columns: dict[str, Any] = {name: table.numbers(found) for name in numeric if (found := table.find(name))}
    for name in _WORDED_COLUMNS:
        if found := table.find(name):
            columns[name] = pd.Series(table.labels(found, required=False)).astype("str")
    if found := table.find("calibrated"):
        columns["calibrated"] = table.flags(found) != 0
    if found := table.find("horizon"):
        # The readers take inf for a missing value, but here it has a meaning.
        codes, texts = table.distinct(found)
        columns["horizon"] = np.where((texts.str.lower() == "inf")[codes], np.inf, table.numbers(found))
    return columns
