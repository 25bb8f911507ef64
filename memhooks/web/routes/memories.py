"""Reading and writing memories."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from memhooks.api import Memory
from memhooks.base.model import KINDS, TIERS, Note, timestamp
from memhooks.recall.search import search
from memhooks.store.index import note_queries, page_queries
from memhooks.store.intake import one_of
from memhooks.store.store import SCOPES
from memhooks.web.routes.common import Body, Record, TheStore

router = APIRouter(tags=["memories"])

Limit = Annotated[int, Query(ge=1, le=1000)]


class StoredMemory(BaseModel):
    id: str
    text: str
    topic: str
    kind: str
    tier: str
    source: str
    author: str
    at: str
    scope: str
    since: str = ""
    until: str = ""
    replaced_by: str = ""
    files: list[str] = []
    cues: list[str] = []
    metadata: Record = {}
    current: bool = Field(description="False once it is superseded or has expired")
    score: float | None = None

    @classmethod
    def of(cls, note: Note) -> "StoredMemory":
        return cls(**note.record(), current=note.holds())


class MemoryFields(Body):
    text: str | None = None
    kind: str | None = Field(None, description=", ".join(KINDS))
    tier: str | None = Field(None, description=", ".join(TIERS))
    source: str | None = None
    since: str | None = Field(None, description="When it became true, in ISO 8601")
    until: str | None = Field(None, description="When it stops being true")
    files: list[str] | None = Field(None, description="Paths that it concerns")
    cues: list[str] | None = Field(None, description="Plain words for when it matters")
    metadata: Record | None = None


class NewMemory(MemoryFields):
    text: str
    topic: str | None = None
    author: Literal["user", "agent"] | None = Field(None, description="Who chose these words")
    scope: str | None = Field(None, description="project, user, or team to share it")
    replaces: str | None = Field(None, description="The id of a memory that this supersedes")


@router.post("/memories", status_code=201)
def remember(store: TheStore, body: NewMemory) -> StoredMemory:
    return StoredMemory.of(Memory.of(store).add(**body.given()))


@router.get("/memories")
def list_memories(
    store: TheStore,
    topic: str = "",
    kind: str = "",
    tier: str = "",
    scope: str = "",
    history: bool = False,
    limit: Limit = 50,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> list[StoredMemory]:
    """Newest first. `history` includes what is no longer true."""
    where = _filters(topic, kind, tier, scope)
    notes = [n for n in note_queries.matching(store.index(), **where) if history or n.holds()]
    notes.sort(key=lambda note: timestamp(note.at))
    return [StoredMemory.of(note) for note in notes[::-1][offset : offset + limit]]


@router.get("/search")
def search_memories(
    store: TheStore,
    query: str,
    topic: str = "",
    kind: str = "",
    tier: str = "",
    scope: str = "",
    history: bool = False,
    as_of: str | None = None,
    limit: Limit = 10,
) -> list[StoredMemory]:
    """Best first, by words and by meaning."""
    where = _filters(topic, kind, tier, scope)
    return [StoredMemory.of(note) for note in search(store, query, limit, history, as_of, where)]


@router.get("/memories/{id}")
def get_memory(store: TheStore, id: str) -> StoredMemory:
    return StoredMemory.of(store.get(id))


@router.patch("/memories/{id}")
def edit_memory(store: TheStore, id: str, body: MemoryFields) -> StoredMemory:
    """Set the fields that are given. Setting `tier` promotes or demotes."""
    return StoredMemory.of(Memory.of(store).update(id, **body.given()))


@router.post("/memories/{id}/expire")
def expire_memory(store: TheStore, id: str) -> StoredMemory:
    """It is no longer true. It stays in the history."""
    return StoredMemory.of(store.expire(store.get(id)))


@router.delete("/memories/{id}")
def forget_memory(store: TheStore, id: str) -> StoredMemory:
    return StoredMemory.of(Memory.of(store).forget(id))


@router.get("/topics")
def list_topics(store: TheStore) -> list[Record]:
    """Each topic with its number of memories. Session pages are left out."""
    rows = page_queries.topic_sizes(store.index()).items()
    return [{"topic": topic, "memories": count} for topic, count in rows]


def _filters(topic: str, kind: str, tier: str, scope: str) -> dict[str, str]:
    where = {
        "topic": topic,
        "kind": kind and one_of("kind", kind, tuple(KINDS)),
        "tier": tier and one_of("tier", tier, TIERS),
        "scope": scope and one_of("scope", scope, SCOPES),
    }
    return {name: value for name, value in where.items() if value}
