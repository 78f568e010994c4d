"""The prediction suffix tree: a Markov model whose order varies with the context."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tirp_core.cohort import ranges
from tirp_core.errors import LimitError, TirpError

Context = tuple[int, ...]
"""Symbols' positions in the alphabet, the oldest first."""

_MOST_TRANSITIONS = 5_000_000


@dataclass(eq=False)
class SuffixTree:
    """Predicts a stream's next symbol from the longest stored suffix of what came before.

    A context of up to `order` symbols is a candidate if its frequency is at least `p_min`. It is kept, with
    its suffixes, if some symbol has a probability of at least `(1 + alpha) * gamma_min` after it that differs
    by a factor of `r` from its probability without the oldest symbol. `full` keeps every context.
    """

    order: int = 2
    p_min: float = 0.001
    alpha: float = 0.0
    gamma_min: float = 0.001
    r: float = 1.05
    full: bool = False

    def fit(self, streams: Iterable[Sequence[Hashable]]) -> Self:
        """Learn from separate streams. No context reaches from one into the next."""
        listed = [list(stream) for stream in streams]
        symbols = pd.Index(
            [symbol for stream in listed for symbol in stream], dtype=object, tupleize_cols=False
        )
        codes, alphabet = symbols.factorize(sort=True)
        return self.fit_codes(codes, np.array([len(stream) for stream in listed], np.int64), list(alphabet))

    def fit_codes(self, codes: np.ndarray, lengths: np.ndarray, alphabet: Sequence[Hashable]) -> Self:
        """The same from positions in `alphabet`, for streams of these lengths laid end to end."""
        if not len(codes):
            raise TirpError("There are no symbols to learn from.")
        if self.order < 0 or not 0 <= self.gamma_min * len(alphabet) < 1:
            raise TirpError(
                f"The order must be at least 0, and gamma_min from 0 to below 1 / {len(alphabet)}, "
                "the size of the alphabet."
            )
        self.alphabet_ = list(alphabet)
        seen = dict(self._candidates(codes, lengths))
        telling = [context for context in seen if context and self._tells(seen[context], seen[context[1:]])]
        kept = {context[cut:] for context in telling for cut in range(len(context))} | {()}
        room = 1 - len(alphabet) * self.gamma_min
        self._nodes = {context: seen[context] * room + self.gamma_min for context in kept}
        self._link()
        return self

    @property
    def contexts_(self) -> list[tuple[Hashable, ...]]:
        """The stored contexts, the shortest first."""
        ordered = sorted(self._nodes, key=lambda context: (len(context), context))
        return [tuple(self.alphabet_[code] for code in context) for context in ordered]

    def next_symbol(self, history: Sequence[Hashable] = ()) -> dict[Hashable, float]:
        """Each symbol's probability of coming next."""
        codes = self.encode(history)
        state = self.states(codes, np.array([len(codes)]))[-1] if len(codes) else 0
        return dict(zip(self.alphabet_, self.probabilities_[state].tolist(), strict=True))

    def encode(self, symbols: Iterable[Hashable]) -> np.ndarray:
        """Positions in the alphabet; -1 for a symbol that training never saw."""
        code_of = {symbol: code for code, symbol in enumerate(self.alphabet_)}
        return np.array([code_of.get(symbol, -1) for symbol in symbols], np.int64)

    def states(self, codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The row of `probabilities_` that holds after each symbol. An unknown symbol clears the context."""
        depth = ranges(np.zeros_like(lengths), lengths)
        state = np.zeros(len(codes), np.int64)
        for back in range(min(self.order, lengths.max(initial=0)) - 1, -1, -1):
            earlier = np.roll(codes, back)
            state = np.where((depth >= back) & (earlier >= 0), self.successors_[state, earlier], 0)
        return state

    def _candidates(self, codes: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[Context, np.ndarray]]:
        """Each frequent context, with the shares of the symbols that follow it."""
        size, depth = len(self.alphabet_), ranges(np.zeros_like(lengths), lengths)
        # `at` holds the positions that follow a candidate, and `node` which candidate that is.
        at, node = np.arange(len(codes)), np.zeros(len(codes), np.int64)
        contexts: list[Context] = [()]
        transitions = 0
        for length in range(1, self.order + 2):
            transitions += len(contexts) * size
            if transitions > _MOST_TRANSITIONS:
                raise LimitError("The suffix tree grows too large. Lower the order, or raise p_min.")
            counts = np.bincount(node * size + codes[at], minlength=len(contexts) * size).reshape(-1, size)
            yield from zip(contexts, counts / counts.sum(axis=1, keepdims=True), strict=True)
            at, node = at[depth[at] >= length], node[depth[at] >= length]
            if length > self.order or not len(at):
                return
            keys, node, times = np.unique(
                node * size + codes[at - length], return_inverse=True, return_counts=True
            )
            frequent = self.full | (times >= self.p_min * np.maximum(lengths - length, 0).sum())
            contexts = [(key % size, *contexts[key // size]) for key in keys[frequent].tolist()]
            at, node = at[frequent[node]], (np.cumsum(frequent) - 1)[node[frequent[node]]]

    def _tells(self, shares: np.ndarray, without_oldest: np.ndarray) -> bool:
        differs = (shares >= self.r * without_oldest) | (self.r * shares <= without_oldest)
        return self.full or bool(
            (differs & (shares >= (1 + self.alpha) * self.gamma_min) & (shares > 0)).any()
        )

    def _link(self) -> None:
        """The tree as a machine. Its states include each context's beginnings, which may grow into it."""
        states = sorted(
            {context[:cut] for context in self._nodes for cut in range(len(context) + 1)},
            key=lambda context: (len(context), context),
        )
        row_of = {context: row for row, context in enumerate(states)}
        self.probabilities_ = np.empty((len(states), len(self.alphabet_)))
        self.successors_ = np.zeros(self.probabilities_.shape, np.int64)
        longer: dict[Context, list[Context]] = {context: [] for context in states}
        for context in states[1:]:
            longer[context[:-1]].append(context)
        for row, context in enumerate(states):
            shorter = row_of[context[1:]]
            self.probabilities_[row] = self._nodes.get(context, self.probabilities_[shorter])
            self.successors_[row] = self.successors_[shorter]
            for child in longer[context]:
                self.successors_[row, child[-1]] = row_of[child]
