"""Edits to one entity's intervals. The scored steps and the outcome stay as they were."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, record_bounds
from tirp_core.errors import TirpError
from tirp_core.views.player.record import Record


def edited(
    record: Record, *, remove: int | None = None, add: tuple[str, float, float] | None = None
) -> Cohort:
    """The record without its interval at the position `remove`, and with `add`: a symbol, start and end.

    A variable is at one level at a time, so its other levels give way to an added one.
    """
    cohort = record.cohort
    table = pd.DataFrame(
        {"symbol": np.array(record.symbols, object)[record.symbol], "start": record.start, "end": record.end}
    ).drop(index=[] if remove is None else [remove])
    if add is not None:
        symbol, start, end = add
        if not end >= start:
            raise TirpError("The interval must not end before it starts.")
        name = cohort.name(symbol)
        levels = [other for other in record.symbols if cohort.name(other).variable == name.variable]
        rivals = table["symbol"].isin(levels if name.level is not None else [])
        added = pd.DataFrame([add], columns=table.columns)
        until = end if end > start else start + record.grid.tick
        table = pd.concat([table[~rivals], _outside(table[rivals], start, until), added], ignore_index=True)

    bounds = record_bounds(cohort, record.grid)
    table = table[~(table["start"] >= bounds.event[0])].reset_index(drop=True)
    table.insert(0, "entity", np.zeros(len(table), np.int32))
    return replace(
        cohort,
        entities=cohort.entities.assign(
            start=bounds.start, end=bounds.end, event_time=bounds.event, event_follows=False
        ),
        intervals=table.assign(symbol=pd.Categorical(table["symbol"], pd.Index(record.symbols, dtype="str"))),
    )


def _outside(table: pd.DataFrame, start: float, end: float) -> pd.DataFrame:
    """The parts of the intervals that lie before `start` or after `end`."""
    parts = pd.concat(
        [table.assign(end=table["end"].clip(upper=start)), table.assign(start=table["start"].clip(lower=end))]
    )
    return parts[parts["start"] < parts["end"]]
