"""A real server on loopback, driven in Chromium. No page may ask any other host for anything."""

import pytest

from tests.browser.driver import Tab, chromium, find_chromium, serve
from tests.small_study import PATTERNS, intervals


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("playwright", reason="browser tests need Playwright")
    if not find_chromium():
        pytest.skip("browser tests need Chromium or Chrome on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The app's URL. It runs in an empty folder, with a cache folder of its own."""
    with serve(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture
def new_visitor(browser, server):
    """Makes a `Tab` in a browser profile of its own. Options are those of Playwright's `new_context`."""
    tabs = []

    def make(url=server, **options):
        tabs.append(Tab(browser, url, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.page.context.close()
    assert [url for tab in tabs for url in tab.foreign_requests] == []


@pytest.fixture
def tab(new_visitor):
    return new_visitor()


@pytest.fixture
def trained_tab(tab, tmp_path):
    """A visitor who has uploaded a small study, with 20 events among 60 test entities, and trained on it."""
    files = {"sti_train": intervals(90), "sti_test": intervals(60, seed=1), "patterns": PATTERNS}
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    tab.upload_sample(tmp_path)
    tab.train(horizon=5)
    return tab
