"""Seeded synthetic cohorts whose truth is known."""

import numpy as np
import pandas as pd

from tirp_core.cohort import build_cohort

RELATION_SEEN_BY = 30


def _cohort(rows, outcomes):
    return build_cohort(
        pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]), outcomes=pd.DataFrame(outcomes)
    )


def _noise(rng, entity, symbols, count, until):
    starts = rng.integers(until, size=count)
    ends = np.minimum(starts + rng.integers(1, 8, count), until)
    return [(entity, *row) for row in zip(rng.choice(symbols, count), starts, ends, strict=True)]


def planted_relation(seed, entities=400):
    """A overlaps B in cases and contains it in controls. Later decoys of both are drawn alike for all."""
    rng = np.random.default_rng(seed)
    rows, is_case, length = [], rng.random(entities) < 0.4, rng.integers(60, 75, entities)
    for entity in range(entities):
        start, lasts = rng.integers(1, 8), rng.integers(8, 14)
        inner = rng.integers(3, 6)
        other = start + lasts - (rng.integers(1, inner) if is_case[entity] else inner + rng.integers(1, 3))
        rows += [(entity, "A", start, start + lasts), (entity, "B", other, other + inner)]
        # Before the pair too, so that first appearances say nothing.
        for slot in (-30, -15, 28, 42):
            first, second = rng.permutation(["A", "B"])
            at = slot + rng.integers(3)
            rows += [
                (entity, first, at, at + rng.integers(1, 5)),
                (entity, second, at + 6, at + 6 + rng.integers(1, 5)),
            ]
        rows += [(entity, "stay", -31, length[entity]), *_noise(rng, entity, list("CDEF"), 8, length[entity])]
    return _cohort(rows, {"id": range(entities), "event_time": np.where(is_case, length + 1, np.nan)})


def warned(seed, entities=120):
    """Dense random intervals of the symbols 1 to 3. Symbol 4 mostly comes just before an event."""
    rng = np.random.default_rng(seed)
    rows, is_case, length = [], np.arange(entities) % 2 == 0, rng.integers(18, 26, entities)
    for entity, end in enumerate(length):
        rows += [(entity, 1, 0, 1), (entity, 2, end - 2, end), *_noise(rng, entity, range(1, 4), 9, end)]
        if rng.random() < (0.9 if is_case[entity] else 0.15):
            start = end - rng.integers(4, 7) if is_case[entity] else rng.integers(end - 3)
            rows.append((entity, 4, start, start + 3))
    return _cohort(rows, {"id": range(entities), "event_time": np.where(is_case, length + 1, np.nan)})


def unrelated_outcome(seed, entities=200, stays_a_patient=1):
    """Random intervals and outcomes. One patient's stays share both."""
    rng = np.random.default_rng(seed)
    rows, patient = [], np.arange(entities) // stays_a_patient
    is_case = (rng.random(entities) < 0.4)[patient]
    for entity in range(entities):
        rows += _noise(np.random.default_rng([seed, patient[entity]]), entity, range(1, 9), 22, 40)
        rows += [(entity, "stay", 0, 40), *_noise(rng, entity, range(1, 9), 2, 40)]
    return _cohort(
        rows, {"id": range(entities), "event_time": np.where(is_case, 41, np.nan), "group": patient}
    )


def constant_hazard(seed, hazard, entities=1_500):
    """The same hazard at every step, and as great a chance of being lost to follow-up."""
    rng = np.random.default_rng(seed)
    event, loss = rng.geometric(hazard, (2, entities))
    end, lost = np.minimum(event, loss), loss < event
    rows = [
        row
        for entity in range(entities)
        for row in _noise(rng, entity, range(1, 5), 60, 400)
        if row[2] < end[entity]
    ]
    outcomes = {
        "id": range(entities),
        "event_time": np.where(lost, np.nan, event),
        "start": 0,
        "end": end,
        "censored": lost,
    }
    return _cohort(rows, outcomes)


def run_to_failure(seed, entities=80):
    """Machines whose vibration climbs as they wear out. All of them fail."""
    rng = np.random.default_rng(seed)
    life = rng.integers(60, 200, entities)
    time = np.concatenate([np.arange(length) for length in life])
    wear = np.exp((time - np.repeat(life, life)) / 35)
    measurements = pd.DataFrame(
        {
            "id": np.repeat(range(entities), life),
            "variable": "vibration",
            "time": time,
            "value": wear + rng.normal(0, 0.08, len(time)),
        }
    )
    return build_cohort(None, measurements, pd.DataFrame({"id": range(entities), "event_time": life}))
