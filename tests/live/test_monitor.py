import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests import studies
from tests.live.feeds import calls, stays
from tirp_core import Aggregation, EventPredictor, Monitor, TirpError, load_model, read_intervals, read_raw

DATA = Path(__file__).parents[1] / "data"
FIGURES = ["probability", "time_to_event", "time_low", "time_high"]


def check_against_batch(model, cohort, entity, within=(), delay=0, **options):
    """Each row comes up to `delay` late. Forecasts are asked for once all their rows have come."""
    batch, monitor = model.predict(cohort.select([entity]), within=within), Monitor(model, **options)
    random = np.random.default_rng(0)
    feed = [
        (time + random.uniform(0, delay) * (call == "measure"), call, row)
        for time, call, row in calls(cohort, entity)
    ]
    feed.sort(key=lambda call: call[0])
    readings = []
    for tc in batch["tc"]:
        while feed and feed[0][0] < tc + delay:
            _, method, arguments = feed.pop(0)
            getattr(monitor, method)(*arguments)
        readings.append(monitor.forecast(tc, within))
    expected = batch.reindex(columns=[*FIGURES, *readings[0].risks])
    np.testing.assert_allclose([[*own[:4], *own.risks.values()] for own in readings], expected, rtol=1e-9)
    assert [own.alarm for own in readings] == (batch["probability"] > model.threshold_).tolist()
    return monitor, readings


def with_values(cohort, variable, change):
    rows = cohort.measurements
    return replace(
        cohort, measurements=rows.assign(value=rows["value"].mask(rows["variable"] == variable, change))
    )


@pytest.mark.parametrize(
    "how",
    [
        Aggregation(),
        Aggregation(smoothing=3),
        Aggregation("scorecard"),
        Aggregation("mean"),
        Aggregation("pattern_best", "recency", smoothing=2),
    ],
    ids=lambda how: f"{how.rule}-{how.smoothing}",
)
def test_the_monitor_equals_the_batch_with_late_rows_and_a_short_memory(learned, how):
    model = learned.with_aggregation(how)
    monitor, _ = check_against_batch(
        model, stays(1, 2, 80), 1, [2, 12] if how.is_learned else (), 3, lateness=1
    )
    with pytest.raises(TirpError, match="too far back"):
        monitor.forecast(40)


@pytest.mark.parametrize("name", ["version1", "version1_learned", "version1_rule", "version1_xgboost"])
def test_format_1_models_equal_the_batch(name):
    model = load_model(DATA / f"{name}.tirp")
    cohort = (
        read_raw(DATA / "version1_raw.csv")
        if model.abstraction_
        else read_intervals(DATA / "version1_intervals.csv")
    )
    check_against_batch(model, cohort, cohort.ids[0], lateness=1, ignore_unknown=True)


def test_the_reading_has_the_cards_lines_and_points(learned):
    cohort, card = stays(1, 2), learned.scorecard_
    _, readings = check_against_batch(learned, cohort, 1, lateness=1)
    table = learned.card_lines(cohort.select([1]))
    holds = table.filter(like="line_").to_numpy(bool)
    assert holds.any()
    assert [own.lines for own in readings] == [
        tuple(line.text for line, held in zip(card.lines, row, strict=True) if held) for row in holds
    ]
    assert [own.points for own in readings] == (holds @ card.points + table["clock_points"]).tolist()


def test_memory_does_not_grow_with_the_record(learned):
    monitor, sizes = Monitor(learned), []
    for time, method, arguments in calls(stays(2, 1, 6_000), 0):
        getattr(monitor, method)(*arguments)
        if time >= 200 * (len(sizes) + 1):
            monitor.forecast(time + 1)
            sizes.append(len(pickle.dumps(monitor)))
    assert max(sizes[20:]) - min(sizes[10:]) < 3_000


def test_a_short_record_takes_rows_and_forecasts_in_any_order(learned):
    cohort, monitor = stays(1, 1, 200), Monitor(learned)
    rows = calls(cohort, 0)
    for _, method, arguments in (row for row in rows if row[1] != "measure"):
        getattr(monitor, method)(*arguments)
    monitor.forecast(200)
    for _, _, arguments in reversed([row for row in rows if row[1] == "measure"]):
        monitor.measure(*arguments)
    assert monitor.forecast(20).probability == learned.predict(cohort)["probability"][19]


def test_a_measurement_that_is_too_late_is_refused_and_a_late_end_still_ends(learned):
    monitor, ended = Monitor(learned, lateness=5), Monitor(learned)
    for own in (monitor, ended):
        own.start("Drip", 0)
        for time in range(60):
            own.measure("Pulse", time, 80)
    before = monitor.forecast(60)
    with pytest.raises(TirpError, match="The time 3 comes too late") as refusal:
        monitor.measure("Pulse", 3, 150)
    assert refusal.value.setting == "lateness"
    assert monitor.forecast(60) == before
    monitor.end("Drip", 4)
    ended.end("Drip", 54)
    reading = monitor.forecast(60)
    assert reading.probability == ended.forecast(60).probability != before.probability
    assert [str(notice) for notice in reading.notices] == [
        "The end of Drip at 4 came too late, and counts from 54."
    ]


def test_an_unknown_name_is_refused_with_the_near_one_unless_ignored(learned):
    monitor, ignoring = Monitor(learned), Monitor(learned, ignore_unknown=True)
    with pytest.raises(TirpError, match=r"no variable 'Lactat'\. Did you mean 'Lactate'"):
        monitor.measure("Lactat", 0, 4)
    with pytest.raises(TirpError, match=r"no symbol 'oxygen'\. Did you mean 'Oxygen'"):
        monitor.start("oxygen", 0)
    with pytest.raises(TirpError, match="never or hardly saw"):
        monitor.measure("Glucose", 0, 4)
    ignoring.measure("Lactat", 0, 4)
    ignoring.instant("oxygen", 1)
    assert ignoring.forecast(3) == Monitor(learned, 0).forecast(3)


def test_a_variable_that_training_left_out_is_not_unknown():
    cohort = with_values(stays(0, 30), "Age", lambda values: 50)
    variable = cohort.measurements["variable"].cat.add_categories("Troponin")
    cohort = replace(
        cohort,
        measurements=cohort.measurements.assign(variable=variable.mask(variable.index == 1, "Troponin")),
    )
    model = EventPredictor(horizon=5, top=3, aggregation="mean").fit(cohort)
    assert "Age" not in model.abstraction_.variables_
    monitor = Monitor(model)
    monitor.measure("Age", 0, 70)
    monitor.measure("Troponin", 1, 0.2)
    reading = monitor.forecast(2)
    assert reading.probability == Monitor(model, 0).forecast(2).probability
    assert "hardly saw the variable 'Troponin'" in str(*reading.notices)


def test_a_value_far_from_training_is_named_as_in_batch(learned):
    cohort = with_values(stays(1, 1), "Lactate", lambda values: 90 * values)
    _, readings = check_against_batch(learned, cohort, 0)
    (expected,) = learned.abstraction_.range_notices(cohort)
    assert readings[-1].notices == (expected,)
    assert str(expected).startswith("Lactate is about")


def test_a_labs_flag_is_no_unit(learned):
    flagged, bare = Monitor(learned), Monitor(learned)
    flagged.measure("Pulse", 0, "45 L")
    bare.measure("Pulse", 0, 45)
    assert flagged.forecast(1) == bare.forecast(1)


def test_a_word_among_numbers_is_named_once(learned):
    monitor = Monitor(learned)
    monitor.measure("Lactate", 0, "haemolysed")
    assert "'haemolysed' of Lactate" in str(*monitor.forecast(1).notices)
    assert not monitor.forecast(2).notices


def test_the_monitor_forecasts_past_the_last_measurement():
    model = EventPredictor(horizon=20, top=10).fit(studies.run_to_failure(0, 30))
    test = studies.run_to_failure(1, 1)
    monitor, _ = check_against_batch(model, test, 0, lateness=2)
    last = test.measurements.iloc[-1]
    monitor.measure(last["variable"], last["time"], last["value"])
    for tc in last["time"] + np.array([2, 3.5, 40]):
        for cohort in (test, model.prepare(test)):
            assert model.explain(cohort, 0, tc).probability == pytest.approx(
                monitor.forecast(tc).probability, rel=1e-12
            )


def test_an_end_without_a_start_is_refused(learned):
    with pytest.raises(TirpError, match="has not started"):
        Monitor(learned).end("Drip", 5)
