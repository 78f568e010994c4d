"""A pattern study: how often and how long each pattern runs, and how the event's rate changes with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
lazy from scipy.stats import false_discovery_control

from tirp_core import limits
from tirp_core.cohort import Cohort, Duration, Notice, TimeGrid, counted, fit_grid, pack
from tirp_core.cohort.time import SECONDS, TimeAxis
from tirp_core.errors import LimitError, TirpError
from tirp_core.parallel import in_threads
from tirp_core.patterns.closure import is_closed
from tirp_core.patterns.detection import Detector
from tirp_core.patterns.exposure import Exposure, FollowUp
from tirp_core.patterns.holdings import gap_length, names_of, pattern_columns, support_by_node
from tirp_core.patterns.instances import StageMeans
from tirp_core.patterns.pattern import Pattern
from tirp_core.patterns.rates import RiskSets, p_values, rate_ratios
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import Progress, part, silent

_CELLS_A_BLOCK = 2_000_000
"""Of patterns by risk sets."""
_PATTERNS_A_BLOCK = 4_000
_TRIAL_SHARE, _TRIAL_ENTITIES = 0.05, (10, 200)


@dataclass(frozen=True, eq=False)
class PatternStudy:
    patterns: list[Pattern]
    table: pd.DataFrame
    """A row for each of `patterns`, indexed by its position among those given."""
    notices: list[Notice]
    axis: TimeAxis

    def flat_table(self) -> pd.DataFrame:
        """The table for a file: durations and gaps as lists in text, in its `time_unit`."""
        unit, size = ("hour", SECONDS["hour"]) if self.axis.dated else (self.axis.unit, 1)

        def written(lengths: tuple[float, ...]) -> str:
            return f"[{', '.join(f'{length / size:.6g}' for length in lengths)}]"

        flat = self.table.assign(**{name: self.table[name].map(written) for name in ("durations", "gaps")})
        flat.insert(flat.columns.get_loc("gaps") + 1, "time_unit", unit)
        return flat


def study_patterns(
    cohort: Cohort,
    patterns: Sequence[Pattern],
    *,
    max_gap: Duration | None = None,
    fdr: float = 0.05,
    closed: bool = False,
    mined_here: bool | None = None,
    grid: TimeGrid | None = None,
    progress: Progress = silent,
) -> PatternStudy:
    """Describe each pattern, and test whether the event comes at another rate while it is under way.

    An entity is exposed to a pattern for as long as an event would complete it. One without the event counts
    as if it ended in "then the event".

    Parameters
    ----------
    cohort : intervals, with outcomes if rates are wanted.
    patterns : mined or read.
    max_gap : as in `mine`. It also ends an exposure.
    fdr : the false-discovery rate at which `discovery` is true (Benjamini-Hochberg).
    closed : leave out a pattern if a longer one among `patterns` holds it and has the same entities.
    mined_here : whether the patterns were picked for being frequent in these very cases, which the p-values
        then allow for. By default their stated supports tell.

    Examples
    --------
    >>> import pandas as pd
    >>> from tirp_core import Pattern, build_cohort
    >>> rows = pd.DataFrame({"id": [1, 2, 3, 4], "symbol": list("AABB"), "start": 0, "end": 2})
    >>> ends = pd.DataFrame({"id": [1, 2, 3, 4], "event_time": [5, None, 5, None], "end": 9})
    >>> study = study_patterns(build_cohort(rows, outcomes=ends), [Pattern.of(["A", 999], "b")])
    >>> study.table[["pattern", "durations", "gaps", "rate_ratio"]].iloc[0].tolist()
    ['A, then Event', (2.0,), (3.0,), np.float64(1.0)]
    """
    if not 0 < fdr < 1:
        raise TirpError(f"The false-discovery rate must lie between 0 and 1, not {fdr:g}.", "fdr")
    event, grid = cohort.event_symbol, grid or fit_grid(cohort)
    usable = {
        position: pattern
        for position, pattern in enumerate(patterns)
        if pattern.predicts(event) or event not in pattern.symbols
    }
    if not usable:
        raise TirpError("No pattern can be studied: each must end in the event, or be without it.", "event")
    kept = list(usable.values())
    follow_up = FollowUp.of(cohort, grid)
    _check_patterns(len(kept), follow_up.sets)
    size = int(np.clip(_CELLS_A_BLOCK // max(len(follow_up.sets.times), 1), 1, _PATTERNS_A_BLOCK))
    # Neighbours in this order share prefixes, and so the work of finding them.
    order = sorted(range(len(kept)), key=lambda at: kept[at].symbols)
    blocks = [order[first : first + size] for first in range(0, len(kept), size)]
    own_patterns, gap = [[kept[at] for at in block] for block in blocks], gap_length(cohort, max_gap)
    detectors = _detectors(cohort, own_patterns, gap, grid)

    def describe(block: int) -> tuple[pd.DataFrame, np.ndarray]:
        return _describe(cohort, own_patterns[block], detectors[block], gap, follow_up)

    numbers = range(len(blocks))
    described = in_threads(describe, numbers, part(progress, 0, 0.8), "Studying the patterns")
    figures, exposed = zip(*described, strict=True)
    table = pd.concat(figures).set_axis(order).sort_index()
    least, selection_notices = _selection(cohort, kept, table, mined_here)
    events = table["events"].to_numpy()

    def test(block: int) -> np.ndarray:
        return p_values(follow_up.sets, exposed[block], events[blocks[block]], least[blocks[block]])

    tested = in_threads(test, numbers, part(progress, 0.8, 1), "Testing the patterns")
    table["p_value"] = pd.Series(np.concatenate(tested), order)
    table["q_value"] = false_discovery_control(table["p_value"].to_numpy())
    table["discovery"] = table["q_value"] <= fdr

    names = pd.Series(names_of(kept, cohort), name="pattern")
    table = pd.concat([names, pattern_columns(kept), table], axis=1).set_axis(list(usable))
    table["closed"] = is_closed(kept, table["entities"].tolist())
    if closed:
        table = table[table["closed"]]
    aside = "Patterns with the event elsewhere than at their end, set aside: {}."
    notices = counted("set_aside", len(patterns) - len(kept), aside) + selection_notices
    notices += _caveats(cohort, follow_up.silence)
    return PatternStudy([usable[position] for position in table.index], table, notices, grid.axis)


def _check_patterns(patterns: int, sets: RiskSets) -> None:
    """Each pattern keeps a count for every risk set, and its exact tails take up to events squared steps."""
    events = int(sets.events.sum())
    if not events:
        return
    most = min(limits.STUDY_CELLS // len(sets.times), limits.STUDY_TAIL_STEPS // events**2)
    if patterns > most:
        raise LimitError(
            f"With these {events:,} events, a study can test {most:,} patterns at most, not {patterns:,}. "
            "Study fewer patterns, or fewer entities.",
            "min_support",
            "max_size",
        )


def _detectors(
    cohort: Cohort, blocks: list[list[Pattern]], gap: float | None, grid: TimeGrid
) -> list[Detector]:
    """A detector for each block, with every pattern ending in the event.

    Each is tried on a sample of the entities, so that a study of too many instances is refused at once.
    """
    event = cohort.event_symbol
    symbols = list({symbol for block in blocks for pattern in block for symbol in pattern.symbols})
    bare = PrefixTree([], event, symbols)
    shared = Detector.of(bare, pack(cohort, grid, bare.vocabulary), gap, cohort.ids)
    size = int(np.clip(_TRIAL_SHARE * len(cohort), *_TRIAL_ENTITIES))
    trial = np.random.default_rng(0).permutation(len(cohort))[:size]
    detectors, expected = [], 0.0
    for block in blocks:
        ending = [pattern if pattern.predicts(event) else pattern.then(event) for pattern in block]
        detectors.append(replace(shared, tree=PrefixTree(ending, event, symbols)))
        for _, instances in detectors[-1].chunks(trial):
            expected += len(instances) * len(cohort) / len(trial)
            if expected > limits.STUDY_INSTANCES:
                raise LimitError(
                    "A sample shows that these patterns and their prefixes have over "
                    f"{limits.STUDY_INSTANCES:,} instances. "
                    "Use a shorter maximum gap, or fewer or smaller patterns.",
                    "max_gap",
                    "min_support",
                    "max_size",
                )
    return detectors


def _describe(
    cohort: Cohort, patterns: list[Pattern], detector: Detector, gap: float | None, follow_up: FollowUp
) -> tuple[pd.DataFrame, np.ndarray]:
    """The patterns' figures, and how many are exposed to each in each risk set."""
    event, tree = cohort.event_symbol, detector.tree
    exposure = Exposure(tree, follow_up, gap)
    body = tree.bodies
    whole = np.where([pattern.predicts(event) for pattern in patterns], tree.whole, body)
    support, means = np.zeros((3, len(tree.nodes)), np.int64), StageMeans(tree, whole)
    for _, instances in detector.chunks(np.arange(len(cohort))):
        support += support_by_node(tree, instances, cohort.is_case)
        means.add(instances)
        exposure.add(instances)

    controls, cases, totals = support
    exposed = exposure.exposed
    lengths = [
        _lengths(pattern, means.of(node), event) for pattern, node in zip(patterns, whole, strict=True)
    ]
    figures = {
        "size": [len(pattern) for pattern in patterns],
        "entities": (controls + cases)[whole],
        "instances": totals[whole],
        "case_support": cases[body] / (cohort.is_case.sum() or np.nan),
        "control_support": controls[body] / ((~cohort.is_case).sum() or np.nan),
        "durations": [durations for durations, _ in lengths],
        "gaps": [gaps for _, gaps in lengths],
    }
    rates = rate_ratios(follow_up.sets, exposed, exposure.events)
    return pd.concat([pd.DataFrame(figures), rates], axis=1), exposed


def _lengths(pattern: Pattern, times: list[float], event: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Each interval's mean duration, and the mean time from its end to the next one's start."""
    if not times:
        return (), ()
    spans = pattern.spans
    own = spans[:-1] if pattern.symbols[-1] == event else spans
    return (
        tuple(times[end] - times[start] for start, end in own),
        tuple(times[following] - times[end] for (_, end), (following, _) in pairwise(spans)),
    )


def _selection(
    cohort: Cohort, patterns: list[Pattern], table: pd.DataFrame, mined_here: bool | None
) -> tuple[np.ndarray, list[Notice]]:
    """The fewest exposed events with which each pattern would have been mined, and what to say of that."""
    stated = np.array([pattern.vertical_support for pattern in patterns], np.float64)
    predicts = np.array([pattern.predicts(cohort.event_symbol) for pattern in patterns])

    def are_stated(supports: pd.Series, rows: np.ndarray) -> bool:
        return bool(rows.any() and np.isclose(stated[rows], supports[rows], atol=0.005).mean() > 0.9)

    if mined_here is None:
        mined_among = (max(cohort.is_case.sum(), 1), len(cohort))
        mined_here = any(are_stated(table["entities"] / count, predicts) for count in mined_among)
    least = int(table["events"][predicts].min()) if mined_here and predicts.any() else 0
    notices = counted(
        "mined_here",
        least,
        "Patterns that end in the event were picked for coming before {} or more of these very events. The "
        "q-values allow for that; the rate ratios and their intervals do not, so confirm them on other data.",
    )
    if are_stated(table["case_support"], ~predicts) and not cohort.is_case.all():
        unfair = (
            "Patterns without the event were picked for being frequent in these very cases, which flatters "
            "their rates and q-values. Mine them among all entities, or study them on other data."
        )
        notices.append(Notice("optimistic", unfair))
    return least * predicts, notices


def _caveats(cohort: Cohort, silence: float) -> list[Notice]:
    if not cohort.is_case.any():
        return [Notice("no_events", "No entity has the event, so there are no rates.", 0, ("event",))]
    silent = (
        f"The cases' intervals stop {cohort.axis.in_words(silence)} or more before the event, "
        "so all entities are compared as they stood that long before each event."
    )
    return [Notice("silence", silent)] if silence else []
