"""A cohort as the tables that the readers read back."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort


def intervals_table(cohort: Cohort) -> pd.DataFrame:
    """The intervals, and each event as an instant. Follow-up and classes are in `events_table`.

    Parameters
    ----------
    cohort : the cohort to write out.

    Examples
    --------
    >>> from tirp_core import build_cohort
    >>> rows = pd.DataFrame({"id": 7, "symbol": ["Fever", "999"], "start": [0, 4], "end": [3, 4]})
    >>> intervals_table(build_cohort(rows))["SymbolID"].tolist()
    ['Fever', '999']
    """
    event_time = cohort.entities["event_time"].dropna()
    rows = cohort.intervals
    symbols = pd.Index([*rows["symbol"].cat.categories, cohort.event_symbol], dtype="str")
    lanes = pd.Index([cohort.names[s].variable if s in cohort.names else None for s in symbols], dtype="str")
    entity = np.append(rows["entity"], event_time.index)
    order = np.argsort(entity, kind="stable")
    symbol = np.append(rows["symbol"].cat.codes, np.full(len(event_time), len(symbols) - 1))[order]
    return pd.DataFrame(
        {
            "SeriesID": cohort.ids[entity[order]],
            "VarID": lanes[symbol],
            "SymbolID": symbols[symbol],
            "StartTime": cohort.axis.exported(np.append(rows["start"], event_time)[order]),
            "EndTime": cohort.axis.exported(np.append(rows["end"], event_time)[order]),
        }
    )


def events_table(cohort: Cohort) -> pd.DataFrame:
    """Every entity's outcome, with those columns of follow-up that the cohort uses.

    Parameters
    ----------
    cohort : the cohort to write out.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> events_table(demo_cohort()).columns.tolist()[:2]
    ['SeriesID', 'EventTime']
    """
    given, exported = cohort.entities, cohort.axis.exported
    optional = {
        "Class": (given["event_follows"].any(), cohort.is_case.astype(int)),
        "StartTime": (given["start"].notna().any(), exported(given["start"])),
        "EndTime": (given["end"].notna().any(), exported(given["end"])),
        "Censored": (given["censored"].any(), given["censored"].astype(int)),
        "Competing": (given["competing"].any(), given["competing"].astype(int)),
        "Group": ((given["group"] != "").any(), given["group"]),
    }
    used = {name: values for name, (is_used, values) in optional.items() if is_used}
    return pd.DataFrame({"SeriesID": given["id"], "EventTime": exported(given["event_time"]), **used})
