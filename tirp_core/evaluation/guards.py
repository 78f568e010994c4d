"""What could make the figures mislead."""

from collections.abc import Iterable

import numpy as np

from tirp_core.cohort import Cohort, Notice, Steps, canonical_id, counted
from tirp_core.model.notices import FEW_EVENTS


def outcome_notices(steps: Steps, horizon: float | None) -> list[Notice]:
    """One class, too few events, events out of the horizon's reach, and censoring."""
    labels, known = steps.labels(horizon), steps.weights(horizon) > 0
    events, others = (len(np.unique(steps.entity[side & known])) for side in (labels, ~labels))
    cases, within = int((~np.isnan(steps.bounds.event)).sum()), " within the horizon" * (horizon is not None)
    undefined = "so AUROC, precision and calibration cannot be measured."
    notices = []
    if not events:
        problem, advice = f"The event follows no step{within}", "Set a longer horizon."
        if labels.any():
            problem, advice = "Nearly everyone is censored within the horizon", "Set a shorter one."
        elif not cases:
            advice = "Check the event's symbol, or give an events table."
        notices.append(Notice("one_class", f"{problem}, {undefined} {advice}"))
    elif not others:
        advice = f"Set a {'shorter ' * bool(within)}horizon, to tell steps near the event from the rest."
        notices.append(Notice("one_class", f"The event follows every step{within}, {undefined} {advice}"))
    elif min(events, others) < FEW_EVENTS:
        what = (
            "Events to judge by" if events <= others else "Entities with steps that the event does not follow"
        )
        template = (
            f"{what}: only {{}}. With fewer than {FEW_EVENTS}, the figures and their intervals mean little."
        )
        notices += counted("few_events", min(events, others), template)
    return [
        *notices,
        *counted(
            "out_of_reach",
            cases - len(np.unique(steps.entity[labels])),
            f"Events with no scored step{within} before them, counted as missed: {{}}.",
        ),
        *counted(
            "censored",
            steps.censored.sum(),
            "Entities lost to follow-up: {}. The figures are weighted for that.",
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
