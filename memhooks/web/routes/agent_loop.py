"""For a program that runs its own agent loop. Only the server has these routes."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from memhooks.core import agent_loop
from memhooks.web.routes.common import Body, Caller

router = APIRouter(tags=["turns"])


class Prompt(Body):
    prompt: str


class Exchange(Prompt):
    reply: str
    session: str = Field("", description="The same for all turns of one conversation")


class Context(BaseModel):
    context: str = Field(description="Text for the system prompt; empty if nothing is relevant")


@router.post("/context")
def recall_context(actor: Caller, body: Prompt) -> Context:
    """Before a turn: the core tier, and the memories that bear on the prompt."""
    return Context(context=agent_loop.context(actor, body.prompt))


@router.post("/turns", status_code=204)
def capture_turn(actor: Caller, body: Exchange) -> None:
    """After a turn: record it, and learn from what the user said."""
    agent_loop.capture(actor, body.prompt, body.reply, body.session)
