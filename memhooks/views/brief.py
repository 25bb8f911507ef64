"""All that memory holds on one topic."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from memhooks.base.errors import NotFoundError
from memhooks.base.model import TIERS, Note, timestamp
from memhooks.entities import graph
from memhooks.language.prose import plain, without_code_spans
from memhooks.language.small_talk import substance
from memhooks.language.terms import terms
from memhooks.recall.past import conclusive
from memhooks.recall.past.sources import search_past
from memhooks.recall.search import search
from memhooks.store.entities import Entity, Names, Relation, listed, relation_of
from memhooks.store.index import note_queries
from memhooks.store.store import Store
from memhooks.views.best_sentence import statements_in
from memhooks.views.daily import DAILY
from memhooks.views.loops import Loop, loop_of, loops

MAX_MENTIONS = 15
MAX_QUOTES, MAX_TURNS = 6, 80
QUOTE_LENGTH = range(40, 280)  # a shorter sentence needs its context, and a longer one is a list
WHOLE_TURN = 4000  # characters


@dataclass(frozen=True, slots=True)
class Brief:
    entity: Entity
    current: list[Note]  # the core tier first, then the newest
    relations: list[Relation]
    timeline: list[Note]  # oldest first
    mentions: list[Note]  # on other pages, then a sentence from each of a few sessions and commits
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
    found = [note for note in _mentions(store, entity) if note.id not in shown]
    elsewhere = {note.id: note for note in found if not _is_record(note)}
    quotes = _quotes(filter(_is_record, found), entity)
    nearby = [*own, *(relation.note for relation in relations), *elsewhere.values()]
    nearby += store.index().notes(kind="todo")
    threads = [
        loop
        for loop in loops(store, {note.id: note for note in nearby}.values())
        if loop.id in shown
        or loop.id in elsewhere
        or _is_about(f"{loop.text} {loop.source}", entity)
    ]
    if not (known or own or relations or elsewhere or quotes or threads):
        raise NotFoundError(f"memory holds nothing on {topic!r}")
    merged = {id for note in own for id in listed(note.metadata.get("merged"))}
    past = [n for n in own if n.timeline or n.kind == "episode" or not n.holds()]
    on_top = [n for n in own[::-1] if not n.timeline and n.kind != "episode" and n.holds()]
    on_top.sort(key=lambda note: (TIERS.index(note.tier), -timestamp(note.at)))
    return Brief(
        entity,
        current=[note for note in on_top if not relation_of(note) and not loop_of(note)],
        relations=relations,
        timeline=sorted((n for n in past if n.id not in merged), key=lambda n: n.since or n.at),
        mentions=[note for note in elsewhere.values() if not loop_of(note)][:MAX_MENTIONS] + quotes,
        open_threads=threads,
    )


def _mentions(store: Store, entity: Entity) -> list[Note]:
    found = graph.backlinks(store, entity.name)
    for name in (entity.name, *entity.aliases[:5]):
        # A search cuts turns short, and the telling sentence may lie in what it cut.
        whole = search_past(store, name, MAX_TURNS, room=WHOLE_TURN)
        # A session's page only sums up its turns, and serves where those were not kept.
        kept = {note.source for note in whole}
        on_pages = [note for note in search(store, name, limit=100) if note.page]
        on_pages = [note for note in on_pages if not (_is_record(note) and note.source in kept)]
        found += (note for note in (*on_pages, *whole) if _is_about(note.text, entity))
    return found


def _is_record(note: Note) -> bool:
    return not note.page or (note.page.startswith("sessions/") and not note.page.startswith(DAILY))


def _quotes(records: Iterable[Note], entity: Entity) -> list[Note]:
    """The most telling sentence of each of a few sessions and commits, the latest first."""
    said = [
        (
            _worth(sentence, entity) - bool(record.page) - (label in ("Asked", "User")) / 2,
            replace(record, text=sentence),
        )
        for record in records
        for label, whole in statements_in(record)
        if label not in ("Changed", "Failed")
        and _is_about(sentence := substance(plain(whole)), entity)
    ]
    best: dict[str, Note] = {}
    for worth, quote in sorted(said, key=lambda pair: -pair[0]):
        is_new = all(quote.text != other.text for other in best.values())
        if is_new and (worth > 0 or len(best) < MAX_QUOTES // 2):
            best.setdefault(quote.source, quote)
    return sorted(list(best.values())[:MAX_QUOTES], key=lambda note: note.at, reverse=True)


def _worth(sentence: str, entity: Entity) -> float:
    """Decisions and reasons count most; reports of progress and fragments least."""
    prose = without_code_spans(sentence)
    stands_alone = len(sentence) in QUOTE_LENGTH and len(prose) > len(sentence) / 2
    if not stands_alone or sentence.startswith("|") or conclusive.reports_progress(sentence):
        return -1
    return (
        conclusive.lays_down(prose)
        + conclusive.gives_reason(prose)
        + conclusive.steers(prose) / 2
        + _is_about(" ".join(prose.split()[:5]), entity)  # it is the subject
        + 2 * sentence.endswith((".", "。"))
        - 1.5
        - (not _is_about(prose, entity))
    )


def _is_about(text: str, entity: Entity) -> bool:
    said = set(terms(text))
    return any(
        name and name <= said for name in ({*terms(n)} for n in (entity.name, *entity.aliases))
    )
