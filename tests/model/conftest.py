import pytest

from tests import naive, studies
from tirp_core import EventPredictor


@pytest.fixture(scope="session")
def train():
    return studies.warned(0)


@pytest.fixture(scope="session")
def test():
    return studies.warned(1, 6)


@pytest.fixture(scope="session")
def patterns(train):
    return naive.predicting_patterns(train.take(range(5)), 60)


@pytest.fixture(scope="session")
def learned(train, patterns):
    return EventPredictor(patterns, horizon=5, top=20).fit(train)
