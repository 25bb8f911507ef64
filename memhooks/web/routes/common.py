"""What every route takes and gives."""

from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict

from memhooks.store.store import Store

Record = dict[str, Any]


async def _chosen_store(request: Request) -> Store:
    store: Store = request.state.store
    return store


TheStore = Annotated[Store, Depends(_chosen_store)]


class Body(BaseModel):
    """A misspelt field is an error, never something silently left out."""

    model_config = ConfigDict(extra="forbid")

    def given(self) -> Record:
        return self.model_dump(exclude_none=True)
