"""Changes as server-sent events. Only the server has this route."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent

from memhooks.core import audit, tokens
from memhooks.web.limits import MAX_STREAMS

POLL_SECONDS = 0.2

router = APIRouter(tags=["events"])
_streams = Counter[str]()


async def _start(
    request: Request, last_event_id: Annotated[int | None, Header(ge=0)] = None
) -> AsyncIterator[int]:
    """Where the stream starts, settled before the client is told that it is connected."""
    user = request.state.actor.grant.user
    if _streams[user] >= MAX_STREAMS:
        raise HTTPException(429, f"a user can follow up to {MAX_STREAMS} streams at once")
    _streams[user] += 1
    try:
        yield audit.end(request.state.actor.store.home) if last_event_id is None else last_event_id
    finally:
        _streams[user] -= 1


@router.get("/events", response_class=EventSourceResponse)
async def follow_changes(
    request: Request, offset: Annotated[int, Depends(_start)]
) -> AsyncIterator[ServerSentEvent]:
    """Writes to your memory and your team's, from now or from after `Last-Event-ID`."""
    home, grant = request.state.actor.store.home, request.state.actor.grant
    while grant in tokens.grants(home) and not request.app.state.stopping():
        entries, reached = audit.read(home, grant, offset)
        for end, entry in entries:
            yield ServerSentEvent(id=str(end), event=entry["action"], data=entry)
        await asyncio.sleep(POLL_SECONDS if reached == offset else 0)
        offset = reached
