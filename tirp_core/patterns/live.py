"""Which instances are live at which current times."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Duration, Moment, TimeGrid, fit_grid, ranges
from tirp_core.parallel import kernel
from tirp_core.patterns.detection import first_at_least, lineages
from tirp_core.patterns.holdings import detector_for, pattern_columns
from tirp_core.patterns.pattern import Pattern
from tirp_core.patterns.tree import PrefixTree


class Live(NamedTuple):
    """The instances that are live at one step or more: at `tc[first:stop]`."""

    instance: np.ndarray
    first: np.ndarray
    stop: np.ndarray


class Items(NamedTuple):
    """Each live instance once for every pattern that shares its prefix."""

    live: np.ndarray
    pair: np.ndarray


def find_live(tree: PrefixTree, instances: np.ndarray, offsets: np.ndarray, tc: np.ndarray) -> Live:
    """Entity `e` is asked about at `tc[offsets[e]:offsets[e + 1]]`, which must be sorted."""
    rows = Live(*(np.empty(len(instances), np.int32) for _ in Live._fields))
    filled = _find_live(instances, tree.node_offsets, offsets, tc, *rows)
    return Live(*(column[:filled] for column in rows))


def items_of(tree: PrefixTree, nodes: np.ndarray) -> Items:
    """The items of the live instances at these nodes."""
    first = tree.node_offsets[nodes]
    sharing = tree.node_offsets[nodes + 1] - first
    live = np.repeat(np.arange(len(nodes), dtype=np.int32), sharing)
    return Items(live, tree.pairs_by_node[ranges(first, sharing)])


def live_instances(
    cohort: Cohort,
    patterns: Sequence[Pattern],
    entity: object,
    tc: Moment,
    *,
    max_gap: Duration | None = None,
    grid: TimeGrid | None = None,
) -> pd.DataFrame:
    """A row for each instance of a predicting pattern's prefix that is live in the entity at `tc`.

    Parameters
    ----------
    cohort : intervals.
    patterns : those that do not end in the event are passed over.
    entity : its ID.
    tc : the current time. Only what came before it is seen.
    max_gap : as in `mine`.

    Examples
    --------
    >>> import pandas as pd
    >>> from tirp_core import Pattern, build_cohort
    >>> cohort = build_cohort(pd.DataFrame({"id": [7], "symbol": "A", "start": 1, "end": 3}))
    >>> live_instances(cohort, [Pattern.of(["A", 999], "b")], 7, tc=2)["stages_seen"].tolist()
    [1]
    """
    time = cohort.axis.moment(tc, "tc")
    predicting = np.flatnonzero([pattern.predicts(cohort.event_symbol) for pattern in patterns])
    known = cohort.select([entity]).until(time)
    detector = detector_for(
        known, [patterns[index] for index in predicting.tolist()], max_gap, grid or fit_grid(cohort)
    )
    (chunk,) = detector.chunks(np.arange(1))
    live = find_live(detector.tree, chunk.instances, np.arange(2), np.array([time]))
    items = items_of(detector.tree, chunk.instances["node"][live.instance])
    table = instance_table(detector.tree, chunk.instances, live.instance[items.live], items.pair)
    table["pattern"] = predicting[table["pattern"]]
    return table.sort_values(["pattern", "stages_seen"], kind="stable", ignore_index=True)


def instance_table(
    tree: PrefixTree, instances: np.ndarray, index: np.ndarray, pair: np.ndarray
) -> pd.DataFrame:
    """These instances of these pairs, for people to read."""
    distinct, place = np.unique(index, return_inverse=True)
    links = lineages(instances, distinct)
    times, begun = links["time"], links["interval"]
    table = pattern_columns(tree.patterns).take(tree.pair_pattern[pair]).reset_index(names="pattern")
    return table.assign(
        stages_seen=tree.pair_gaps[pair] + 1,
        stage_times=_tuples(times[:, 1:], times[:, 1:] > times[:, :-1])[place],
        starts=_tuples(times, begun >= 0)[place],
    )


def _tuples(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    flat = iter(values[kept].tolist())
    return np.fromiter((tuple(islice(flat, count)) for count in kept.sum(axis=1).tolist()), object, len(kept))


@kernel
def _find_live(
    instances: np.ndarray,
    node_offsets: np.ndarray,
    offsets: np.ndarray,
    tc: np.ndarray,
    live: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
) -> int:
    row = 0
    for index in range(len(instances)):
        instance = instances[index]
        if node_offsets[instance["node"]] == node_offsets[instance["node"] + 1]:
            continue
        low, high = offsets[instance["entity"]], offsets[instance["entity"] + 1]
        # An endpoint is seen only after its time: live for time < tc <= next_end, while tc < limit.
        low = first_at_least(tc, low, high, np.nextafter(instance["time"], np.inf))
        high = first_at_least(
            tc, low, high, min(np.nextafter(instance["next_end"], np.inf), instance["limit"])
        )
        if low < high:
            live[row], first[row], stop[row] = index, low, high
            row += 1
    return row
