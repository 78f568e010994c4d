"""Which entities hold which prefixes and patterns, and how often."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Duration, TimeGrid, fit_grid, pack, record_bounds
from tirp_core.parallel import in_threads, kernel
from tirp_core.patterns.detection import Detector, batches
from tirp_core.patterns.pattern import Pattern
from tirp_core.patterns.tree import PrefixTree
from tirp_core.patterns.wording import Label, distinct_labels
from tirp_core.progress import Progress, silent


class Holdings(NamedTuple):
    """A row for each entity and node with instances."""

    entity: np.ndarray
    node: np.ndarray
    instances: np.ndarray
    duration: np.ndarray
    """The mean time from those instances' first stage to their last."""


def holdings(tree: PrefixTree, instances: np.ndarray, counted: np.ndarray | None = None) -> Holdings:
    """Count the instances under a mask: by default, all but those that need a blank end to have come."""
    rows = Holdings(*(np.zeros(len(instances), kind) for kind in (np.int32, np.int32, np.int32, np.float64)))
    mask = instances["time"] < np.inf if counted is None else counted
    filled = _tally(tree.nodes, instances, mask, np.empty(len(instances)), *rows)
    entity, node, count, total = (column[:filled] for column in rows)
    return Holdings(entity, node, count, total / count)


def support_by_node(tree: PrefixTree, instances: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """[count, node] for whole entities' instances: the controls and the cases with any, and the instances."""
    held, nodes = holdings(tree, instances, np.ones(len(instances), np.bool_)), len(tree.nodes)
    weights = (~is_case[held.entity], is_case[held.entity], held.instances)
    return np.array([np.bincount(held.node, weight, nodes) for weight in weights], np.int64)


def counts_by_entity(detector: Detector, nodes: np.ndarray, with_open_ends: bool) -> np.ndarray:
    """[entity, one of `nodes`]: the instances, and perhaps those that need a blank end to have come."""
    distinct, column_of_node = np.unique(nodes, return_inverse=True)
    counts = np.zeros((len(detector.ids), len(distinct)), np.int32)
    for _, instances in detector.chunks(np.arange(len(counts))):
        counted = np.isin(instances["node"], distinct) & (with_open_ends | (instances["time"] < np.inf))
        held = holdings(detector.tree, instances, counted)
        counts[held.entity, np.searchsorted(distinct, held.node)] = held.instances
    return counts[:, column_of_node]


def gap_length(cohort: Cohort, max_gap: Duration | None) -> float | None:
    """The `max_gap` setting in the data's own unit."""
    return None if max_gap is None else cohort.axis.duration(max_gap, "The maximum gap")


def detector_for(
    cohort: Cohort, patterns: Sequence[Pattern], max_gap: Duration | None, grid: TimeGrid | None
) -> Detector:
    """Without a grid, instants last one tick of the cohort's own resolution."""
    tree = PrefixTree(patterns, cohort.event_symbol)
    gap = gap_length(cohort, max_gap)
    return Detector.of(tree, pack(cohort, grid or fit_grid(cohort), tree.vocabulary), gap, cohort.ids)


def pattern_columns(patterns: Sequence[Pattern]) -> pd.DataFrame:
    """The `STIs` and `TempRels` columns that name patterns in every table."""
    return pd.DataFrame([(p.stis, p.temp_rels) for p in patterns], columns=["STIs", "TempRels"], dtype="str")


def label_in(cohort: Cohort, patterns: Sequence[Pattern]) -> Label:
    """What the cohort calls the symbols of these patterns."""
    symbols = set().union(*(pattern.symbols for pattern in patterns))
    return distinct_labels({symbol: cohort.name(symbol) for symbol in symbols})


def names_of(patterns: Sequence[Pattern], cohort: Cohort) -> pd.Index:
    """Each pattern in the cohort's words."""
    label = label_in(cohort, patterns)
    return pd.Index([pattern.in_words(label) for pattern in patterns], dtype="str")


def count_support(
    cohort: Cohort,
    patterns: Sequence[Pattern],
    *,
    max_gap: Duration | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """For each pattern, how many entities hold it and how many instances they hold in all.

    Parameters
    ----------
    cohort : intervals. Read it with `keep_touching=True` to count as KarmaLego does.
    patterns : any, with or without the event.
    max_gap : as in `mine`.

    Examples
    --------
    >>> import pandas as pd
    >>> from tirp_core import Pattern, build_cohort
    >>> rows = pd.DataFrame({"id": 7, "symbol": list("ABB"), "start": [0, 2, 4], "end": [1, 3, 5]})
    >>> count_support(build_cohort(rows), [Pattern.of("AB", "b")])
             STIs TempRels  entities  instances
    0  ['A', 'B']    ['b']         1          2
    """
    detector = detector_for(cohort, patterns, max_gap, None)
    tree = detector.tree

    def count(entities: np.ndarray) -> np.ndarray:
        totals = np.zeros((3, len(patterns)), np.int64)
        for _, instances in detector.chunks(entities):
            totals += support_by_node(tree, instances, cohort.is_case)[:, tree.whole]
        return totals

    counts = in_threads(count, batches(np.arange(len(cohort))), progress, "Counting instances")
    controls, cases, instances = np.sum(counts, axis=0)
    return pattern_columns(patterns).assign(entities=controls + cases, instances=instances)


def holders(
    cohort: Cohort, pattern: Pattern, *, max_gap: Duration | None = None, grid: TimeGrid | None = None
) -> np.ndarray:
    """Instance counts, with a row an entity, a column a prefix, and a last column for the whole pattern."""
    detector = detector_for(cohort, [pattern], max_gap, grid)
    nodes = np.append(detector.tree.pair_node, detector.tree.whole)
    return counts_by_entity(detector, nodes, with_open_ends=False)


def completions(
    cohort: Cohort, pattern: Pattern, *, max_gap: Duration | None, grid: TimeGrid
) -> pd.DataFrame:
    """The entities that hold the whole pattern, most `instances` first, and the `tc` at which each ends."""
    counts = holders(cohort, pattern, max_gap=max_gap, grid=grid)[:, -1]
    table = pd.DataFrame({"SeriesID": cohort.ids, "instances": counts, "tc": record_bounds(cohort, grid).end})
    return table[counts > 0].sort_values("instances", ascending=False, kind="stable", ignore_index=True)


@kernel
def _tally(
    nodes: np.ndarray,
    instances: np.ndarray,
    counted: np.ndarray,
    began: np.ndarray,
    entity: np.ndarray,
    node: np.ndarray,
    count: np.ndarray,
    duration: np.ndarray,
) -> int:
    row = -1
    for index in range(len(instances)):
        instance = instances[index]
        here = nodes[instance["node"]]
        began[index] = instance["time"] if here["depth"] <= 1 else began[instance["parent"]]
        if counted[index] and (instance["next_end"] > instance["time"] or not here["open"]):
            if row < 0 or entity[row] != instance["entity"] or node[row] != instance["node"]:
                row += 1
                entity[row], node[row] = instance["entity"], instance["node"]
            count[row] += 1
            if abs(instance["time"]) < np.inf:
                duration[row] += instance["time"] - began[index]
    return row + 1
