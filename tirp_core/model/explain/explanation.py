"""Why the forecast at one time is what it is, as tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tirp_core.cohort import Steps, add_time
from tirp_core.evidence.singles import CLOCK
from tirp_core.model.explain.attribution import Trace, describe


@dataclass(frozen=True, eq=False)
class Explanation:
    """`baseline` plus either table's contributions is `total`: the log-odds, or a rule's score."""

    probability: float
    previous_probability: float
    """One step earlier; NaN at the first step."""
    time_to_event: float
    time_low: float
    time_high: float
    baseline: float
    total: float
    instances: pd.DataFrame
    contributions: pd.DataFrame
    """`kind` (pattern, variable or clock), `name`, `pattern`, `live`, `contribution`, and its `change`."""
    by_variable: pd.DataFrame
    """The same, with each pattern's contribution shared equally among its intervals' variables."""

    @classmethod
    def of(cls, trace: Trace) -> "Explanation":
        """Explain a trace's last step."""
        patterns, variables, cohort = trace.patterns, trace.variables, trace.cohort
        shares = np.hstack([trace.contribution, trace.variable_contribution])
        table = pd.DataFrame(
            {
                "kind": ["pattern"] * len(patterns)
                + ["clock" if name == CLOCK else "variable" for name in variables],
                "name": [describe(pattern, cohort) for pattern in patterns] + variables,
                "pattern": np.append(np.arange(len(patterns)), np.full(len(variables), -1)),
                "live": np.append(trace.count[-1], np.zeros(len(variables), np.int32)),
                "contribution": shares[-1],
                "change": shares[-1] - shares[-2:][0],
            }
        )
        owners = [[cohort.name(symbol).variable for symbol in pattern.symbols[:-1]] for pattern in patterns]
        owners += [[name] for name in variables]
        shared = table[["contribution", "change"]].div([len(names) for names in owners], axis=0)
        by_variable = shared.assign(name=owners).explode("name").groupby("name", as_index=False).sum()
        now = {name: float(values[-1]) for name, values in trace.columns.items()}
        return cls(
            probability=now["probability"],
            previous_probability=float(trace.columns["probability"][-2]) if len(trace.tc) > 1 else np.nan,
            time_to_event=now["time_to_event"],
            time_low=now.get("time_low", np.nan),
            time_high=now.get("time_high", np.nan),
            baseline=trace.baseline,
            total=float(trace.total[-1]),
            instances=_largest_first(trace.instances_at_last_step(), "probability"),
            contributions=_largest_first(table, "contribution"),
            by_variable=_largest_first(by_variable, "contribution"),
        )


def _largest_first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable", ignore_index=True)


def steps_up_to(tc: float, start: float, step: float, count: int) -> Steps:
    """`tc` and up to `count - 1` steps before it, as far back as the record's start."""
    earlier = add_time(tc, -step * np.arange(count - 1, 0, -1))
    return Steps.of_one(np.append(earlier[earlier > start], tc), start)
