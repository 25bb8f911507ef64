"""What the links between pages add up to: relations, backlinks and clusters."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from memhooks.base.errors import NotFoundError
from memhooks.base.model import Note, timestamp
from memhooks.entities import clustering
from memhooks.store.entities import RECORDS, Entity, Names, Relation, listed, name_key, relation_of
from memhooks.store.index import note_queries, page_queries
from memhooks.store.page import links_in, topic_of
from memhooks.store.store import Store

# The metadata key under which a note lists entities that its words do not link to.
MENTIONS = "entities"
_ATTACHMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|canvas)$")


@dataclass(frozen=True, slots=True)
class Links:
    topic: str
    type: str
    aliases: tuple[str, ...]
    relations: list[Relation]
    backlinks: list[Note]
    linked_from: list[str]  # pages, counting the links in their prose
    missing: list[str]  # linked to from this page, with no page of their own
    unlinked: list[Note]  # they name the topic without linking to it
    cluster: list[str]

    def record(self) -> dict[str, Any]:
        plain = ("topic", "type", "aliases", "linked_from", "missing", "cluster")
        return {name: getattr(self, name) for name in plain} | {
            name: [item.record() for item in getattr(self, name)]
            for name in ("relations", "backlinks", "unlinked")
        }


def relations(
    store: Store, topic: str, history: bool = False, as_of: str | None = None
) -> list[Relation]:
    """Those from the topic and those to it."""
    return _Web(store, history, as_of).relations_of(topic)


def backlinks(store: Store, topic: str) -> list[Note]:
    """Current notes of other pages that point to the topic, relations aside."""
    return _Web(store).backlinks(topic)


def links(store: Store, topic: str, history: bool = False, as_of: str | None = None) -> Links:
    web = _Web(store, history, as_of)
    entity = web.entity(topic)
    name = entity.name
    return Links(
        name,
        entity.type,
        entity.aliases,
        relations=web.relations_of(name),
        backlinks=web.backlinks(name),
        linked_from=sorted({source for source, target in web.pairs if _same(target, name)}),
        missing=[target for source, target in web.dead_links() if source == name],
        unlinked=web.unlinked(entity),
        cluster=next(group for group in web.clusters(name) if name in group),
    )


def dead_links(store: Store) -> list[tuple[str, str]]:
    """Each topic with a name that it links to and that has no page."""
    return _Web(store).dead_links()


def clusters(store: Store) -> list[list[str]]:
    """Groups of topics that link mostly to each other, largest first."""
    return _Web(store).clusters()


def graph(store: Store, topic: str | None = None, depth: int = 1) -> dict[str, Any]:
    """Nodes and current edges: all, or those within `depth` steps of a topic."""
    web = _Web(store)
    centre = web.entity(topic).name if topic else None
    numbers = {name: number for number, group in enumerate(web.clusters(centre)) for name in group}
    shown = clustering.reachable(web.pairs, centre, depth) if centre else set(numbers)
    nodes = []
    for name in sorted(shown):
        entity = web.names.get(name)
        kind = entity.type if entity else ""
        nodes.append({"name": name, "type": kind, "cluster": numbers[name], "exists": bool(entity)})
    edges = [_edge(r.subject, r.target, r.type, r.note) for r in web.relations]
    typed = {(relation.subject, relation.target) for relation in web.relations}
    edges += [_edge(*pair, "", Note("")) for pair in sorted(web.pairs - typed)]
    return {"nodes": nodes, "edges": [e for e in edges if {e["source"], e["target"]} <= shown]}


def named_in(note: Note) -> list[str]:
    return [*links_in(note.text), *listed(note.metadata.get(MENTIONS))]


class _Web:
    """The store's links at one moment, with aliases resolved."""

    def __init__(self, store: Store, history: bool = False, as_of: str | None = None) -> None:
        self._store, self._index, self.names = store, store.index(), Names(store)
        self._history = history
        self._moment = timestamp(as_of, end_of_day=True) if as_of else None
        self._unwritten: dict[str, str] = {}
        self.relations: list[Relation] = []
        self._pointing: list[tuple[Note, set[str]]] = []
        self.pairs: set[tuple[str, str]] = set()
        in_notes = set[tuple[str, str]]()
        for note in note_queries.linking(self._index, MENTIONS):
            source, targets = self.names.resolve(note.topic), set(map(self._follow, named_in(note)))
            in_notes.update((source, target) for target in targets)
            if not self._counts(note):
                continue
            if relation := relation_of(note):
                target = self._follow(relation.target)
                self.relations.append(replace(relation, subject=source, target=target))
            else:
                self._pointing.append((note, targets))
            self._join(note.page, source, targets)
        for _, page, written in page_queries.links(self._index):
            source, target = self.names.resolve(topic_of(page)), self._follow(written)
            if (source, target) not in in_notes:
                self._join(page, source, [target])

    def entity(self, topic: str) -> Entity:
        """A topic is known if it has a page, or if something links to it."""
        if entity := self.names.get(topic):
            return entity
        if name := self._unwritten.get(name_key(topic)):
            return Entity(name)
        raise NotFoundError(f"no page or link goes by the name {topic!r}")

    def relations_of(self, topic: str) -> list[Relation]:
        name = self._follow(topic)
        outgoing = [relation for relation in self.relations if relation.subject == name]
        return outgoing + [r for r in self.relations if r.target == name != r.subject]

    def backlinks(self, topic: str) -> list[Note]:
        name = self._follow(topic)
        return [n for n, targets in self._pointing if name in targets and not _same(n.topic, name)]

    def unlinked(self, entity: Entity) -> list[Note]:
        spellings = [entity.name, *entity.aliases]
        linked = {note.id for note in self.backlinks(entity.name)}
        linked |= {relation.note.id for relation in self.relations_of(entity.name)}
        word = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)", re.I | re.A)
        found = {
            note.id: note
            for spelling in spellings
            for note in note_queries.containing(self._index, spelling)
            if note.id not in linked and not _same(note.topic, entity.name)
        }
        return [note for note in found.values() if self._counts(note) and word.search(note.text)]

    def dead_links(self) -> list[tuple[str, str]]:
        others = {name_key(page.topic) for page in page_queries.listed(self._index)}
        for scope in self._store.scopes:
            others |= {name_key(topic_of(p.name)) for p in scope.path("procedures").glob("*.md")}
        return sorted(
            (source, target)
            for source, target in self.pairs
            if not self.names.get(target) and name_key(target) not in others
        )

    def clusters(self, topic: str | None = None) -> list[list[str]]:
        """Of the whole store, or of all that can be reached from a topic."""
        if topic is None:
            return clustering.clusters(self.pairs)
        reached = clustering.reachable(self.pairs, topic)
        return clustering.clusters(pair for pair in self.pairs if pair[0] in reached) or [[topic]]

    def _counts(self, note: Note) -> bool:
        return self._history or note.holds(self._moment)

    def _follow(self, target: str) -> str:
        name = self.names.follow(target)
        return name if self.names.get(name) else self._unwritten.setdefault(name_key(name), name)

    def _join(self, page: str, source: str, targets: Iterable[str]) -> None:
        if not page.startswith(RECORDS):
            self.pairs |= {
                (source, t) for t in targets if t != source and not _ATTACHMENT.search(t)
            }


def _edge(source: str, target: str, type: str, note: Note) -> dict[str, Any]:
    window = {"id": note.id, "since": note.since, "until": note.until}
    return {"source": source, "target": target, "type": type, **window}


def _same(one: str, other: str) -> bool:
    return name_key(one) == name_key(other)
