"""Closed patterns: those that no longer pattern with the same entities makes needless."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tirp_core.patterns.pattern import Pattern

_Key = tuple[tuple[str, ...], str]


def is_closed(patterns: Sequence[Pattern], entities: Sequence[int]) -> list[bool]:
    """For each pattern, whether every longer one among them that holds it has fewer `entities`."""
    held_by = {(one.symbols, one.relations): count for one, count in zip(patterns, entities, strict=True)}
    by_size: dict[int, dict[_Key, int]] = defaultdict(dict)
    shortest: dict[int, int] = {}
    for pattern, count in held_by.items():
        size = len(pattern[0])
        by_size[size][pattern] = count
        shortest[count] = min(size, shortest.get(count, size))
    # For each part of a longer pattern, the most entities that such a pattern has. Each is visited once.
    within: dict[int, dict[_Key, int]] = defaultdict(dict)
    for size in range(max(by_size, default=0), 1, -1):
        parts = within[size - 1]
        for pattern, count in (within[size] | by_size[size]).items():
            for part in _shortened(pattern) if size > shortest[count] else ():
                parts[part] = max(count, parts.get(part, count))
    return [
        within[len(one)].get((one.symbols, one.relations)) != count
        for one, count in zip(patterns, entities, strict=True)
    ]


def _shortened(pattern: _Key) -> Iterator[_Key]:
    """The pattern without each of its intervals in turn."""
    symbols, relations = pattern
    pairs = [(earlier, later) for later in range(len(symbols)) for earlier in range(later)]
    for left_out in range(len(symbols)):
        kept = (relation for relation, pair in zip(relations, pairs, strict=True) if left_out not in pair)
        yield symbols[:left_out] + symbols[left_out + 1 :], "".join(kept)
