import pytest

from tirp_app.state import demo


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(pytestconfig):
    """The demo's model is kept with pytest's cache, where all workers and the browser tests find it."""
    folder = pytestconfig.cache.mkdir("demo") / "tirp-explorer"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "user_cache_path", lambda *_, **__: folder)
        yield
