"""Complex event forecasting: how many symbols away a pattern's next match is."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from tirp_core.baselines.automaton import Automaton
from tirp_core.baselines.suffix_tree import SuffixTree
from tirp_core.errors import LimitError, TirpError

_MOST_CELLS = 50_000_000
_ROUNDING = 1e-12


class StreamForecaster:
    """Forecasts the next match of a `pattern` (see `Automaton`), up to `horizon` symbols ahead."""

    def __init__(self, pattern: str, tree: SuffixTree | None = None, *, horizon: int = 200) -> None:
        if horizon < 1:
            raise TirpError(f"The horizon must be at least one symbol, not {horizon}.")
        self.automaton = Automaton(pattern)
        self.tree, self.horizon = tree or SuffixTree(), horizon

    def fit(self, streams: Iterable[Sequence[Hashable]]) -> Self:
        tree = copy(self.tree).fit(streams)
        columns = self.automaton.columns(tree.alphabet_)
        successors, completes = self.automaton.successors[:, columns], self.automaton.completes[:, columns]
        self.waiting_, self.tree_ = waiting_times(tree, successors, completes, self.horizon), tree
        return self

    def matches(self, stream: Sequence[Hashable]) -> np.ndarray:
        """The positions of the symbols that complete a match."""
        return np.flatnonzero(self.automaton.run(stream)[1])

    def waiting_time(self, history: Sequence[Hashable]) -> np.ndarray:
        """The probability that the next match is exactly 1, 2, ... symbols after the history."""
        return self.waiting_[self._situations(history)[-1] if len(history) else 0]

    def forecast(
        self,
        stream: Sequence[Hashable],
        *,
        within: int = 10,
        threshold: float = 0.5,
        max_spread: int | None = None,
        spread: int | None = None,
    ) -> pd.DataFrame:
        """A row after each symbol, counted in symbols from there.

        `probability` is that of a match `within` so many, and `expected` says whether it reaches `threshold`.
        `low` to `high` is the shortest interval that holds `threshold`, withheld (NaN) if there is none or it
        is wider than `max_spread`; or, given `spread`, the heaviest with `high - low = spread`. `mass` is its
        probability. `actual` is where the next match really came: the only column that looks ahead.
        """
        if not (1 <= within <= self.horizon and 0 <= (spread or 0) < self.horizon and 0 < threshold <= 1):
            raise TirpError(
                f"`within` and `spread` must fit in the horizon of {self.horizon} symbols, "
                "and the threshold be above 0 and at most 1."
            )
        situations, rows = np.unique(self._situations(stream), return_inverse=True)
        waiting = self.waiting_[situations]
        intervals = (
            shortest_intervals(waiting, threshold) if spread is None else heaviest_intervals(waiting, spread)
        )
        if max_spread is not None:
            intervals[intervals[:, 1] - intervals[:, 0] > max_spread] = np.nan
        probability = waiting[:, :within].sum(axis=1)[rows]
        table = pd.DataFrame({"probability": probability, "expected": probability >= threshold})
        table[["low", "high", "mass"]] = intervals[rows]
        matches, position = self.matches(stream), np.arange(len(stream))
        return table.assign(
            actual=np.append(matches, np.nan)[np.searchsorted(matches, position, "right")] - position
        )

    def _situations(self, stream: Sequence[Hashable]) -> np.ndarray:
        contexts = self.tree_.states(self.tree_.encode(stream), np.array([len(stream)]))
        return self.automaton.run(stream)[0] * len(self.tree_.probabilities_) + contexts


def score_intervals(forecast: pd.DataFrame) -> dict[str, float]:
    """Over the rows that a match followed: the share of intervals `withheld` and, of the rest, the share that
    held the match (`precision`), their mean `spread`, and the mean `distance` from now to their start."""
    judged = forecast.dropna(subset="actual")
    given = judged.dropna(subset="low")
    return {
        "precision": float(given["actual"].between(given["low"], given["high"]).mean()),
        "spread": float((given["high"] - given["low"]).mean()),
        "distance": float(given["low"].mean()),
        "withheld": float(judged["low"].isna().mean()),
    }


def waiting_times(
    tree: SuffixTree, successors: np.ndarray, completes: np.ndarray, horizon: int
) -> np.ndarray:
    """[automaton state * contexts + context, k - 1]: the exact probability that the first match is k away.

    `successors` and `completes` are the automaton's, by state and by symbol of the tree's alphabet.
    """
    contexts, symbols = tree.probabilities_.shape
    size = len(successors) * contexts
    if size * max(symbols, horizon) > _MOST_CELLS:
        raise LimitError("The waiting times need too much memory. Lower the order or the horizon.")
    going_on = tree.probabilities_ * ~completes[:, None, :]
    targets = successors[:, None, :] * contexts + tree.successors_
    moves = csr_array((going_on.ravel(), targets.ravel(), np.arange(size + 1) * symbols), shape=(size, size))
    waiting = np.empty((horizon, size))
    waiting[0] = (completes @ tree.probabilities_.T).ravel()
    for ahead in range(1, horizon):
        waiting[ahead] = moves @ waiting[ahead - 1]
    return waiting.T


def shortest_intervals(waiting: np.ndarray, threshold: float) -> np.ndarray:
    """Each distribution's shortest interval with `threshold` of mass, as low, high and mass; NaN without one.

    Of several, the heaviest is taken.
    """
    intervals = np.full((len(waiting), 3), np.nan)
    for row, before in enumerate(_cumulative(waiting)):
        first = np.arange(len(before))
        stop = np.maximum(np.searchsorted(before, before + threshold - _ROUNDING), first + 1)
        first, stop = first[stop < len(before)], stop[stop < len(before)]
        if len(first):
            mass = before[stop] - before[first]
            best = np.lexsort((-mass, stop - first))[0]
            intervals[row] = first[best] + 1, stop[best], mass[best]
    return intervals


def heaviest_intervals(waiting: np.ndarray, spread: int) -> np.ndarray:
    """Each distribution's heaviest interval with `high - low = spread`, as low, high and mass."""
    before = _cumulative(waiting)
    masses = before[:, spread + 1 :] - before[:, : -spread - 1]
    low = masses.argmax(axis=1) + 1
    return np.column_stack([low, low + spread, masses.max(axis=1)])


def _cumulative(waiting: np.ndarray) -> np.ndarray:
    return np.pad(np.cumsum(waiting, axis=1), ((0, 0), (1, 0)))
