"""A small synthetic ward with date-times, history before admission and follow-up after the last value."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis, build_cohort, to_seconds
from tirp_core.model import EventPredictor
from tirp_core.scorecard import SO_FAR, Line, Sign

HOUR = 3600
ADMITTED = to_seconds(["2024-03-01 08:00"])[0]
HISTORY, MEASURED, FOLLOWED = 6, 30, 50
CASE, CONTROL, RECOVERS = "0", "1", "2"


@cache
def ward(extra_variables=0):
    """Pulse rises, and a drip starts, before most events. Times are in hours around admission."""
    random, values, drips, outcomes = np.random.default_rng(0), [], [], []
    for stay in range(60):
        is_case, turn = stay % 3 == 0, int(random.integers(14, 26))
        worsens = is_case or stay % 5 == 2
        for hour in range(-HISTORY, MEASURED):
            pulse = random.normal(80 + 35 * (worsens and hour >= turn), 6)
            readings = {"Pulse": pulse, **{f"Lab {n}": random.normal() for n in range(extra_variables)}}
            values += [
                (stay, name, ADMITTED + hour * HOUR, round(value, 1)) for name, value in readings.items()
            ]
        if worsens:
            drips.append((stay, "Drip", ADMITTED + (turn + 2) * HOUR, ADMITTED + (turn + 5) * HOUR))
        event = ADMITTED + (turn + 8) * HOUR if is_case else np.nan
        outcomes.append((stay, event, ADMITTED, np.nan if is_case else ADMITTED + FOLLOWED * HOUR))
    return build_cohort(
        pd.DataFrame(drips, columns=["id", "symbol", "start", "end"]),
        pd.DataFrame(values, columns=["id", "variable", "time", "value"]),
        pd.DataFrame(outcomes, columns=["id", "event_time", "start", "end"]),
        axis=TimeAxis(dated=True),
    )


@cache
def ward_model(aggregation="learned"):
    return EventPredictor(horizon="6h", top=20, max_size=3, aggregation=aggregation).fit(ward())


FAST, DRIP = Sign("Pulse", at_least=105), Sign("Drip", symbols=("Drip",))
WRITTEN = [
    Line((FAST,), window=2 * HOUR, points=3),
    replace(Line.during(FAST, DRIP), points=5),
    Line((DRIP,), window=SO_FAR, absent=True, points=-2),
]


@cache
def written_model():
    return EventPredictor(horizon="6h", top=3, max_size=2, card=WRITTEN).fit(ward())
