"""What every kind of evidence reads, and the interface that it keeps."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from tirp_core.abstraction.series import Series, by_variable
from tirp_core.cohort import Cohort, Records, Steps, SymbolName, TimeGrid, pack

CLOCK = "Time since the record began"

Past = Mapping[Hashable, np.ndarray]
"""What readers carry in place of a live record's oldest rows, each under its own keys, as [entity, ...].

NaN means that nothing is carried.
"""


class Packed(NamedTuple):
    """Entities as kernels read them."""

    ids: Sequence[str]
    vocabulary: Sequence[str]
    records: Records
    measured: Mapping[str, Series]
    """The numbers of each variable that is read by value."""
    past: Past = {}  # noqa: RUF012

    @classmethod
    def of(
        cls, cohort: Cohort, grid: TimeGrid, vocabulary: Sequence[str], variables: Collection[str]
    ) -> Packed:
        series = by_variable(cohort) if variables else {}
        measured = {name: series[name].numbers() for name in variables if name in series}
        return cls(cohort.ids, vocabulary, pack(cohort, grid, vocabulary), measured)


class Column(NamedTuple):
    summary: str
    source: str
    """The symbol, lane or variable that is summarised."""
    variable: str
    """What the column's contribution is credited to."""

    @property
    def name(self) -> str:
        return f"{self.summary} of {self.source}"


class Kind(Protocol):
    """A kind of evidence: a dataclass of plain values, which the model file stores as JSON."""

    @classmethod
    def fit(cls, packed: Packed, names: Mapping[str, SymbolName], step: float, memory: float) -> Self:
        """`memory` is the time over which "recent" fades."""

    @property
    def columns(self) -> list[Column]: ...

    def fill(self, packed: Packed, steps: Steps, out: np.ndarray) -> None:
        """Write the columns into the first of `out`, which holds zeros."""

    @property
    def window(self) -> float:
        """How far before `tc` it reads single measurements, besides each variable's last two."""

    def carried(self, old: Packed, steps: Steps) -> Past:
        """What to carry in place of `old`, all of which came before each entity's one step.

        Each symbol's last interval is not counted: it stays in the record.
        """


def of_entities(series: Series, steps: Steps) -> Series:
    """The rows from the steps' first entity to their last, as a view."""
    if not len(steps):
        return series.take(np.arange(0))
    edges = np.array([steps.entity[0], steps.entity[-1] + 1], series.entity.dtype)
    rows = slice(*np.searchsorted(series.entity, edges))
    return Series(series.entity[rows], series.time[rows], series.value[rows], series.text[rows])
