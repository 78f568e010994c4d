"""One pass over a fold's entities, gathering what selection needs to know of every candidate."""

from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps, add_time
from tirp_core.forecast.clock import ClockModel
from tirp_core.patterns.detection import Chunk, Detector
from tirp_core.patterns.holdings import Holdings, holdings
from tirp_core.patterns.live import find_live
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress

HOLDS, COUNT, DURATION = 0, 1, 3  # each of the last two is followed by its square
_WITNESSES_A_CLASS = 256
_WORD = 64
# Step by step, this many of a fold's cases, and as many controls, rank patterns as well as all would.
_MOST_FOLLOWED = 500


class Counts(NamedTuple):
    units: np.ndarray
    """[is a case]: how many entities."""
    steps: np.ndarray
    """[is a case]: their scored steps."""
    sums: np.ndarray
    """[is a case, statistic, pattern], over the entities in which a scored step sees the pattern's body."""
    bodies: np.ndarray
    """[is a case, pattern]: entities that hold the body, even if only after their last scored step."""
    whole: np.ndarray
    """[pattern]: entities that hold all of it."""
    holders: np.ndarray
    """[pattern, word]: a bit for each of some entities that holds the body."""
    furthest: np.ndarray
    """[label, pattern, stages seen]: steps with that as the furthest live prefix, if asked for."""


class Contrast(NamedTuple):
    """What counts for cases and for controls, so that the lengths of their records decide nothing."""

    case_from: np.ndarray
    """[entity]: the time from which its instances count as a case's."""
    seen_until: np.ndarray
    """[entity]: its last scored step, or for a control an earlier one that a case's record would reach."""
    labels: np.ndarray
    weights: np.ndarray
    """[step]: those without the event weigh so that they have the same elapsed times as those with it."""

    @classmethod
    def of(cls, steps: Steps, horizon: float | None, clock: ClockModel) -> Contrast:
        """If no scored entity is free of the event, the horizon is contrasted with the time before."""
        start, _, event = steps.bounds
        has_controls = np.isnan(steps.remaining).any()
        case_from = np.where(
            np.isnan(event), np.inf, event - horizon if horizon and not has_controls else -np.inf
        )
        seen_until = np.full(len(event), -np.inf)
        seen_until[steps.entities] = steps.tc[steps.last]
        is_control, lengths = np.isnan(event[steps.entities]), steps.elapsed[steps.last]
        if has_controls:
            # The shortest control is held to the shortest case's length, and so on up.
            controls = steps.entities[is_control][np.argsort(lengths[is_control], kind="stable")]
            matched = np.quantile(lengths[~is_control], np.linspace(0, 1, len(controls)), method="higher")
            seen_until[controls] = np.minimum(seen_until[controls], add_time(start[controls], matched))
        labels, risk = steps.labels(horizon), clock.predict(steps.elapsed)[0].clip(max=0.99)
        return cls(
            case_from, seen_until, labels, steps.weights(horizon) * np.where(labels, 1, risk / (1 - risk))
        )


def count_patterns(
    detector: Detector,
    steps: Steps,
    entities: np.ndarray,
    contrast: Contrast,
    step: float,
    by_step: bool,
    progress: Progress,
) -> Counts:
    tree = detector.tree
    case_from, seen_until, labels, weights = contrast
    members = [entities[case_from[entities] > -np.inf], entities[case_from[entities] < np.inf]]
    body_nodes, body_of_pattern = np.unique(tree.pair_node[tree.first_pair[1:] - 1], return_inverse=True)
    body_at = np.full(len(tree.nodes), -1)
    body_at[body_nodes] = np.arange(len(body_nodes))
    sums = np.zeros((2, 5, len(body_nodes)))
    held_at_all = np.zeros((2, len(tree.nodes)), np.int64)
    witnessed = np.zeros((len(body_nodes), 2, _WITNESSES_A_CLASS), np.bool_)
    furthest = np.zeros((2, len(tree.patterns) if by_step else 0, tree.pair_gaps.max(initial=0) + 2))

    stands_for = np.zeros(len(case_from))
    for side in (entities[case_from[entities] == np.inf], entities[case_from[entities] < np.inf]):
        spacing = len(side) // _MOST_FOLLOWED + 1
        stands_for[side[::spacing]] = spacing
    is_followed, weights = stands_for > 0, weights * stands_for[steps.entity]
    is_witness = [np.isin(np.arange(len(case_from)), group[:_WITNESSES_A_CLASS]) for group in members]

    def witness(held: Holdings, label: int) -> None:
        rows = np.flatnonzero((body_at[held.node] >= 0) & is_witness[label][held.entity])
        place = np.searchsorted(members[label], held.entity[rows])
        witnessed[body_at[held.node[rows]], label, place] = True

    for chunk in detector.chunks(entities):
        time, entity = chunk.instances["time"], chunk.instances["entity"]
        # What no scored step sees, such as every state's end at the record's end, cannot help a forecast.
        is_seen, as_case = time < seen_until[entity], time >= case_from[entity]
        unseen = holdings(tree, chunk.instances, ~is_seen & (time < np.inf))
        for label, side in enumerate((~as_case, as_case)):
            np.add.at(held_at_all[label], holdings(tree, chunk.instances, side & (time < np.inf)).node, 1)
            held = holdings(tree, chunk.instances, side & is_seen)
            is_body = body_at[held.node] >= 0
            body = body_at[held.node[is_body]]
            count, duration = np.log1p(held.instances[is_body]), np.log1p(held.duration[is_body] / step)
            for statistic, values in enumerate((None, count, count**2, duration, duration**2)):
                sums[label, statistic] += np.bincount(body, values, len(body_nodes))
            witness(held, label)
            witness(unseen, label)
        if by_step and is_followed[chunk.entities].any():
            followed = chunk._replace(entities=chunk.entities[is_followed[chunk.entities]])
            _count_furthest(tree, followed, steps, labels, weights, furthest)
        progress("Comparing patterns", np.searchsorted(entities, chunk.entities[-1]) / len(entities))
    bits = np.packbits(witnessed.reshape(len(body_nodes), 2 * _WITNESSES_A_CLASS), axis=1).view(np.uint64)
    units = np.array([len(group) for group in members])
    counted = np.isin(steps.entity, entities) & (steps.tc <= seen_until[steps.entity])
    exposure = np.bincount((steps.tc >= case_from[steps.entity])[counted], minlength=2)
    return Counts(
        units,
        exposure,
        sums[..., body_of_pattern],
        held_at_all[:, body_nodes[body_of_pattern]],
        held_at_all[1, tree.whole],
        bits[body_of_pattern],
        furthest,
    )


def _count_furthest(
    tree: PrefixTree,
    chunk: Chunk,
    steps: Steps,
    labels: np.ndarray,
    weights: np.ndarray,
    furthest: np.ndarray,
) -> None:
    """64 of an entity's steps, drawn evenly by their weight, stand for them all as the bits of one word."""
    live = find_live(tree, chunk.instances, steps.offsets, steps.tc)
    entity, node = (chunk.instances[name][live.instance] for name in ("entity", "node"))
    below = np.append((np.uint64(1) << np.arange(_WORD, dtype=np.uint64)) - np.uint64(1), ~np.uint64(0))
    middles = np.arange(_WORD) + 0.5
    for own in chunk.entities:
        running = np.cumsum(weights[steps.offsets[own] : steps.offsets[own + 1]])
        if not running.any():
            continue
        share = running[-1] / _WORD
        sample = steps.offsets[own] + np.searchsorted(running, share * middles)
        rows = slice(*np.searchsorted(entity, [own, own + 1]))
        first, stop = (below[np.searchsorted(sample, edge[rows])] for edge in (live.first, live.stop))
        live_at = np.zeros(len(tree.nodes), np.uint64)
        np.bitwise_or.at(live_at, node[rows], stop & ~first)
        words = np.zeros(furthest.shape[1:], np.uint64)
        words[:, 0] = below[_WORD]
        words[tree.pair_pattern, tree.pair_gaps + 1] = live_at[tree.pair_node]
        words[:, :-1] &= ~np.bitwise_or.accumulate(words[:, :0:-1], axis=1)[:, ::-1]
        before_horizon = below[(~labels[sample]).sum()]
        furthest[0] += share * np.bitwise_count(words & before_horizon)
        furthest[1] += share * np.bitwise_count(words & ~before_horizon)
