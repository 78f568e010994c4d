"""Evidence from measurements that their states lose: the exact values, and when and how often they came."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.series import Series, by_variable
from tirp_core.cohort import Cohort, Steps
from tirp_core.evidence.history import NO_SERIES, summarise

# Values become normal scores plus 4: outliers are tamed, and 0 is left to mean "not measured".
SCORES = np.linspace(1, 7, 13)
_SHARES = [NormalDist(4).cdf(score) for score in SCORES]
_COUNTS = ("count", "short_count", "long_count")
_SUMMARIES = ("last", "since", *_COUNTS, "short_mean", "short_low", "short_high", "change", "mean", "spread")
_SINCE, _COUNTED = 1, slice(2, 2 + len(_COUNTS))
_LONG_IN_MEMORIES = 3


class Values(NamedTuple):
    """The numeric variables that are read."""

    variables: list[str]
    knots: np.ndarray
    """[variable, score]: the training value that gets each of `SCORES`."""
    repeats: np.ndarray
    """[variable]: whether any entity had it measured twice. If not, only the value has a column."""

    @classmethod
    def fit(cls, cohort: Cohort, variables: Sequence[str]) -> "Values":
        measured = by_variable(cohort) if variables else {}
        numbers = [measured[name].numbers() for name in variables]
        knots = np.reshape([np.quantile(series.value, _SHARES) for series in numbers], (-1, len(SCORES)))
        return cls(list(variables), knots, np.array([not one.is_first.all() for one in numbers], np.bool_))

    @property
    def widths(self) -> np.ndarray:
        return np.where(self.repeats, len(_SUMMARIES), 1)

    def scores(self, measured: Mapping[str, Series]) -> list[Series]:
        """Each variable's measurements as scores."""
        numbers = (measured.get(name, NO_SERIES).numbers() for name in self.variables)
        return [
            series._replace(value=np.interp(series.value, knots, SCORES))
            for series, knots in zip(numbers, self.knots, strict=True)
        ]

    def fill(
        self, scores: Sequence[Series], steps: Steps, step: float, memory: float, out: np.ndarray
    ) -> None:
        """Write the evidence into the first columns of `out`."""
        windows, column = (memory, _LONG_IN_MEMORIES * memory), 0
        for series, width in zip(scores, self.widths, strict=True):
            table = summarise(series, steps, _SUMMARIES, windows)
            table[:, _SINCE] = 1 / np.sqrt(1 + table[:, _SINCE] / np.float32(step))
            table[:, _COUNTED] = np.log1p(table[:, _COUNTED])
            table[~np.isfinite(table)] = 0
            out[:, column : column + width] = table[:, :width]
            column += width
