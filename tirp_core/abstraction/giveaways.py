"""Inputs that nearly give away the outcome or its time.

A column filled in with hindsight passes every test of causality, since its rows carry early time stamps.
What marks it is a certainty that no real measurement has, or has so early.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tirp_core.abstraction.record_length import is_coarse_length
from tirp_core.abstraction.series import Series, by_variable, changes, rows_by_label
from tirp_core.cohort import Cohort, TimeGrid, record_bounds
from tirp_core.cohort.time import rounded_times
from tirp_core.metrics import auroc

_HONEST_AUROC, _TELLTALE_AUROC = 0.9, 0.96
# A sensor may follow wear closely; a value that never changes has no such excuse.
_FIXED_CORRELATION, _MOVING_CORRELATION = 0.97, 0.995
_ODDS_AGAINST_CHANCE = 1_000
_FEW_ENTITIES, _FEW_TIMES, _FEW_VALUES = 5, 10, 12
_EXAMINED_PER_CLASS, _EXAMINED_ROWS = 3_000, 20_000


def find_giveaways(
    cohort: Cohort, grid: TimeGrid, series: Mapping[str, Series] | None = None
) -> dict[str, str]:
    """Each variable or interval symbol that gives the answer away, with the reason in words."""
    series = by_variable(cohort) if series is None else series
    guard = _Guard(cohort, grid, len(series) + len(cohort.symbols))
    reasons = {name: guard.against_variable(measured) for name, measured in series.items()}
    entity, start = (cohort.intervals[name].to_numpy() for name in ("entity", "start"))
    for symbol, rows in rows_by_label(cohort.intervals["symbol"]):
        reasons[symbol] = reasons.get(symbol) or guard.against_early_presence(entity[rows], start[rows])
    return {name: reason for name, reason in reasons.items() if reason}


class _Guard:
    def __init__(self, cohort: Cohort, grid: TimeGrid, inputs: int) -> None:
        self.start, end, self.event = record_bounds(cohort, grid)
        self.finish = np.where(cohort.is_case, self.event, end)
        self.is_case, self.step = cohort.is_case, grid.step
        self.surprise = math.log(_ODDS_AGAINST_CHANCE * max(inputs, 1))
        entities = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(self.start)))
        # One patient's stays are not separate evidence, unless groups are too few to tell anything.
        _, separate = np.unique(2 * cohort.groups[entities] + self.is_case[entities], return_index=True)
        entities = entities[np.sort(separate)] if len(separate) >= 30 else entities
        self.examined = np.zeros(len(cohort), bool)
        for outcome in (True, False):
            self.examined[entities[self.is_case[entities] == outcome][:_EXAMINED_PER_CLASS]] = True
        self.cases, self.controls = (int((self.examined & (self.is_case == kind)).sum()) for kind in (1, 0))

    def against_variable(self, series: Series) -> str | None:
        series = series.take(self.examined[series.entity])
        if series.size < _FEW_ENTITIES:
            return None
        series = series.comparable()
        first = series.take(series.is_first)
        if self._only_in_cases(first.entity):
            return "it is recorded almost only for entities that have the event"
        if reason := self.against_early_presence(first.entity, first.time):
            return reason
        is_in_most = 2 * first.size >= self.cases + self.controls
        if not is_in_most and 2 * self.is_case[first.entity].sum() < self.cases:
            return None
        if self._separates(self._scores(first), self.is_case[first.entity]):
            return "its first value already tells who will have the event"
        is_fixed = not (changes(series.value) & ~series.is_first).any()
        if is_fixed and self._has_values_of_cases(first):
            return "some of its values are there from the start, almost only for entities that have the event"
        if self._tells_duration(first, is_fixed):
            return "its first value already tells when the record ends"
        if not series.texts and self._counts_down(series):
            return "it counts down to the event"
        if self._flips_on_cue(series):
            return "it switches at one fixed time before the event, and hardly ever otherwise"
        return None

    def against_early_presence(self, entity: np.ndarray, time: np.ndarray) -> str | None:
        if len(entity) < 0.8 * min(self.cases, self.controls):
            return None
        present = np.zeros(len(self.examined))
        present[entity[time < self.start[entity] + self.step]] = 1
        if self._separates(present[self.examined], self.is_case[self.examined]):
            return "having it at the first step already tells who will have the event"
        return None

    def _only_in_cases(self, holders: np.ndarray, least_share: float = 0.5) -> bool:
        cases = int(self.is_case[holders].sum())
        controls = len(holders) - cases
        if cases < least_share * self.cases or controls > 0.02 * min(cases, self.controls):
            return False
        chance = _log_ways(self.cases, cases) + _log_ways(self.controls, controls)
        return _log_ways(self.cases + self.controls, len(holders)) - chance > self.surprise

    def _has_values_of_cases(self, first: Series) -> bool:
        """As a cause of death has, with "none" for the rest, even if many cases have none."""
        first = first.take(first.time < self.start[first.entity] + self.step)
        is_case = self.is_case[first.entity]
        if is_case.all() or not is_case.any():
            return False
        code = np.unique(first.value, return_inverse=True)[1]
        cases, controls = (np.bincount(code, rows) for rows in (is_case, ~is_case))
        is_unusual = code != controls.argmax()
        is_pure = (controls <= 0.02 * cases) & (is_case.mean() ** cases < 0.001)
        return any(self._only_in_cases(first.entity[rows], 1 / 3) for rows in (is_unusual, is_pure[code]))

    def _scores(self, first: Series) -> np.ndarray:
        """A measured value as it is; a code's share of cases, with the rare codes taken as one."""
        values, code, counts = np.unique(first.value, return_inverse=True, return_counts=True)
        if not first.texts and (len(values) > _FEW_VALUES or first.size < _FEW_ENTITIES * len(values)):
            return first.value
        code = np.where(counts[code] < _FEW_ENTITIES, len(values), code)
        return np.bincount(code, self.is_case[first.entity])[code] / np.bincount(code)[code]

    def _separates(self, scores: np.ndarray, is_case: np.ndarray) -> bool:
        """Whether the AUROC is beyond both chance and the luck of a strong, honest predictor."""
        cases = int(is_case.sum())
        fewer = min(cases, len(is_case) - cases)
        if fewer < _FEW_ENTITIES or _log_ways(len(is_case), cases) < self.surprise:
            return False
        # An AUROC of 0.9 has a standard error of about 0.16 * sqrt(1 / cases + 1 / controls).
        luck = 3 * 0.16 * math.sqrt(1 / cases + 1 / (len(is_case) - cases))
        needed = min(max(_TELLTALE_AUROC, _HONEST_AUROC + luck), 0.999)
        return abs(auroc(is_case, scores) - 0.5) + 0.5 >= needed

    def _tells_duration(self, first: Series, is_fixed: bool) -> bool:
        """A time to the event shows in the cases. A length of stay may outlast it, and shows in the rest."""
        is_case = self.is_case[first.entity]
        parts = [first.take(is_case), first.take(~is_case), first]
        if not is_fixed:
            parts = parts[:1] if is_case.sum() >= _FEW_TIMES else parts[2:]
        return any(self._mirrors_duration(part, is_fixed) for part in parts)

    def _mirrors_duration(self, first: Series, is_fixed: bool) -> bool:
        start, finish = self.start[first.entity], self.finish[first.entity]
        if is_fixed and is_coarse_length(first.value, finish - start, bool(first.texts)):
            return True
        if (
            first.texts
            or first.size < _FEW_TIMES
            or min(len(np.unique(column)) for column in (first.value, finish - start)) < 4
        ):
            return False
        correlation = max(
            _rank_correlation(first.value, finish - start),
            _rank_correlation(first.value, finish - first.time),
            # The event's date as a number; a date of admission would correlate with the start just as well.
            _correlation(_beyond(first.value, start), _beyond(finish, start)),
        )
        return correlation >= (_FIXED_CORRELATION if is_fixed else _MOVING_CORRELATION)

    def _counts_down(self, series: Series) -> bool:
        # A countdown may be capped, as remaining life often is.
        rows = np.flatnonzero(self.is_case[series.entity] & (series.value < series.value.max()))
        series = series.take(rows[:: len(rows) // _EXAMINED_ROWS + 1])
        if series.is_first.sum() < _FEW_ENTITIES or series.size < 3 * _FEW_TIMES:
            return False
        with_remaining = _rank_correlation(series.value, self.event[series.entity] - series.time)
        # When all records are about as long, a plain clock also mirrors the time left.
        return with_remaining >= _MOVING_CORRELATION and (
            1 - _rank_correlation(series.value, series.time - self.start[series.entity])
            > 5 * (1 - with_remaining) + 1e-9
        )

    def _flips_on_cue(self, series: Series) -> bool:
        """A label column: one change, the same time before each event."""
        flips = series.take(changes(series.value) & ~series.is_first)
        if flips.size > 1.05 * self.cases or flips.size < _FEW_TIMES or np.ptp(flips.value):
            return False
        lead = (self.event[flips.entity] - flips.time)[self.is_case[flips.entity]]
        if len(lead) < max(0.95 * flips.size, self.cases / 2):
            return False
        is_clock = np.ptp(flips.time - self.start[flips.entity]) == 0 and not self.controls
        is_punctual = np.mean(np.abs(lead - np.median(lead)) < self.step / 2) >= 0.95
        return not is_clock and bool(is_punctual or self._one_lead_fits(series, flips.value[0]))

    def _one_lead_fits(self, series: Series, flipped: float) -> bool:
        """Whether, in nearly every case, just the rows within one lead time of the event have this value."""
        series = series.take(self.is_case[series.entity])
        lead, is_flipped = self.event[series.entity] - series.time, series.value == flipped
        firsts = np.flatnonzero(series.is_first)
        least = np.maximum.reduceat(np.where(is_flipped, lead, 0), firsts)
        most = np.minimum.reduceat(np.where(is_flipped, np.inf, lead), firsts)
        least, most = (np.sort(rounded_times(edge[least < most])) for edge in (least, most))
        fitting = np.searchsorted(least, least, "right") - np.searchsorted(most, least, "right")
        return int(fitting.max(initial=0)) >= 0.95 * len(firsts)


def _log_ways(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _beyond(values: np.ndarray, start: np.ndarray) -> np.ndarray:
    """What is left of the values after a straight-line fit to the records' starts."""
    values, start = values - values.mean(), start - start.mean()
    return values - start * (values @ start) / (start @ start or 1.0)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return abs(float(np.corrcoef(first, second)[0, 1])) if first.std() and second.std() else 0.0


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return _correlation(*(pd.Series(values).rank().to_numpy() for values in (first, second)))
