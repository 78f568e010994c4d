"""Rules that turn the live instances' probabilities and times into one of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tirp_core.completion.scored import Block
from tirp_core.errors import TirpError
from tirp_core.model.setting_fields import check_settings, setting
from tirp_core.parallel import kernel

LEARNED, SCORECARD = "learned", "scorecard"
RULES = ("mean", "max", "min", "top_share", "noisy_or", "pattern_best")
WEIGHTS = ("none", "support", "score", "progress", "recency")
MOST_SMOOTHING = 1_000
_OUT_OF_FOLD = "Chosen out of fold"
_MEANS = ("mean", "top_share", "pattern_best")

Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[float, float]]
"""A rule of one's own: one step's (probabilities, times, weights) to its (probability, time)."""


@dataclass(frozen=True)
class Aggregation:
    """Everything about a forecast that can change without training again.

    Parameters
    ----------
    rule : "learned" for the scorecard with finer detail, "scorecard" for the card alone, one of `RULES`, or a
        function of one step's probabilities, times and weights.
    weight, top_share, patterns : for a rule. `patterns` are positions in the model's `patterns_`.
    smoothing : how many steps, up to the current one, are averaged.
    threshold, alarm_rate, catch : at most one of them sets the alarm. By default it is chosen out of fold.

    Examples
    --------
    >>> Aggregation("scorecard", catch=0.6).is_learned
    True
    """

    rule: str | Rule = setting(
        LEARNED,
        "choice",
        "Aggregation",
        "learned: the scorecard and finer detail. scorecard: the card alone. The rest are the papers' rules, "
        "which give a score and not a risk.",
        choices=(LEARNED, SCORECARD, *RULES),
        flag="aggregation",
    )
    weight: str = setting("none", "choice", "Weight", "The weights of a mean.", choices=WEIGHTS)
    top_share: float = setting(
        0.1, "number", "The top share", "The share of instances that top_share averages.", low=1e-6, high=1
    )
    patterns: tuple[int, ...] | None = setting(
        None,
        "positions",
        "Patterns used",
        "A rule aggregates only these selected patterns; 0 is the best.",
        blank="All",
        flag="only_patterns",
    )
    smoothing: int = setting(
        1, "whole", "Smoothing", "Average the forecast over so many steps.", low=1, high=MOST_SMOOTHING
    )
    threshold: float | None = setting(
        None, "number", "The threshold", "An alarm is a probability above this.", high=1, blank=_OUT_OF_FOLD
    )
    alarm_rate: float | None = setting(
        None,
        "number",
        "The alarm rate",
        "At most so many alarms an entity-day, or in 100 steps if times have no unit.",
        blank=_OUT_OF_FOLD,
    )
    catch: float | None = setting(
        None, "number", "The share to catch", "Catch this share of the events.", high=1, blank=_OUT_OF_FOLD
    )

    def __post_init__(self) -> None:
        check_settings(self)
        if [self.threshold, self.alarm_rate, self.catch].count(None) < 2:
            message = "Set the alarm in one way: by a threshold, by a rate or by a share to catch."
            raise TirpError(message, "threshold", "alarm_rate", "catch")
        if self.patterns is not None:
            object.__setattr__(self, "patterns", tuple(map(int, self.patterns)))

    @property
    def is_learned(self) -> bool:
        """Whether the forecast is a calibrated risk, and not a rule's score."""
        return self.rule in (LEARNED, SCORECARD)

    @property
    def name(self) -> str:
        return "your own rule" if callable(self.rule) else self.rule

    @property
    def is_weighted(self) -> bool:
        return self.weight != "none" and (callable(self.rule) or self.rule in _MEANS)


class Combined(NamedTuple):
    probability: np.ndarray
    time: np.ndarray
    weight: np.ndarray | None
    """How much each row counted; None if all counted alike."""


def aggregate(probabilities: ArrayLike, times: ArrayLike, rule: str | Rule = "mean") -> tuple[float, float]:
    """One moment's probability and time, from those of live instances of different patterns.

    Parameters
    ----------
    probabilities, times : one of each for an instance.
    rule : one of `RULES`, or a function.

    Examples
    --------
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
