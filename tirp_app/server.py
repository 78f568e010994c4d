"""What the server does outside any page: the visitor's cookie, warming up and clearing up."""

import asyncio
import gc
import importlib
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from streamlit import runtime

from tirp_app import visitors

SHELL = Path(__file__).with_name("shell.py")
SWEEP_SECONDS = 60

importing = threading.Lock()
"""Held during the first imports: two threads that import one large package can see it half made."""


class VisitorCookie(BaseHTTPMiddleware):
    """Gives each browser an unguessable token that scripts cannot read and no URL holds."""

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await call_next(request)
        if "text/html" in request.headers.get("accept", "") and not request.cookies.get(visitors.COOKIE):
            # With "strict", a link from another site would arrive without the cookie and replace it.
            response.set_cookie(
                visitors.COOKIE,
                visitors.new_token(),
                httponly=True,
                samesite="lax",
                secure=request.url.scheme == "https",
            )
        return response


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    threading.Thread(target=_warm_up, daemon=True).start()
    sweeper = asyncio.create_task(_sweep())
    yield
    sweeper.cancel()


def _warm_up() -> None:
    with importing:
        demo = importlib.import_module("tirp_app.demo")
    demo.warm_up()


async def _sweep() -> None:
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        visitors.free_abandoned(runtime.get_instance().is_active_session, time.monotonic())
        gc.collect()
