"""What the server does outside any page: the visitor's cookie, warming up and clearing up."""

import asyncio
import gc
import importlib
import os
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tirp_app.runtime import internals, visitors
from tirp_core import limits

SHELL = Path(__file__).parents[1] / "shell.py"
SWEEP_SECONDS = 60
DEMO_FIRST_SECONDS = 3
"""Whoever is waiting for the demo has the processor for this long before the lesson is prepared."""
CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
"""The browser itself refuses to fetch anything from another host, whatever a page should come to hold."""

importing = threading.Lock()
"""Held during the first imports: two threads that import one large package can see it half made."""


class PrivatePages:
    """Middleware that gives each page the content policy, and each browser its token.

    The token is unguessable, scripts cannot read it and no URL holds it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await self.app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = CONTENT_POLICY
                if not Request(scope).cookies.get(visitors.COOKIE):
                    # With Strict, a link from another site would arrive without the cookie and replace it.
                    flags = "Path=/; HttpOnly; SameSite=Lax"
                    if scope["scheme"] == "https":
                        flags += "; Secure"
                    headers.append("Set-Cookie", f"{visitors.COOKIE}={visitors.new_token()}; {flags}")
            await send(message)

        return await self.app(scope, receive, with_headers)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    # By default an upload of over 1 MB passes through a temporary file.
    MultiPartParser.spool_max_size = limits.FILE_BYTES
    threading.Thread(target=_warm_up, daemon=True).start()
    sweeper = asyncio.create_task(_sweep())
    yield
    sweeper.cancel()


def _warm_up() -> None:
    # Collecting as often as Python does would slow the imports.
    gc.set_threshold(50_000)
    # After each small product BLAS's spare threads spin, on the core that the browser needs. NumPy and SciPy
    # read this when they are first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with importing:
        demo = importlib.import_module("tirp_app.state.demo")
    demo.warm_up().wait()
    time.sleep(DEMO_FIRST_SECONDS)
    with importing:
        lesson = importlib.import_module("tirp_core.views.lesson.example")
    lesson.timeline()


async def _sweep() -> None:
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        visitors.free_abandoned(internals.is_connected, time.monotonic())
        gc.collect()
