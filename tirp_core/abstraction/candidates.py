"""One variable's rule, fitted to its training measurements."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tirp_core.abstraction.cuts import cut_points, round_down, spread, state_words, usual_range
from tirp_core.abstraction.ranges import rounded_outwards, shared_range, widened
from tirp_core.abstraction.series import Series, changes, spell
from tirp_core.abstraction.settings import AbstractionSettings
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Bounds, Cohort, TimeGrid, add_time, record_bounds
from tirp_core.cohort.rarity import fewest_holders

# The least number of training values for each number of states.
_STATES_BY_VALUES = {1_000: 7, 200: 5, 0: 3}
# A state goes stale after this multiple of this quantile of the times between measurements.
_STALE_MULTIPLE, _STALE_QUANTILE = 2, 0.95
_TREND_MEASUREMENTS = 3
_STEADY_SHARE = 0.65
_MOST_TEXTS = 100
_FEW_IDENTIFIERS = 10
_TYPICAL_SHARES = (0.05, 0.95)
_FITTING_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Training:
    """What the fitting of every variable shares."""

    cohort: Cohort
    grid: TimeGrid
    horizon: float | None
    settings: AbstractionSettings

    @cached_property
    def bounds(self) -> Bounds:
        return record_bounds(self.cohort, self.grid)

    @cached_property
    def fewest_holders(self) -> int:
        return fewest_holders(int(self.cohort.groups.max(initial=0)) + 1)

    def holders(self, entity: np.ndarray, code: np.ndarray, codes: int) -> np.ndarray:
        """How many groups have each code."""
        pairs = np.unique(self.cohort.groups[entity] * codes + code)
        return np.bincount(pairs % codes, minlength=codes)

    def common(self, holders: np.ndarray, most: int) -> np.ndarray:
        """The most widely held codes that are not rare, in their own order."""
        widest = np.argsort(-holders, kind="stable")[:most]
        return np.sort(widest[holders[widest] >= self.fewest_holders])

    def precedes_event(self, entity: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The class of each moment. If all entities are cases, the quarter nearest the event are positive."""
        remaining = self.bounds.event[entity] - time
        if self.horizon is not None:
            return remaining <= self.horizon + self.grid.step
        return remaining <= (np.quantile(remaining, 0.25) if self.cohort.is_case.all() else np.inf)


class Candidate:
    """A variable's training measurements, from which rules of more or less smoothing can be fitted."""

    def __init__(self, name: str, series: Series, training: Training) -> None:
        self.name, self.training = name, training
        self.is_numeric = series.is_numeric or name in training.settings.cut_points
        series = series.numbers()._replace(texts=()) if self.is_numeric else series.comparable()
        self.holders = int(series.is_first.sum())
        self.whole = series
        self.series = _sample(series) if self.is_numeric else series
        self.repeats = self.series.size / self.series.is_first.sum()
        self.is_constant = np.ptp(series.value) == 0
        never_changes = not (changes(series.value) & ~series.is_first).any()
        # A flag that is recorded only while it holds never changes either, but must go stale.
        self.is_fixed = name in training.cohort.fixed or (never_changes and not self.is_constant)
        self.stale_after = self._staleness()

    def fit(self, smoothing: int = 1, hysteresis: float = 0.0) -> Variable:
        if not self.is_numeric:
            return self._of_texts()
        settings, series = self.training.settings, self.series
        if self.is_fixed:
            series = series.take(changes(series.entity, series.value))
        states = settings.states or next(n for least, n in _STATES_BY_VALUES.items() if series.size >= least)
        own = tuple(sorted(set(map(float, settings.cut_points.get(self.name, ())))))
        distinct = np.unique(series.value).tolist()
        if len(distinct) <= states and not own and self._are_common(series):
            rule = Variable(
                self.name, tuple(map(spell, distinct)), tuple(distinct[1:]), None, self.stale_after
            )
            return replace(rule, typical_range=(distinct[0], distinct[-1]))

        if self.is_fixed:
            smoothing, hysteresis = 1, 0.0
        margin = hysteresis and hysteresis * spread(series.value)
        low, high = self._shared_range
        typical = np.quantile(series.value, _TYPICAL_SHARES).clip(low, high)
        rule = Variable(
            self.name,
            states=(),
            stale_after=self.stale_after,
            usual_range=widened(low, high),
            typical_range=rounded_outwards(*typical.tolist()),
            smoothing=smoothing,
            hysteresis=margin and round_down(margin),
        )
        fresh, _ = rule.lifetimes(series)
        values = rule.smoothed(series, fresh)
        positive = self.training.precedes_event(series.entity, series.time)
        # A cut point that only a few entities pass would tell their values.
        cuts = own or cut_points(values.clip(low, high), settings.method, states, positive)
        return replace(
            rule, states=state_words(len(cuts) + 1), cuts=cuts, trend=self._trend(rule, values, fresh)
        )

    def load(self, rule: Variable) -> float:
        """How many intervals the rule gives an average training entity."""
        share = self.holders / len(self.training.cohort)
        return float(len(rule.spans(self.series).start) / self.series.is_first.sum() * share)

    def says_nothing(self) -> bool:
        """Whether every entity has one and the same value, from its first step on."""
        if not self.is_constant or self.holders < np.isfinite(self.training.bounds.start).sum():
            return False
        first = self.series.take(self.series.is_first)
        from_start = first.time < self.training.bounds.start[first.entity] + self.training.grid.step
        return bool(from_start.all()) and self.load(self.fit()) < 1.5

    def is_identifier(self) -> bool:
        """Whether it is a record number: a whole number of each entity's own, from one long run of them."""
        if not (self.is_numeric and self.is_fixed) or self.name in self.training.settings.cut_points:
            return False
        values = self.whole.value[self.whole.is_first]
        distinct = np.unique(values)
        groups = len(np.unique(self.training.cohort.groups[self.whole.entity]))
        if len(distinct) < max(_FEW_IDENTIFIERS, 0.8 * groups) or (distinct != np.rint(distinct)).any():
            return False
        is_serial = len(distinct) == groups >= 2 * _FEW_IDENTIFIERS and np.ptp(distinct) < 1.5 * groups
        return bool(is_serial or distinct[0] >= max(10_000, 10 * np.ptp(distinct)))

    @cached_property
    def _shared_range(self) -> tuple[float, float]:
        series, training = self.series, self.training
        values = series.value.clip(*usual_range(series.value))
        return shared_range(values, training.cohort.groups[series.entity], training.fewest_holders)

    def _are_common(self, series: Series) -> bool:
        """Whether each value may be a state's name: a point on a short scale, or one that several have."""
        distinct, code = np.unique(series.value, return_inverse=True)
        is_shared = self.training.holders(series.entity, code, len(distinct)) >= self.training.fewest_holders
        return bool((is_shared | ((distinct == np.rint(distinct)) & (np.abs(distinct) <= 10))).all())

    def _staleness(self) -> float | None:
        grid, series = self.training.grid, self.series
        if (own := self.training.settings.stale_after.get(self.name)) is not None:
            return grid.axis.duration(own, f"The staleness limit of {self.name}")
        gaps = np.diff(series.time)[~series.is_first[1:]]
        if self.is_fixed or not gaps.any():
            return None
        limit = max(_STALE_MULTIPLE * np.quantile(gaps[gaps > 0], _STALE_QUANTILE), grid.step)
        return float(add_time(0, math.ceil(round(limit / grid.tick, 6)) * grid.tick))

    def _trend(self, rule: Variable, values: np.ndarray, fresh: np.ndarray) -> float | None:
        if not self.training.settings.trend or self.is_fixed or self.repeats < _TREND_MEASUREMENTS:
            return None
        # The tail of a mean that is settling on a repeated value is no change.
        sizes = np.abs(rule.change(values, fresh))[changes(values) & ~fresh]
        least = max(np.quantile(sizes, _STEADY_SHARE), rule.hysteresis) if len(sizes) else 0
        return round_down(least) if least else None

    def _of_texts(self) -> Variable:
        series = self.series
        holders = self.training.holders(series.entity, series.text, len(series.texts))
        texts = tuple(series.texts[code] for code in self.training.common(holders, _MOST_TEXTS))
        other = unused("other", set(texts)) if len(texts) < len(series.texts) else None
        return Variable(self.name, texts, None, other, self.stale_after)


def unused(label: str, taken: set[str]) -> str:
    while label in taken:
        label += "*"
    return label


def _sample(series: Series) -> Series:
    """Whole records of as many entities as settle the cut points."""
    place = np.cumsum(series.is_first) - 1
    holders = place[-1] + 1
    wanted = max(200, holders * _FITTING_ROWS // series.size)
    if wanted >= holders:
        return series
    return series.take(np.random.default_rng(0).permutation(holders)[place] < wanted)
