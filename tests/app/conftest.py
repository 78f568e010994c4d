import pytest

from tirp_app.state import demo


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    """Keeps the demo's model out of the developer's cache folder."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "user_cache_path", lambda *_, **__: folder)
        yield
