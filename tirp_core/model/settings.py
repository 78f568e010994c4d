"""The one table of the predictor's settings. `Aggregation` has those that can change after training."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from tirp_core import limits
from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Duration
from tirp_core.completion.distributions import DISTRIBUTIONS
from tirp_core.completion.model import MODELS
from tirp_core.model.aggregation import LEARNED, Aggregation, Rule
from tirp_core.model.setting_fields import setting, settings_of
from tirp_core.model.training.patterns.selection import SELECTION_SCORES, Score
from tirp_core.patterns import Pattern
from tirp_core.scorecard import Line

_ADAPTS = "Adapts to the data"

PRESETS: dict[str, dict[str, Any]] = {
    "published": {"model": "fcpm", "select": "support", "top": 10, "aggregation": "mean"},
}
"""The papers' method: FCPM on the best-supported patterns, and the mean of their live instances."""


@dataclass(eq=False, repr=False)
class Settings:
    patterns: Sequence[Pattern] | None = None
    _: KW_ONLY
    aggregation: str | Rule | Aggregation = LEARNED
    abstraction: Abstraction | None = None
    horizon: Duration | None = setting(
        None,
        "duration",
        "Horizon",
        "Forecast the event within this time, such as 10 or 12h. Without one: whether it comes at all.",
        blank="The rest of the record",
        place="main",
    )
    lines: int = setting(
        30,
        "whole",
        "Most lines on the scorecard",
        "The card has fewer where cross-validation says that more add nothing.",
        high=100,
        place="main",
    )
    strike: Sequence[str] = setting(
        (), "texts", "Struck out", "A line's text, or a variable, to take off the card.", place="elsewhere"
    )
    add: Sequence[Line] = setting(
        (), "lines", "Added lines", "A line of your own to put on the card, as JSON.", place="elsewhere"
    )
    card: Sequence[Line] = setting(
        (),
        "lines",
        "Written card",
        "A line, with its points, of a card that is given and not learnt, as JSON.",
        place="elsewhere",
    )
    gap: Duration | None = setting(
        None,
        "duration",
        "Unseen before the event",
        "Leave out this stretch before each event, so that its treatment cannot give it away.",
        blank="None",
    )
    step: Duration | None = setting(None, "duration", "Step", "The time between forecasts.", blank=_ADAPTS)
    seed: int = setting(0, "whole", "Seed", "Seeds the folds and samples.")
    model: Any = setting(
        "fcpm",
        "choice",
        "Completion model",
        "How the chance that a begun pattern ends in the event is estimated.",
        choices=MODELS,
    )
    distribution: str = setting(
        "histogram", "choice", "Distribution", "What FCPM's durations follow.", choices=DISTRIBUTIONS
    )
    epsilon: Duration | None = setting(
        None, "duration", "Tolerance", "FCPM's epsilon around a gap's duration.", blank="One step"
    )
    select: str | Score = setting(
        "auroc", "choice", "Selection score", "How patterns are ranked.", choices=tuple(SELECTION_SCORES)
    )
    top: int | str = setting(
        50, "whole or all", "Patterns to keep", "How many of the best-ranked patterns are kept.", low=1
    )
    min_support: float | None = setting(
        None,
        "number",
        "Minimum support",
        "The share of cases that must hold a mined pattern (vertical support).",
        high=1,
        blank=_ADAPTS,
        place="mining",
    )
    max_size: int | None = setting(
        None,
        "whole",
        "Most intervals in a pattern",
        "The event counts as one.",
        low=1,
        high=limits.PATTERN_SIZE,
        blank=_ADAPTS,
        place="mining",
    )
    max_gap: Duration | None = setting(
        None,
        "duration",
        "Maximum gap",
        "The longest wait from one of a pattern's intervals to the next.",
        blank="Adapts when mining",
        place="mining",
    )


SETTINGS = settings_of(Settings)
