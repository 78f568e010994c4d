"""Three synthetic exports of a hospital system, with date-times and column names that are not ours."""

import numpy as np
import pandas as pd


def write_tables(folder, stays=90, seed=0, prefix="S"):
    """Write vitals.csv, labs.csv and stays.csv, and give their paths.

    The pulse rises before each collapse, lab results are stored two hours after they are taken, and
    `billing_code` is filled in with hindsight.
    """
    random = np.random.default_rng(seed)
    vitals, labs, outcomes = [], [], []
    for stay in range(stays):
        name, is_case, hours = f"{prefix}{stay:03}", stay % 3 == 0, int(random.integers(20, 40))
        times = pd.date_range(
            pd.Timestamp("2024-03-01") + pd.Timedelta(days=stay), periods=hours + 1, freq="h"
        )
        pulse = random.normal(80, 6, hours) + is_case * 30 * (np.arange(hours) >= hours - 5)
        vitals += [
            (name, time, round(value), 7 if is_case else 2) for time, value in zip(times, pulse, strict=False)
        ]
        labs += [
            (name, time, time + pd.Timedelta(hours=2), "lactate", round(random.lognormal(0.3, 0.4), 1))
            for time in times[:-3:6]
        ]
        outcomes.append((name, times[-1] if is_case else pd.NaT))
    tables = {
        "vitals.csv": pd.DataFrame(vitals, columns=["stay_no", "charted", "pulse", "billing_code"]),
        "labs.csv": pd.DataFrame(labs, columns=["stay_no", "taken", "stored", "assay", "result"]),
        "stays.csv": pd.DataFrame(outcomes, columns=["stay_no", "collapse"]),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    return [folder / name for name in tables]
