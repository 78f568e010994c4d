"""Small raw cohorts for the abstraction's tests."""

import numpy as np
import pandas as pd

from tirp_core.cohort import build_cohort


def raw(rows, outcomes=None, intervals=None, **options):
    """A cohort from (id, variable, time, number or text) rows."""
    table = pd.DataFrame(list(rows), columns=["id", "variable", "time", "given"], dtype=object)
    is_text = table["given"].map(lambda given: isinstance(given, str))
    table = table.assign(value=table["given"].mask(is_text), text=table["given"].where(is_text))
    if intervals is not None:
        intervals = pd.DataFrame(intervals, columns=["id", "symbol", "start", "end"])
    return build_cohort(intervals, table, None if outcomes is None else pd.DataFrame(outcomes), **options)


def series_of(values, variable="x", entity=1):
    return [(entity, variable, time, value) for time, value in enumerate(values)]


def stays(columns, entities=200, case_share=0.3, seed=0, lengths=(15, 60), origin=0):
    """Hourly stays. A column is `f(rng, is_case, length)`, giving one value or one an hour; None is a gap."""
    rng = np.random.default_rng(seed)
    rows, events = [], []
    for entity in range(entities):
        is_case, length = entity < case_share * entities, int(rng.integers(*lengths))
        events.append(origin * entity + length if is_case else np.nan)
        for name, column in {"noise": lambda rng, _, hours: rng.normal(size=hours), **columns}.items():
            values = np.broadcast_to(np.array(column(rng, is_case, length), dtype=object), length)
            rows += [
                (entity, name, origin * entity + hour, value)
                for hour, value in enumerate(values)
                if value is not None
            ]
    return raw(rows, {"id": range(entities), "event_time": events})


def messy(seed):
    """Shuffled rows with ties, gaps, outliers, stray text, codes and a fixed attribute."""
    rng = np.random.default_rng(seed)
    tick = [1, 0.1, 0.25][seed % 3]
    rows = []
    for entity in range(12):
        rows.append((entity, "age", 0, int(rng.integers(20, 90))))
        for variable, count, draw in [
            ("dense", 50, lambda: round(rng.normal(), 1) if rng.random() > 0.02 else 1e9),
            ("sparse", 5, lambda: rng.exponential() if rng.random() > 0.2 else "haemolysed"),
            ("score", 15, lambda: int(rng.integers(3))),
            ("code", 15, lambda: ["a", "b", "c", 7, f"rare {rng.integers(999)}"][rng.integers(5)]),
        ]:
            times = rng.choice(np.r_[0:25, 60:75], rng.integers(count + 1))
            rows += [(entity, variable, round(time * tick, 2), draw()) for time in times]
    outcomes = {
        "id": range(12),
        "event_time": [round(rng.integers(20, 90) * tick, 2) if entity < 3 else None for entity in range(12)],
        "event_follows": [entity in (3, 4) for entity in range(12)],
    }
    intervals = [(entity, "drug", 2 * tick, rng.choice([2, 9, np.nan]) * tick) for entity in range(0, 12, 2)]
    return raw([rows[row] for row in rng.permutation(len(rows))], outcomes, intervals)


def spans(cohort, variable=None):
    """Sorted (entity, symbol, start, end) rows, of one lane or of all."""
    rows = cohort.intervals.itertuples(index=False, name=None)
    return sorted(row for row in rows if variable in (None, cohort.name(row[1]).variable))


def timeline(cohort, variable="x"):
    """One lane's (state, start, end) in time order."""
    rows = [(cohort.name(symbol).state, start, end) for _, symbol, start, end in spans(cohort, variable)]
    return sorted(rows, key=lambda row: row[1])
