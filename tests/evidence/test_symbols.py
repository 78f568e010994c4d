import numpy as np
import pytest

from tests import naive
from tirp_core.cohort import SymbolName, fit_grid, scored_steps
from tirp_core.evidence.base import Packed
from tirp_core.evidence.table import Evidence

MEMORY = 3.0
NAMES = {
    "1": SymbolName("x", "low", level=0),
    "2": SymbolName("x", "mid", level=1),
    "3": SymbolName("x", "high", level=2),
    "4": SymbolName("drug"),
    naive.EVENT: SymbolName("event"),
}


def faded_time(intervals, tc, memory):
    return np.array(
        [np.exp((end - tc) / memory) - np.exp((start - tc) / memory) for start, end, _ in intervals]
    )


def faded_starts(intervals, tc, memory):
    return sum(np.exp((start - tc) / memory) for start, _, _ in intervals)


def symbol_columns(own, tc, elapsed):
    (start, end, _), age = own[-1], tc - own[0][0]
    return [
        np.log1p(tc - start) * (end == tc),
        (1 + tc - end) ** -0.5,
        np.log1p(len(own)),
        faded_time(own, tc, MEMORY).sum(),
        np.log1p(age),
        sum(end - start for start, end, _ in own) / max(elapsed, age),
    ]


def lane_columns(own, tc):
    start, end, symbol = min(own, key=lambda interval: (-interval[0], interval[2]))
    levels = np.array([int(interval[2]) - 2 for interval in own])
    recent = levels[[tc - interval[1] < MEMORY for interval in own]]
    weights = (
        faded_time(own, tc, MEMORY),
        faded_time(own, tc, MEMORY / 4),
        [end - start for start, end, _ in own],
    )
    slow, fast, mean = (np.average(levels, weights=weight) for weight in weights)
    return [
        int(symbol) - 2,
        slow,
        faded_starts(own, tc, MEMORY),
        fast,
        mean,
        fast - mean,
        2 + levels.max(),
        2 - levels.min(),
        2 + recent.max(initial=-2),
        2 - recent.min(initial=2),
        (1 + tc - end) ** -0.5,
        (1 + tc - start) ** -0.5,
        np.log1p(len(own)),
        np.log1p(tc - own[0][0]),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_single_interval_evidence_equals_the_oracle(seed):
    cohort, vocabulary = naive.random_cohort(seed, symbols=4, intervals=12, span=20), [naive.EVENT, *"1234"]
    packed, steps = (
        Packed.of(cohort, fit_grid(cohort), vocabulary, ()),
        scored_steps(cohort, fit_grid(cohort)),
    )
    steps = steps.take(np.random.default_rng(seed).random(len(steps)) < 0.5)
    found = Evidence.fit(packed, NAMES, 1.0, MEMORY).at(packed, steps)
    for row, (entity, tc, elapsed) in enumerate(zip(steps.entity, steps.tc, steps.elapsed, strict=True)):
        seen = [
            (start, min(end, tc), symbol) for start, end, symbol in naive.record(cohort, entity) if start < tc
        ]
        drug, states = (
            [interval for interval in seen if (interval[2] == "4") == side] for side in (True, False)
        )
        lane = lane_columns(states, tc) if states else [0] * 14
        overall = [
            sum(end == tc for _, end, _ in seen),
            len(seen) / (elapsed + 1),
            faded_starts(seen, tc, MEMORY),
            faded_starts(seen, tc, MEMORY / 4),
            bool(drug) + bool(states),
            lane[0] ** 2 * (lane[10] == 1),
            lane[1] ** 2,
            elapsed,
        ]
        expected = [*(symbol_columns(drug, tc, elapsed) if drug else [0] * 6), *lane, *np.log1p(overall)]
        np.testing.assert_allclose(found[row], expected, atol=1e-5)
