import ast
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import stats
from sklearn.linear_model import GammaRegressor

from tests import naive
from tirp_core.cohort import fit_grid, scored_steps
from tirp_core.completion.bins import DurationBins
from tirp_core.completion.distributions import DISTRIBUTIONS, mass_between
from tirp_core.completion.gamma import fit_times
from tirp_core.completion.model import Recipe
from tirp_core.completion.observed import observe
from tirp_core.completion.odds import scpm
from tirp_core.completion.scored import blocks
from tirp_core.completion.statistics import SampledWaits, gather
from tirp_core.files import read_intervals
from tirp_core.patterns import Pattern
from tirp_core.patterns.holdings import detector_for
from tirp_core.patterns.tree import PrefixTree
from tirp_core.progress import silent
from tirp_core.trees.forest import from_booster

BINS = DurationBins(1.0, 20)


def gathered(cohort, patterns, max_gap=None, rates=(0, 1)):
    detector, steps = detector_for(cohort, patterns, max_gap, None), scored_steps(cohort, fit_grid(cohort))
    statistics = gather(
        detector, steps, np.arange(len(cohort)), BINS, np.array(rates), np.random.default_rng(0)
    )
    return detector, steps, statistics


def bin_of(duration):
    return min(np.searchsorted(BINS.edges[1:], duration), len(BINS) - 1)


@pytest.mark.parametrize("max_gap", [None, 4])
@pytest.mark.parametrize("seed", range(3))
def test_statistics_equal_the_oracle(seed, max_gap):
    cohort = naive.random_cohort(seed)
    patterns = naive.predicting_patterns(cohort, 20)
    detector, steps, statistics = gathered(cohort, patterns, max_gap)
    tree = detector.tree
    totals, counts = np.zeros_like(statistics.totals), np.zeros_like(statistics.counts)
    for entity in range(len(cohort)):
        record, tcs = naive.record(cohort, entity), steps.tc[steps.entity == entity]
        wholes = list(naive.whole_instances(record, 4, max_gap))
        for pair, (index, gaps) in enumerate(zip(tree.pair_pattern, tree.pair_gaps, strict=True)):
            met = []
            for times, chosen, next_end, limit in naive.prefix_instances(
                record, patterns[index], gaps + 1, max_gap
            ):
                waits = [tc - times[-1] for tc in tcs if times[-1] < tc <= next_end and tc < limit]
                completes = any(
                    whole == patterns[index] and parts[: len(chosen)] == chosen for whole, parts in wholes
                )
                met += [(int(completes), np.diff(times), waits)] * bool(waits)
            for label, durations, waits in met:
                totals[label, pair] += 1 / len(met)
                cells = [*enumerate(map(bin_of, durations)), *{(gaps, bin_of(wait)) for wait in waits}]
                for row, column in cells:
                    counts[label, tree.first_row[pair] + row, column] += 1 / len(met)
    assert totals[1].sum() > 0
    np.testing.assert_allclose(statistics.totals, totals)
    np.testing.assert_allclose(statistics.counts, counts)


@pytest.mark.parametrize("model", ["scpm", "fcpm", "xgboost"])
def test_every_live_instance_is_scored_from_its_own_gaps_and_wait(model, monkeypatch):
    monkeypatch.setattr("tirp_core.completion.scored._BLOCK_ROWS", 40)
    cohort = naive.random_cohort(0, entities=60)
    patterns = naive.predicting_patterns(cohort.take(range(4)), 15)
    rates = np.array([model == "xgboost", 1.0])
    detector, steps, statistics = gathered(cohort, patterns, rates=rates)
    tree = detector.tree
    fitted = Recipe(tree, BINS, model, "histogram", 1.0, rates, 10.0, 0).fit(statistics, silent)
    assert bool(fitted.classifiers) == (model == "xgboost")
    (seen,) = observe(detector, steps, np.array([1]), BINS)
    scored = fitted.score(seen)
    found = [
        row
        for block in blocks(scored, steps.tc, BINS)
        for row in zip(
            block.spread(steps.tc[block.steps]),
            scored.pair[block.item],
            block.probability,
            block.time,
            strict=True,
        )
    ]
    expected = []
    for tc in steps.tc[steps.entity == 1]:
        for index, stages, times in naive.live(naive.record(cohort, 1), patterns, tc):
            pair = tree.first_pair[index] + stages - 1
            rows, binned = (
                tree.first_row[pair] + np.arange(stages),
                [bin_of(gap) for gap in np.diff([*times, tc])],
            )
            odds = fitted.odds[rows, binned].prod()
            if pair in fitted.classifiers:
                odds = fitted.classifiers[pair].odds(BINS.centres[[binned]].astype(np.float32))[0]
            time = np.exp(
                fitted.time.intercepts[pair] + fitted.time.slopes[rows] @ np.log(BINS.centres[binned])
            )
            expected.append((tc, pair, odds / (1 + odds), time))
    assert len(expected) > 100
    np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), rtol=1e-4)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_a_handful_of_rows_gives_no_certainty(distribution):
    cohort = naive.random_cohort(2, entities=2)
    detector, _, statistics = gathered(
        cohort, [*naive.predicting_patterns(cohort, 20), Pattern.of([7, 999], "b")]
    )
    fitted = Recipe(detector.tree, BINS, "fcpm", distribution, 1.0, np.array([0, 1.0]), 10.0, 0).fit(
        statistics, silent
    )
    assert ((fitted.odds > 0.01) & (fitted.odds < 100)).all()
    assert np.isfinite(fitted.time.intercepts).all()


def test_scpm_equals_the_expected_values(real_data):
    expected = pd.read_csv(real_data / "authors-sample/expected/scpm.csv")
    listed = [
        Pattern.of(*map(ast.literal_eval, cells))
        for cells in zip(expected["STIs"], expected["TempRels"], strict=True)
    ]
    patterns = list(Counter(listed))
    detector, _, statistics = gathered(read_intervals(real_data / "authors-sample/sti_train.csv"), patterns)
    pairs = (
        detector.tree.first_pair[[patterns.index(pattern) for pattern in listed]]
        + expected["prefix_stages"]
        - 1
    )
    assert len(pairs) == 197
    np.testing.assert_allclose(scpm(detector.tree, statistics.holders)[pairs], expected["scpm"])


def test_batched_gamma_fits_equal_scikit_learn():
    rng = np.random.default_rng(0)
    tree = PrefixTree([Pattern.of([1, 2, 999], "obb")], "999")
    pair, binned = rng.integers(4, size=2_000), rng.integers(len(BINS), size=(2_000, 4)).astype(np.uint8)
    logs = np.log(BINS.centres)[binned]
    remaining = rng.gamma(2, np.exp(1 + logs @ [0.4, -0.3, 0.2, 0]) / 2).astype(np.float32)
    fitted = fit_times(tree, SampledWaits(pair.astype(np.int32), binned, remaining), BINS, 5.0, 1.0)
    for own in range(4):
        rows = pair == own
        reference = GammaRegressor(alpha=5 / rows.sum(), tol=1e-9).fit(logs[rows, : own + 1], remaining[rows])
        assert fitted.intercepts[own] == pytest.approx(reference.intercept_, abs=1e-3)
        np.testing.assert_allclose(
            fitted.slopes[tree.first_row[own] : tree.first_row[own + 1]], reference.coef_, atol=1e-3
        )


@pytest.mark.parametrize(
    ("family", "truth"),
    [
        ("exponential", stats.expon(scale=200)),
        ("weibull", stats.weibull_min(1.7, scale=200)),
        ("lognormal", stats.lognorm(0.8, scale=150)),
        ("halfnormal", stats.halfnorm(scale=200)),
        ("pareto", stats.pareto(0.4, scale=0.5)),
        ("histogram", stats.lognorm(1.5, scale=100)),
    ],
)
def test_distributions_fitted_to_bins_are_close_to_scipys(family, truth):
    bins = DurationBins(1.0, 10_000)
    shares = np.diff(truth.cdf(np.append(bins.edges[:-1], np.inf)))[None]
    low, high = np.array([0.0, 50, 150]), np.array([50.0, 150, 400])
    fitted = mass_between(shares, bins, family, low, high)[0]
    np.testing.assert_allclose(fitted, truth.cdf(high) - truth.cdf(low), atol=0.04)


def test_a_forest_answers_as_xgboost_does_and_its_contributions_add_up():
    rng = np.random.default_rng(0)
    features = rng.integers(6, size=(500, 5)).astype(np.float32)
    labels = features[:, 0] * features[:, 1] + rng.normal(size=500) > 6
    settings = {"objective": "binary:logistic", "max_depth": 4, "base_score": 0.5, "min_child_weight": 5}
    data = xgboost.DMatrix(features, labels)
    booster = xgboost.train(settings, data, 25)
    forest = from_booster(booster, 4)
    np.testing.assert_allclose(forest.predict(features), booster.predict(data, output_margin=True), atol=1e-5)
    theirs = booster.predict(data, pred_contribs=True, approx_contribs=True)
    np.testing.assert_allclose(forest.contributions(features), theirs[:, :-1], atol=1e-4)
    np.testing.assert_allclose(
        forest.contributions(features).sum(axis=1) + forest.bias, forest.predict(features)
    )
