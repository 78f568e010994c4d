"""Patterns in plain words. Different patterns get different words."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from tirp_core.cohort import SymbolName

Label = Callable[[str], str]
Span = tuple[int, int]

LINKS = re.compile(
    r",(?: and| with| then(?: at once)?| until)?(?= |$)|,| (?:come and gone )?during | overlapping "
    r"| together with | (?:at|past) the (?:start|end) of | straight after | starting with and outlasting ",
    re.IGNORECASE,
)
"""What stands between the names in a pattern's words."""


def distinct_labels(names: Mapping[str, SymbolName]) -> Label:
    """What each symbol is called. Symbols that share a name get their ID too."""
    uses = Counter(name.label for name in names.values())

    def label(symbol: str) -> str:
        if symbol not in names:
            return f"Symbol {symbol}"
        name = names[symbol].label
        return name if uses[name] == 1 else f"{name} ({symbol})"

    return label


def spans_in_words(names: Sequence[str], spans: Sequence[Span], now: int) -> str:
    """Intervals in order of start and end. One that ends at `now` is still going on."""
    words, first = "", 0
    for index in range(1, len(spans) + 1):
        latest_end = max(end for _, end in spans[:index])
        if index == len(spans) or spans[index][0] >= latest_end:
            words += _overlapping(names[first:index], spans[first:index], now)
            if index < len(spans):
                words += ", then at once " if spans[index][0] == latest_end else ", then "
            first = index
    return words


def _overlapping(names: Sequence[str], spans: Sequence[Span], now: int) -> str:
    """Each interval by how it lies to the earlier ones that it touches."""
    if len(spans) == 1:
        return names[0]
    one, other = names[:2]
    phrase = _phrase(spans[0], spans[1], now)
    from_the_first = {
        "past the end of": f"{one} overlapping {other}",
        "starting with and outlasting": f"{one} at the start of {other}",
        "together with": f"{one} together with {other}",
    }
    clauses = [from_the_first.get(phrase, f"{other} {phrase} {one}")]
    for index in range(2, len(spans)):
        earlier: dict[str, list[str]] = {}
        for name, span in zip(names[:index], spans, strict=False):
            if span[1] >= spans[index][0]:
                earlier.setdefault(_phrase(span, spans[index], now), []).append(name)
        places = " and ".join(f"{phrase} {' and '.join(some)}" for phrase, some in earlier.items())
        clauses.append(f"{'with' if len(earlier) > 1 else 'and'} {names[index]} {places}")
    return ", ".join(clauses)


def _phrase(earlier: Span, later: Span, now: int) -> str:
    """How the later interval lies to the earlier one."""
    if later[0] == earlier[1]:
        return "straight after"
    if later[0] == earlier[0]:
        return "together with" if later[1] == earlier[1] else "starting with and outlasting"
    if later[1] > earlier[1]:
        return "past the end of"
    if earlier[1] == now:
        return "during" if later[1] == now else "come and gone during"
    return "at the end of" if later[1] == earlier[1] else "during"
