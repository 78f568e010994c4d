"""The live instances of a chunk with their gaps: what training and prediction both start from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.completion.bins import DurationBins, bin_of
from tirp_core.parallel import kernel
from tirp_core.patterns.detection import Detector
from tirp_core.patterns.live import Items, Live, find_live, items_of


class Observed(NamedTuple):
    """Only `instances` is lent: it is overwritten by the next chunk."""

    instances: np.ndarray
    live: Live
    since: np.ndarray
    """For each live instance, the time of its last stage."""
    gaps: np.ndarray
    """For each live instance, the bins of the times between its stages."""
    items: Items


def observe(detector: Detector, steps: Steps, entities: np.ndarray, bins: DurationBins) -> Iterator[Observed]:
    """What is live in these entities at their steps, a chunk at a time."""
    tree = detector.tree
    for _, instances in detector.chunks(entities):
        live = find_live(tree, instances, steps.offsets, steps.tc)
        nodes = instances["node"][live.instance]
        counts = tree.pair_gaps[tree.pairs_by_node[tree.node_offsets[nodes]]]
        gaps = np.zeros((len(nodes), tree.pair_gaps.max(initial=0) + 1), np.uint8)
        _bin_gaps(instances, live.instance, counts, 1 / bins.step, bins.lookup, gaps)
        yield Observed(instances, live, instances["time"][live.instance], gaps, items_of(tree, nodes))


@kernel
def _bin_gaps(
    instances: np.ndarray,
    live: np.ndarray,
    counts: np.ndarray,
    per_step: float,
    lookup: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(live)):
        index, gap = live[row], counts[row] - 1
        while gap >= 0:
            parent = instances[index]["parent"]
            duration = instances[index]["time"] - instances[parent]["time"]
            if duration > 0:
                out[row, gap] = bin_of(duration, per_step, lookup)
                gap -= 1
            index = parent
