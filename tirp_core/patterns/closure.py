"""Closed patterns: those that no longer pattern with the same entities makes needless."""

from collections.abc import Iterator, Sequence

from tirp_core.patterns.pattern import Pattern

_Key = tuple[tuple[str, ...], str]


def is_closed(patterns: Sequence[Pattern], entities: Sequence[float]) -> list[bool]:
    """For each pattern, whether every longer one among them that holds it has fewer `entities`."""
    held_by = {(one.symbols, one.relations): count for one, count in zip(patterns, entities, strict=True)}
    absorbed: set[_Key] = set()
    for pattern, count in held_by.items():
        waiting = [pattern]
        seen: set[_Key] = set()
        while waiting:
            for part in set(_shortened(waiting.pop())) - seen:
                seen.add(part)
                if part not in held_by:
                    waiting.append(part)
                elif held_by[part] == count:
                    absorbed.add(part)
    return [(one.symbols, one.relations) not in absorbed for one in patterns]


def _shortened(pattern: _Key) -> Iterator[_Key]:
    """The pattern without each of its intervals in turn."""
    symbols, relations = pattern
    pairs = [(earlier, later) for later in range(len(symbols)) for earlier in range(later)]
    for left_out in range(len(symbols) if relations else 0):
        kept = (relation for relation, pair in zip(relations, pairs, strict=True) if left_out not in pair)
        yield symbols[:left_out] + symbols[left_out + 1 :], "".join(kept)
