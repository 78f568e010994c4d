"""When each record's data begins and ends, and the attributes that are known from its start."""

import numpy as np
import pandas as pd

from tirp_core.cohort import to_datetimes
from tirp_core.files.study.inputs.ordering import stacked
from tirp_core.files.study.inputs.rows import InputRows


def first_and_last(intervals: pd.DataFrame, measurements: pd.DataFrame) -> pd.DataFrame:
    """The `first` and `last` time of each ID that has any."""
    found = []
    for rows, column in ((intervals, "start"), (intervals, "end"), (measurements, "time")):
        ids, times = rows["id"].cat, rows[column].to_numpy()
        first, last = np.full((2, len(ids.categories)), np.nan)
        np.fmin.at(first, ids.codes.to_numpy(), times)
        np.fmax.at(last, ids.codes.to_numpy(), times)
        found.append(pd.DataFrame({"first": first, "last": last}, ids.categories))
    return pd.concat(found).groupby(level=0).agg({"first": "min", "last": "max"}).dropna()


def with_attributes(
    measurements: pd.DataFrame, inputs: InputRows, first: pd.Series, start: pd.Series
) -> pd.DataFrame:
    """Attributes without a time, and the age, are known from each ID's `first` data or its `start`."""
    measurements = _placed_at(measurements, pd.concat([first, start]).groupby(level=0).min())
    if not inputs.births:
        return measurements
    name = "Age at start" if "Age" in measurements["variable"].cat.categories else "Age"
    inputs.fixed.add(name)
    labels = ["id", "variable", "text"]
    parts = [measurements, _ages(inputs.births, start.combine_first(first), name)]
    return stacked(parts, labels, [column for column in measurements if column not in labels])


def _ages(births: list[pd.Series], start: pd.Series, name: str) -> pd.DataFrame:
    """Whole years at each record's start. The birth itself would begin the record decades early."""
    times = pd.DataFrame({"born": pd.concat(births).groupby(level=0).min(), "start": start}).dropna()
    born, then = (pd.DatetimeIndex(to_datetimes(times[name])) for name in times)
    is_before_birthday = then.month * 100 + then.day < born.month * 100 + born.day
    years = pd.Series(then.year - born.year - is_before_birthday, times.index, dtype=float)
    return pd.DataFrame(
        {
            "id": years.index,
            "variable": name,
            "time": start[years.index].to_numpy(),
            "value": years.to_numpy(),
        }
    )


def _placed_at(measurements: pd.DataFrame, first: pd.Series) -> pd.DataFrame:
    """Attributes get their record's first time. Those of entities without one go."""
    if not (is_untimed := measurements["time"].isna().to_numpy()).any():
        return measurements
    ids, time = measurements["id"].cat, measurements["time"].to_numpy(copy=True)
    time[is_untimed] = first.reindex(ids.categories).to_numpy(float)[ids.codes[is_untimed]]
    return measurements.assign(time=time)[~np.isnan(time)]
