"""Regular patterns over named symbols."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
lazy import greenery
lazy from greenery.parse import NoMatch

from tirp_core.errors import LimitError, TirpError

_NAME = re.compile(r"<([^<>]+)>")
_OPERATORS = re.compile(r"(?:[\s.|*+?()\[\]^]|\{\d*,?\d*\}|<[^<>]+>)+")
_FIRST_LETTER = 0xE000
_MOST_STATES = 20_000


class Automaton:
    """Recognises a pattern anywhere in a stream, and starts afresh after each match.

    A pattern is a regular expression whose letters are symbols in angle brackets, such as
    `[^<port>]{2} <port>` or `<a> (<b> | <c>)+ . <d>`. Spaces between them mean nothing.
    """

    def __init__(self, pattern: str) -> None:
        names = list(dict.fromkeys(_NAME.findall(pattern)))
        self._column = {name: column for column, name in enumerate(names)}
        # The last letter stands for every symbol that the pattern does not name.
        letters = [chr(_FIRST_LETTER + column) for column in range(len(names) + 1)]
        expression = "".join(_NAME.sub(lambda name: letters[self._column[name[1]]], pattern).split())
        unreadable = TirpError(
            f"'{pattern}' is not a pattern. Write a regular expression with each symbol in angle brackets, "
            "such as [^<port>]{2} <port>."
        )
        if not _OPERATORS.fullmatch(pattern):
            raise unreadable
        try:
            machine = greenery.parse(expression).to_fsm().reduce()
        except (NoMatch, ValueError) as error:
            raise unreadable from error
        if machine.initial in machine.finals:
            raise TirpError(f"The pattern '{pattern}' matches before any symbol has come.")

        classes = [next(kind for kind in machine.alphabet if kind.accepts(letter)) for letter in letters]
        live = set(filter(machine.islive, machine.states))
        moves = {state: [machine.map[state][kind] for kind in classes] for state in live}
        self.names = names
        self.successors, self.completes = _searching(moves, machine.initial, machine.finals, len(letters))
        """By state and column: the next state, and whether that symbol completes a match."""

    def columns(self, symbols: Iterable[Hashable]) -> np.ndarray:
        return np.array([self._column.get(str(symbol), len(self.names)) for symbol in symbols], np.int64)

    def run(self, stream: Iterable[Hashable]) -> tuple[np.ndarray, np.ndarray]:
        """The state after each symbol, and whether that symbol completed a match."""
        columns, successors = self.columns(stream), self.successors.tolist()
        states = [0]
        for column in columns.tolist():
            states.append(successors[states[-1]][column])
        return np.array(states[1:], np.int64), self.completes[states[:-1], columns]


def _searching(
    moves: dict[int, list[int]], initial: int, finals: frozenset[int], columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """A machine whose states are the sets of partial matches under way. One begins at each symbol."""
    states: list[frozenset[int]] = [frozenset()]
    row_of = {states[0]: 0}
    successors, completes = [], []
    for under_way in states:
        for column in range(columns):
            reached = frozenset(moves[state][column] for state in {initial, *under_way} & moves.keys())
            completes.append(bool(reached & finals))
            reached = frozenset() if completes[-1] else reached.intersection(moves)
            if reached not in row_of:
                row_of[reached] = len(states)
                states.append(reached)
            successors.append(row_of[reached])
        if len(states) > _MOST_STATES:
            raise LimitError(f"The pattern needs over {_MOST_STATES:,} states. Shorten its fixed gaps.")
    return np.reshape(successors, (-1, columns)), np.reshape(completes, (-1, columns))
