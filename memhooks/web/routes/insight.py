"""The review queue, the graph, and what was injected."""

from typing import Annotated

from fastapi import APIRouter, Query

from memhooks.base.model import KINDS, TIERS
from memhooks.core import entities, procedures, reading, review
from memhooks.web.routes.common import Body, Caller, Record

router = APIRouter(tags=["insight"])


class Wording(Body):
    text: str | None = None


@router.get("/overview")
def get_overview(actor: Caller) -> Record:
    """The project's name, its counts, and the kinds and tiers that a memory can have."""
    return {
        "project": actor.store.project.name,
        "memories": reading.count(actor),
        "review": len(review.pending(actor)),
        "procedures": len(procedures.in_force(actor)),
        "kinds": list(KINDS),
        "tiers": TIERS,
    }


@router.get("/review")
def list_proposals(actor: Caller) -> list[Record]:
    return [proposal.record() for proposal in review.pending(actor)]


@router.post("/review/{id}/accept")
def accept_proposal(actor: Caller, id: str, body: Wording | None = None) -> Record:
    """Do what was proposed, in your wording if you give one."""
    return {"done": review.accept(actor, id, body.text if body else None)}


@router.post("/review/{id}/reject")
def reject_proposal(actor: Caller, id: str) -> Record:
    return review.reject(actor, id).record()


@router.get("/graph")
def get_graph(
    actor: Caller, topic: str | None = None, depth: Annotated[int, Query(ge=1, le=5)] = 1
) -> Record:
    """All nodes and current edges, or those within `depth` steps of a topic."""
    return entities.graph(actor, topic, depth)


@router.get("/links")
def get_links(actor: Caller, topic: str, history: bool = False) -> Record:
    """A topic's aliases, relations and backlinks."""
    return entities.links(actor, topic, history).record()


@router.get("/why")
def list_injections(actor: Caller, limit: Annotated[int, Query(ge=1, le=200)] = 50) -> list[Record]:
    """What was injected lately, on what evidence and at what cost, newest first."""
    return reading.why(actor, limit)
