"""All kinds of evidence side by side, as one table with named columns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from pydantic import TypeAdapter

from tirp_core.cohort import Steps, SymbolName
from tirp_core.evidence.base import CLOCK, Column, Kind, Packed
from tirp_core.evidence.symbols import SymbolEvidence
from tirp_core.evidence.values import ValueEvidence

KINDS: dict[str, type[Kind]] = {"symbols": SymbolEvidence, "values": ValueEvidence}


@dataclass(frozen=True, eq=False)
class Evidence:
    kinds: dict[str, Kind]

    @classmethod
    def fit(cls, packed: Packed, names: Mapping[str, SymbolName], step: float, memory: float) -> Evidence:
        return cls({name: kind.fit(packed, names, step, memory) for name, kind in KINDS.items()})

    @cached_property
    def columns(self) -> list[Column]:
        return [column for kind in self.kinds.values() for column in kind.columns]

    @cached_property
    def clock(self) -> int:
        """The clock's column."""
        return [column.summary for column in self.columns].index("elapsed")

    @cached_property
    def variables(self) -> list[str]:
        """What contributions are credited to, the clock last."""
        credited = dict.fromkeys(column.variable for column in self.columns)
        return [*(name for name in credited if name != CLOCK), CLOCK]

    def at(self, packed: Packed, steps: Steps) -> np.ndarray:
        """[step, column]"""
        table, first = np.zeros((len(steps), len(self.columns)), np.float32), 0
        for kind in self.kinds.values():
            kind.fill(packed, steps, table[:, first:] if first else table)
            first += len(kind.columns)
        return table

    def by_variable(self, contributions: np.ndarray) -> np.ndarray:
        """[step, column] summed to [step, variable]."""
        place = {name: index for index, name in enumerate(self.variables)}
        sums = np.zeros((len(contributions), len(place)))
        np.add.at(sums.T, [place[column.variable] for column in self.columns], contributions.T)
        return sums

    def to_json(self) -> dict[str, Any]:
        return {name: asdict(kind) for name, kind in self.kinds.items()}  # type: ignore[call-overload]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Evidence:
        return cls({name: TypeAdapter(KINDS[name]).validate_python(own) for name, own in stored.items()})


def default_memory(steps: Steps, step: float, horizon: float | None) -> float:
    """How long "recent" is: the horizon, or a quarter of the usual record if that is shorter."""
    usual_length = float(np.median(np.diff(steps.offsets)[steps.entities])) * step
    return max(min(horizon or np.inf, usual_length / 4), step)
