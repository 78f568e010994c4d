"""Rules that turn the live instances' probabilities and times into one of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tirp_core.completion.scored import Block
from tirp_core.errors import TirpError
from tirp_core.parallel import kernel

LEARNED = "learned"
RULES = ("mean", "max", "min", "top_share", "noisy_or", "pattern_best")
WEIGHTS = ("none", "support", "score", "progress", "recency")
MOST_SMOOTHING = 1_000
_MEANS = ("mean", "top_share", "pattern_best")

Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[float, float]]
"""A rule of one's own: one step's (probabilities, times, weights) to its (probability, time)."""


@dataclass(frozen=True)
class Aggregation:
    """Everything about a forecast that can change without training again."""

    rule: str | Rule = LEARNED
    weight: str = "none"
    top_share: float = 0.1
    patterns: tuple[int, ...] | None = None
    """Positions in the model's `patterns_`. The others are taken never to be live."""
    smoothing: int = 1
    """How many steps, up to the current one, are averaged."""
    threshold: float | None = None
    """An alarm is a probability above this. By default it is chosen on out-of-fold forecasts."""

    def __post_init__(self) -> None:
        if not callable(self.rule):
            check_choice("aggregation", self.rule, (LEARNED, *RULES))
        check_choice("weight", self.weight, WEIGHTS)
        if not 0 < self.top_share <= 1:
            raise TirpError(f"The top share must be above 0 and up to 1, not {self.top_share}.")
        if not isinstance(self.smoothing, int | np.integer) or not 1 <= self.smoothing <= MOST_SMOOTHING:
            raise TirpError(f"Smoothing must be 1 to {MOST_SMOOTHING:,} whole steps, not {self.smoothing}.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise TirpError(f"The threshold must be from 0 to 1, not {self.threshold}.")
        if self.patterns is not None:
            object.__setattr__(self, "patterns", tuple(map(int, self.patterns)))

    @property
    def is_learned(self) -> bool:
        return self.rule == LEARNED

    @property
    def is_weighted(self) -> bool:
        return self.weight != "none" and (callable(self.rule) or self.rule in _MEANS)


class Combined(NamedTuple):
    probability: np.ndarray
    time: np.ndarray
    weight: np.ndarray | None
    """How much each row counted; None if all counted alike."""


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise TirpError(f"Unknown {name} '{value}'. Choose from: {', '.join(choices)}.")


def aggregate(probabilities: ArrayLike, times: ArrayLike, rule: str | Rule = "mean") -> tuple[float, float]:
    """One moment's probability and time, from those of live instances of different patterns.

    >>> aggregate([0.25, 0.75], [4, 8])
    (0.5, 6.0)
    """
    probability, time = np.asarray(probabilities, np.float64), np.asarray(times, np.float64)
    if not len(probability):
        return 0.0, np.nan
    rows = np.arange(len(probability), dtype=np.int32)
    combined = combine(
        Block(rows[:1], np.array([0, len(rows)]), rows, probability, time), rows, None, Aggregation(rule)
    )
    return float(combined.probability[0]), float(combined.time[0])


def combine(block: Block, item_pattern: np.ndarray, weight: np.ndarray | None, how: Aggregation) -> Combined:
    """Apply a rule at each of a block's steps. Every built-in rule's time is a weighted mean."""
    probability = block.probability
    if callable(how.rule):
        return _combine_by_hand(block, np.ones(len(probability)) if weight is None else weight, how.rule)
    if how.rule in ("max", "min"):
        extreme = (np.maximum if how.rule == "max" else np.minimum).reduceat(probability, block.offsets[:-1])
        weight = probability == block.spread(extreme)
    elif how.rule == "noisy_or":
        weight = probability
    elif how.rule != "mean":
        counts = (
            _top_rows(block, how.top_share) if how.rule == "top_share" else best_rows(block, item_pattern)
        )
        weight = counts if weight is None else counts * weight

    def mean(values: np.ndarray) -> np.ndarray:
        if weight is None:
            return block.total(values) / np.diff(block.offsets)
        return block.total(values * weight) / np.maximum(block.total(weight), 1e-300)

    if how.rule == "noisy_or":
        return Combined(-np.expm1(block.total(np.log1p(-probability))), mean(block.time), None)
    return Combined(mean(probability), mean(block.time), weight)


def best_rows(block: Block, item_pattern: np.ndarray) -> np.ndarray:
    """A mask of each pattern's most probable instance at each step; of equals, the furthest along."""
    best = np.zeros(len(block.item), np.bool_)
    leader = np.full(item_pattern.max(initial=0) + 1, -1)
    _mark_best(block.offsets, block.item, item_pattern, block.probability, leader, best)
    return best


def _top_rows(block: Block, share: float) -> np.ndarray:
    """1 for the most probable rows of each step. Rows tied at the cut share the places left."""
    places = np.maximum(1, np.ceil(np.round(np.diff(block.offsets) * share, 9))).astype(np.int64)
    cut = block.spread(_ranked(block.offsets, block.probability, places))
    above, tied = block.probability > cut, block.probability == cut
    return above + tied * block.spread(((places - block.total(above)) / block.total(tied)).astype(np.float32))


def _combine_by_hand(block: Block, weight: np.ndarray, rule: Rule) -> Combined:
    columns = (np.split(column, block.offsets[1:-1]) for column in (block.probability, block.time, weight))
    answers = np.array([rule(*step) for step in zip(*columns, strict=True)], np.float64)
    if answers.shape != (len(block.steps), 2) or not ((answers[:, 0] >= 0) & (answers[:, 0] <= 1)).all():
        raise TirpError("A rule must return a probability from 0 to 1, and a time.")
    return Combined(answers[:, 0], answers[:, 1], weight)


@kernel
def _ranked(offsets: np.ndarray, probability: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each step's probability at that place from the top."""
    found = np.empty(len(places), probability.dtype)
    for step in range(len(places)):
        rank = offsets[step + 1] - offsets[step] - places[step]
        found[step] = np.partition(probability[offsets[step] : offsets[step + 1]], rank)[rank]
    return found


@kernel
def _mark_best(
    offsets: np.ndarray,
    item: np.ndarray,
    item_pattern: np.ndarray,
    probability: np.ndarray,
    leader: np.ndarray,
    best: np.ndarray,
) -> None:
    for step in range(len(offsets) - 1):
        for row in range(offsets[step], offsets[step + 1]):
            pattern = item_pattern[item[row]]
            rival = leader[pattern]
            if rival >= offsets[step]:
                if probability[row] < probability[rival]:
                    continue
                best[rival] = False
            best[row], leader[pattern] = True, row
