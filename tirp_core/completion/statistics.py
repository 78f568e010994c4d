"""What one pass over training entities gathers for the completion models. Folds' statistics add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.completion.bins import DurationBins
from tirp_core.completion.observed import Observed, observe
from tirp_core.parallel import kernel
from tirp_core.patterns.detection import Detector
from tirp_core.patterns.holdings import holdings
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress, silent

# Bounds on sampled rows. They are reached only by a prefix that is live at every step.
_ROWS_IN_ALL = 30_000_000
_ROWS_A_PAIR = 6_000


class SampledWaits(NamedTuple):
    """Live instances at single steps, drawn in proportion to their weight."""

    pair: np.ndarray
    bins: np.ndarray
    """The gaps, followed by the wait."""
    remaining: np.ndarray
    """Steps to the event if the instance completes, or else NaN."""


@dataclass(frozen=True)
class Statistics:
    holders: np.ndarray
    """[node]: entities with an instance."""
    totals: np.ndarray
    """[completes, pair]: the weight of the instances that were ever live at a step."""
    counts: np.ndarray
    """[completes, row, bin]: their weight by each gap and, in a pair's last row, by each wait reached."""
    rows: SampledWaits

    @classmethod
    def sum(cls, parts: Sequence[Statistics]) -> Statistics:
        holders, totals, counts = (
            reduce(np.add, (getattr(part, name) for part in parts))
            for name in ("holders", "totals", "counts")
        )
        return cls(holders, totals, counts, _joined([part.rows for part in parts]))


def sampling_rates(tree: PrefixTree, steps: Steps, with_others: bool) -> np.ndarray:
    """Rows to draw for each step of an instance of weight 1: of other instances, and of completing ones."""
    rows = min(_ROWS_A_PAIR, _ROWS_IN_ALL / max(len(tree.pair_node), 1))
    return np.minimum(1.0, [with_others * rows / len(steps), rows / steps.labels(None).sum()])


def gather(
    detector: Detector,
    steps: Steps,
    entities: np.ndarray,
    bins: DurationBins,
    rates: np.ndarray,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Statistics:
    tree = detector.tree
    holders = np.zeros(len(tree.nodes), np.int64)
    totals, counts = np.zeros((2, len(tree.pair_node))), np.zeros((2, tree.first_row[-1], len(bins)))
    width = tree.pair_gaps.max(initial=0) + 1
    rows = [SampledWaits(np.empty(0, np.int32), np.empty((0, width), np.uint8), np.empty(0, np.float32))]
    pattern_at = np.full(len(tree.nodes), -1, np.int32)
    pattern_at[tree.whole] = np.arange(len(tree.whole))
    slot = np.argsort(tree.pairs_by_node) - tree.node_offsets[tree.pair_node]

    for seen in observe(detector, steps, entities, bins):
        np.add.at(holders, holdings(tree, seen.instances).node, 1)
        completes = np.zeros(len(seen.items.pair), np.uint8)
        pairs = (pattern_at, tree.first_pair, tree.pair_node, slot)
        _mark_completing(seen.instances, seen.live.instance, seen.items.live, *pairs, completes)
        weight = _shares(seen)
        waits = [bins.of(steps.tc[step] - seen.since) for step in (seen.live.first, seen.live.stop - 1)]
        _count(*seen.items, completes, weight, seen.gaps, *waits, tree.first_row, totals, counts)
        rows.append(_draw(tree, seen, steps, bins, completes, weight, rates, rng))
        progress(
            "Learning durations", np.searchsorted(entities, seen.instances[-1]["entity"]) / len(entities)
        )
    return Statistics(holders, totals, counts, _joined(rows))


def _joined(parts: Sequence[SampledWaits]) -> SampledWaits:
    return SampledWaits(*map(np.concatenate, zip(*parts, strict=True)))


def _shares(seen: Observed) -> np.ndarray:
    """An entity's instances of one prefix share a weight of 1."""
    entity, node = (seen.instances[name][seen.live.instance] for name in ("entity", "node"))
    run = np.cumsum((np.diff(entity, prepend=-1) != 0) | (np.diff(node, prepend=-1) != 0))
    return 1 / np.bincount(run)[run]


def _draw(
    tree: PrefixTree,
    seen: Observed,
    steps: Steps,
    bins: DurationBins,
    completes: np.ndarray,
    weight: np.ndarray,
    rates: np.ndarray,
    rng: np.random.Generator,
) -> SampledWaits:
    lifetime = seen.live.stop - seen.live.first
    item = np.arange(len(completes)) if rates[0] else np.flatnonzero(completes)
    expected = rates[completes[item]] * (weight * lifetime)[seen.items.live[item]]
    item = np.repeat(item, (expected + rng.random(len(item))).astype(np.int64))
    live, pair = seen.items.live[item], seen.items.pair[item]
    step = seen.live.first[live] + (rng.random(len(item)) * lifetime[live]).astype(np.int64)
    features = seen.gaps[live]
    features[np.arange(len(item)), tree.pair_gaps[pair]] = bins.of(steps.tc[step] - seen.since[live])
    remaining = np.where(completes[item], steps.remaining[step] / bins.step, np.nan)
    return SampledWaits(pair, features, remaining.astype(np.float32))


@kernel
def _mark_completing(
    instances: np.ndarray,
    live_instance: np.ndarray,
    item_live: np.ndarray,
    pattern_at: np.ndarray,
    first_pair: np.ndarray,
    pair_node: np.ndarray,
    slot: np.ndarray,
    completes: np.ndarray,
) -> None:
    """Walk up from each whole instance, and mark the items of its pattern on the way."""
    first_item = np.full(len(instances), -1, np.int32)
    for item in range(len(item_live) - 1, -1, -1):
        first_item[live_instance[item_live[item]]] = item
    for whole in range(len(instances)):
        pattern = pattern_at[instances[whole]["node"]]
        if pattern >= 0:
            ancestor = whole
            for pair in range(first_pair[pattern + 1] - 1, first_pair[pattern] - 1, -1):
                while instances[ancestor]["node"] != pair_node[pair]:
                    ancestor = instances[ancestor]["parent"]
                if first_item[ancestor] >= 0:
                    completes[first_item[ancestor] + slot[pair]] = 1


@kernel
def _count(
    item_live: np.ndarray,
    item_pair: np.ndarray,
    completes: np.ndarray,
    weight: np.ndarray,
    gaps: np.ndarray,
    first_wait: np.ndarray,
    last_wait: np.ndarray,
    first_row: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
) -> None:
    for item in range(len(item_live)):
        live, pair, label = item_live[item], item_pair[item], completes[item]
        share, wait_row = weight[live], first_row[pair + 1] - 1
        totals[label, pair] += share
        for row in range(first_row[pair], wait_row):
            counts[label, row, gaps[live, row - first_row[pair]]] += share
        for wait in range(first_wait[live], last_wait[live] + 1):
            counts[label, wait_row, wait] += share
