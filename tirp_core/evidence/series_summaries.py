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
# The running sums: count, mean, squares, low, high, the smooth value, its mass and its time.
RUNNING = 8
NOT_CARRIED = np.empty((0, RUNNING))


def summarise(
    series: Series,
    steps: Steps,
    names: Sequence[str],
    windows: tuple[float, float] = (0.0, 0.0),
    before: np.ndarray = NOT_CARRIED,
    after: np.ndarray = NOT_CARRIED,
) -> np.ndarray:
    """The named `SUMMARIES` as [step, summary]. Counts start at 0 and the rest at NaN.

    `since` is the time since the last value, `change` its difference from the one before (or from a window's
    first), and `drift` its difference from the mean. `smooth` is a mean that fades over a quarter of the
    short window. The two windows reach back from each current time.

    Each entity's running sums start from its row of `before`, and are left in its row of `after`.
    """
    wanted = np.array([SUMMARIES.index(name) for name in names])
    reach = np.array(windows) * (1 + ROUNDING)
    return _summarise(*series[:3], steps.entity, steps.tc, reach, wanted, before, after)


@kernel
def _summarise(
    owner: np.ndarray,
    time: np.ndarray,
    value: np.ndarray,
    entity: np.ndarray,
    tc: np.ndarray,
    windows: np.ndarray,
    wanted: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> np.ndarray:
    table = np.empty((len(tc), len(wanted)), np.float32)
    row = np.empty(len(SUMMARIES))
    first = stop = 0
    count = mean = squares = low = high = smooth = mass = then = 0.0
    for step in range(len(tc)):
        if step == 0 or entity[step] != entity[step - 1]:
            first = stop = np.searchsorted(owner, entity[step])
            count, mean, squares, low, high, smooth, mass = 0.0, 0.0, 0.0, np.inf, -np.inf, 0.0, 0.0
            if len(before) and before[entity[step], 0] > 0:
                count, mean, squares, low, high, smooth, mass, then = before[entity[step]]
        while stop < len(owner) and owner[stop] == entity[step] and time[stop] < tc[step]:
            latest = value[stop]
            if count:
                mass *= np.exp(4 * (then - time[stop]) / windows[0])
            count, mass, then = count + 1, mass + 1, time[stop]
            smooth += (latest - smooth) / mass
            stop += 1
            surprise = latest - mean
            mean += surprise / count
            squares += surprise * (latest - mean)
            low, high = min(low, latest), max(high, latest)
        if len(after):
            for place, running in enumerate((count, mean, squares, low, high, smooth, mass, then)):
                after[entity[step], place] = running
        row[:] = np.nan
        row[0] = count
        if stop > first:
            row[1], row[2], row[4] = tc[step] - time[stop - 1], value[stop - 1], mean
            row[6], row[7], row[8], row[9] = low, high, value[stop - 1] - mean, smooth
        if stop > first + 1:
            row[3], row[5] = value[stop - 1] - value[stop - 2], np.sqrt(squares / (count - 1))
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
