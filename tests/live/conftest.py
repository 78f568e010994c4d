import pytest

from tests.live.feeds import stays
from tirp_core import Abstraction, EventPredictor


@pytest.fixture(scope="session")
def learned():
    abstraction = Abstraction(smoothing=3, hysteresis=0.3, stale_after={"Pulse": 6})
    return EventPredictor(horizon=5, top=20, max_gap=4, abstraction=abstraction).fit(stays(0, 60))
