"""All that memory holds on one topic."""

from dataclasses import dataclass
from typing import Any

from memhooks.base.errors import NotFoundError
from memhooks.base.model import Note
from memhooks.entities import graph
from memhooks.language.terms import terms
from memhooks.recall.search import search
from memhooks.store.entities import Entity, Names, Relation, listed, relation_of
from memhooks.store.index import note_queries
from memhooks.store.store import Store
from memhooks.views.loops import Loop, loop_of, loops

MAX_MENTIONS = 15


@dataclass(frozen=True, slots=True)
class Brief:
    entity: Entity
    current: list[Note]
    relations: list[Relation]
    timeline: list[Note]  # oldest first
    mentions: list[Note]  # on other pages
    open_threads: list[Loop]

    def record(self) -> dict[str, Any]:
        parts = ("current", "relations", "timeline", "mentions", "open_threads")
        about = {
            "topic": self.entity.name,
            "type": self.entity.type,
            "aliases": self.entity.aliases,
        }
        return about | {name: [item.record() for item in getattr(self, name)] for name in parts}


def brief(store: Store, topic: str) -> Brief:
    """A topic with no page of its own is briefed from what mentions it."""
    known = Names(store).get(topic)
    entity = known or Entity(" ".join(topic.split()))
    own = note_queries.on_topic(store.index(), entity.name)
    relations = graph.relations(store, entity.name)
    shown = {note.id for note in own} | {relation.note.id for relation in relations}
    elsewhere = {note.id: note for note in _mentions(store, entity) if note.id not in shown}
    nearby = [*own, *(relation.note for relation in relations), *elsewhere.values()]
    nearby += store.index().notes(kind="todo")
    threads = [
        loop
        for loop in loops(store, {note.id: note for note in nearby}.values())
        if loop.id in shown
        or loop.id in elsewhere
        or _is_about(f"{loop.text} {loop.source}", entity)
    ]
    if not (known or own or relations or elsewhere or threads):
        raise NotFoundError(f"memory holds nothing on {topic!r}")
    merged = {id for note in own for id in listed(note.metadata.get("merged"))}
    past = [n for n in own if n.timeline or n.kind == "episode" or not n.holds()]
    on_top = [n for n in own if not n.timeline and n.kind != "episode" and n.holds()]
    return Brief(
        entity,
        current=[note for note in on_top if not relation_of(note) and not loop_of(note)],
        relations=relations,
        timeline=sorted((n for n in past if n.id not in merged), key=lambda n: n.since or n.at),
        mentions=[note for note in elsewhere.values() if not loop_of(note)][:MAX_MENTIONS],
        open_threads=threads,
    )


def _mentions(store: Store, entity: Entity) -> list[Note]:
    found = [
        note
        for name in (entity.name, *entity.aliases[:5])
        for note in search(store, name, limit=100)
        if _is_about(note.text, entity)
    ]
    # A turn that was found says all that its line on the session's page does.
    turns = {(note.source, note.at) for note in found if not note.page}
    found = [
        n for n in found if not n.page.startswith("sessions/") or (n.source, n.at) not in turns
    ]
    return graph.backlinks(store, entity.name) + found


def _is_about(text: str, entity: Entity) -> bool:
    said = set(terms(text))
    return any(
        name and name <= said for name in ({*terms(n)} for n in (entity.name, *entity.aliases))
    )
