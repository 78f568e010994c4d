"""Whole instances of patterns: their times, and tables of them for other tools."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core import limits
from tirp_core.cohort import Cohort, Duration, TimeGrid
from tirp_core.errors import LimitError
from tirp_core.parallel import kernel
from tirp_core.patterns.holdings import counts_by_entity, detector_for, names_of
from tirp_core.patterns.pattern import Pattern
from tirp_core.patterns.tree import SAME_STAGE, PrefixTree


@kernel
def _stage_times(nodes: np.ndarray, instances: np.ndarray, rows: np.ndarray, stages: int) -> np.ndarray:
    """[row, stage]: when each of these instances reached each stage, counted back from its last."""
    times = np.full((len(rows), stages), np.nan)
    for row, index in enumerate(rows):
        passed = 0
        while instances[index]["node"] > 0:
            times[row, passed] = instances[index]["time"]
            passed += not nodes[instances[index]["node"]]["tiep"] & SAME_STAGE
            index = instances[index]["parent"]
    return times


class StageMeans:
    """The mean times of some nodes' stages: over each entity's instances, and then over the entities."""

    def __init__(self, tree: PrefixTree, nodes: np.ndarray) -> None:
        self._tree, self._is_wanted = tree, np.isin(np.arange(len(tree.nodes)), nodes)
        self._sums = np.zeros((len(tree.nodes), tree.nodes["depth"].max()))
        self._entities = np.zeros(len(tree.nodes))

    def add(self, instances: np.ndarray) -> None:
        """Take in whole entities. An instance with an interval that has not ended has no duration yet."""
        rows = np.flatnonzero(self._is_wanted[instances["node"]] & (instances["time"] < np.inf))
        node = instances["node"][rows]
        key = instances["entity"][rows].astype(np.int64) * len(self._entities) + node
        first = np.flatnonzero(np.diff(key, prepend=-1))
        times = _stage_times(self._tree.nodes, instances, rows, self._sums.shape[1])
        sums = np.add.reduceat(times - times[:, :1], first)
        np.add.at(self._sums, node[first], sums / np.diff(first, append=len(rows))[:, None])
        np.add.at(self._entities, node[first], 1)

    def of(self, node: int) -> list[float]:
        """From the first stage to the last, which is at 0. Empty if nobody holds the node."""
        sums = self._sums[node]
        return (sums[~np.isnan(sums)][::-1] / self._entities[node]).tolist() if self._entities[node] else []


def pattern_instances(
    cohort: Cohort,
    patterns: Sequence[Pattern],
    *,
    max_gap: Duration | None = None,
    grid: TimeGrid | None = None,
) -> pd.DataFrame:
    """A row for each whole instance: `pattern`, `SeriesID`, and `start_1`, `end_1`, ... of its intervals.

    Parameters
    ----------
    cohort : intervals.
    patterns : any, with or without the event.
    max_gap : as in `mine`.

    Examples
    --------
    >>> import pandas as pd
    >>> from tirp_core import Pattern, build_cohort
    >>> rows = pd.DataFrame({"id": 7, "symbol": ["A", "B"], "start": [0, 3], "end": [5, 4]})
    >>> pattern_instances(build_cohort(rows), [Pattern.of("AB", "c")])
          pattern SeriesID  start_1  end_1  start_2  end_2
    0  B during A        7        0      5        3      4
    """
    patterns = list(dict.fromkeys(patterns))
    detector = detector_for(cohort, patterns, max_gap, grid)
    tree, size = detector.tree, max(map(len, patterns), default=1)
    pattern_at = np.full(len(tree.nodes), -1)
    pattern_at[tree.whole] = np.arange(len(patterns))
    # For each start and end, how many stages before its pattern's last one it lies. The spare one is blank.
    back = np.full((len(patterns), 2 * size), 2 * size)
    for row, pattern in zip(back, patterns, strict=True):
        row[: 2 * len(pattern)] = np.max(pattern.spans) - np.ravel(pattern.spans)
    parts, count = [], 0
    for chunk in detector.chunks(np.arange(len(cohort))):
        rows = np.flatnonzero(pattern_at[chunk.instances["node"]] >= 0)
        if (count := count + len(rows)) > limits.EXPORTED_INSTANCES:
            raise LimitError(
                f"These patterns have more than {limits.EXPORTED_INSTANCES:,} instances. "
                "Take fewer, or a shorter gap.",
                "max_gap",
                "closed",
                "min_support",
            )
        which = pattern_at[chunk.instances["node"][rows]]
        stages = _stage_times(tree.nodes, chunk.instances, rows, 2 * size + 1)
        parts.append((which, chunk.instances["entity"][rows], np.take_along_axis(stages, back[which], 1)))
    which, entity, times = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(which, kind="stable")

    names = [f"{side}_{interval}" for interval in range(1, size + 1) for side in ("start", "end")]
    return pd.DataFrame(
        {
            "pattern": names_of(patterns, cohort)[which[order]],
            "SeriesID": cohort.ids[entity[order]],
            **{
                name: cohort.axis.exported(column) for name, column in zip(names, times[order].T, strict=True)
            },
        }
    )


def entity_pattern_table(
    cohort: Cohort,
    patterns: Sequence[Pattern],
    *,
    max_gap: Duration | None = None,
    without_event: bool = False,
    grid: TimeGrid | None = None,
) -> pd.DataFrame:
    """A row an entity: `SeriesID`, `Class` (1 with the event), and its instances of each pattern.

    Parameters
    ----------
    cohort : intervals.
    patterns : any. Their names in words head the columns.
    max_gap : as in `mine`.
    without_event : count a predicting pattern up to its event, as features for another model must be.

    Examples
    --------
    >>> import pandas as pd
    >>> from tirp_core import Pattern, build_cohort
    >>> rows = pd.DataFrame({"id": [7, 7, 8], "symbol": list("AAB"), "start": [0, 4, 0], "end": [1, 5, 1]})
    >>> entity_pattern_table(build_cohort(rows), [Pattern.of("A", "")])
      SeriesID  Class  A
    0        7      0  2
    1        8      0  0
    """
    if len(cohort) * len(patterns) > limits.EXPORTED_CELLS:
        raise LimitError(
            f"A table of {len(cohort):,} entities by {len(patterns):,} patterns would pass "
            f"{limits.EXPORTED_CELLS:,} cells. Take fewer patterns.",
            "closed",
            "min_support",
        )
    patterns = list(dict.fromkeys(patterns))
    detector = detector_for(cohort, patterns, max_gap, grid)
    tree, nodes = detector.tree, detector.tree.whole.copy()
    if without_event:
        predicting = np.flatnonzero([pattern.predicts(cohort.event_symbol) for pattern in patterns])
        nodes[predicting] = tree.pair_node[tree.first_pair[predicting + 1] - 1]
    counts = counts_by_entity(detector, nodes, with_open_ends=True)
    outcomes = pd.DataFrame({"SeriesID": cohort.ids, "Class": cohort.is_case.astype(np.int8)})
    return pd.concat([outcomes, pd.DataFrame(counts, columns=names_of(patterns, cohort))], axis=1)
