"""A real server on loopback, driven in Chromium. No page may ask any other host for anything."""

import shutil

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
def cached_demo(pytestconfig):
    """The environment in which a server finds the demo's model where an earlier one left it."""
    return {"XDG_CACHE_HOME": str(pytestconfig.cache.mkdir("demo"))}


@pytest.fixture(scope="session")
def server(browser, cached_demo, tmp_path_factory):
    """The app's URL. It runs in an empty folder."""
    with serve(tmp_path_factory.mktemp("server"), **cached_demo) as url:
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


@pytest.fixture(scope="session")
def project(browser, server, tmp_path_factory):
    """A small study, with 20 events among 60 test entities: uploaded, trained on and saved, once."""
    folder = tmp_path_factory.mktemp("study")
    files = {"sti_train": intervals(90), "sti_test": intervals(60, seed=1), "patterns": PATTERNS}
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    tab = Tab(browser, server)
    tab.upload_sample(folder)
    tab.train(horizon=5)
    saved = shutil.copy(tab.download("Save the project", tab.sidebar), folder)
    tab.page.context.close()
    assert tab.foreign_requests == []
    return saved


@pytest.fixture
def trained_tab(tab, project):
    """A visitor who has opened that project."""
    tab.visit("data")
    tab.upload("Training data", project)
    tab.see("From sti_test.csv")
    tab.idle()
    return tab
