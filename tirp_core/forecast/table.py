"""The tidy table in which every forecaster answers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, TimeGrid, canonical_id, record_bounds, to_seconds
from tirp_core.cohort.time import SECONDS
from tirp_core.errors import TirpError

DURATION_COLUMNS = ("time_to_event", "time_low", "time_high", "clock_time_to_event")


@dataclass(frozen=True)
class ForecastInfo:
    """What a forecast table carries in `attrs["info"]`, so that it can be judged without its model."""

    grid: TimeGrid
    horizon: float | None
    threshold: float | None = None
    calibrated: bool = True
    """False for a rule's score, which ranks but is not a risk."""
    notices: tuple[Notice, ...] = ()

    def __deepcopy__(self, memo: object) -> "ForecastInfo":
        # pandas copies `attrs` deeply at every operation.
        return self


def forecast_table(
    cohort: Cohort, steps: Steps, columns: Mapping[str, np.ndarray], info: ForecastInfo
) -> pd.DataFrame:
    """`SeriesID`, `tc` and the columns. With date-times, durations are in the unit that `time_unit` names."""
    table = pd.DataFrame({"SeriesID": cohort.ids[steps.entity], "tc": cohort.axis.shown(steps.tc), **columns})
    if cohort.axis.dated:
        unit = "day" if info.grid.step >= SECONDS["day"] else "hour"
        table[table.columns.intersection(DURATION_COLUMNS)] /= SECONDS[unit]
        table["time_unit"] = f"{unit}s"
    table.attrs["info"] = info
    return table


def forecast_arrays(
    table: pd.DataFrame, cohort: Cohort, grid: TimeGrid
) -> tuple[Steps, dict[str, np.ndarray]]:
    """The reverse of `forecast_table`: its rows as sorted steps, and its columns in the data's unit."""
    codes, ids = pd.factorize(table["SeriesID"])
    positions = cohort.ids.get_indexer([canonical_id(value) for value in ids.tolist()])
    if (positions < 0).any():
        raise TirpError(f"The forecast has entity '{ids[positions.argmin()]}', which is not in the data.")
    entity = positions[codes].astype(np.int32)
    tc = to_seconds(table["tc"]) if cohort.axis.dated else table["tc"].to_numpy(np.float64)
    order = np.lexsort((tc, entity))
    unit = SECONDS[table["time_unit"].iloc[0].removesuffix("s")] if "time_unit" in table and len(table) else 1
    columns = {
        name: table[name].to_numpy(np.float64)[order] * (unit if name in DURATION_COLUMNS else 1)
        for name in table.select_dtypes("number").columns.difference(["SeriesID", "tc"], sort=False)
    }
    censored = cohort.entities["censored"].to_numpy()
    return Steps(entity[order], tc[order], record_bounds(cohort, grid), censored), columns
