import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests import naive, studies
from tirp_core import EventPredictor, Pattern, build_cohort
from tirp_core.cohort import assign_folds, fit_grid, scored_steps
from tirp_core.metrics import auroc
from tirp_core.model import SELECTION_SCORES
from tirp_core.model.training.patterns.selection import choose
from tirp_core.patterns import holders, mine


def statistics_for(cohort, patterns, **settings):
    seen = []
    EventPredictor(
        patterns, select=lambda given: seen.append(given) or given.support, aggregation="mean", **settings
    ).fit(cohort)
    return seen[-1]


def test_statistics_equal_direct_counts(train, patterns):
    seen = statistics_for(train, patterns[:10])
    steps = scored_steps(train, fit_grid(train))
    records, last_tc = [naive.record(train, entity) for entity in range(120)], steps.tc[steps.offsets[1:] - 1]
    controls = sorted(np.flatnonzero(~train.is_case), key=lambda entity: last_tc[entity])
    last_tc[controls] = np.minimum(last_tc[controls], np.sort(last_tc[train.is_case]))
    for index, pattern in enumerate(patterns[:10]):
        whole = holders(train, pattern)[:, -1]
        bodies = [naive.prefix_instances(record, pattern, pattern.prefixes) for record in records]
        body = np.array(
            [sum(times[-1] < tc for times, *_ in found) for found, tc in zip(bodies, last_tc, strict=True)]
        )
        cases, controls = body[train.is_case], body[~train.is_case]
        assert seen.support[index] == pytest.approx((whole > 0).sum() / 60)
        assert (seen.case_support[index], seen.control_support[index]) == (
            (cases > 0).mean(),
            (controls > 0).mean(),
        )
        if body.sum() > 20:
            expected = stats.ttest_ind(np.log1p(cases), np.log1p(controls)).statistic
            assert seen.count_contrast[index] == pytest.approx(expected, rel=0.05)


def test_validated_auroc_equals_the_oracle(patterns):
    cohort = naive.random_cohort(3, entities=24)
    pattern = min(patterns, key=len)
    model = EventPredictor([pattern], select="auroc", aggregation="mean").fit(cohort)
    steps = scored_steps(cohort, model.grid_)
    records = [naive.record(cohort, entity) for entity in range(24)]
    furthest = np.array(
        [
            max([0, *(row[1] for row in naive.live(records[e], [pattern], tc))])
            for e, tc in zip(steps.entity, steps.tc, strict=True)
        ]
    )
    labels, fold = steps.labels(None), assign_folds(cohort, 4)[steps.entity]
    risk = model.clock_.predict(steps.elapsed)[0]
    weights, wins, pairs = np.where(labels, 1, risk / (1 - risk)), 0, 0
    for held in (fold == index for index in range(4)):
        usual = ((weights * labels)[~held].sum() + 1) / (weights[~held].sum() + 2)
        alike = [~held & (furthest == depth) for depth in furthest[held]]
        rates = np.array([(labels[rows].sum() + usual) / (weights[rows].sum() + 1) for rows in alike])
        count = weights[held & labels].sum() * weights[held & ~labels].sum()
        wins, pairs = wins + auroc(labels[held], rates, weights[held]) * count, pairs + count
    assert statistics_for(cohort, [pattern]).auroc[0] == pytest.approx(wins / pairs, abs=0.01)


@pytest.mark.parametrize("horizon", [None, 10])
def test_longer_control_records_make_a_pattern_neither_predictive_nor_protective(horizon):
    rng, rows = np.random.default_rng(0), []
    length = np.where(np.arange(600) % 2, rng.integers(20, 40, 600), rng.integers(80, 160, 600))
    for entity, end in enumerate(length):
        rows += [
            (entity, "stay", 0, end),
            *((entity, "A", at, at + 1) for at in np.flatnonzero(rng.random(end - 1) < 0.02)),
        ]
    outcomes = pd.DataFrame(
        {"id": range(600), "event_time": np.where(np.arange(600) % 2, length + 1, np.nan)}
    )
    cohort = build_cohort(pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]), None, outcomes)
    seen = statistics_for(cohort, [Pattern.of(["A", 999], "b")], horizon=horizon)
    assert seen.auroc[0] == pytest.approx(0.5, abs=0.04)
    assert seen.case_support[0] == pytest.approx(seen.control_support[0], abs=0.1)
    assert abs(seen.count_contrast[0]) < 2.5


@pytest.mark.parametrize("score", [name for name in SELECTION_SCORES if name not in ("support", "duration")])
def test_contrasts_put_the_telling_pattern_first(score):
    candidates = [Pattern.of([first, "B", 999], relation + "bb") for first in "CDA" for relation in "bo"]
    model = EventPredictor(candidates, select=score, top=1, aggregation="mean").fit(
        studies.planted_relation(0, 100)
    )
    assert model.patterns_ == [Pattern.of(["A", "B", 999], "obb")]


def test_near_duplicates_come_last():
    bits = np.array([[0b1111111111], [0b0111111111], [0b0000000011]], np.uint64)
    scores, everyone = np.array([3.0, 2.0, 1.0]), np.ones(3, bool)
    singles = [Pattern.of([symbol, 999], "b") for symbol in "ABC"]
    assert choose(singles, scores, everyone, 2, bits).tolist() == [0, 2]
    assert choose(singles, scores, everyone, 2, None).tolist() == [0, 1]


def test_a_better_pattern_with_a_bystander_comes_last():
    bits = np.array([[0b111111], [0b000011], [0b001100]], np.uint64)
    candidates = [Pattern.of("ABY", "obb"), Pattern.of("ABCY", "obbbbb"), Pattern.of("ACY", "bbb")]
    assert choose(candidates, np.array([3.0, 2.0, 1.0]), np.ones(3, bool), 2, bits).tolist() == [0, 2]


def test_each_fold_has_the_patterns_that_mining_without_it_would_find(train):
    model = EventPredictor(min_support=0.3, max_size=3, top="all", aggregation="mean").fit(train)
    assert set(model.patterns_) == set(mine(train, 0.3, max_size=3).patterns)
    validation = model._validation
    for fold, engine in enumerate(validation.engines[:4]):
        used = {engine.completion.tree.patterns[index] for index in validation.columns[fold]}
        assert used == set(mine(train.take(assign_folds(train, 4) != fold), 0.3, max_size=3).patterns)


@pytest.mark.parametrize("score", ["contrast", "count", "auroc"])
def test_a_pattern_that_everyone_holds_to_the_records_end_is_no_contrast(score):
    rows = [(entity, 1, 0, 20) for entity in range(40)] + [(entity, 999, 21, 22) for entity in range(20)]
    rows += [(entity, 3, 4, 6) for entity in range(4, 24)]
    cohort = build_cohort(pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]))
    candidates = [Pattern.of([symbol, 999], "b") for symbol in (1, 3)]
    model = EventPredictor(candidates, select=score, top=1, aggregation="max").fit(cohort)
    assert model.patterns_ == candidates[1:]
