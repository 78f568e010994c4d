"""Why the forecast at one time is what it is, as tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tirp_core.cohort import Steps, add_time
from tirp_core.evidence.base import CLOCK
from tirp_core.model.explain.attribution import describe
from tirp_core.model.explain.trace import Trace

FINER_DETAIL = "Finer detail"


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
    """`kind` (pattern, clock, detail or variable), `name`, `points`, `pattern`, `live`, `contribution`, and
    its `change`. With a card, the patterns are its lines, and one entry has all the finer detail."""
    by_variable: pd.DataFrame
    """The same, with each pattern's contribution shared equally among its variables."""
    detail: pd.DataFrame
    """The finer detail by variable: `name`, its latest measured `value`, `points` and `contribution`."""

    @classmethod
    def of(cls, trace: Trace) -> Explanation:
        """Explain a trace's last step."""
        shares = trace.by_variable(trace.cohort)
        by_variable = pd.DataFrame({"name": shares.columns, **_now_and_change(shares.to_numpy())})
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
            contributions=_largest_first(
                _with_card(trace) if trace.card else _without_card(trace), "contribution"
            ),
            by_variable=_largest_first(by_variable, "contribution"),
            detail=_largest_first(_detail(trace), "contribution"),
        )


def _now_and_change(shares: np.ndarray) -> dict[str, np.ndarray]:
    return {"contribution": shares[-1], "change": shares[-1] - shares[-2:][0]}


def _with_card(trace: Trace) -> pd.DataFrame:
    assert trace.card is not None
    lines, detail = trace.card.lines, trace.variable_contribution.sum(axis=1)
    shares = np.column_stack([trace.line_contribution, trace.clock_contribution, detail])
    table = pd.DataFrame(
        {
            "kind": [*("pattern" for _ in lines), "clock", "detail"],
            "name": [*(line.text for line in lines), CLOCK, FINER_DETAIL],
            "points": np.round(shares[-1] / trace.card.unit, 9),
            "pattern": [*trace.line_patterns, -1, -1],
            "live": [*trace.holds[-1].astype(int), 0, 0],
            **_now_and_change(shares),
        }
    )
    return table if trace.variables else table[:-1]


def _without_card(trace: Trace) -> pd.DataFrame:
    patterns, variables = trace.patterns, trace.variables
    return pd.DataFrame(
        {
            "kind": [
                *("pattern" for _ in patterns),
                *("clock" if name == CLOCK else "variable" for name in variables),
            ],
            "name": [describe(pattern, trace.cohort) for pattern in patterns] + variables,
            "points": np.nan,
            "pattern": np.append(np.arange(len(patterns)), np.full(len(variables), -1)),
            "live": np.append(trace.count[-1], np.zeros(len(variables), np.int32)),
            **_now_and_change(np.hstack([trace.contribution, trace.variable_contribution])),
        }
    )


def _detail(trace: Trace) -> pd.DataFrame:
    measured = trace.cohort.measurements.sort_values("time", kind="stable")
    latest = measured.groupby("variable", observed=True)["value"].last().to_dict()
    shares = trace.variable_contribution[-1]
    table = pd.DataFrame(
        {
            "name": pd.array(trace.variables, "str"),
            "value": [latest.get(name, np.nan) for name in trace.variables],
            "points": shares / (trace.card.unit if trace.card else np.nan),
            "contribution": shares,
        }
    )
    return table if trace.card else table[:0]


def _largest_first(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable", ignore_index=True)


def steps_up_to(tc: float, start: float, step: float, count: int) -> Steps:
    """`tc` and up to `count - 1` steps before it, as far back as the record's start."""
    earlier = add_time(tc, -step * np.arange(count - 1, 0, -1))
    return Steps.of_one(np.append(earlier[earlier > start], tc), start)
