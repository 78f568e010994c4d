import numpy as np
import pandas as pd
import pytest

from tirp_core.baselines.inputs import FeatureSet, SummaryPlan
from tirp_core.cohort import build_cohort, fit_grid, scored_steps
from tirp_core.evidence.series_summaries import SUMMARIES


def table_of(cohort, plan):
    grid = fit_grid(cohort)
    steps = scored_steps(cohort, grid)
    inputs = FeatureSet(cohort, steps, grid, plan)
    return inputs, steps, inputs.of(cohort).at(steps)


def naive_summaries(seen, tc, windows):
    value = seen["value"]
    first, last = (lambda rows, at=at: rows.iloc[at] if len(rows) else np.nan for at in (0, -1))
    row = [len(value), tc - last(seen["time"]), last(value), last(value.diff()), value.mean(), value.std()]
    row += [value.min(), value.max(), last(value) - value.mean()]
    fading = np.exp(4 * (seen["time"] - tc) / windows[0])
    row.append(np.average(value, weights=fading) if len(value) else np.nan)
    for window in windows:
        recent = value[seen["time"] >= tc - window]
        row += [len(recent), recent.mean(), recent.min(), recent.max(), last(recent) - first(recent)]
    return row


@pytest.mark.parametrize("seed", range(3))
def test_summaries_equal_those_of_the_rows_before_each_step(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {"id": random.integers(0, 4, 40), "time": random.integers(0, 30, 40)}
    ).drop_duplicates()
    rows = rows.assign(variable="x", value=random.normal(size=len(rows)))
    cohort = build_cohort(measurements=rows, outcomes=pd.DataFrame({"id": range(4), "start": -2, "end": 33}))
    inputs, steps, table = table_of(cohort, SummaryPlan(values=SUMMARIES))
    for entity, tc, row in zip(steps.entity, steps.tc, table, strict=True):
        seen = rows[(rows["id"] == entity) & (rows["time"] < tc)].sort_values("time")
        assert row == pytest.approx(
            [*naive_summaries(seen, tc, inputs.windows), tc + 2], nan_ok=True, abs=1e-5
        )


def test_an_interval_is_seen_from_after_its_start_and_its_duration_from_after_its_end():
    intervals = pd.DataFrame({"id": 1, "symbol": ["a", "b"], "start": [1, 0], "end": [3, 5]})
    plan = SummaryPlan(starts=("count",), ends=("last",), states=("last",), overall=("last",))
    table = np.nan_to_num(table_of(build_cohort(intervals), plan)[2], nan=-1).T.tolist()
    assert table[:3] == [[0, 1, 1, 1, 1], [-1, -1, -1, 2, 2], [-1, 1, 1, 0, 0]]
    assert table[3:] == [[1] * 5, [-1] * 5, [1] * 5, [1, 2, 2, 1, 1], [1, 2, 3, 4, 5]]


def test_a_text_variable_says_which_text_is_the_latest():
    rows = pd.DataFrame({"id": 1, "variable": "ward", "time": [0, 1, 3], "text": ["A", "B", "A"]})
    table = table_of(build_cohort(measurements=rows), SummaryPlan(texts=("last",)))[2]
    assert table.T[:2].tolist() == [[1, 0, 0, 1], [0, 1, 1, 0]]
