import math

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from tirp_core import Aggregation, EventPredictor, TirpError, aggregate
from tirp_core.model import RULES, WEIGHTS


def test_the_worked_examples_mean():
    assert aggregate([0.75, 0.66, 0.87, 0.37, 0.52], [108, 112, 121, 110, 109]) == pytest.approx((0.634, 112))


def test_no_live_instance_gives_zero_and_no_time():
    assert aggregate([], []) == pytest.approx((0, np.nan), nan_ok=True)


def naive_rule(model, live, tc, how):
    table = model.pattern_table().query("selected >= 0").set_index("selected")
    p = live["probability"]
    weight = {
        "none": lambda: p * 0 + 1,
        "support": lambda: model.engine_.support[live["pattern"]],
        "score": lambda: table["score"][live["pattern"]].to_numpy(),
        "progress": lambda: (
            live["stages_seen"] / [model.patterns_[index].prefixes for index in live["pattern"]]
        ),
        "recency": lambda: 1 / (1 + tc - live["stage_times"].str[-1].astype(float)),
    }[how.weight]()
    if how.rule == "noisy_or":
        return 1 - (1 - p).prod()
    if how.rule in ("max", "min"):
        return p.agg(how.rule)
    if how.rule == "top_share":
        places = math.ceil(how.top_share * len(p))
        cut = p.nlargest(places).iloc[-1]
        weight = weight * ((p > cut) + (p == cut) * (places - (p > cut).sum()) / (p == cut).sum())
    if how.rule == "pattern_best":
        ordered = live.assign(last=live["stage_times"].str[-1]).sort_values(
            ["probability", "stages_seen", "last"]
        )
        weight = weight * p.index.isin(ordered.drop_duplicates("pattern", keep="last").index)
    return np.average(p, weights=weight)


@pytest.mark.parametrize("rule", RULES)
def test_rules_and_weights_equal_the_oracle(learned, test, rule):
    tuning = learned.tuning()
    for weight in WEIGHTS:
        how = Aggregation(rule, weight, top_share=0.25)
        model = learned.with_aggregation(how, tuning)
        forecast = model.predict(test).set_index(["SeriesID", "tc"])["probability"]
        for entity, tc in (("0", 12), ("4", 15)):
            why = model.explain(test, entity, tc)
            assert len(why.instances) > 5
            assert forecast[entity, tc] == pytest.approx(naive_rule(model, why.instances, tc, how), rel=1e-5)
            assert why.contributions["contribution"].sum() == pytest.approx(forecast[entity, tc])


def test_smoothing_is_a_trailing_mean(learned, test):
    plain, smooth = (
        learned.with_aggregation(Aggregation("mean", smoothing=span)).predict(test) for span in (1, 3)
    )
    expected = plain.groupby("SeriesID", sort=False)["probability"].rolling(3, min_periods=1).mean()
    np.testing.assert_allclose(smooth["probability"], expected, atol=1e-12)


def test_a_pattern_subset_equals_a_model_of_those_patterns(train, test, learned):
    subset = learned.with_aggregation(Aggregation("mean", patterns=(1, 4)))
    settings = {"model": "scpm", "horizon": 5, "aggregation": "mean"}
    alone = EventPredictor([learned.patterns_[1], learned.patterns_[4]], **settings).fit(train)
    assert set(subset.explain(test, 0, 15).instances["pattern"]) <= {1, 4}
    np.testing.assert_array_equal(*(model.predict(test)["probability"] > 0 for model in (subset, alone)))


def test_a_rule_a_score_and_a_classifier_of_ones_own(train, test, patterns, tmp_path):
    model = EventPredictor(
        patterns,
        model=KNeighborsClassifier(9),
        select=lambda seen: seen.auroc + seen.support,
        aggregation=lambda probabilities, times, weights: (np.median(probabilities), times.min()),
        top=3,
    ).fit(train)
    assert model.engine_.completion.classifiers
    assert model.pattern_table().nlargest(1, "score")["selected"].item() == 0
    why = model.explain(test, 0, 15)
    assert why.probability == pytest.approx(why.instances["probability"].median())
    assert why.time_to_event == pytest.approx(why.instances["time_to_event"].min())
    with pytest.raises(TirpError, match="hold no code"):
        model.save(tmp_path / "model.tirp")
