"""Evidence from measurements that their states lose: the exact values, and when and how often they came."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from tirp_core.cohort import Steps, SymbolName
from tirp_core.evidence.base import Column, Packed, Past, of_entities
from tirp_core.evidence.quantiles import round_quantiles
from tirp_core.evidence.series_summaries import NO_SERIES, NOT_CARRIED, RUNNING, summarise

# Values become normal scores plus 4: outliers are tamed, and 0 is left to mean "not measured".
SCORES = np.linspace(1, 7, 13)
_SHARES = [NormalDist(4).cdf(score) for score in SCORES]
_COUNTS = ("count", "short_count", "long_count")
_RECENT = ("short_mean", "short_low", "short_high")
_SUMMARIES = ("last", "since", *_COUNTS, *_RECENT, "change", "mean", "spread", "smooth")
# How far the smoothed value is from these, which shows wear or decline whatever the entity's own level.
_BASELINES = ("mean", "short_mean")
_SINCE, _COUNTED = 1, slice(2, 2 + len(_COUNTS))
_LONG_IN_MEMORIES = 3


class Scale(NamedTuple):
    variable: str
    knots: tuple[float, ...]
    """The value that gets each of `SCORES`."""
    repeats: bool
    """Whether any entity had it measured twice. If not, only the value has a column."""

    @property
    def summaries(self) -> tuple[str, ...]:
        return (
            (*_SUMMARIES, *(f"smooth less {name}" for name in _BASELINES)) if self.repeats else _SUMMARIES[:1]
        )


@dataclass(frozen=True)
class ValueEvidence:
    scales: tuple[Scale, ...]
    step: float
    memory: float

    def __post_init__(self) -> None:
        if any(len(scale.knots) != len(SCORES) for scale in self.scales):
            raise ValueError("a variable has the wrong number of knots")

    @classmethod
    def fit(cls, packed: Packed, names: Mapping[str, SymbolName], step: float, memory: float) -> Self:
        scales = (
            Scale(name, tuple(round_quantiles(series, _SHARES).tolist()), not series.is_first.all())
            for name, series in packed.measured.items()
        )
        return cls(tuple(scales), step, memory)

    @cached_property
    def columns(self) -> list[Column]:
        return [
            Column(f"{summary} value", scale.variable, scale.variable)
            for scale in self.scales
            for summary in scale.summaries
        ]

    @property
    def window(self) -> float:
        return _LONG_IN_MEMORIES * self.memory

    def carried(self, old: Packed, steps: Steps) -> Past:
        sums = np.full((len(self.scales), len(old.ids), RUNNING), np.nan)
        for scale, after in zip(self.scales, sums, strict=True):
            self._summaries(scale, old, steps, after)
        return {("values", scale.variable): own for scale, own in zip(self.scales, sums, strict=True)}

    def fill(self, packed: Packed, steps: Steps, out: np.ndarray) -> None:
        column = 0
        for scale in self.scales:
            table, width = self._summaries(scale, packed, steps), len(scale.summaries)
            table[:, _SINCE] = 1 / np.sqrt(1 + table[:, _SINCE] / np.float32(self.step))
            table[:, _COUNTED] = np.log1p(table[:, _COUNTED])
            baselines = table[:, [_SUMMARIES.index(name) for name in _BASELINES]]
            table = np.hstack([table, table[:, [_SUMMARIES.index("smooth")]] - baselines])
            table[~np.isfinite(table)] = 0
            out[:, column : column + width] = table[:, :width]
            column += width

    def _summaries(
        self, scale: Scale, packed: Packed, steps: Steps, after: np.ndarray = NOT_CARRIED
    ) -> np.ndarray:
        series = of_entities(packed.measured.get(scale.variable, NO_SERIES), steps)
        scores = series._replace(value=np.interp(series.value, scale.knots, SCORES))
        before = packed.past.get(("values", scale.variable), NOT_CARRIED)
        return summarise(scores, steps, _SUMMARIES, (self.memory, self.window), before, after)
