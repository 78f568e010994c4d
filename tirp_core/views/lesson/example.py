"""The worked example (entity 1), seven synthetic entities beside it, and what the library finds in them."""

from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Cohort, SymbolName, TimeGrid, scored_steps
from tirp_core.files import read_intervals, read_patterns
from tirp_core.model.explain.attribution import describe
from tirp_core.patterns import Pattern, holders, live_instances
from tirp_core.views.player.axis import axis_data
from tirp_core.views.player.lanes import lanes_data
from tirp_core.views.player.reasons import Prefixes
from tirp_core.views.player.record import Record
from tirp_core.views.words import Words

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
    prefixes = Prefixes(record, Words())

    def reason(row: Any) -> dict[str, Any]:
        pattern = patterns()[row.pattern]
        times = ", ".join(map(grid.axis.label, row.stage_times))
        return {
            "key": f"{row.pattern} {row.starts[0]}",
            "prefix": prefixes.place(pattern, row.stages_seen),
            "bars": record.bars_of(zip(pattern.symbols, row.starts, strict=False)),
            "figures": f"pattern {row.pattern + 1} · stages at {times}",
        }

    # What is live changes only when an endpoint is passed.
    passed = np.searchsorted(np.union1d(record.start, record.end), tc)
    _, first, stretch = np.unique(passed, return_index=True, return_inverse=True)
    reasons = [[reason(row) for row in _live(ENTITY, time)] for time in tc[first].tolist()]
    live = [reasons[at] for at in stretch]
    return (
        axis_data(record, tc, 135, Words())
        | lanes_data(record)
        | {
            "reasons": live,
            "prefixes": prefixes.data,
            "live": [len(rows) for rows in live],
        }
    )


def step_of(tc: float) -> int:
    return int(scored_steps(cohort().select([ENTITY]), TimeGrid()).tc.searchsorted(tc))


def holding(pattern: Pattern, stages_seen: int) -> pd.DataFrame:
    """For each entity, whether it holds the prefix and whether it holds the whole pattern."""
    counts = holders(cohort(), pattern)
    return pd.DataFrame({"prefix": counts[:, stages_seen - 1] > 0, "whole": counts[:, -1] > 0}, cohort().ids)


class Counted(NamedTuple):
    """One of entity 1's live instances, with all that its probability and its event time follow from."""

    pattern: int
    stage_times: tuple[float, ...]
    with_prefix: int
    with_whole: int
    waits: list[tuple[str, float, float]]
    """For each instance of the whole pattern: its entity, its time of the same stage, and its event's."""

    @property
    def probability(self) -> float:
        return self.with_whole / self.with_prefix

    @property
    def mean_wait(self) -> int:
        return round(fmean(event - stage for _, stage, event in self.waits))

    @property
    def event_time(self) -> int:
        """An event that is overdue is expected at the next step."""
        return max(int(self.stage_times[-1]) + self.mean_wait, TC + 1)


@cache
def counted_instances() -> list[Counted]:
    """Entity 1's live instances at `TC`, counted on all eight entities."""
    events = cohort().entities.set_index("id")["event_time"].dropna()
    completed = [
        (str(entity), row, event)
        for entity, event in events.items()
        for row in _live(str(entity), event)
        if row.stages_seen == patterns()[row.pattern].prefixes
    ]

    def counted(live: Any) -> Counted:
        held = holding(patterns()[live.pattern], live.stages_seen).sum()
        waits = [
            (entity, row.stage_times[live.stages_seen - 1], event)
            for entity, row, event in completed
            if row.pattern == live.pattern
        ]
        return Counted(live.pattern, live.stage_times, int(held["prefix"]), int(held["whole"]), waits)

    return sorted(map(counted, _live(ENTITY, TC)))


def _live(entity: str, tc: float) -> list[Any]:
    return list(live_instances(cohort(), patterns(), entity, tc, grid=TimeGrid()).itertuples())
