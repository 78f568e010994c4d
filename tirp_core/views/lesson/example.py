"""The worked example (entity 1), seven synthetic entities beside it, and what the library finds in them."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Cohort, SymbolName, TimeGrid, scored_steps
from tirp_core.files import read_intervals, read_patterns
from tirp_core.model import EventPredictor
from tirp_core.model.explain.attribution import describe
from tirp_core.patterns import Pattern, holders, live_instances
from tirp_core.views.player.axis import axis_data
from tirp_core.views.player.lanes import lanes_data
from tirp_core.views.player.reasons import Prefixes
from tirp_core.views.player.record import Record

ENTITY = "1"
TC = 105
LAST_TIME = 120
PUBLISHED = ((0.75, 108), (0.66, 112), (0.87, 121), (0.37, 110), (0.52, 109))
"""The probabilities and event times in the reference implementation's picture. No model produces them."""

_FOLDER = Path(__file__).parent
_NAMES = {"1": SymbolName("A"), "2": SymbolName("B"), "3": SymbolName("C"), EVENT_SYMBOL: SymbolName("Event")}


@cache
def cohort() -> Cohort:
    rows = pd.concat([pd.read_csv(_FOLDER / name) for name in ("intervals.csv", "synthetic.csv")])
    return read_intervals(rows.reset_index(drop=True)).with_names(_NAMES)


@cache
def patterns() -> list[Pattern]:
    return read_patterns(_FOLDER / "patterns.csv")


def label(symbol: str) -> str:
    return _NAMES[symbol].label


def in_words(pattern: Pattern, stages_seen: int | None = None) -> str:
    return describe(pattern, cohort(), stages_seen)


@cache
def timeline() -> dict[str, Any]:
    """The player's data for entity 1, with every live instance as a reason and no forecast."""
    own, grid = cohort().select([ENTITY]), TimeGrid()
    tc = scored_steps(own, grid).tc
    record = Record(own, grid, _NAMES, {})
    prefixes = Prefixes(record)

    def reason(row: Any) -> dict[str, Any]:
        pattern = patterns()[row.pattern]
        times = ", ".join(map(grid.axis.label, row.stage_times))
        return {
            "key": f"{row.pattern} {row.starts[0]}",
            "prefix": prefixes.place(pattern, row.stages_seen),
            "bars": record.bars_of(zip(pattern.symbols, row.starts, strict=False)),
            "figures": f"pattern {row.pattern + 1} · stages at {times}",
            "contribution": None,
        }

    # What is live changes only when an endpoint is passed.
    passed = np.searchsorted(np.union1d(record.start, record.end), tc)
    _, first, stretch = np.unique(passed, return_index=True, return_inverse=True)
    found = [live_instances(own, patterns(), ENTITY, time, grid=grid) for time in tc[first].tolist()]
    reasons = [[reason(row) for row in rows.itertuples()] for rows in found]
    live = [reasons[at] for at in stretch]
    return (
        axis_data(record, tc, 135)
        | lanes_data(record)
        | {
            "reasons": live,
            "prefixes": prefixes.data,
            "live": [[len(rows), len(rows)] for rows in live],
        }
    )


def step_of(tc: float) -> int:
    return int(scored_steps(cohort().select([ENTITY]), TimeGrid()).tc.searchsorted(tc))


def holding(pattern: Pattern, stages_seen: int) -> pd.DataFrame:
    """For each entity, whether it holds the prefix and whether it holds the whole pattern."""
    counts = holders(cohort(), pattern)
    return pd.DataFrame({"prefix": counts[:, stages_seen - 1] > 0, "whole": counts[:, -1] > 0}, cohort().ids)


@cache
def scored_instances() -> pd.DataFrame:
    """Entity 1's live instances at `TC`, with the probabilities and times of SCPM on all eight entities."""
    model = EventPredictor(patterns(), model="scpm", aggregation="mean", top="all").fit(cohort())
    rows = model.explain(cohort(), ENTITY, TC).instances
    return rows.assign(pattern=[patterns().index(model.patterns_[at]) for at in rows["pattern"]]).sort_values(
        ["pattern", "starts"], ignore_index=True
    )
