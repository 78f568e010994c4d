import os
from pathlib import Path

import pytest

# Each of these starts a browser, the app or another interpreter, or trains many models.
_SLOW = (
    "tests/browser/",
    "tests/app/",
    "tests/test_docs.py",
    "tests/test_notebooks.py",
    "tests/test_limits.py",
    "tests/baselines/test_sequences.py",
    "tests/model/test_known_truth.py",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(_SLOW) or "real_data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("TIRP_REAL_DATA")
    if not folder:
        pytest.skip("set TIRP_REAL_DATA to the folder of real data sets")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With TIRP_NO_SKIPS set, a test that lacks its data, its browser or PyTorch fails."""
    report = yield
    if report.skipped and os.environ.get("TIRP_NO_SKIPS"):
        report.outcome = "failed"
    return report
