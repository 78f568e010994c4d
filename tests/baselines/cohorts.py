"""Small synthetic cohorts in which a rising marker, and a warning interval, come before the event."""

import numpy as np
import pandas as pd

from tirp_core.cohort import build_cohort

HORIZON = 5


def tables(entities, seed):
    """Intervals (with ties, instants and blank ends), measurements (with text) and outcomes."""
    random = np.random.default_rng(seed)
    intervals, measurements, outcomes = [], [], []
    for entity in range(entities):
        name, length, is_case = f"{seed}-{entity}", int(random.integers(12, 36)), entity % 5 < 2
        for symbol in random.choice(list("abcd"), 8):
            start = int(random.integers(0, length))
            end = np.nan if random.random() < 0.05 else min(start + int(random.integers(0, 6)), length)
            intervals.append((name, symbol, start, end))
        warned = length - 5 if is_case else int(random.integers(0, length - 3))
        if random.random() < (0.85 if is_case else 0.15):
            intervals.append((name, "warning", warned, warned + 3))
        for time in range(length):
            rise = 0.5 * max(0, time - length + 8) * is_case
            if random.random() < 0.7:
                measurements.append((name, "marker", time, round(rise + random.normal(), 1), None))
            if random.random() < 0.15:
                measurements.append((name, "ward", time, np.nan, random.choice(["north", "south"])))
        outcomes.append((name, length + 1 if is_case else np.nan, length))
    return (
        pd.DataFrame(intervals, columns=["id", "symbol", "start", "end"]),
        pd.DataFrame(measurements, columns=["id", "variable", "time", "value", "text"]),
        pd.DataFrame(outcomes, columns=["id", "event_time", "end"]),
    )


def cohort_of(kind, entities, seed, clock=lambda time: time):
    """Only intervals, or raw data with some intervals beside it."""
    intervals, measurements, outcomes = tables(entities, seed)
    for table in (intervals, measurements, outcomes):
        for column in table.columns.intersection(["start", "end", "time", "event_time"]):
            table[column] = clock(table[column])
    if kind == "intervals":
        return build_cohort(intervals, None, outcomes.drop(columns="end"))
    return build_cohort(intervals[intervals["symbol"] == "a"], measurements, outcomes.drop(columns="end"))
