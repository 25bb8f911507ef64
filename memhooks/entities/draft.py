"""Planned changes to entity pages, checked against what the pages say before any is written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.model import GENERAL, Note, ended_by, iso, new_id, timestamp
from memhooks.entities.graph import MENTIONS, named_in
from memhooks.language.phrasing import Statement
from memhooks.store import conflicts
from memhooks.store.entities import (
    Entity,
    Names,
    Relation,
    clean_name,
    describe,
    name_key,
    relation_note,
    relation_of,
)
from memhooks.store.index import note_queries
from memhooks.store.intake import admitted
from memhooks.store.proposals import propose
from memhooks.store.store import Store

# A subject has one of each of these relations at a time, and a company one holder of each post.
ONE_AT_A_TIME = ("works at", "works for", "reports to", "lives in", "based in", "married to")
_SINGLE_POST = re.compile(r"(?i)C[ETFO]O|president|대표(?:이사)?|社長|首席\w+官")
# The metadata key that leads from an extracted relation to the sentence that stated it.
SAID_IN = "said_in"
MAX_FLAGS = 3  # for one new statement
_RELATION_KEYS = ("subject", "type", "target", "detail", "since", "until")


class Contradiction(NamedTuple):
    older: Note
    newer: Note
    replaced: bool = False  # otherwise both stand until `review` settles it

    def record(self) -> dict[str, Any]:
        review = "" if self.replaced else conflicts.proposal(self.older, self.newer).id
        notes = {"older": self.older.record(), "newer": self.newer.record()}
        return {**notes, "replaced": self.replaced, "review": review}


class Draft:
    """Changes to the entity pages of one scope, each made in view of those before it."""

    def __init__(self, store: Store, scope: str) -> None:
        self.store, self.scope, self.names = store, scope, Names(store)
        self.added: dict[str, Note] = {}
        self.changed: dict[str, tuple[Note, dict[str, Any]]] = {}
        self._opposed: list[Contradiction] = []
        self._flagged = defaultdict[str, set[str]](set)
        self._index = store.index()
        self._described: dict[str, Entity] = {}
        self._notes: dict[str, Note] = {}
        self._pages: dict[str, list[Note]] = {}
        self._relations: dict[str, list[Relation]] = {}

    @property
    def conflicts(self) -> list[Contradiction]:
        """The conflicts found so far, without those that a later change settled."""
        return [c for c in self._opposed if c.replaced or (c.older.holds() and c.newer.holds())]

    def on_page(self, topic: str) -> list[Note]:
        """The notes on the topic's pages, including ended ones."""
        if (key := name_key(topic)) not in self._pages:
            self._pages[key] = [
                self._notes.setdefault(note.id, note)
                for place in self.names.pages(topic)
                for note in self._index.notes(scope=place[0], page=place[1])
            ]
        return self._pages[key]

    def pointing_to(self, topic: str) -> list[Note]:
        return self._pointing[name_key(topic)]

    def describe(self, entity: Entity) -> Entity:
        known = self.names.learn(entity)
        self._described[known.name] = known._replace(type=entity.type, aliases=entity.aliases)
        return known

    def add(self, note: Note) -> Note:
        page = note.page or self.names.page(note.topic, self.scope)
        note = admitted(
            replace(note, id=new_id(note.text), at=note.at or iso(), scope=self.scope, page=page)
        )
        self.added[note.id] = note
        self.on_page(note.topic).append(note)
        for name in named_in(note):
            self.pointing_to(self.names.follow(name)).append(note)
        return note

    def change(self, note: Note, fields: Mapping[str, Any]) -> None:
        fields = {name: value for name, value in fields.items() if getattr(note, name) != value}
        for name, value in fields.items():
            setattr(note, name, value)
        if fields and note.id not in self.added:
            self.changed.setdefault(note.id, (note, {}))[1].update(fields)

    def oppose(self, older: Note, newer: Note, *, replaces: bool = False) -> None:
        """Record a conflict. A core memory, or one of another scope, is never replaced unasked."""
        # A sentence and its relation are settled together, so one flag serves for both.
        old, new = (str(note.metadata.get(SAID_IN, note.id)) for note in (older, newer))
        if old == new or old in self._flagged[new] or len(self._flagged[new]) == MAX_FLAGS:
            return
        self._flagged[new].add(old)
        replaces = replaces and older.tier != "core" and older.scope == self.scope
        if replaces:
            for change in [(older, ended_by(newer)), *self.consequences(older, newer)]:
                self.change(*change)
        self._opposed.append(Contradiction(older, newer, replaces))

    def sentence_of(self, note: Note) -> Note | None:
        """The sentence that a relation was extracted from, if it is still current."""
        relation, wanted = relation_of(note), note.metadata.get(SAID_IN)
        near = self._near([note.topic, relation.target]) if relation and wanted else []
        return next((n for n in near if n.id == wanted and n.holds() and not n.timeline), None)

    def consequences(self, older: Note, newer: Note) -> list[tuple[Note, dict[str, Any]]]:
        """Changes that end a sentence and its relations together, unless `newer` repeats one."""
        if sentence := self.sentence_of(older):
            return [(sentence, ended_by(newer))]
        changes = []
        for note in self._near([older.topic]):
            relation = note.metadata.get(SAID_IN) == older.id and relation_of(note)
            if relation and note.holds():
                kept = {"metadata": note.metadata | {SAID_IN: newer.id}}
                changes.append((note, kept if _affirms(newer, relation) else ended_by(newer)))
        return changes

    def annotate(
        self, about: Note, type: str, aliases: Sequence[str], relations: Sequence[Mapping[str, Any]]
    ) -> list[Relation]:
        others = tuple(clean_name(alias, "an alias") for alias in _list(aliases, "aliases"))
        if type or others:
            if about.topic.casefold() == GENERAL:
                raise MemhooksError("a type or an alias needs a topic: the name of what it is for")
            kind = clean_name(type, "a type").lower() if type else ""
            self.describe(Entity(about.topic, kind, others))
        return [self.relate(self._stated(given, about)) for given in _list(relations, "relations")]

    def relate(self, note: Note, *, replaces: bool = False) -> Relation:
        """Add a relation, or bring up to date the one that it restates or ends."""
        new = relation_of(note)
        assert new
        peers = [r for r in self._relations_of(note.topic) if r.type == new.type]
        same = [r for r in peers if name_key(r.target) == name_key(new.target)]
        for old in sorted(same, key=lambda relation: _is_over(relation.note)):
            if _restates(new, old):
                self.change(old.note, _updated_fields(new, old))
                return replace(old, detail=old.detail or new.detail)
        new = replace(new, note=self.add(note))
        self._relations_of(note.topic).append(new)
        if new.note.holds():
            rivals = (r for r in reversed(peers) if new.type in ONE_AT_A_TIME and r.note.holds())
            for rival in islice(rivals, MAX_FLAGS):
                self.oppose(rival.note, new.note, replaces=replaces and _follows(new, rival))
            for holder in self._other_holders(new):
                self.oppose(holder, new.note)
        return new

    def write(self, *, asked: bool) -> None:
        """Save the changes. Only `asked` ones may restore a forgotten note or retype a page."""
        scope = self.store.scope(self.scope)
        if asked:
            for note in self.added.values():
                self.store.add(note)
        else:
            self.store.add_new(self.added.values())
        self.store.update_many(self.changed.values())
        for entity in self._described.values():
            describe(scope, self.names.page(entity.name, self.scope), entity, retype=asked)
        open_ones = [conflict for conflict in self.conflicts if not conflict.replaced]
        propose(self.store, *(conflicts.proposal(c.older, c.newer) for c in open_ones))

    @cached_property
    def _pointing(self) -> defaultdict[str, list[Note]]:
        pointing = defaultdict[str, list[Note]](list)
        for note in note_queries.linking(self._index, MENTIONS):
            for name in named_in(note):
                key = name_key(self.names.follow(name))
                pointing[key].append(self._notes.setdefault(note.id, note))
        return pointing

    def _near(self, topics: list[str]) -> Iterable[Note]:
        return {n.id: n for t in topics for n in (*self.on_page(t), *self.pointing_to(t))}.values()

    def _relations_of(self, topic: str) -> list[Relation]:
        if (key := name_key(topic)) not in self._relations:
            found = filter(None, map(relation_of, self.on_page(topic)))
            self._relations[key] = [replace(r, target=self.names.follow(r.target)) for r in found]
        return self._relations[key]

    def _other_holders(self, new: Relation) -> Iterable[Note]:
        for note in self.pointing_to(new.target) if _SINGLE_POST.fullmatch(new.detail) else []:
            if note.topic != new.subject and note.text.endswith(new.detail) and note.holds():
                other = relation_of(note)
                if other and (other.type, other.detail) == (new.type, new.detail):
                    yield note

    def _stated(self, given: Mapping[str, Any], about: Note) -> Note:
        if not isinstance(given, Mapping) or set(given) - set(_RELATION_KEYS):
            raise MemhooksError(f"a relation has {', '.join(_RELATION_KEYS)}, not {given!r:.100}")
        if not given.get("subject") and about.topic.casefold() == GENERAL:
            raise MemhooksError("a relation needs a subject, or a memory with a topic")
        subject = clean_name(given.get("subject") or about.topic, "a relation's subject")
        target = clean_name(given.get("target"), "the target of a relation")
        return relation_note(
            self.names.resolve(subject),
            given.get("type", ""),
            self.names.resolve(target.removeprefix("[[").removesuffix("]]")),
            str(given.get("detail") or ""),
            since=given.get("since") or "",
            until=given.get("until") or "",
            source=about.source,
            author=about.author,
            at=about.at,
        )


def _list(items: Sequence[Any], name: str) -> Sequence[Any]:
    if not isinstance(items, list | tuple):
        raise MemhooksError(f"{name} must be a list, not {items!r:.60}")
    return items


def _is_over(note: Note) -> bool:
    return note.timeline or note.expired or bool(note.replaced_by)


def _restates(new: Relation, old: Relation) -> bool:
    """Whether both relations cover the same period and the same role."""
    was, now = old.note, new.note
    if _is_over(was):
        is_undated = now.expired and not now.since
        return is_undated or (now.timeline and now.until == was.until)
    if now.until and was.since and timestamp(now.until, end_of_day=True) < timestamp(was.since):
        return False
    return (
        now.timeline
        or not (old.detail and new.detail)
        or name_key(old.detail) == name_key(new.detail)
    )


def _updated_fields(new: Relation, old: Relation) -> dict[str, Any]:
    was, now = old.note, new.note
    if _is_over(was):
        return {}
    fields: dict[str, Any] = {"since": now.since or was.since, "until": now.until or was.until}
    if new.detail and not old.detail:
        fields["text"] = now.text
    return fields | {"kind": "relationship", "expired": now.expired, "timeline": now.timeline}


def _follows(new: Relation, old: Relation) -> bool:
    return not new.note.since or new.note.since >= (old.note.since or old.note.at)[:10]


def _affirms(note: Note, relation: Relation) -> bool:
    if note.timeline or any(c.negated or c.rejected for c in Statement(note.text).claims):
        return False
    said = " ".join([note.topic, *named_in(note), note.text])
    parts = filter(None, (relation.subject, relation.target, relation.detail))
    return all(re.search(rf"(?<![A-Za-z]){re.escape(part)}(?![A-Za-z])", said) for part in parts)
