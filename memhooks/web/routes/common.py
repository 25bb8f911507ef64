"""What every route takes and gives."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict

from memhooks.store.store import Store

Record = dict[str, Any]


async def _chosen_store(request: Request) -> AsyncIterator[Store]:
    """A user's requests queue here, in order, and not in the threads that all users share."""
    store: Store = request.state.store
    async with request.app.state.queues[store.home]:
        yield store


TheStore = Annotated[Store, Depends(_chosen_store, scope="function")]


class Body(BaseModel):
    """A misspelt field is an error, never something silently left out."""

    model_config = ConfigDict(extra="forbid")

    def given(self) -> Record:
        return self.model_dump(exclude_none=True)
