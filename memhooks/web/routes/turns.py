"""For a program that runs its own agent loop. Only the server has these routes."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from memhooks.api import Memory
from memhooks.web.routes.common import Body, TheStore

router = APIRouter(tags=["turns"])


class Prompt(Body):
    prompt: str


class Turn(Prompt):
    reply: str
    session: str = Field("", description="The same for all turns of one conversation")


class Context(BaseModel):
    context: str = Field(description="Text for the system prompt; empty if nothing is relevant")


@router.post("/context")
def recall_context(store: TheStore, body: Prompt) -> Context:
    """Before a turn: the core tier, and the memories that bear on the prompt."""
    return Context(context=Memory.of(store).context(body.prompt))


@router.post("/turns", status_code=204)
def capture_turn(store: TheStore, body: Turn) -> None:
    """After a turn: record it, and learn from what the user said."""
    Memory.of(store).capture(body.prompt, body.reply, body.session)
