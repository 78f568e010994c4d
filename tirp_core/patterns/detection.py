"""Detection: one pass for each entity over the prefix tree finds every instance of every prefix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirp_core import limits
from tirp_core.cohort import Records, add_time
from tirp_core.errors import LimitError
from tirp_core.parallel import kernel
from tirp_core.patterns.tree import END, SAME_STAGE, PrefixTree

INSTANCE = np.dtype(
    [
        ("entity", np.int32),
        ("node", np.int32),
        ("parent", np.int32),
        ("interval", np.int32),  # the one that this instance's last tiep starts, or -1
        ("time", np.float64),  # of the last stage
        ("next_end", np.float64),  # the earliest end among the open intervals
        ("limit", np.float64),  # the earliest end plus max_gap
    ]
)
FULL = -1
# Small enough for a chunk to stay in the cache while later kernels read it.
_CHUNK_INSTANCES = 100_000
_BATCH_ENTITIES = 64


class Chunk(NamedTuple):
    """All instances of a few entities, sorted by entity and node. Valid until the next chunk is made."""

    entities: np.ndarray
    instances: np.ndarray


@dataclass(frozen=True)
class Detector:
    """A prefix tree, and records packed with its vocabulary."""

    tree: PrefixTree
    records: Records
    limit: np.ndarray
    ids: Sequence[str]

    @classmethod
    def of(cls, tree: PrefixTree, records: Records, max_gap: float | None, ids: Sequence[str]) -> Detector:
        return cls(tree, records, gap_limits(records, max_gap), ids)

    def chunks(self, entities: np.ndarray) -> Iterator[Chunk]:
        """The instances of these entities, a chunk at a time."""
        entities = np.ascontiguousarray(entities, np.int32)
        buffer = np.empty(2 * _CHUNK_INSTANCES, INSTANCE)
        while len(entities):
            done, used = _detect(
                self.tree.nodes, *self.records, self.limit, entities, buffer, _CHUNK_INSTANCES
            )
            if done:
                yield Chunk(entities[:done], buffer[:used])
                entities = entities[done:]
            elif len(buffer) < limits.INSTANCES_PER_ENTITY:
                buffer = np.empty(min(5 * len(buffer), limits.INSTANCES_PER_ENTITY), INSTANCE)
            else:
                raise LimitError(
                    f"Entity {self.ids[entities[0]]} holds more than {limits.INSTANCES_PER_ENTITY:,} pattern "
                    "instances. Use a shorter maximum gap, or fewer or smaller patterns; "
                    "a model must be trained again for that.",
                    "max_gap",
                    "top",
                    "max_size",
                )


def batches(entities: np.ndarray) -> list[np.ndarray]:
    """Entities in pieces that are worth a thread's while."""
    return np.array_split(entities, np.clip(len(entities) // _BATCH_ENTITIES, 1, 200))


def gap_limits(records: Records, max_gap: float | None) -> np.ndarray:
    """For each interval, the time before which every later interval of an instance must start."""
    return np.full(len(records.end), np.inf) if max_gap is None else add_time(records.end, max_gap)


def lineages(instances: np.ndarray, index: np.ndarray) -> np.ndarray:
    """For each of these instances, a row of its ancestors and itself, padded in front with the root."""
    columns = [index]
    while (parents := instances["parent"][columns[-1]]).max(initial=-1) >= 0:
        columns.append(np.where(parents >= 0, parents, columns[-1]))
    return instances[np.column_stack(columns[::-1])]


@kernel
def first_at_least(values: np.ndarray, low: int, high: int, value: float) -> int:
    """Binary search in `values[low:high]`, without the cost of making that slice."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def put_root(out: np.ndarray, at: int, entity: int) -> None:
    """The empty instance, which every other one of the entity extends."""
    root = out[at]
    root["entity"], root["node"], root["parent"], root["interval"] = entity, 0, -1, -1
    root["time"], root["next_end"], root["limit"] = -np.inf, np.inf, np.inf


@kernel
def extend(
    nodes: np.ndarray,
    index: int,
    offsets: np.ndarray,
    symbol: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    limit: np.ndarray,
    out: np.ndarray,
    first: int,
    stop: int,
    used: int,
) -> int:
    """Append every extension of `out[first:stop]` by a node's tiep. Returns the rows now used, or FULL."""
    node = nodes[index]
    same_stage, is_end = node["tiep"] & SAME_STAGE, node["tiep"] & END
    entity = low = high = -1
    for parent in range(first, stop if node["possible"] else first):
        old = out[parent]
        # An open interval that ends with this stage must be ended by the pattern too.
        if old["next_end"] <= old["time"] and not (is_end and same_stage):
            continue
        if is_end:
            closing, next_end, ancestor = np.inf, np.inf, parent
            for depth in range(node["depth"] - 1, 0, -1):
                if depth == node["closes"]:
                    closing = end[out[ancestor]["interval"]]
                elif node["open"] >> depth & 1:
                    next_end = min(next_end, end[out[ancestor]["interval"]])
                ancestor = out[ancestor]["parent"]
            if closing == (old["time"] if same_stage else old["next_end"]):
                if used == len(out):
                    return FULL
                new = out[used]
                new["entity"], new["node"], new["parent"], new["interval"] = old["entity"], index, parent, -1
                new["time"], new["next_end"], new["limit"] = closing, next_end, old["limit"]
                used += 1
            continue
        if old["entity"] != entity:
            entity = old["entity"]
            low = first_at_least(symbol, offsets[entity], offsets[entity + 1], node["tiep"] >> 2)
            high = first_at_least(symbol, low, offsets[entity + 1], (node["tiep"] >> 2) + 1)
        for interval in range(first_at_least(start, low, high, old["time"]), high):
            time = start[interval]
            if time >= min(old["next_end"], old["limit"]) or (same_stage and time > old["time"]):
                break
            if same_stage or time > old["time"]:
                if used == len(out):
                    return FULL
                new = out[used]
                new["entity"], new["node"], new["parent"], new["interval"] = entity, index, parent, interval
                new["time"], new["next_end"] = time, min(old["next_end"], end[interval])
                new["limit"] = min(old["limit"], limit[interval])
                used += 1
    return used


@kernel
def _detect(
    nodes: np.ndarray,
    offsets: np.ndarray,
    symbol: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    limit: np.ndarray,
    entities: np.ndarray,
    out: np.ndarray,
    enough: int,
) -> tuple[int, int]:
    """Detect whole entities until `enough` rows are used or `out` is full. Returns entities and rows."""
    first, stop = np.empty(64, np.int64), np.empty(64, np.int64)  # by depth, along the current path
    used = 0
    for done in range(len(entities)):
        if used >= enough:
            return done, used
        put_root(out, used, entities[done])
        first[0], stop[0] = used, used + 1
        filled, index = used + 1, np.int64(1)
        while index < len(nodes):
            depth = nodes[index]["depth"]
            first[depth] = filled
            filled = extend(
                nodes,
                index,
                offsets,
                symbol,
                start,
                end,
                limit,
                out,
                first[depth - 1],
                stop[depth - 1],
                filled,
            )
            if filled == FULL:
                return done, used
            stop[depth] = filled
            index = index + 1 if filled > first[depth] else nodes[index]["after"]
        used = filled
    return len(entities), used
