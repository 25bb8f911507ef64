"""The local page: on loopback, under an address that only this launch knows."""

import mimetypes
import secrets
import threading
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.base import RequestResponseEndpoint
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memhooks.core.actor import Actor
from memhooks.core.following import noting_writes
from memhooks.web.app import address, listen, make_app, refusal, run, server_for
from memhooks.web.routes import page as page_routes

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Windows takes these from its registry, where programs change them, and a browser then refuses.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
OLD_LINK = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>memhooks</title>
<h1>This link no longer works</h1>
<p>Each launch of the page has a new address. Open the one that <code>memhooks ui</code> printed.
"""


class LocalPage:
    """The page and its routes, behind the launch's token as the first part of every path."""

    def __init__(self, actor: Actor, port: int) -> None:
        self.actor = actor
        self.hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.token = secrets.token_urlsafe(24)
        # A browser is started with its address on the command line, which other users of
        # the machine can read. So it gets this ticket, which is good for one visit.
        self.ticket = secrets.token_urlsafe(24)
        app = make_app(openapi_url=None)
        app.include_router(page_routes.router, prefix="/v1")
        app.middleware("http")(_as_one_change)
        for suffix, kind in MEDIA_TYPES.items():
            mimetypes.add_type(kind, suffix)
        app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
        self.app: ASGIApp = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._admit(scope) if scope["type"] == "http" else self.app
        await answer(scope, receive, send_with_headers)

    def _admit(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self.hosts or headers.get("origin") not in (None, f"http://{host}"):
            return refusal(403, "this page answers only to its own address")
        given, slash, _ = scope["path"].removeprefix("/").partition("/")
        if self.ticket and secrets.compare_digest(given.encode(), self.ticket.encode()):
            self.ticket = ""
            return RedirectResponse(f"/{self.token}/")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            if "text/html" in headers.get("accept", ""):
                return HTMLResponse(OLD_LINK, 401)
            return refusal(401, "open the address that `memhooks ui` printed")
        if not slash:
            return RedirectResponse(f"/{self.token}/")
        scope["root_path"] = f"/{self.token}"
        scope["state"] = {"actor": self.actor.for_request()}
        return self.app


async def _as_one_change(request: Request, call_next: RequestResponseEndpoint) -> Response:
    """The answer to a request that wrote something names the change, so that it can be undone."""
    if request.method == "GET":
        return await call_next(request)
    actor: Actor = request.state.actor
    with actor.changing() as change, noting_writes() as written:
        response = await call_next(request)
    if written:
        response.headers["Memhooks-Change"] = change.id
    return response


def open_page(
    actor: Actor,
    view: str = "card",
    branch: str | None = None,
    *,
    port: int = 0,
    browser: bool = True,
) -> None:
    """Print the page's address, show it in the browser, and serve it until Ctrl-C."""
    listener = listen("127.0.0.1", port)
    page = LocalPage(actor, listener.getsockname()[1])
    place = f"#{view}?{urlencode({'branch': branch})}" if branch else f"#{view}"
    print(f"{address(listener)}/{page.token}/{place}\nPress Ctrl-C to stop.", flush=True)
    if browser:
        # With some browsers `open` returns only when they quit.
        link = f"{address(listener)}/{page.ticket}{place}"
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    run(server_for(page), listener)
