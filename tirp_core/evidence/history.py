"""Summaries of what each series of a record held before each current time."""

from collections.abc import Sequence

import numpy as np

from tirp_core.abstraction.series import Series, of_one_entity
from tirp_core.cohort import Steps
from tirp_core.cohort.time import ROUNDING
from tirp_core.parallel import kernel

NO_SERIES = of_one_entity([], [])
WHOLE = ("count", "since", "last", "change", "mean", "spread", "low", "high", "drift", "smooth")
RECENT = ("count", "mean", "low", "high", "change")
SUMMARIES = (*WHOLE, *(f"{window}_{name}" for window in ("short", "long") for name in RECENT))


def summarise(
    series: Series, steps: Steps, names: Sequence[str], windows: tuple[float, float] = (0.0, 0.0)
) -> np.ndarray:
    """The named `SUMMARIES` as [step, summary]. Counts start at 0 and the rest at NaN.

    `since` is the time since the last value, `change` its difference from the one before (or from a window's
    first), and `drift` its difference from the mean. `smooth` is a mean that fades over a quarter of the short
    window. The two windows reach back from each current time.
    """
    wanted = np.array([SUMMARIES.index(name) for name in names])
    reach = np.array(windows) * (1 + ROUNDING)
    return _summarise(series.entity, series.time, series.value, steps.entity, steps.tc, reach, wanted)


@kernel
def _summarise(
    owner: np.ndarray,
    time: np.ndarray,
    value: np.ndarray,
    entity: np.ndarray,
    tc: np.ndarray,
    windows: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    table = np.empty((len(tc), len(wanted)), np.float32)
    row = np.empty(len(SUMMARIES))
    first = stop = 0
    mean = squares = low = high = smooth = mass = 0.0
    for step in range(len(tc)):
        if step == 0 or entity[step] != entity[step - 1]:
            first = stop = np.searchsorted(owner, entity[step])
            mean, squares, low, high, smooth, mass = 0.0, 0.0, np.inf, -np.inf, 0.0, 0.0
        while stop < len(owner) and owner[stop] == entity[step] and time[stop] < tc[step]:
            latest = value[stop]
            if stop > first:
                mass *= np.exp(4 * (time[stop - 1] - time[stop]) / windows[0])
            mass += 1
            smooth += (latest - smooth) / mass
            stop += 1
            surprise = latest - mean
            mean += surprise / (stop - first)
            squares += surprise * (latest - mean)
            low, high = min(low, latest), max(high, latest)
        row[:] = np.nan
        row[0] = stop - first
        if stop > first:
            row[1], row[2], row[4] = tc[step] - time[stop - 1], value[stop - 1], mean
            row[6], row[7], row[8], row[9] = low, high, value[stop - 1] - mean, smooth
        if stop > first + 1:
            row[3], row[5] = value[stop - 1] - value[stop - 2], np.sqrt(squares / (stop - first - 1))
        for window in range(len(windows)):
            begin, total, least, most = stop, 0.0, np.inf, -np.inf
            while begin > first and time[begin - 1] >= tc[step] - windows[window]:
                begin -= 1
                total, least, most = total + value[begin], min(least, value[begin]), max(most, value[begin])
            at = len(WHOLE) + window * len(RECENT)
            row[at] = stop - begin
            if stop > begin:
                row[at + 1], row[at + 2], row[at + 3] = total / (stop - begin), least, most
                row[at + 4] = value[stop - 1] - value[begin]
        for column in range(len(wanted)):
            table[step, column] = row[wanted[column]]
    return table
