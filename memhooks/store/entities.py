"""Entities and relations as they stand on pages: front matter, and notes that hold a link."""

import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, timestamp
from memhooks.store.index import page_queries
from memhooks.store.intake import admitted, clean_text
from memhooks.store.page import Page, file_name, topic_of
from memhooks.store.scope import Scope
from memhooks.store.store import Store

# Pages here record what was said, and stand for no subject.
RECORDS = ("sessions/", "documents/")
ARCHIVE = "archive/"  # holds the old lines of a topic's page, under the same name
DASH = " — "
MAX_TYPE = 60
MAX_TYPED_WORDS = 4

_RELATION = re.compile(r"([^\[\]\n]+)\[\[([^\[\]|#\n]+)[^\[\]\n]{0,300}\]\](?:\.| — (.+))?", re.S)


class Entity(NamedTuple):
    name: str
    type: str = ""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Relation:
    subject: str
    type: str
    target: str
    note: Note
    detail: str = ""

    @property
    def remark(self) -> str:
        """The detail, followed by the start and end dates unless it states them."""
        window = {"since": self.note.since, "until": self.note.until}
        told = [
            f"{word} {day[:10]}" for word, day in window.items() if day and word not in self.detail
        ]
        return ", ".join(filter(None, (self.detail, *told)))

    def record(self) -> dict[str, Any]:
        ends = {"subject": self.subject, "type": self.type, "target": self.target}
        kept = {name: getattr(self.note, name) for name in ("id", "since", "until", "source")}
        return ends | {"detail": self.detail, **kept, "current": self.note.holds()}


class Names:
    """Every topic of a store, by its name and its aliases."""

    def __init__(self, store: Store) -> None:
        self._entities: dict[str, Entity] = {}
        self._aliases = defaultdict[str, set[str]](set)
        self._pages = defaultdict[str, list[tuple[str, str]]](list)
        for page in page_queries.listed(store.index()):
            if not page.name.startswith(RECORDS):
                self._pages[name_key(page.topic)].append((page.scope, page.name))
                self.learn(entity_of(page.topic, page.front_matter))

    def __iter__(self) -> Iterator[Entity]:
        return iter(self._entities.values())

    def learn(self, entity: Entity) -> Entity:
        """Add an entity, which may have no page yet, to what is already known of it."""
        key = name_key(entity.name)
        known = self._entities.get(key, entity)
        aliases = distinct_aliases(known.name, known.aliases + entity.aliases)
        self._entities[key] = Entity(known.name, known.type or entity.type, aliases)
        for alias in entity.aliases:
            self._aliases[name_key(alias)].add(key)
        return self._entities[key]

    def get(self, name: str) -> Entity | None:
        """Find an entity by name or else by alias. An alias that two share finds neither."""
        key = name_key(name)
        if key not in self._entities and len(owners := self._aliases.get(key, set())) == 1:
            (key,) = owners
        return self._entities.get(key)

    def resolve(self, name: str) -> str:
        entity = self.get(name)
        return entity.name if entity else " ".join(name.split())

    def follow(self, target: str) -> str:
        """The topic that a link leads to. It may spell a file's name or path."""
        entity = self.get(target) or self.get(topic_of(f"{target.removesuffix('.md')}.md"))
        return entity.name if entity else _decoded(target)

    def pages(self, topic: str) -> list[tuple[str, str]]:
        """The scope and path of each page with that very name."""
        return self._pages.get(name_key(topic), [])

    def page(self, topic: str, scope: str) -> str:
        """Where that topic's page is in a scope, or would be."""
        found = (
            p for where, p in self.pages(topic) if where == scope and not p.startswith(ARCHIVE)
        )
        return next(found, "") or f"topics/{file_name(topic)}"


@lru_cache(maxsize=16_384)
def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def listed(value: object) -> tuple[str, ...]:
    """A front matter value that is a list, or text with commas."""
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list):
        return ()
    return tuple(item.strip() for item in items if isinstance(item, str) and item.strip())


def entity_of(topic: str, front_matter: dict[str, Any]) -> Entity:
    kind = front_matter.get("type")
    return Entity(
        topic, kind.lower() if isinstance(kind, str) else "", listed(front_matter.get("aliases"))
    )


def distinct_aliases(name: str, aliases: Iterable[str]) -> tuple[str, ...]:
    spellings = {name_key(name): name}
    for alias in aliases:
        spellings.setdefault(name_key(alias), alias)
    return tuple(spellings.values())[1:]


def clean_name(name: object, role: str) -> str:
    """Text that can name a page."""
    if not isinstance(name, str) or not (cleaned := " ".join(clean_text(name).split())):
        raise MemhooksError(f"{role} must be a name, not {name!r:.60}")
    file_name(cleaned)
    return cleaned


def describe(scope: Scope, name: str, entity: Entity, *, retype: bool = False) -> None:
    """Give a page, new or not, these further aliases, and this type if it has none."""
    with scope.lock():
        stored = scope.read(name)
        page = stored if stored.text else Page(f"# {stored.topic}\n", name)
        known = entity_of(page.topic, page.front_matter)
        if entity.type not in ("", known.type) and (retype or not known.type):
            page = Page(page.with_front_matter("type", clean_text(entity.type)), name)
        aliases = distinct_aliases(page.topic, [*known.aliases, *map(clean_text, entity.aliases)])
        if aliases != distinct_aliases(page.topic, known.aliases):
            page = Page(page.with_front_matter("aliases", list(aliases)), name)
        if page.text != stored.text:
            scope.write(name, page.text, flush=bool(stored.text))


def link(topic: str) -> str:
    """A `[[link]]` that reads as the topic and leads to its file."""
    stem = re.sub(r"[\[\]#`]", lambda found: f"%{ord(found[0]):02X}", file_name(topic)[:-3])
    label = re.sub(r"[\[\]`]", "", topic)
    return f"[[{stem}]]" if stem == topic else f"[[{stem}|{label}]]"


def relation_note(subject: str, type: str, target: str, detail: str = "", **fields: Any) -> Note:
    """The note that states a relation. `WORKS_AT` and `works at` are one type.

    It names its subject, so that forgetting or recalling it concerns no one else at the target.
    """
    said = clean_text(type) if isinstance(type, str) else ""
    words = " ".join(re.sub(r"[_\[\]]", " ", said).lower().split())
    if not 0 < len(words) <= MAX_TYPE:
        raise MemhooksError(
            f'a relation\'s type is a few words such as "works at", not {type!r:.80}'
        )
    subject = clean_name(subject, "a relation's subject")
    text = f"{subject} {words} {link(clean_name(target, 'the target of a relation'))}"
    note = admitted(Note(text + (detail and DASH + detail), subject, "relationship", **fields))
    if note.since and note.until and timestamp(note.since) > timestamp(note.until, end_of_day=True):
        raise MemhooksError(f"{text} cannot end ({note.until}) before it starts ({note.since})")
    note.timeline = has_ended(note)
    return note


def has_ended(note: Note) -> bool:
    return bool(note.until) and timestamp(note.until, end_of_day=True) <= time.time()


def relation_of(note: Note) -> Relation | None:
    """What a note such as `works at [[Acme]] — CTO` states, with or without its subject."""
    text = note.text
    if name_key(text[: len(note.topic) + 1]) == name_key(note.topic):
        text = text[len(note.topic) :]
    if "[[" not in text or not (found := _RELATION.fullmatch(text)):
        return None
    words = found[1].strip(" :*→").replace("_", " ").lower().split()
    is_typed_by_hand = note.source == note.page and len(words) <= MAX_TYPED_WORDS
    if not words or not (note.kind == "relationship" or is_typed_by_hand):
        return None
    return Relation(note.topic, " ".join(words), _decoded(found[2].strip()), note, found[3] or "")


def _decoded(target: str) -> str:
    return topic_of(f"{target.replace('/', '%2F')}.md")
