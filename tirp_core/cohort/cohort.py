"""The cohort: every entity's record as it was read."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tirp_core.cohort.names import EVENT_SYMBOL, SymbolName, canonical_id, id_order
from tirp_core.cohort.notices import Notice
from tirp_core.cohort.time import Moment, TimeAxis
from tirp_core.errors import TirpError

_LEFT_OUT = ("unrecorded", "bad_outcome", "unknown_onset", "untimed", "unfinished")


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Entities with their intervals, measurements and outcomes. Made by the readers or by `build_cohort`.

    The `entity` columns hold positions in `entities`. Rows are grouped by entity, in file order within one.

    Parameters
    ----------
    entities, intervals, measurements : the three tables, described below.
    names : what symbols are called.
    axis : whether times are date-times, or else their unit.
    notices : what reading repaired or left out.
    study : how the tables were read, for a model to remember.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> cohort = demo_cohort()
    >>> len(cohort.select(cohort.ids[:3]))
    3
    """

    entities: pd.DataFrame
    """`id`, in `id_order`; `event_time`, `start` and `end`, NaN if not given; `event_follows` (the event
    comes one step after the last data); `censored`; `competing` (another outcome ruled the event out);
    `stop`, past which nothing is scored, as after a competing outcome; `group`, "" if not given."""
    intervals: pd.DataFrame
    """`entity`, `symbol`, `start`, `end`. An instant ends at its start, an open interval at infinity.
    The event is not among them."""
    measurements: pd.DataFrame
    """`entity`, `variable`, `time`, and a numeric `value` or a `text`. A result such as <0.1 has both."""
    names: Mapping[str, SymbolName] = field(default_factory=dict)
    axis: TimeAxis = field(default_factory=TimeAxis)
    event_symbol: str = EVENT_SYMBOL
    fixed: frozenset[str] = frozenset()
    """The measured variables that are fixed attributes, and so never go stale."""
    event_log: bool = False
    has_start_times: bool = False
    """Whether time zero was given, and not taken from the first data."""
    notices: tuple[Notice, ...] = ()
    implied_event_times: bool = False
    """Whether events were placed at their records' ends, since only a class was given."""
    keeps_touching: bool = False
    """Whether one symbol's touching intervals stay apart, as KarmaLego counts them."""
    study: dict[str, Any] | None = None
    """How the tables were read, as plain values that say nothing of any entity. Readers take it back."""

    def __len__(self) -> int:
        return len(self.entities)

    def __repr__(self) -> str:
        return (
            f"Cohort({len(self):,} entities, {self.is_case.sum():,} with the event, "
            f"{len(self.intervals):,} intervals, {len(self.measurements):,} measurements)"
        )

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.entities["id"], name="SeriesID")

    @cached_property
    def is_case(self) -> np.ndarray:
        return (self.entities["event_time"].notna() | self.entities["event_follows"]).to_numpy()

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each entity's group. An entity without one is a group of its own."""
        named = self.entities["group"]
        own = np.where(named == "", -1 - np.arange(len(self)), pd.factorize(named)[0])
        return pd.factorize(own)[0]

    @cached_property
    def symbols(self) -> list[str]:
        """The symbols that occur, in order, without the event."""
        return sorted(self.intervals["symbol"].unique(), key=id_order)

    @property
    def is_raw(self) -> bool:
        return len(self.measurements) > 0

    @property
    def event_name(self) -> str:
        """The event in the user's own words, or "Event" if they gave none."""
        return self.name(self.event_symbol).label

    @property
    def left_out(self) -> list[Notice]:
        """The entities that reading left out: a notice, with their count, for each reason."""
        return [notice for notice in self.notices if notice.kind in _LEFT_OUT]

    def name(self, symbol: str) -> SymbolName:
        """A symbol's name, made up from its ID if none was given."""
        if symbol in self.names:
            return self.names[symbol]
        if symbol == self.event_symbol == EVENT_SYMBOL:
            return SymbolName("Event")
        return SymbolName(f"Symbol {symbol}" if symbol.isdigit() else symbol)

    def position(self, entity: object) -> int:
        """Where the entity with this ID stands in `entities`."""
        try:
            return int(self.ids.get_loc(canonical_id(entity)))
        except KeyError:
            known = ", ".join(self.ids[:3])
            raise TirpError(f"There is no entity '{entity}'. The first IDs are {known}.") from None

    def take(self, positions: ArrayLike) -> Cohort:
        """The entities at these positions, or under this mask, in the cohort's own order."""
        kept = np.unique(np.arange(len(self))[np.asarray(positions)]) if np.size(positions) else np.arange(0)

        def rows_of(table: pd.DataFrame) -> pd.DataFrame:
            entity = table["entity"].to_numpy()
            first, stop = np.searchsorted(entity, np.stack([kept, kept + 1]).astype(entity.dtype))
            rows = table.take(ranges(first, stop - first)).reset_index(drop=True)
            return rows.assign(entity=np.repeat(np.arange(len(kept), dtype=np.int32), stop - first))

        return replace(
            self,
            entities=self.entities.take(kept).reset_index(drop=True),
            intervals=rows_of(self.intervals),
            measurements=rows_of(self.measurements),
        )

    def select(self, ids: Iterable[object]) -> Cohort:
        """The entities with these IDs."""
        return self.take([self.position(entity) for entity in ids])

    def until(self, tc: ArrayLike) -> Cohort:
        """What was known just before `tc` (one time, or one for each entity), followed up to `tc`."""
        cut = np.broadcast_to(np.asarray(tc, dtype=np.float64), len(self))
        intervals = self.intervals[self.intervals["start"] < cut[self.intervals["entity"]]]
        ends = intervals["end"].where(intervals["end"] < cut[intervals["entity"]], np.inf)
        measurements = self.measurements[self.measurements["time"] < cut[self.measurements["entity"]]]
        no_outcome = dict.fromkeys(["event_follows", "censored", "competing"], False)
        return replace(
            self,
            entities=self.entities.assign(event_time=np.nan, end=cut, stop=np.nan, **no_outcome),
            intervals=intervals.assign(end=ends).reset_index(drop=True),
            measurements=measurements.reset_index(drop=True),
        )

    def followed_to(self, time: Moment) -> Cohort:
        """With forecasts going on past the data, until this time or an earlier event or EndTime."""
        end = np.fmin(self.entities["end"], self.axis.moment(time, "The time to forecast until"))
        return replace(self, entities=self.entities.assign(end=end))

    def spelled_as(self, variables: Collection[str]) -> Cohort:
        """With the variables that differ from these only in case renamed to them, as `hr` to `HR`."""
        own = self.measurements["variable"].cat
        missing = {name.casefold(): name for name in variables if name not in own.categories}
        unknown = own.categories.difference(list(variables))
        renamed = {name: missing.pop(name.casefold()) for name in unknown if name.casefold() in missing}
        if not renamed:
            return self
        return replace(self, measurements=self.measurements.assign(variable=own.rename_categories(renamed)))

    def with_names(self, names: Mapping[str, SymbolName]) -> Cohort:
        return replace(self, names={**self.names, **names})


def ranges(first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The integers of several ranges, one after another."""
    return np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def offsets_of(entity: np.ndarray, count: int) -> np.ndarray:
    """Where each entity's rows begin in a table sorted by entity, and where the last one's end."""
    return np.searchsorted(entity, np.arange(count + 1, dtype=entity.dtype))
