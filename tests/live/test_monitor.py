import numpy as np
import pytest

from tests import studies
from tirp_core import Aggregation, EventPredictor, Monitor, TirpError


@pytest.fixture(scope="module")
def learned():
    return EventPredictor(horizon=5, top=20).fit(studies.warned(0))


@pytest.fixture(scope="module")
def test():
    return studies.warned(1, 6)


@pytest.fixture(
    params=[Aggregation(), Aggregation(smoothing=3), Aggregation("pattern_best", "recency", smoothing=2)],
    scope="module",
)
def model(request, learned):
    return learned.with_aggregation(request.param)


def test_the_monitor_equals_the_batch(model, test):
    forecast = model.predict(test)
    for entity in test.ids:
        monitor, own = Monitor(model), test.select([entity]).intervals
        tieps = [(row.start, 0, row.symbol) for row in own.itertuples()]
        tieps = sorted(tieps + [(row.end, 1, row.symbol) for row in own.itertuples()])
        for row in forecast[forecast["SeriesID"] == entity].itertuples():
            while tieps and tieps[0][0] < row.tc:
                time, is_end, symbol = tieps.pop(0)
                (monitor.end if is_end else monitor.start)(symbol, time)
            reading = monitor.forecast(row.tc)
            assert reading[:2] == pytest.approx((row.probability, row.time_to_event), rel=1e-9, nan_ok=True)
            assert reading.alarm == (row.probability > model.threshold_)


def test_the_monitor_abstracts_measurements_and_forecasts_past_the_last_one():
    model = EventPredictor(horizon=20, top=10).fit(studies.run_to_failure(0, 30))
    test = studies.run_to_failure(1, 1)
    monitor, readings = Monitor(model), []
    for row in test.measurements.itertuples():
        monitor.measure(row.variable, row.time, row.value)
        readings.append(monitor.forecast(row.time + 1).probability)
    np.testing.assert_allclose(readings[:-1], model.predict(test)["probability"])
    for later in (2, 3.5, 40):
        for cohort in (test, model.prepare(test)):
            assert (
                model.explain(cohort, 0, row.time + later).probability
                == monitor.forecast(row.time + later).probability
            )


def test_an_end_without_a_start_is_refused(learned):
    with pytest.raises(TirpError, match="has not started"):
        Monitor(learned).end(1, 5)
