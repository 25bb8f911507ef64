"""The review queue, the graph, and what was injected."""

from typing import Annotated

from fastapi import APIRouter, Query

from memhooks.base.model import KINDS, TIERS
from memhooks.core import review
from memhooks.core.actor import Actor
from memhooks.entities import graph
from memhooks.procedures import book
from memhooks.recall import why
from memhooks.store.index import page_queries
from memhooks.store.proposals import pending
from memhooks.web.routes.common import Body, Record, TheStore

router = APIRouter(tags=["insight"])


class Wording(Body):
    text: str | None = None


@router.get("/overview")
def get_overview(store: TheStore) -> Record:
    """The project's name, its counts, and the kinds and tiers that a memory can have."""
    return {
        "project": store.project.name,
        "memories": sum(page_queries.scope_sizes(store.index()).values()),
        "review": len(pending(store)),
        "procedures": len(book.load(store)),
        "kinds": list(KINDS),
        "tiers": TIERS,
    }


@router.get("/review")
def list_proposals(store: TheStore) -> list[Record]:
    return [proposal.record() for proposal in pending(store)]


@router.post("/review/{id}/accept")
def accept_proposal(store: TheStore, id: str, body: Wording | None = None) -> Record:
    """Do what was proposed, in your wording if you give one."""
    return {"done": review.accept(Actor(store), id, body.text if body else None)}


@router.post("/review/{id}/reject")
def reject_proposal(store: TheStore, id: str) -> Record:
    return review.reject(Actor(store), id).record()


@router.get("/graph")
def get_graph(
    store: TheStore, topic: str | None = None, depth: Annotated[int, Query(ge=1, le=5)] = 1
) -> Record:
    """All nodes and current edges, or those within `depth` steps of a topic."""
    return graph.graph(store, topic, depth)


@router.get("/links")
def get_links(store: TheStore, topic: str, history: bool = False) -> Record:
    """A topic's aliases, relations and backlinks."""
    return graph.links(store, topic, history).record()


@router.get("/why")
def list_injections(
    store: TheStore, limit: Annotated[int, Query(ge=1, le=200)] = 50
) -> list[Record]:
    """What was injected lately, on what evidence and at what cost, newest first."""
    return why.recent(store, limit)
