"""The scorecard: lines with whole points, points for the clock, and the risk at each total."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tirp_core.cohort import Cohort, Steps, TimeAxis, TimeGrid
from tirp_core.evidence.base import Packed
from tirp_core.metrics.odds import expit
from tirp_core.scorecard.detection import LineDetector
from tirp_core.scorecard.line import Line
from tirp_core.scorecard.totals import possible_totals
from tirp_core.scorecard.wording import Names, line_in_words

_MOST_POINTS = 10_000
_RISKS_SHOWN = (0.0005, 0.99)
_SPACINGS = [digit * 10**power for power in range(8) for digit in (1, 2, 5)]


@dataclass(frozen=True)
class Scorecard:
    """Add the clock's points to those of the lines that hold, and look up the `risk`.

    `clock_points` has the points from the record's start, and then from each of `clock_edges`. A point adds
    `unit` to the log-odds, which are `intercept` at a total of 0.
    """

    lines: tuple[Line, ...] = ()
    clock_edges: tuple[float, ...] = ()
    clock_points: tuple[int, ...] = (0,)
    unit: float = 0.1
    intercept: float = 0.0
    axis: TimeAxis = field(default_factory=TimeAxis)

    def __post_init__(self) -> None:
        points = [*self.clock_points, *(line.points for line in self.lines)]
        if (
            len(self.clock_points) != len(self.clock_edges) + 1
            or max(map(abs, points)) > _MOST_POINTS
            or not (0 < self.unit < math.inf and math.isfinite(self.intercept))
        ):
            raise ValueError("the scorecard's points are not valid")

    @property
    def points(self) -> np.ndarray:
        return np.array([line.points for line in self.lines], np.int64)

    def holds(self, packed: Packed, steps: Steps) -> np.ndarray:
        """[line, step]"""
        return LineDetector(packed, steps).holds(self.lines)

    def main_reasons(self, holds: np.ndarray) -> list[str]:
        """At each step, the text of the line that adds most points; "" if none adds any."""
        texts = np.array(["", *(line.text for line in self.lines)], object)
        return texts[
            np.vstack([np.zeros(holds.shape[1]), self.points[:, None] * holds]).argmax(axis=0)
        ].tolist()

    def band(self, elapsed: np.ndarray) -> np.ndarray:
        """Each elapsed time's position in `clock_points`."""
        return np.searchsorted(self.clock_edges, elapsed, side="right")

    def clock_points_at(self, elapsed: np.ndarray) -> np.ndarray:
        return np.array(self.clock_points)[self.band(elapsed)]

    def total(self, holds: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """Each step's points, from which lines hold as [line, step]."""
        return self.points @ holds + self.clock_points_at(elapsed)

    def log_odds(self, total: ArrayLike) -> np.ndarray:
        return self.intercept + self.unit * np.asarray(total)

    def risk(self, total: ArrayLike) -> np.ndarray:
        """The risk of the event within the horizon at a total of points."""
        return expit(self.log_odds(total))

    def clock_table(self) -> pd.DataFrame:
        """The `points` from each elapsed time, `start`, on, with its `text`. Equal neighbours are joined."""
        kept = np.flatnonzero(np.diff(self.clock_points, prepend=np.nan))
        starts, words = np.array([0, *self.clock_edges], np.float64)[kept], self.axis.in_words
        texts = [f"From {words(start)}" if start else "From the start" for start in starts]
        return pd.DataFrame({"text": texts, "start": starts, "points": np.array(self.clock_points)[kept]})

    def risk_table(self, rows: int = 16) -> pd.DataFrame:
        """The `risk` at the totals of `points` that can occur and tell risks apart.

        If those are more than `rows`, at evenly spaced totals between them.
        """
        totals = np.unique(np.add.outer(list(possible_totals(self.lines)), self.clock_points))
        risks = self.risk(totals)
        telling = totals[(risks >= _RISKS_SHOWN[0]) & (risks <= _RISKS_SHOWN[1])]
        totals = telling if len(telling) else totals
        if len(totals) > rows:
            totals = np.arange(totals[0], totals[-1] + 1)
            spacing = next(size for size in _SPACINGS if len(totals) <= rows * size)
            totals = totals[totals % spacing == 0]
        return pd.DataFrame({"points": totals, "risk": self.risk(totals)})

    def worded(self, names: Names) -> Scorecard:
        """With each line's `text` in these names."""
        lines = (replace(line, text=line_in_words(line, names, self.axis)) for line in self.lines)
        return replace(self, lines=tuple(lines))

    def recalibrated(self, scale: float, shift: float) -> Scorecard:
        return replace(self, unit=scale * self.unit, intercept=scale * self.intercept + shift)

    def __str__(self) -> str:
        rows = [f"{line.points:+4d}  {line.text}" for line in self.lines]
        rows = rows or ["No line: nothing in the data told more than the time elapsed."]
        if any(self.clock_points):
            rows += ["", "Time since the record began"]
            rows += [f"{row.points:+4d}  {row.text}" for row in self.clock_table().itertuples()]
        rows += ["", "Total   Risk"]
        rows += [f"{row.points:5d}  {row.risk:6.2%}" for row in self.risk_table().itertuples()]
        return "\n".join(rows)


def measured_variables(lines: Sequence[Line]) -> list[str]:
    """The variables whose values these lines read."""
    return list(dict.fromkeys(sign.variable for line in lines for sign in line.signs if sign.is_measured))


def card_points(lines: Sequence[Line], cohort: Cohort, grid: TimeGrid, steps: Steps) -> np.ndarray:
    """The bare points of a written card at these steps, with no clock and no training."""
    symbols = dict.fromkeys(symbol for line in lines for sign in line.signs for symbol in sign.symbols)
    symbols.pop(cohort.event_symbol, None)
    packed = Packed.of(cohort, grid, [cohort.event_symbol, *symbols], measured_variables(lines))
    return np.array([line.points for line in lines], np.int64) @ LineDetector(packed, steps).holds(lines)
