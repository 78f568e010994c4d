import pytest

from tests import naive
from tirp_core import EventPredictor


@pytest.fixture(scope="session")
def train():
    return naive.random_cohort(0, entities=120, intervals=9, span=20)


@pytest.fixture(scope="session")
def test():
    return naive.random_cohort(1, entities=6, intervals=9, span=20)


@pytest.fixture(scope="session")
def patterns(train):
    return naive.predicting_patterns(train.take(range(5)), 60)


@pytest.fixture(scope="session")
def learned(train, patterns):
    return EventPredictor(patterns, horizon=5, top=20).fit(train)
