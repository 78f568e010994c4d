import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from tirp_core import metrics
from tirp_core.metrics.odds import expit, logit


@pytest.fixture(params=range(12))
def rows(request):
    """Labels, probabilities (with many ties for odd seeds) and weights, some of them 0."""
    rng = np.random.default_rng(request.param)
    risk = rng.beta(1, 5, 300)
    scores = np.clip(risk + rng.normal(0, 0.05, 300), 0.01, 0.99).round(1 if request.param % 2 else 9)
    return rng.random(300) < risk, scores.clip(0.01, 0.99), rng.choice([0, 0.5, 1, 3], 300)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (metrics.auroc, sk.roc_auc_score),
        (metrics.average_precision, sk.average_precision_score),
        (metrics.brier, sk.brier_score_loss),
    ],
)
def test_equal_to_scikit_learn(rows, ours, theirs):
    labels, scores, weights = rows
    assert ours(labels, scores) == pytest.approx(theirs(labels, scores))
    assert ours(labels, scores, weights) == pytest.approx(theirs(labels, scores, sample_weight=weights))


def test_same_time_auroc_counts_pairs_at_one_time(rows):
    labels, scores, weights = rows
    elapsed = np.arange(300) % 37
    pairs = np.outer(weights * labels, weights * ~labels) * np.equal.outer(elapsed, elapsed)
    won = (np.sign(np.subtract.outer(scores, scores)) + 1) / 2
    expected = (pairs * won).sum() / pairs.sum()
    assert metrics.same_time_auroc(labels, scores, elapsed, weights) == pytest.approx(expected)
    assert metrics.same_time_auroc(labels, elapsed / 37, elapsed, weights) == pytest.approx(0.5)


def test_calibration_line_is_a_logistic_regression(rows):
    labels, scores, weights = rows
    fit = LogisticRegression(alpha=0, tol=1e-10).fit(logit(scores)[:, None], labels, weights)
    expected = (fit.intercept_[0], fit.coef_[0, 0])
    assert metrics.calibration_line(labels, scores, weights) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("error", [-20, -3, 0, 8])
def test_the_calibration_intercept_makes_as_many_events_expected_as_observed(rows, error):
    labels, scores, weights = rows
    shifted = expit(logit(scores) + error)
    mended = expit(logit(shifted) + metrics.calibration_intercept(labels, shifted, weights))
    assert weights @ mended == pytest.approx(weights @ labels)


def test_net_benefit_by_its_definition(rows):
    labels, scores, weights = rows
    thresholds = [0, 0.1, 0.3, 0.999]
    expected = [
        np.average((scores > level) * np.where(labels, 1, -level / (1 - level)), weights=weights)
        for level in thresholds
    ]
    assert metrics.net_benefit(labels, scores, thresholds, weights) == pytest.approx(expected)


def test_best_threshold_has_the_highest_matthews_correlation(rows):
    labels, scores, weights = rows
    scores = scores.round(2)

    def correlation(level):
        return sk.matthews_corrcoef(labels, scores > level, sample_weight=weights)

    best = correlation(metrics.best_threshold(labels, scores, weights))
    assert best == pytest.approx(max(map(correlation, np.unique(scores))))


def test_the_threshold_for_a_rare_event_alarms_rarely():
    rng = np.random.default_rng(0)
    labels = rng.random(50_000) < 0.02
    scores = rng.normal(2.0 * labels)
    alarms = scores > metrics.best_threshold(labels, scores)
    assert alarms.mean() < 0.05
    assert alarms[labels].mean() > 0.25


def test_scores_that_say_nothing_never_alarm():
    assert metrics.best_threshold([0, 1, 0], [0.2, 0.2, 0.2]) == 0.2
    assert metrics.best_threshold([0, 0, 0], [0.1, 0.2, 0.3]) == 0.3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[], [0, 0, 0], [1, 1, 1]])
@pytest.mark.parametrize(
    "measure",
    [metrics.auroc, metrics.average_precision, metrics.calibration_line, metrics.calibration_intercept],
)
def test_one_class_is_undefined(measure, labels):
    assert np.isnan(measure(labels, [0.1, 0.2, 0.3][: len(labels)])).all()
