from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests import naive
from tirp_core.cohort import SymbolName, build_cohort
from tirp_core.errors import LimitError
from tirp_core.files import read_intervals, read_patterns
from tirp_core.patterns import Pattern, count_support, mine, search
from tirp_core.patterns.closure import is_closed


def supports_of(patterns, entities):
    holders = {pattern: round(pattern.vertical_support * entities) for pattern in patterns}
    return {pattern: (count, round(pattern.horizontal_support * count)) for pattern, count in holders.items()}


@pytest.mark.parametrize("max_gap", [None, 3])
@pytest.mark.parametrize("keep", ["all", "event"])
@pytest.mark.parametrize("seed", range(6))
def test_miner_equals_the_oracle(seed, keep, max_gap):
    cohort = naive.random_cohort(seed, entities=10, keep_touching=seed % 2 == 1)
    patterns = mine(cohort, 0.2, max_size=4, max_gap=max_gap, among="all", keep=keep).patterns
    expected = {
        pattern: counts
        for pattern, counts in naive.supports(cohort, 4, max_gap).items()
        if counts[0] >= 2 and (keep == "all" or pattern.predicts())
    }
    assert len(patterns) == len(expected)
    assert supports_of(patterns, 10) == expected
    counted = count_support(cohort, patterns, max_gap=max_gap)
    assert list(zip(counted["entities"], counted["instances"], strict=True)) == [
        expected[p] for p in patterns
    ]


def test_a_search_that_overflows_its_threads_share_gives_the_same_patterns(monkeypatch):
    cohort = naive.random_cohort(0, entities=30, intervals=25, span=60)
    expected = mine(cohort, 0.3, max_size=4).patterns
    monkeypatch.setattr(search, "WORKERS", 10**9)
    assert mine(cohort, 0.3, max_size=4).patterns == expected
    monkeypatch.setattr(search, "_MOST_HELD_AT_ONCE", 10)
    with pytest.raises(LimitError, match="memory"):
        mine(cohort, 0.3, max_size=4)


@pytest.mark.parametrize("seed", range(3))
def test_closed_patterns_are_those_in_no_longer_one_with_the_same_entities(seed):
    cohort = naive.random_cohort(seed, entities=10)
    every = mine(cohort, 0.2, max_size=4, among="all", keep="all").patterns
    supports = {pattern: pattern.vertical_support for pattern in every}
    absorbed = {
        part
        for whole in every
        for part, _ in naive.whole_instances(
            [(*span, s) for span, s in zip(whole.spans, whole.symbols, strict=True)], len(whole) - 1
        )
        if supports[part] == supports[whole]
    }
    closed = mine(cohort, 0.2, max_size=4, among="all", keep="all", closed=True).patterns
    assert absorbed and set(closed) == set(every) - absorbed


def test_a_pattern_is_absorbed_across_sizes_that_are_not_listed():
    longest, inside, wider = (
        Pattern.of(names, "b" * size) for names, size in (("ABCD", 6), ("BD", 1), ("A", 0))
    )
    assert is_closed([longest, inside, wider, Pattern.of("DB", "b")], [3, 3, 4, 3]) == [
        True,
        False,
        True,
        True,
    ]


def test_different_patterns_have_different_names():
    cohort = naive.random_cohort(0, entities=60, symbols=4, intervals=9, span=8, keep_touching=True)
    patterns = mine(cohort, 0.001, max_size=5, among="all", keep="all").patterns
    names = Counter(pattern.in_words() for pattern in patterns)
    assert len(patterns) > 4000 and [name for name, uses in names.items() if uses > 1] == []


@pytest.fixture
def repetitive():
    starts = np.tile(np.arange(3000) * 3, 4)
    rows = pd.DataFrame({"id": np.repeat(range(4), 3000), "symbol": 1, "start": starts, "end": starts + 1})
    return build_cohort(rows, outcomes=pd.DataFrame({"id": range(4), "event_time": 9001}))


def test_an_exploding_setting_stops_and_says_what_to_change(repetitive):
    with pytest.raises(LimitError, match="Raise the support"):
        mine(repetitive, 0.5)


def test_default_settings_adapt_to_a_repetitive_cohort(repetitive):
    mining = mine(repetitive)
    assert mining.patterns
    assert mining.max_gap < 9000


def test_the_authors_cases(real_data):
    cohort = read_intervals(real_data / "authors-sample/sti_train.csv")
    assert len(mine(cohort, 0.2, keep="all").patterns) == 903
    patterns = mine(cohort, 0.05, max_size=5, keep="all").patterns
    assert Counter(map(len, patterns)) == {1: 36, 2: 1_695, 3: 11_873, 4: 24_413, 5: 24_245}
    theirs = supports_of(read_patterns(real_data / "authors-sample/patterns.csv"), 164)
    assert theirs.items() <= supports_of(patterns, 164).items()


def test_sign_language_equals_tirpclo(real_data):
    cohort = read_intervals(real_data / "asl/asl.csv")
    ours = mine(cohort, 0.1, max_gap=30, among="all", keep="all").patterns
    lines = (real_data / "asl/tirpclo-support-0.1-gap-30.txt").read_text().splitlines()
    theirs = read_patterns(real_data / "asl/tirpclo-support-0.1-gap-30.txt")
    counts = [(int(line.split()[3]), (len(line.split()) - 5) // 2) for line in lines]
    assert len(ours) == 1_310
    assert supports_of(ours, 65) == dict(zip(theirs, counts, strict=True))


def test_only_adaptive_mining_leaves_out_middle_states():
    names = {str(level + 1): SymbolName("x", str(level), level=level) for level in range(3)}
    cohort = naive.random_cohort(0).with_names(names)
    adaptive, exact = mine(cohort), mine(cohort, 0.5)
    assert {symbol for pattern in adaptive.patterns for symbol in pattern.symbols} == {"1", "3", "999"}
    assert (adaptive.left_out, exact.left_out) == (1, 0)
    assert any("2" in pattern.symbols for pattern in exact.patterns)
