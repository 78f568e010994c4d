import numpy as np
import pandas as pd
import pytest

from tirp_core.baselines import ShapeClassifier, shape_features
from tirp_core.baselines.shapes import FEATURES, running_shapes
from tirp_core.errors import TirpError


@pytest.mark.parametrize("lag", [1, 2, 5])
def test_running_shapes_equal_those_of_each_beginning(lag):
    random = np.random.default_rng(lag)
    owner = np.sort(random.integers(0, 6, 90)).astype(np.int32)
    value = 1e6 + random.integers(0, 3, 90).astype(float)
    for row, shapes in enumerate(running_shapes(owner, value, lag)):
        seen = value[: row + 1][owner[: row + 1] == owner[row]]
        varies = len(seen) > lag and seen[lag:].std() > 0 and seen[:-lag].std() > 0
        correlation = np.corrcoef(seen[lag:], seen[:-lag])[0, 1] if varies else 0
        peak = (seen.max() - seen.mean()) / seen.std(ddof=1) if seen.std() else 0
        assert shapes == pytest.approx([seen.mean(), correlation, peak], abs=1e-6)


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("shapes", [2, 3])
def test_planes_stand_between_their_shapes(standardise, shapes):
    random, weeks = np.random.default_rng(0), np.arange(60)
    forms = {"high": 5 + 0 * weeks, "low": 0 * weeks, "recurring": 2 + np.sin(weeks * np.pi / 6)}
    labels = np.repeat(list(forms)[:shapes], 8)
    series = [forms[label] + random.normal(0, 0.2, 60) for label in labels]
    model = ShapeClassifier(12, standardise=standardise).fit(series, labels)
    assert (model.predict(series) == labels).all()
    features = shape_features(series, 12)
    for _, plane in model.planes().iterrows():
        side = features @ plane[list(FEATURES)] + plane["offset"]
        assert (side[labels == plane["first"]] > 0).all()
        assert (side[labels == plane["second"]] < 0).all()


def test_a_series_shorter_than_the_lag_is_named():
    with pytest.raises(TirpError, match="Series 2 has 3 values"):
        shape_features([np.arange(9), [1, 2, np.nan, 3]], lag=4)


@pytest.mark.parametrize("standardise, right", [(False, 48), (True, 52)])
def test_leave_one_out_on_the_trends(real_data, standardise, right):
    labelled = pd.read_csv(real_data / "trends" / "labels.csv").query("`class` >= 0")
    series = pd.read_csv(real_data / "trends" / "gtrends.csv")[labelled["topic"]].to_numpy().T / 100
    labels = labelled["class"].to_numpy()
    model = ShapeClassifier(53, standardise=standardise)
    guesses = [
        model.fit(series[~one], labels[~one]).predict(series[one])[0] for one in np.eye(54, dtype=bool)
    ]
    assert (guesses == labels).sum() == right
