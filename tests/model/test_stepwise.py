import numpy as np
import pytest

from tirp_core.model.training.card.stepwise import Pool, as_bits, choose_lines


@pytest.mark.parametrize("seed", range(3))
def test_lines_are_those_of_plain_least_squares_without_near_copies(seed):
    rng = np.random.default_rng(seed)
    holds = rng.random((12, 1_280)) < 0.3
    holds[11] = holds[0] ^ (rng.random(1_280) < 0.01)
    target = np.array([3, -2.2, 1.5, 0.9]) @ holds[:4] + rng.normal(0, 0.3, 1_280)
    rows, given = rng.random(1_280) < 0.75, np.ones((1, 1_280), bool)

    def left_over(used):
        return np.linalg.lstsq(np.vstack([given, holds[used]]).T[rows].astype(float), target[rows])[1][0]

    expected = []
    for _ in range(4):
        expected.append(min(set(range(12)) - set(expected), key=lambda line: left_over([*expected, line])))
    pool = Pool(list(range(12)), as_bits(holds), np.ones(12), np.full(12, -1))
    chosen = choose_lines(pool, np.ones(12, bool), given, target, rows, 8)
    assert chosen[:4] == expected and not {0, 11} <= set(chosen)
