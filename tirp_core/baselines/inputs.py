"""A record's variables and symbols as a table of features, a row for each step."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.abstraction.series import Series, by_variable, rows_by_label
from tirp_core.cohort import Cohort, Steps, TimeGrid
from tirp_core.evidence.series_summaries import NO_SERIES, summarise

MOST_INPUTS = 300
_MOST_TEXTS = 12
_CELLS_AT_ONCE = 20_000_000


class SummaryPlan(NamedTuple):
    """The summaries to take of each kind of series."""

    values: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    """Of whether a text variable has one of its usual texts."""
    starts: tuple[str, ...] = ()
    """Of a symbol's starts."""
    ends: tuple[str, ...] = ()
    """Of a symbol's durations, each known from its end."""
    states: tuple[str, ...] = ()
    """Of whether a symbol is going on: 1 from each start, 0 from each end."""
    overall: tuple[str, ...] = ()
    """Of how many intervals are going on, at each start and end of any symbol."""


class FeatureSet:
    """The most widely held variables and symbols of a training cohort."""

    def __init__(self, cohort: Cohort, steps: Steps, grid: TimeGrid, plan: SummaryPlan) -> None:
        self.plan = plan
        self.symbols = most_held(cohort.intervals, "symbol")
        self.numeric: list[str] = []
        self.texts: dict[str, list[str]] = {}
        measured = by_variable(cohort)
        for name in most_held(cohort.measurements, "variable"):
            if measured[name].is_numeric:
                self.numeric.append(name)
            else:
                series = measured[name].as_text()
                usual = np.argsort(-np.bincount(series.text), kind="stable")[:_MOST_TEXTS]
                self.texts[name] = [series.texts[code] for code in usual]
        lengths = np.diff(steps.offsets)
        short = float(max(3, np.median(lengths[lengths > 0]) // 6) * grid.step)
        self.windows = (short, 4 * short)

    def of(self, cohort: Cohort) -> Features:
        return Features([pair for pair in self._series(cohort) if pair[1]], self.windows)

    def _series(self, cohort: Cohort) -> Iterator[tuple[Series, tuple[str, ...]]]:
        plan, measured = self.plan, by_variable(cohort.spelled_as([*self.numeric, *self.texts]))
        for name in self.numeric:
            yield measured.get(name, NO_SERIES).numbers(), plan.values
        for name, texts in self.texts.items():
            series = measured.get(name, NO_SERIES).as_text()
            for text in texts:
                code = series.texts.index(text) if text in series.texts else -1
                yield series._replace(value=(series.text == code).astype(float)).numbers(), plan.texts

        table = cohort.intervals[cohort.intervals["symbol"].isin(self.symbols)]
        columns = [table[name].to_numpy() for name in ("entity", "start", "end")]
        rows = dict(rows_by_label(table["symbol"]))
        for symbol in self.symbols:
            entity, start, end = (column[rows.get(symbol, np.arange(0))] for column in columns)
            yield _sorted(entity, start, np.ones(len(start))), plan.starts
            if plan.ends:
                yield _sorted(entity, end, end - start), plan.ends
            if plan.states:
                yield _going_on(entity, start, end), plan.states
        if plan.overall and self.symbols:
            yield _going_on(*columns), plan.overall


class Features(NamedTuple):
    """One cohort's series, each with the summaries to take of it."""

    series: list[tuple[Series, tuple[str, ...]]]
    windows: tuple[float, float]

    @property
    def names(self) -> list[str]:
        """Which summary each column is. The last is the time since the record began."""
        return [name for _, names in self.series for name in names] + ["elapsed"]

    def at(self, steps: Steps) -> np.ndarray:
        table = np.empty((len(steps), len(self.names)), np.float32)
        column = 0
        for series, names in self.series:
            table[:, column : column + len(names)] = summarise(series, steps, names, self.windows)
            column += len(names)
        table[:, -1] = steps.elapsed
        return table

    def apply(self, model: Callable[[np.ndarray], np.ndarray], steps: Steps) -> np.ndarray:
        """The model's answers at every step, with only some steps' features in memory at a time."""
        rows = _CELLS_AT_ONCE // len(self.names)
        pieces = (steps.take(slice(first, first + rows)) for first in range(0, len(steps), rows))
        return np.concatenate([model(self.at(piece)) for piece in pieces])


class Scaler:
    """Features for a linear model or a network: standardised, with tails clipped and missing ones at 0."""

    def __init__(self, table: np.ndarray, names: list[str]) -> None:
        self.is_skewed = np.array([name.endswith(("count", "since", "elapsed")) for name in names])
        self.unit = pd.DataFrame(np.where(table > 0, table, np.nan)).min().fillna(1).to_numpy()
        frame = pd.DataFrame(self._unskewed(table))
        frame = frame.clip(frame.quantile(0.001), frame.quantile(0.999), axis=1)
        self.centre = frame.mean().to_numpy(np.float32)
        self.spread = frame.std().replace(0, 1).to_numpy(np.float32)

    def __call__(self, table: np.ndarray) -> np.ndarray:
        return np.nan_to_num((self._unskewed(table) - self.centre) / self.spread, copy=False).clip(-5, 5)

    def _unskewed(self, table: np.ndarray) -> np.ndarray:
        table = table.copy()
        table[:, self.is_skewed] = np.log1p(table[:, self.is_skewed] / self.unit[self.is_skewed])
        return table


def most_held(table: pd.DataFrame, column: str) -> list[str]:
    """The labels that the most entities have, in alphabetical order."""
    holders = table.groupby(column, observed=True)["entity"].nunique()
    ranked = sorted(zip(-holders.to_numpy(), holders.index, strict=True))
    return sorted(label for _, label in ranked[:MOST_INPUTS])


def _sorted(entity: np.ndarray, time: np.ndarray, value: np.ndarray) -> Series:
    return Series(entity, time, value, np.full(len(time), -1, np.int8)).take(
        np.lexsort((value, time, entity))
    )


def _going_on(entity: np.ndarray, start: np.ndarray, end: np.ndarray) -> Series:
    series = _sorted(np.tile(entity, 2), np.append(start, end), np.repeat([1.0, -1.0], len(start)))
    # Every entity's changes add up to 0, since an open interval ends at infinity.
    series = series._replace(value=np.cumsum(series.value))
    is_settled = np.ones(series.size, bool)
    is_settled[:-1] = (series.time[1:] != series.time[:-1]) | (series.entity[1:] != series.entity[:-1])
    return series.take(is_settled)
