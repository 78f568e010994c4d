import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import Request

from tests.browser.driver import ROOT
from tirp_app.runtime import server


def test_the_server_can_listen_and_set_blas_up_before_numpy_is_imported():
    code = "import sys, tirp_core.cli, streamlit.web.cli, app; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


def test_a_large_upload_does_not_pass_through_a_temporary_file(monkeypatch):
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    body = head + b"1" * 5_000_000 + b"\r\n--cut--\r\n"
    scope = {"type": "http", "headers": [(b"content-type", b"multipart/form-data; boundary=cut")]}

    async def receive():
        return {"type": "http.request", "body": body}

    async def is_on_disk():
        async with server.lifespan(None), Request(scope, receive).form() as form:
            # Only a file that was opened on disk has a descriptor for a name.
            return form["file"].file.name is not None

    monkeypatch.setattr(server, "_warm_up", lambda: None)
    # Playwright may hold this thread's event loop.
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(asyncio.run, is_on_disk()).result()
