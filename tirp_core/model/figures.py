"""What cross-validation showed of a learned model. It is kept in the model file."""

from dataclasses import dataclass
from typing import NamedTuple


class LineFigures(NamedTuple):
    holders: float
    """The share of training entities that hold the line at some sampled step."""
    rate_with: float
    """The share of the steps at which it holds that have the event within the horizon."""
    rate_without: float
    ratio: float
    ratio_low: float
    """With `ratio_high`, the 95% interval, allowing for an entity's steps being alike."""
    ratio_high: float
    folds: int = 0
    """How many folds put this line, or one much like it, on their own card."""


@dataclass(frozen=True)
class CardFigures:
    """AUROCs are out of fold, on a sample of the training steps."""

    lines: tuple[LineFigures, ...]
    folds: int
    auroc_by_lines: tuple[float, ...]
    """Of the unedited card with 0, 1, 2, ... lines."""
    clock_auroc: float
    card_auroc: float
    auroc: float
    """With the finer detail."""
    auroc_without_relations: float
    card_share: float
    """The share of the log-odds' variance, beyond the clock, that the card's points explain."""
    beats_clock: bool
    time_beats_clock: bool
