"""The prefix tree that patterns share. Each node adds one tiep (an interval's start or end)."""

from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np

from tirp_core.cohort import id_order, offsets_of, ranges
from tirp_core.parallel import kernel
from tirp_core.patterns.pattern import Pattern, Span, relations_of

# A tiep is `symbol * 4`, plus these flags. Within a stage, ends come first, and then lower symbols.
SAME_STAGE = 1
END = 2

NODE = np.dtype(
    [
        ("parent", np.int32),
        ("tiep", np.int32),
        ("depth", np.int32),
        ("closes", np.int32),  # for an end, the depth of its start
        ("open", np.int64),  # a bit for the depth of each start that has not ended
        ("after", np.int32),  # the first node past this one's subtree
        ("possible", np.bool_),
    ],
    align=True,
)


class PrefixTree:
    """Nodes in depth-first order from the root, 0, and where each pattern's prefixes lie among them.

    A *pair* is one pattern with one of its prefixes. Pairs are numbered by pattern, then by stage.
    """

    def __init__(self, patterns: Sequence[Pattern], event_symbol: str, symbols: Sequence[str] = ()) -> None:
        self.patterns = list(patterns)
        others = set(symbols).union(*(pattern.symbols for pattern in patterns)) - {event_symbol}
        self.vocabulary = [event_symbol, *sorted(others, key=id_order)]
        codes = {symbol: code for code, symbol in enumerate(self.vocabulary)}
        paths = [
            to_tieps([codes[symbol] for symbol in pattern.symbols], pattern.spans) for pattern in patterns
        ]
        self.nodes, path_nodes = _plant(paths)
        self.whole = np.array([nodes[-1] for nodes in path_nodes], np.int32)

        prefixes = [pattern.prefixes for pattern in patterns]
        self.first_pair = np.cumsum([0, *prefixes], dtype=np.int32)
        self.pair_pattern = np.repeat(np.arange(len(prefixes), dtype=np.int32), prefixes)
        self.pair_gaps = (
            np.arange(len(self.pair_pattern), dtype=np.int32) - self.first_pair[self.pair_pattern]
        )
        """One less than the number of stages seen."""
        self.first_row = np.append(0, np.cumsum(self.pair_gaps + 1))
        """Where a pair begins in a table with a row for each of its gaps and then one for its wait."""
        pair_node: list[int] = []
        for nodes, path, count in zip(path_nodes, paths, prefixes, strict=True):
            ends_a_stage = [not following & SAME_STAGE for following in path[1:]]
            pair_node += list(compress(nodes, ends_a_stage))[:count]
        self.pair_node = np.array(pair_node, np.int32)
        self.pairs_by_node = np.argsort(self.pair_node, kind="stable").astype(np.int32)
        self.node_offsets = offsets_of(self.pair_node[self.pairs_by_node], len(self.nodes))

    @property
    def bodies(self) -> np.ndarray:
        """The node of each pattern's last prefix, if all patterns predict."""
        return self.pair_node[self.first_pair[1:] - 1]

    def subset(self, positions: np.ndarray) -> PrefixTree:
        """The tree of some of the patterns, over the same vocabulary."""
        if np.array_equal(positions, np.arange(len(self.patterns))):
            return self
        return PrefixTree([self.patterns[index] for index in positions], self.vocabulary[0], self.vocabulary)

    def pairs_of(self, positions: np.ndarray) -> np.ndarray:
        return ranges(self.first_pair[positions], np.diff(self.first_pair)[positions])


def to_tieps(codes: Sequence[int], spans: tuple[Span, ...]) -> tuple[int, ...]:
    """A pattern's path through the tree."""
    path: list[int] = []
    for kind, members, flag in _tiep_groups(spans):
        first, *rest = sorted([codes[member] for member in members])
        path.append(first * 4 + kind + flag)
        path += [code * 4 + kind + SAME_STAGE for code in rest]
    return tuple(path)


def from_tieps(path: Sequence[int], vocabulary: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """The symbols and relations of the pattern that a path spells."""
    began: dict[int, int] = {}
    stage, intervals = -1, []
    for tiep in path:
        stage += not tiep & SAME_STAGE
        if tiep & END:
            intervals.append((began[tiep >> 2], stage, tiep >> 2))
        else:
            began[tiep >> 2] = stage
    intervals.sort()
    symbols = tuple([vocabulary[code] for _, _, code in intervals])
    return symbols, relations_of(tuple([(start, end) for start, end, _ in intervals]))


@cache
def _tiep_groups(spans: tuple[Span, ...]) -> list[tuple[int, list[int], int]]:
    """For each stage's ends and then its starts: the kind, the intervals, and the first tiep's flag."""
    groups = []
    for stage in range(max(end for _, end in spans) + 1):
        ends = [index for index, span in enumerate(spans) if span[1] == stage]
        starts = [index for index, span in enumerate(spans) if span[0] == stage]
        groups += [(END, ends, 0), (0, starts, SAME_STAGE if ends else 0)]
    return [group for group in groups if group[1]]


def _plant(paths: list[tuple[int, ...]]) -> tuple[np.ndarray, list[list[int]]]:
    """The tree's nodes, and each path's. Sorted paths meet the nodes in depth-first order."""
    numbers: dict[tuple[int, int], int] = {(-1, 0): 0}
    path_nodes: list[list[int]] = [[] for _ in paths]
    for index in sorted(range(len(paths)), key=paths.__getitem__):
        node = 0
        for tiep in paths[index]:
            node = numbers.setdefault((node, tiep), len(numbers))
            path_nodes[index].append(node)
    nodes = np.zeros(len(numbers), NODE)
    nodes["parent"], nodes["tiep"] = np.array(list(numbers)).T
    _link_all(nodes)
    return nodes, path_nodes


@kernel
def link(nodes: np.ndarray, index: int) -> None:
    """Fill in what follows from a node's parent and tiep."""
    node, parent = nodes[index], nodes[nodes[index]["parent"]]
    same_symbol, ancestor = 0, node["parent"]
    while ancestor > 0:
        if (
            parent["open"] >> nodes[ancestor]["depth"] & 1
            and nodes[ancestor]["tiep"] >> 2 == node["tiep"] >> 2
        ):
            same_symbol = nodes[ancestor]["depth"]
        ancestor = nodes[ancestor]["parent"]
    is_end = node["tiep"] & END != 0
    node["depth"] = parent["depth"] + 1
    node["closes"] = same_symbol
    node["open"] = parent["open"] ^ (1 << (same_symbol if is_end else node["depth"]))
    # One symbol's intervals never overlap, so only an open symbol can end and only a closed one can start.
    node["possible"] = is_end == (same_symbol > 0)


@kernel
def _link_all(nodes: np.ndarray) -> None:
    for index in range(1, len(nodes)):
        link(nodes, index)
    for index in range(len(nodes) - 1, 0, -1):
        node, parent = nodes[index], nodes[nodes[index]["parent"]]
        node["after"] = max(node["after"], index + 1)
        parent["after"] = max(parent["after"], node["after"])
