"""The demo's stays as a hospital would export them: six tables that refer to each other."""

import numpy as np
import pandas as pd

from tirp_core.synthetic.stays import SIGNALS, demo_tables

_FIRST_DAY = pd.Timestamp("2024-01-01 08:00")
_FIRST_CODE = 5001
_WITHOUT_STAY = 0.2


def hospital_tables(stays: int = 200, seed: int = 0) -> dict[str, pd.DataFrame]:
    """The tables, by file name. A patient has two stays, and a fifth of the results name only the patient."""
    raw, intervals, events = demo_tables(stays, seed).values()
    rng = np.random.default_rng(seed)

    def patient(rows: pd.DataFrame) -> pd.Series:
        return "P" + ((rows["SeriesID"] + 1) // 2).astype("str")

    def moment(rows: pd.DataFrame, hours: object) -> pd.Series:
        return _FIRST_DAY + pd.to_timedelta(rows["SeriesID"] * 7 * 24 + hours, unit="h")

    last_hour = raw.groupby("SeriesID")["TimeStamp"].max().to_numpy()
    ages = raw[raw["VarID"] == "Age"]
    results = raw[raw["VarID"].isin(list(SIGNALS))]
    codes = {name: code for code, name in enumerate(SIGNALS, _FIRST_CODE)}
    taken = moment(results, results["TimeStamp"])
    shocked = events.dropna()
    tables = {
        "stays.csv": {
            "stay": events["SeriesID"],
            "patient": patient(events),
            "admitted": moment(events, 0),
            "discharged": moment(events, last_hour + 1),
        },
        "patients.csv": {"patient": patient(ages)[::2], "age": ages["VarVal"][::2]},
        "results.csv": {
            "stay": results["SeriesID"].astype("Int64").mask(rng.random(len(results)) < _WITHOUT_STAY),
            "patient": patient(results),
            "test_code": results["VarID"].map(codes),
            "taken": taken,
            "reported": taken + pd.to_timedelta(rng.integers(0, 50, len(results)), unit="min"),
            "result": results["VarVal"],
        },
        "tests.csv": {"code": list(codes.values()), "name": list(codes)},
        "treatments.csv": {
            "stay": intervals["SeriesID"],
            "treatment": intervals["SymbolID"],
            "started": moment(intervals, intervals["StartTime"]),
            "stopped": moment(intervals, intervals["EndTime"]),
        },
        "shocks.csv": {
            "stay": shocked["SeriesID"],
            "onset": moment(shocked, shocked["EventTime"].astype(int)),
        },
    }
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}
