"""Synthetic cohorts in three risk groups, whose cumulative incidence is known exactly."""

import numpy as np
import pandas as pd

from tirp_core import build_cohort

GROUPS = {"mild": 0.5, "moderate": 1.0, "severe": 2.5}
_LONGEST = 400


def hazards(shape, group):
    """The chance of the event at each time from 1, for those who get that far."""
    return 1 - np.exp(-GROUPS[group] * np.diff((np.arange(_LONGEST + 1) / 60) ** shape))


def true_risk(shape, competing, group, tc, within):
    own = hazards(shape, group)
    free = np.append(1, np.cumprod((1 - own) * (1 - competing)))
    incidence = np.append(0, np.cumsum(free[:-1] * own))
    return (incidence[np.minimum(tc + within, _LONGEST)] - incidence[tc]) / free[tc]


def cohort(seed, entities, shape=1.0, competing=0.0, censoring=0.0, last_day=150):
    rng = np.random.default_rng(seed)
    group = rng.choice(list(GROUPS), entities)
    struck = rng.random((entities, _LONGEST)) < np.array([hazards(shape, own) for own in group])
    event = np.where(struck.any(axis=1), struck.argmax(axis=1) + 1, np.inf)
    other, lost = (rng.geometric(rate, entities) if rate else np.inf for rate in (competing, censoring))
    end = np.minimum(np.minimum(event, other), np.minimum(lost, last_day))
    outcomes = pd.DataFrame(
        {
            "id": range(entities),
            "event_time": np.where(event == end, event, np.nan),
            "start": 0,
            "end": end,
            "competing": (event > end) & (other == end),
            "censored": (event > end) & (other > end),
        }
    )
    intervals = pd.DataFrame({"id": range(entities), "symbol": group, "start": 0, "end": np.nan})
    return build_cohort(intervals, None, outcomes), group


def recurring(seed, entities, last_day=120):
    """The same constant hazards, with the event coming again and again until follow-up ends."""
    rng = np.random.default_rng(seed)
    group = rng.choice(list(GROUPS), entities)
    entity, day = np.nonzero(
        rng.random((entities, last_day)) < np.array([hazards(1, own)[:1] for own in group])
    )
    rows = [
        *((own, name, 0, np.nan) for own, name in enumerate(group)),
        *((own, 999, at + 1, at + 1) for own, at in zip(entity, day, strict=True)),
    ]
    outcomes = pd.DataFrame({"id": range(entities), "start": 0, "end": last_day, "censored": True})
    intervals = pd.DataFrame(rows, columns=["id", "symbol", "start", "end"])
    return build_cohort(intervals, None, outcomes, repeats=True), group
