"""A time-interval pattern (TIRP), and the stages that it unfolds into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from tirp_core import limits
from tirp_core.cohort import EVENT_SYMBOL, canonical_id
from tirp_core.errors import LimitError, TirpError
from tirp_core.patterns.wording import Span, spans_in_words

RELATIONS = {
    "b": "before",
    "m": "meets",
    "o": "overlaps",
    "f": "finished by",
    "c": "contains",
    "s": "starts",
    "e": "equals",
}
# The order of A+, A-, B+ and B- under each relation.
_RANKS = {
    "b": (0, 1, 2, 3),
    "m": (0, 1, 1, 2),
    "o": (0, 2, 1, 3),
    "f": (0, 2, 1, 2),
    "c": (0, 3, 1, 2),
    "s": (0, 1, 0, 2),
    "e": (0, 1, 0, 1),
}


@dataclass(frozen=True)
class Pattern:
    """Symbols in order of start and end, and their relations by column: 1-2, 1-3, 2-3, 1-4, ...

    Parameters
    ----------
    symbols : as text. `Pattern.of` takes numbers too.
    relations : a letter of `RELATIONS` for each pair.
    vertical_support, horizontal_support : the share of mined entities that hold it, and their mean instances.

    Examples
    --------
    >>> Pattern.of([1, 2, 999], "mbb").spans
    ((0, 1), (1, 2), (3, 4))
    """

    symbols: tuple[str, ...]
    relations: str
    vertical_support: float | None = field(default=None, compare=False)
    horizontal_support: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        layout(len(self.symbols), self.relations)

    @classmethod
    def of(cls, symbols: Iterable[object], relations: Iterable[str]) -> Pattern:
        return cls(tuple(map(canonical_id, symbols)), "".join(relations))

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def spans(self) -> tuple[Span, ...]:
        """For each interval, the stages (from 0) at which it starts and ends."""
        return layout(len(self.symbols), self.relations)

    @property
    def prefixes(self) -> int:
        """How many stages come before the last interval, which for a predicting pattern is the event."""
        return self.spans[-1][0]

    @property
    def stis(self) -> str:
        """The `STIs` cell of a patterns file."""
        plain = (text if text.isdecimal() and str(int(text)) == text else repr(text) for text in self.symbols)
        return f"[{', '.join(plain)}]"

    @property
    def temp_rels(self) -> str:
        """The `TempRels` cell of a patterns file."""
        return str(list(self.relations))

    def relation(self, earlier: int, later: int) -> str:
        return self.relations[later * (later - 1) // 2 + earlier]

    def predicts(self, event_symbol: str = EVENT_SYMBOL) -> bool:
        """Whether the pattern ends in the event, with every other interval before it or meeting it."""
        *body, last = self.symbols
        to_last = self.relations[-len(body) :]
        return bool(body) and last == event_symbol and last not in body and not to_last.strip("bm")

    def then(self, symbol: str) -> Pattern:
        """This pattern, with one more interval after all of its own."""
        return Pattern((*self.symbols, symbol), self.relations + "b" * len(self))

    def in_words(self, label: Callable[[str], str] = str, stages_seen: int | None = None) -> str:
        """The pattern, or its first stages, as in "Lactate high during MAP low, then Event"."""
        body_end = max((end for _, end in self.spans[:-1]), default=2 * len(self))
        if stages_seen is None and body_end <= self.prefixes:
            # Intervals that run into the event are going on; that they end together is no news.
            link = "until" if body_end == self.prefixes else "then"
            return f"{self.in_words(label, self.prefixes)}, {link} {label(self.symbols[-1])}"
        seen = 2 * len(self) if stages_seen is None else stages_seen
        # Ends that are not yet seen must not decide the wording.
        spans = [(start, min(end, seen)) for start, end in self.spans if start < seen]
        return spans_in_words([label(symbol) for symbol in self.symbols], spans, seen)


def relation_between(first: Sequence[float], second: Sequence[float]) -> str:
    """The relation of two (start, end) intervals, of which `first` is not the later in that order."""
    if first[1] <= second[0]:
        return "b" if first[1] < second[0] else "m"
    if first[0] == second[0]:
        return "e" if first[1] == second[1] else "s"
    return "o" if first[1] < second[1] else "f" if first[1] == second[1] else "c"


@cache
def relations_of(spans: tuple[Span, ...]) -> str:
    """The relations, by column, among intervals that are in order of start and end."""
    return "".join(relation_between(first, second) for at, second in enumerate(spans) for first in spans[:at])


@cache
def layout(size: int, relations: str) -> tuple[Span, ...]:
    """The stages at which each interval starts and ends; an error if no intervals could relate so."""
    if size > limits.PATTERN_SIZE:
        raise LimitError(f"a pattern may have {limits.PATTERN_SIZE} intervals at most, not {size}")
    if size < 1:
        raise TirpError("a pattern needs at least one symbol")
    if len(relations) != size * (size - 1) // 2:
        raise TirpError(f"{size} symbols need {size * (size - 1) // 2} relations, not {len(relations)}")
    if unknown := set(relations) - set(RELATIONS):
        raise TirpError(f"'{min(unknown)}' is not a relation; use {', '.join(RELATIONS)}")
    earlier_tieps = [0, 1] * size
    pairs = ((first, second) for second in range(size) for first in range(second))
    for (first, second), relation in zip(pairs, relations, strict=True):
        ranks = _RANKS[relation]
        for own in (0, 1):
            for other in (0, 1):
                earlier_tieps[2 * first + own] += ranks[own] > ranks[2 + other]
                earlier_tieps[2 * second + other] += ranks[own] < ranks[2 + other]
    stage = [sorted(set(earlier_tieps)).index(count) for count in earlier_tieps]
    spans = tuple(zip(stage[::2], stage[1::2], strict=True))
    if (
        any(start >= end for start, end in spans)
        or list(spans) != sorted(spans)
        or relations_of(spans) != relations
    ):
        raise TirpError("no intervals could satisfy these relations")
    return spans
