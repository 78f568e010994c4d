"""What could make the figures mislead."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, canonical_id, counted
from tirp_core.evaluation.bootstrap import Bootstrap, are_grouped
from tirp_core.forecast.base import catchable

FEW_EVENTS = 20
# In simulation, AUROC's 95% interval held the truth 83% of the time with 4 events, and 90% with 10.
FEWEST_FOR_INTERVALS = 10


def rarer_side(steps: Steps, horizon: float | None, groups: np.ndarray) -> int:
    """How many groups have a step that the event follows, or a step that it does not: whichever is fewer."""
    return min(_sides(steps, horizon, groups))


def bootstrap_for(
    steps: Steps, horizon: float | None, groups: np.ndarray, resamples: int, seed: int
) -> Bootstrap:
    """Resamples of the groups, or none if the events are too few for intervals to hold."""
    bootstrap = Bootstrap(groups, resamples, seed)
    return bootstrap if rarer_side(steps, horizon, groups) >= FEWEST_FOR_INTERVALS else Bootstrap(groups, 0)


def outcome_notices(
    steps: Steps, horizon: float | None, groups: np.ndarray, at_moments: bool = False
) -> list[Notice]:
    """One class, too few events, events out of the horizon's reach, and censoring."""
    cases, events = ~np.isnan(steps.bounds.event), catchable(steps, horizon, at_moments)
    why = (
        "no chosen moment is within the horizon before them" if at_moments else "their records stop too early"
    )
    return [
        *_scarcity(steps, horizon, groups),
        *counted(
            "cut_short",
            (cases & ~events).sum(),
            f"Events that count as neither caught nor missed, since {why}: {{}}.",
        ),
        *counted(
            "out_of_reach",
            events.sum() - len(np.unique(steps.entity[steps.labels(horizon)])),
            "Events with no forecast in time to catch them, counted as missed: {}.",
        ),
        *counted(
            "censored",
            steps.censored.sum(),
            "Entities censored, so that the outcome is unknown: {}. The figures are weighted for that.",
        ),
    ]


def group_overlap(cohort: Cohort, train: Cohort | Iterable[object]) -> list[Notice]:
    trained = train.entities["group"] if isinstance(train, Cohort) else [canonical_id(name) for name in train]
    groups = cohort.entities["group"]
    return counted(
        "group_overlap",
        (groups.isin(trained) & (groups != "")).sum(),
        "Entities whose group is in the training data too: {}. Figures that include them are optimistic.",
    )


def _sides(steps: Steps, horizon: float | None, groups: np.ndarray) -> list[int]:
    labels, known = steps.labels(horizon), steps.weights(horizon) > 0
    return [len(pd.unique(groups[steps.entity[side & known]])) for side in (labels, ~labels)]


def _scarcity(steps: Steps, horizon: float | None, groups: np.ndarray) -> list[Notice]:
    events, others = _sides(steps, horizon, groups)
    within = "" if horizon is None else " within the horizon"
    undefined = "so AUROC, precision and calibration cannot be measured."
    if not events:
        problem, advice = f"The event follows no step{within}", "Set a longer horizon."
        if steps.labels(horizon).any():
            problem, advice = "Nearly everyone is censored within the horizon", "Set a shorter one."
        elif np.isnan(steps.bounds.event).all():
            advice = "Check which event was named, or give a table of outcomes."
        return [Notice("one_class", f"{problem}, {undefined} {advice}")]
    if not others:
        advice = f"Set a {'shorter ' if within else ''}horizon, to tell steps near the event from the rest."
        return [Notice("one_class", f"The event follows every step{within}, {undefined} {advice}")]
    fewest = min(events, others)
    if fewest >= FEW_EVENTS:
        return []
    what = "Events to judge by" if events <= others else "Entities with steps that the event does not follow"
    if are_grouped(groups):
        what += ", counting each group once"
    if fewest < FEWEST_FOR_INTERVALS:
        meaning = (
            f"With fewer than {FEWEST_FOR_INTERVALS} the figures are mostly luck, and no interval can hold."
        )
    else:
        meaning = f"With fewer than {FEW_EVENTS} the figures are rough, and their intervals too narrow."
    return [Notice("few_events", f"{what}: only {fewest:,}. {meaning}", fewest, ("folds",))]
