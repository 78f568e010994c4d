"""Synthetic stays with every kind of input, and the same rows as a feed."""

import numpy as np
import pandas as pd

from tirp_core.cohort import build_cohort


def stays(seed, entities, length=40):
    """Pulse rises, and a drip runs, before each event. Some pulses are taken twice, some skipped."""
    random, measured, intervals, outcomes = np.random.default_rng(seed), [], [], []
    for stay in range(entities):
        end, is_case = length + int(random.integers(10)), stay % 2
        measured.append((stay, "Age", 0, random.integers(20, 90), None))
        for time in range(end):
            pulse = 80 + 12 * np.sin(time / 5 + stay) + 25 * is_case * (end - time < 7)
            for _ in range(random.choice(3, p=[0.15, 0.75, 0.1]) if time % 60 < 48 else 0):
                measured.append((stay, "Pulse", time, round(random.normal(pulse, 6), 1), None))
            if random.random() < 0.3:
                measured.append((stay, "Lactate", time, round(random.gamma(4, 0.5), 1), None))
            if random.random() < 0.2:
                measured.append((stay, "Mood", time, np.nan, random.choice(["calm", "restless", "asleep"])))
            for symbol, share, longest in (("Drip", 0.1, 6), ("Oxygen", 0.05, 25), ("Call", 0.15, 1)):
                if random.random() < share + 0.5 * is_case * (symbol == "Drip" and end - time < 6):
                    intervals.append((stay, symbol, time, min(time + random.integers(longest), end)))
        outcomes.append((stay, end + 1 if is_case else np.nan, end))
    return build_cohort(
        pd.DataFrame(intervals, columns=["id", "symbol", "start", "end"]),
        pd.DataFrame(measured, columns=["id", "variable", "time", "value", "text"]),
        pd.DataFrame(outcomes, columns=["id", "event_time", "end"]),
    )


def calls(cohort, entity):
    """One entity's rows as (time, the monitor's method, its arguments), in order of time."""
    own, found = cohort.select([entity]), []
    for row in own.measurements.itertuples():
        found.append(
            (row.time, "measure", (row.variable, row.time, row.value if pd.isna(row.text) else row.text))
        )
    for row in own.intervals.itertuples():
        if row.start == row.end:
            found.append((row.start, "instant", (row.symbol, row.start)))
            continue
        found.append((row.start, "start", (row.symbol, row.start)))
        if row.end < np.inf:
            found.append((row.end, "end", (row.symbol, row.end)))
    return sorted(found, key=lambda call: call[0])
