"""`memhooks serve`: REST and MCP over HTTP, for whoever holds a token."""

import math
from contextvars import ContextVar

import uvicorn
from fastapi import FastAPI, Security
from fastapi.security import HTTPBearer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from memhooks.base.home import Home
from memhooks.core import tokens
from memhooks.core.actor import Actor
from memhooks.core.tenants import holder_of
from memhooks.mcp.server import build
from memhooks.web.app import make_app, refusal, server_for
from memhooks.web.limits import MAX_BODY, REQUESTS_A_MINUTE, RateLimit
from memhooks.web.routes import agent_loop, events

_actor = ContextVar[Actor]("actor")


class TokenGuard:
    """Stands before everything, so no route can be added that forgets to ask for a token."""

    def __init__(self, app: ASGIApp, home: Home, rate: int) -> None:
        self.app, self.home, self.limit = app, home, RateLimit(rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._admit(scope) if scope["type"] == "http" else self.app
        await answer(scope, receive, send)

    def _admit(self, scope: Scope) -> ASGIApp:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        grant = tokens.grant_for(self.home, token.strip()) if scheme.lower() == "bearer" else None
        if grant is None:
            detail = "send a valid token as `Authorization: Bearer TOKEN`"
            return refusal(401, detail, {"WWW-Authenticate": "Bearer"})
        if wait := self.limit.wait(grant.user):
            detail = f"a user can make {self.limit.a_minute:,} requests a minute"
            return refusal(429, detail, {"Retry-After": str(math.ceil(wait))})
        actor = holder_of(self.home, grant, f"{scope['method']} {scope['path'][:100]}")
        scope["state"] = {"actor": actor}
        _actor.set(actor)
        return self.app


def server_app(home: Home, rate: int = REQUESTS_A_MINUTE) -> FastAPI:
    # Stateless, so that nothing outlives a request and passes from one token to another.
    # A page that rebinds a name to this address has no token, so any Host will do.
    mcp = build(lambda: _actor.get().as_agent()).streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_BODY,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app = make_app(
        summary="Memory for agents. Each token is one user, who sees only their own memory.",
        dependencies=[Security(HTTPBearer())],  # puts the token in the OpenAPI document
        lifespan=mcp.router.lifespan_context,
    )
    for routes in (agent_loop, events):
        app.include_router(routes.router, prefix="/v1")
    app.router.routes.extend(mcp.routes)
    app.add_middleware(TokenGuard, home, rate)
    return app


def make_server(home: Home, rate: int = REQUESTS_A_MINUTE) -> uvicorn.Server:
    app = server_app(home, rate)
    server = server_for(app)
    app.state.stopping = lambda: server.should_exit  # event streams end rather than delay the exit
    return server
