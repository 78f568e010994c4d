import doctest
import itertools
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson_binom

from tests import naive
from tirp_core import limits
from tirp_core.cohort import SymbolName, build_cohort, fit_grid, record_bounds
from tirp_core.errors import LimitError
from tirp_core.patterns import (
    Pattern,
    count_support,
    entity_pattern_table,
    mine,
    pattern_instances,
    study_patterns,
)
from tirp_core.patterns import study as study_module
from tirp_core.patterns.rates import RiskSets, p_values, rate_ratios


def noise(seed, entities=240, symbols=5, planted=False):
    """Intervals that say nothing of the event. Cases are followed a third as long as controls."""
    random, rows = np.random.default_rng(seed), []
    is_case = np.arange(entities) % 3 == 0
    length = np.where(is_case, random.integers(15, 60, entities), random.integers(30, 200, entities))
    for entity in range(entities):
        for start in np.flatnonzero(random.random(length[entity]) < 0.25):
            rows.append((entity, random.integers(symbols), start, start + random.integers(1, 5)))
        if planted and is_case[entity] and random.random() < 0.6:
            rows.append((entity, 0, length[entity] - 8, length[entity] - 2))
            rows.append((entity, 1, length[entity] - 6, length[entity] - 4))
    outcomes = {
        "id": range(entities),
        "event_time": np.where(is_case, length, np.nan),
        "start": 0,
        "end": length,
    }
    return build_cohort(
        pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]), None, pd.DataFrame(outcomes)
    )


def test_a_rate_ratio_worked_by_hand():
    # Two risk sets: 2 of 10 exposed, with 1 of 2 events; then 3 of 6, with the only event.
    sets = RiskSets(np.array([1, 2]), np.array([2, 1]), np.array([10, 6]))
    (row,) = rate_ratios(sets, np.array([[2, 3]]), np.array([[1, 1]])).itertuples()
    above, below, variance = 0.8 + 0.5, 0.2, 2 * 0.16 + 0.25
    assert (row.events, row.expected, row.rate_ratio) == pytest.approx((2, 0.9, 6.5))
    assert row.low < 6.5 < row.high
    for end in (row.low, row.high):
        assert (above - end * below) ** 2 / (end * variance) == pytest.approx(1.959964**2)


def test_a_ratio_without_exposed_events_still_has_an_upper_end():
    sets = RiskSets(np.array([1]), np.array([10]), np.array([100]))
    (row,) = rate_ratios(sets, np.array([[50]]), np.array([[0]])).itertuples()
    assert (row.rate_ratio, row.low, row.high) == pytest.approx((0, 0, 1.959964**2 / 10))


@pytest.mark.parametrize(("seen", "least"), [(0, 0), (3, 0), (9, 0), (9, 6), (6, 6)])
def test_p_values_equal_scipys_tails(seen, least):
    sets = RiskSets(np.arange(4), np.array([3, 1, 4, 4]), np.array([40, 30, 20, 10]))
    exposed = np.array([[4, 0, 9, 3]])
    counts = poisson_binom(np.repeat(exposed[0] / sets.followed, sets.events))
    tail = min(counts.sf(seen - 1), counts.cdf(seen) - counts.cdf(least - 1)) / counts.sf(least - 1)
    assert p_values(sets, exposed, np.array([seen]), np.array([least])) == pytest.approx([min(1, 2 * tail)])


@pytest.mark.parametrize("max_gap", [None, 3])
@pytest.mark.parametrize("seed", range(3))
def test_exposure_equals_the_oracles_live_instances(seed, max_gap):
    cohort = naive.random_cohort(seed, entities=12)
    patterns = naive.predicting_patterns(cohort, 15, seed)
    table = study_patterns(cohort, patterns, max_gap=max_gap).table
    start, end, event = record_bounds(cohort, fit_grid(cohort))
    length = np.where(np.isnan(event), end, event) - start
    events, expected = np.zeros((2, len(patterns)))
    for case in np.flatnonzero(cohort.is_case):
        at_risk = np.flatnonzero(length >= length[case])
        for entity in at_risk:
            live = naive.live(naive.record(cohort, entity), patterns, start[entity] + length[case], max_gap)
            for index in {index for index, stages, _ in live if stages == patterns[index].prefixes}:
                expected[index] += 1 / len(at_risk)
                events[index] += entity == case
    assert table["events"].tolist() == table["entities"].tolist() == events.tolist()
    assert table["expected"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("max_gap", [None, 3])
@pytest.mark.parametrize("seed", range(3))
def test_instances_their_counts_and_their_means_equal_the_oracles(seed, max_gap):
    cohort = naive.random_cohort(seed)
    found = [
        (pattern, cohort.ids[entity], [time for interval in chosen for time in interval[:2]])
        for entity in range(len(cohort))
        for pattern, chosen in naive.whole_instances(naive.record(cohort, entity), 3, max_gap)
    ]
    patterns = [
        one for one in dict.fromkeys(p for p, *_ in found) if one.predicts() or "999" not in one.symbols
    ]
    study = study_patterns(cohort, patterns, max_gap=max_gap).table
    listed = pattern_instances(cohort, patterns, max_gap=max_gap)
    counts = entity_pattern_table(cohort, patterns, max_gap=max_gap).set_index("SeriesID")
    assert study[["entities", "instances"]].equals(
        count_support(cohort, patterns, max_gap=max_gap).iloc[:, 2:]
    )
    for pattern, row in zip(patterns, study.itertuples(), strict=True):
        own = pd.DataFrame([[who, *times] for one, who, times in found if one == pattern]).replace(
            np.inf, np.nan
        )
        shown = listed[listed["pattern"] == row.pattern].iloc[:, 1 : 2 + 2 * len(pattern)]
        assert sorted(shown.fillna(-1).values.tolist()) == sorted(own.fillna(-1).values.tolist())
        assert counts[row.pattern][lambda held: held > 0].to_dict() == own[0].value_counts().to_dict()
        steps = np.diff(own.dropna().groupby(0).mean().mean()) if len(own.dropna()) else []
        assert row.durations == pytest.approx(tuple(steps[::2][: len(pattern) - pattern.predicts()]))
        assert row.gaps == pytest.approx(tuple(steps[1::2]))


def test_features_do_not_need_the_event():
    rows = pd.DataFrame({"id": [1, 1, 2], "symbol": ["A", "999", "A"], "start": [0, 5, 0], "end": [2, 5, 2]})
    cohort, patterns = build_cohort(rows), [Pattern.of(["A", 999], "b")]
    assert entity_pattern_table(cohort, patterns).iloc[:, 2].tolist() == [1, 0]
    assert entity_pattern_table(cohort, patterns, without_event=True).iloc[:, 2].tolist() == [1, 1]


@pytest.mark.parametrize(("among", "keep"), [("cases", "event"), ("all", "all")])
def test_on_noise_with_unequal_record_lengths_false_discoveries_keep_their_rate(among, keep):
    misled = 0
    for seed, max_gap in itertools.product(range(10), [None, 8]):
        cohort = noise(seed)
        patterns = mine(
            cohort, 0.05, max_size=3 if keep == "event" else 2, max_gap=max_gap, among=among, keep=keep
        )
        table = study_patterns(cohort, patterns.patterns, max_gap=max_gap).table
        misled += table["discovery"].any()
        if max_gap is None:
            assert (table["control_support"] - table["case_support"]).mean() > 0.1
    # With no true effect, the false-discovery rate is the share of studies with any discovery.
    assert misled <= 2


@pytest.mark.parametrize("max_gap", [None, 10])
def test_an_event_appended_to_each_cases_record_makes_no_ending_look_telling(max_gap):
    random, rows = np.random.default_rng(0), []
    for entity in range(240):
        length = random.integers(15, 60) if entity % 3 == 0 else random.integers(30, 200)
        for variable in range(3):
            cuts = np.unique(np.append(0, random.integers(1, 8, length).cumsum()).clip(max=length))
            rows += [(entity, 3 * variable + random.integers(3), *span) for span in itertools.pairwise(cuts)]
        if entity % 3 == 0:
            rows.append((entity, 999, length + 1, length + 2))
    cohort = build_cohort(pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]))
    table = study_patterns(
        cohort, mine(cohort, 0.1, max_size=3, max_gap=max_gap).patterns, max_gap=max_gap
    ).table
    assert table["events"].tolist() == table["entities"].tolist()
    assert len(table) > 50 and not table["discovery"].any()


def test_a_planted_pattern_is_found_and_intervals_cover_no_effect():
    cohort = noise(0, planted=True)
    patterns = mine(cohort, 0.05, max_size=3, max_gap=8).patterns
    study = study_patterns(cohort, patterns, max_gap=8)
    best = study.table.sort_values("q_value").iloc[0]
    assert best["pattern"] == "Symbol 1 during Symbol 0, then Event" and best["discovery"] and best["low"] > 5
    assert [notice.kind for notice in study.notices] == ["mined_here"]
    elsewhere = pd.concat(study_patterns(noise(seed), patterns, max_gap=8).table for seed in range(1, 5))
    assert ((elsewhere["low"] > 1) | (elsewhere["high"] < 1)).mean() < 0.08


def test_symbols_that_share_a_name_are_told_apart():
    cohort = naive.random_cohort(0).with_names({"1": SymbolName("Pain"), "2": SymbolName("Pain")})
    table = study_patterns(cohort, [Pattern.of([1], ""), Pattern.of([2], ""), Pattern.of([999], "")]).table
    assert table["pattern"].tolist() == ["Pain (1)", "Pain (2)"]


def test_exports_past_their_limits_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "EXPORTED_INSTANCES", 2)
    monkeypatch.setattr(limits, "EXPORTED_CELLS", 2)
    for export in (pattern_instances, entity_pattern_table):
        with pytest.raises(LimitError):
            export(naive.random_cohort(0), [Pattern.of([1], "")])


@pytest.mark.parametrize(("limit", "value"), [("STUDY_CELLS", 2 * 3), ("STUDY_TAIL_STEPS", 2 * 4**2)])
def test_more_patterns_than_the_events_allow_are_refused(monkeypatch, limit, value):
    rows = pd.DataFrame({"id": range(4), "symbol": "A", "start": 0, "end": 1})
    cohort = build_cohort(rows, outcomes=pd.DataFrame({"id": range(4), "event_time": [3, 4, 5, 5]}))
    patterns = [Pattern.of(symbol, "") for symbol in "ABC"]
    monkeypatch.setattr(limits, limit, value)
    assert len(study_patterns(cohort, patterns[:2]).table) == 2
    with pytest.raises(LimitError, match="these 4 events, a study can test 2 patterns at most, not 3"):
        study_patterns(cohort, patterns)


def test_too_many_instances_are_refused_and_a_gap_helps(monkeypatch):
    starts = np.tile(np.arange(20) * 3, 100)
    rows = pd.DataFrame({"id": np.repeat(range(100), 20), "symbol": 1, "start": starts, "end": starts + 1})
    cohort, patterns = build_cohort(rows), [Pattern.of([1, 1], "b")]
    # An entity has the empty instance, and the start and the end of 20 intervals and of 190 pairs.
    found = 100 * (1 + 2 * 20 + 2 * 190)
    monkeypatch.setattr(limits, "STUDY_INSTANCES", found)
    assert study_patterns(cohort, patterns).table["instances"].tolist() == [100 * 190]
    monkeypatch.setattr(limits, "STUDY_INSTANCES", found - 1)
    with pytest.raises(LimitError, match="over 42,099 instances") as refusal:
        study_patterns(cohort, patterns)
    assert refusal.value.setting == "max_gap"
    assert study_patterns(cohort, patterns, max_gap=3).table["instances"].tolist() == [100 * 19]


def test_blocks_of_patterns_give_the_table_that_one_block_gives(monkeypatch):
    cohort = noise(0, 60)
    patterns = mine(cohort, 0.1, max_size=3, max_gap=8).patterns
    whole = study_patterns(cohort, patterns, max_gap=8).table
    monkeypatch.setattr(study_module, "_PATTERNS_A_BLOCK", 3)
    assert len(patterns) > 6
    pd.testing.assert_frame_equal(study_patterns(cohort, patterns, max_gap=8).table, whole)


@pytest.mark.parametrize("name", ["holdings", "instances", "live", "mining", "study"])
def test_docstring_examples(name):
    failed, tried = doctest.testmod(import_module(f"tirp_core.patterns.{name}"))
    assert tried and not failed
