import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import naive
from tirp_core.cohort import build_cohort
from tirp_core.errors import LimitError, TirpError
from tirp_core.files import read_intervals, read_patterns
from tirp_core.patterns import RELATIONS, Pattern, count_support, holders, live_instances

GAPS = [None, 2, 5]


@pytest.mark.parametrize("max_gap", GAPS)
@pytest.mark.parametrize("seed", range(6))
def test_support_equals_the_oracle(seed, max_gap):
    cohort = naive.random_cohort(seed)
    patterns = [*naive.supports(naive.random_cohort(seed + 100), 4), Pattern.of([1, 1], "e")]
    expected = naive.supports(cohort, 4, max_gap)
    counts = count_support(cohort, patterns, max_gap=max_gap)
    assert list(zip(counts["entities"], counts["instances"], strict=True)) == [
        expected.get(pattern, (0, 0)) for pattern in patterns
    ]


@pytest.mark.parametrize("max_gap", GAPS)
@pytest.mark.parametrize("seed", range(3))
def test_live_instances_equal_the_oracle(seed, max_gap):
    cohort = naive.random_cohort(seed)
    patterns = naive.predicting_patterns(cohort, 30)
    seen = 0
    for entity, tc in itertools.product([0, 7], [3, 5.5, 8, 10]):
        found = live_instances(cohort, patterns, entity, tc, max_gap=max_gap)
        rows = sorted(zip(found["pattern"], found["stages_seen"], found["stage_times"], strict=True))
        assert rows == naive.live(naive.record(cohort, entity), patterns, tc, max_gap)
        seen += len(rows)
    assert seen


def test_every_triple_of_relations_is_accepted_exactly_if_intervals_can_satisfy_it():
    spans = [(a, b, "1") for a in range(6) for b in range(a + 1, 6)]
    triples = itertools.combinations_with_replacement(spans, 3)
    possible = {naive.relation(a, b) + naive.relation(a, c) + naive.relation(b, c) for a, b, c in triples}
    for relations in map("".join, itertools.product(RELATIONS, repeat=3)):
        if relations in possible:
            assert Pattern.of([1, 2, 3], relations).relations == relations
        else:
            with pytest.raises(TirpError, match="no intervals could satisfy"):
                Pattern.of([1, 2, 3], relations)


def test_worked_example_has_five_live_instances():
    folder = Path(__file__).parents[1] / "data"
    cohort, patterns = read_intervals(folder / "intervals.csv"), read_patterns(folder / "patterns.csv")
    found = live_instances(cohort, patterns, 1, 105)
    assert sorted(zip(found["pattern"], found["stage_times"], strict=True)) == [
        (0, (19, 21, 27, 35)),
        (0, (54, 57, 79, 84)),
        (1, (10, 21, 27)),
        (1, (75, 85)),
        (2, (42, 49, 63)),
    ]


def test_fractional_instants_meet_exactly():
    rows = pd.DataFrame({"id": 1, "symbol": [1, 2], "start": [0.2, 0.3], "end": [0.2, 0.7]})
    assert count_support(build_cohort(rows), [Pattern.of([1, 2], "m")])["instances"][0] == 1


def test_a_symbol_repeated_thousands_of_times_is_refused_or_bounded_by_the_gap():
    starts = np.arange(5000) * 3
    cohort = build_cohort(pd.DataFrame({"id": "x", "symbol": 1, "start": starts, "end": starts + 1}))
    pattern = Pattern.of([1, 1, 1], "bbb")
    with pytest.raises(LimitError, match=r"Entity x .*maximum gap"):
        count_support(cohort, [pattern])
    assert count_support(cohort, [pattern], max_gap=6)["instances"][0] == 4998


def test_counts_equal_the_authors(real_data):
    cohort = read_intervals(real_data / "authors-sample/sti_train.csv")
    patterns = read_patterns(real_data / "authors-sample/patterns.csv")
    counts = count_support(cohort.take(cohort.is_case), patterns)
    assert len(counts) == 17_649
    np.testing.assert_allclose(counts["entities"], [p.vertical_support * 164 for p in patterns])
    np.testing.assert_allclose(
        counts["instances"] / counts["entities"], [p.horizontal_support for p in patterns]
    )


def test_holders_count_each_prefix():
    cohort = naive.random_cohort(1)
    for pattern in naive.predicting_patterns(cohort, 10):
        counts = holders(cohort, pattern)
        for entity, stage in itertools.product(range(4), range(pattern.prefixes)):
            expected = naive.prefix_instances(naive.record(cohort, entity), pattern, stage + 1)
            assert counts[entity, stage] == len(list(expected))


@pytest.mark.parametrize(
    ("relations", "stages_seen", "words"),
    [
        ("cbb", None, "B during A, then Y"),
        ("mbb", None, "A, then at once B, then Y"),
        ("fmm", None, "B during A, until Y"),
        ("obb", None, "A overlapping B, then Y"),
        ("obb", 2, "B during A"),
        ("sbb", 1, "A together with B"),
    ],
)
def test_a_pattern_in_words_tells_only_what_has_been_seen(relations, stages_seen, words):
    assert Pattern.of("ABY", relations).in_words(stages_seen=stages_seen) == words
