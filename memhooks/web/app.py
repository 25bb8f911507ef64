"""What the page and the server have in common: the routes, their errors and the listener."""

import asyncio
import os
import socket
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp

from memhooks.base.errors import ForbiddenError, MemhooksError, NotFoundError, OffError, StaleError
from memhooks.base.files import BusyError
from memhooks.web.limits import MAX_AT_ONCE, MAX_BODY
from memhooks.web.routes import cards, insight, memories, procedures

STATUSES = {NotFoundError: 404, ForbiddenError: 403, OffError: 403, BusyError: 503}


def make_app(**options: Any) -> FastAPI:
    app = FastAPI(
        title="memhooks",
        version=version("memhooks"),
        docs_url=None,  # both viewers load scripts from the internet
        redoc_url=None,
        max_body_size=MAX_BODY,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            MemhooksError: _refused,
            StaleError: _stale,
            OSError: _failed,
            RequestValidationError: _malformed,
        },
        **options,
    )
    app.state.queues = defaultdict(lambda: asyncio.Semaphore(MAX_AT_ONCE))
    for routes in (memories, cards, procedures, insight):
        app.include_router(routes.router, prefix="/v1")
    return app


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise MemhooksError(f"cannot listen on {host} port {port}: {cause}") from None
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    # No access log: addresses hold queries and the page's token.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=3
    )
    return uvicorn.Server(config)


def run(server: uvicorn.Server, listener: socket.socket) -> None:
    with listener, suppress(KeyboardInterrupt):
        server.run([listener])


async def _refused(request: Request, error: MemhooksError) -> JSONResponse:
    status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 400)
    return refusal(status, str(error))


async def _stale(request: Request, error: StaleError) -> JSONResponse:
    return JSONResponse({"detail": str(error), "present": error.present}, 409)


async def _failed(request: Request, error: OSError) -> JSONResponse:
    return refusal(500, f"the store cannot be used: {error.strerror}")


async def _malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    """Says what is wrong without repeating the input, which may hold a secret."""
    if isinstance(error.body, bytes):
        return refusal(415, "send JSON, with `Content-Type: application/json`")
    faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
    return refusal(422, "; ".join(faults))
