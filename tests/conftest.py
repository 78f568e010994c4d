import os
from pathlib import Path

import pytest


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
