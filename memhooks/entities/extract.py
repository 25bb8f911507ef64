"""Filing what a text says about people, organisations and systems on their pages."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.model import GENERAL, USER, Note, iso, text_hash, timestamp
from memhooks.entities.draft import SAID_IN, Contradiction, Draft
from memhooks.entities.extraction.quantities import quantities
from memhooks.entities.extraction.tagging import Stated, TaggedSentence, read, spelled_out
from memhooks.entities.extraction.vocabulary import without_legal_form
from memhooks.entities.graph import MENTIONS
from memhooks.language.judge import Judgement, relate
from memhooks.language.phrasing import Statement
from memhooks.store import bullet
from memhooks.store.conflicts import sources_of
from memhooks.store.entities import Entity, Relation, relation_note, relation_of
from memhooks.store.intake import MAX_TEXT, clean_text
from memhooks.store.page import file_name
from memhooks.store.store import Store

# A new statement is compared with this many of those that share most words with it,
MAX_COMPARED = 20
# and a word that more notes than this have is too common to pick them by.
MAX_SHARING = 200

Verdicts = list[tuple[Note, Judgement]]

_LABELS = {"amount": "amount {}", "percent": "percentage {}%", "date": "date {}"}
_STARTS = (
    r"(?i)\b(?:since|joined|became|took over|moved|switched)\b"
    r"|입사|이직|부터|加入|入[职職社]|転職|から"
)


@dataclass
class Extraction:
    original: str  # the page that holds the text as it was given
    entities: list[Entity] = field(default_factory=list)
    statements: list[Note] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    conflicts: list[Contradiction] = field(default_factory=list)
    unfiled: list[Note] = field(default_factory=list)  # they name no entity
    known: int = 0  # statements and relations that were there already, or were forgotten

    def record(self) -> dict[str, Any]:
        lists = ("statements", "relations", "conflicts", "unfiled")
        return {
            "original": self.original,
            "entities": [{"name": entity.name, "type": entity.type} for entity in self.entities],
            **{name: [item.record() for item in getattr(self, name)] for name in lists},
            "known": self.known,
        }


def extract(
    store: Store,
    text: str,
    source: str = "",
    dry_run: bool = False,
    scope: str = "project",
    author: str = USER,
) -> Extraction:
    if len(text) > MAX_TEXT:
        raise MemhooksError(
            f"extract reads up to {MAX_TEXT:,} characters, not {len(text):,}: "
            "split the text, or `memhooks import` it as a document"
        )
    if not (text := clean_text(text.removeprefix("\ufeff"))):
        raise MemhooksError("there is no text to extract from")
    source = clean_text(source)
    topic = " ".join([*source[-40:].split(), text_hash(f"{source} {text}")[:8]])
    page = store.scope(scope).spelled(f"documents/extracted/{file_name(topic)}")
    template = Note("", source=source or page, author=author, metadata={"original": topic})
    if dry_run:
        return _Extractor(Draft(store, scope), template, page).file(text)
    with store.scope(scope).lock():
        draft = Draft(store, scope)
        extraction = _Extractor(draft, template, page).file(text)
        if not store.scope(scope).path(page).exists():
            store.scope(scope).write(page, _verbatim(text, topic))
        draft.write(asked=False)
    return extraction


def _verbatim(text: str, topic: str) -> str:
    """A page with the text in a code block, so that no line of it is read as a memory."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    inert = text.replace(bullet.OPEN, bullet.escape(bullet.OPEN))
    return f"# {topic}\n\n{fence}text\n{inert}\n{fence}\n"


def _statement(note: Note) -> Statement:
    if relation := relation_of(note):
        return Statement(f"{relation.subject} {relation.type} {relation.target}")
    return Statement(spelled_out(note.text, note.topic))


class _Extractor:
    def __init__(self, draft: Draft, template: Note, page: str) -> None:
        self._draft, self._template, self._result = draft, template, Extraction(page)
        self._tombstones = draft.store.tombstones()
        self._statements: dict[str, tuple[Note, Statement]] = {}
        self._by_word = defaultdict[tuple[str, str], list[str]](list)
        self._indexed_topics: set[str] = set()
        self._said: set[str] = {n.text for n in draft.store.scope(draft.scope).read(page).notes()}
        self._seen_before = draft.store.scope(draft.scope).path(page).exists()

    def file(self, text: str) -> Extraction:
        entities: dict[str, Entity] = {}
        for sentence in read(text, self._draft.names):
            if text_hash(sentence.text) in self._tombstones or sentence.text in self._said:
                self._result.known += 1
            elif sentence.entities:
                entities |= {known.name: known for known in map(self._register, sentence.entities)}
                self._file(sentence)
            else:
                self._said.add(sentence.text)
                note = replace(self._note(sentence), page=self._result.original, tier="archival")
                self._result.unfiled.append(self._draft.add(note))
        self._result.entities, self._result.conflicts = [*entities.values()], self._draft.conflicts
        return self._result

    def _register(self, entity: Entity) -> Entity:
        known = self._draft.names.get(entity.name)
        if known and (known.type or not entity.type):
            return known
        name = known.name if known else entity.name
        short = without_legal_form(name)
        aliases = () if self._draft.names.get(short) else (short,)
        return self._draft.describe(Entity(name, entity.type, aliases))

    def _file(self, sentence: TaggedSentence) -> None:
        topic, *others = (self._draft.names.resolve(e.name) for e in sentence.entities)
        note = self._note(sentence, topic, others)
        statement = _statement(note)
        relations = [self._relation(stated, sentence, note) for stated in sentence.relations]
        if self._was_filed(note, relations):
            self._result.known += 1
            return
        # A sentence that says no more than its relation is not written beside it.
        is_bare = len(relations) == 1 and _statement(relations[0]).key == statement.key
        verdicts = self._compare(statement, [topic, *others])
        said_in = None if is_bare else self._state(note, statement, verdicts)
        changed = any(claim.changed for claim in statement.claims)
        for relation in relations:
            if text_hash(relation.text) not in self._tombstones:
                written = self._relate(relation, said_in, changed)
                if is_bare:
                    self._oppose(verdicts, written)

    def _state(self, note: Note, statement: Statement, verdicts: Verdicts) -> Note:
        for older, verdict in verdicts:
            if verdict == Judgement.DUPLICATE and not note.timeline:
                self._add_source(older)
                return older
        note = self._draft.add(note)
        self._result.statements.append(note)
        self._oppose(verdicts, note)
        self._index(note, statement, [note.topic, *note.metadata.get(MENTIONS, [])])
        return note

    def _oppose(self, verdicts: Verdicts, newer: Note) -> None:
        for older, verdict in verdicts:
            if verdict in (Judgement.CONTRADICTION, Judgement.REPLACES):
                # An event is filed on the timeline, so it cannot replace a current fact.
                replaces = verdict == Judgement.REPLACES and not newer.timeline
                self._draft.oppose(older, newer, replaces=replaces)

    def _relate(self, note: Note, said_in: Note | None, changed: bool) -> Note:
        draft = self._draft
        if said_in:
            note.metadata[SAID_IN] = said_in.id
        before = (len(draft.added), len(draft.changed))
        relation = draft.relate(note, replaces=changed)
        if before == (len(draft.added), len(draft.changed)) and not note.timeline:
            self._result.known += not said_in
        else:
            self._result.relations.append(relation)
        if note.timeline and said_in and (sentence := draft.sentence_of(relation.note)):
            draft.oppose(sentence, said_in, replaces=True)
        self._index(relation.note, _statement(relation.note), [relation.subject])
        return relation.note

    def _note(
        self, sentence: TaggedSentence, topic: str = GENERAL, others: list[str] | None = None
    ) -> Note:
        held = quantities(sentence.text)
        return replace(
            self._template,
            text=sentence.text,
            topic=topic,
            kind="episode" if sentence.happened else "fact",
            timeline=sentence.happened and bool(sentence.entities),
            cues=[label.format(v) for name, label in _LABELS.items() for v in held.get(name, [])],
            metadata=self._template.metadata | held | ({MENTIONS: others} if others else {}),
        )

    def _relation(self, stated: Stated, sentence: TaggedSentence, said: Note) -> Note:
        """The relation as a note. If the sentence has exactly one date, that dates the relation."""
        dates, window = said.metadata.get("date", []), dict[str, Any]()
        day = f"{dates[0]}-01-01"[:10] if len(dates) == 1 else ""
        if stated.ended or (day and re.search(r"\buntil\b", sentence.text)):
            window = {"until": day} if day else {"until": iso(), "expired": True}
        elif day and (re.search(_STARTS, sentence.text) or stated.type in ("founded", "acquired")):
            window = {"since": day} if timestamp(day) <= timestamp(iso()) else {}
        subject, target = map(self._draft.names.resolve, (stated.subject, stated.target))
        kept = {"source": said.source, "author": said.author, "metadata": self._template.metadata}
        note = relation_note(subject, stated.type, target, stated.detail, **kept, **window)
        note.timeline |= note.expired
        return note

    def _was_filed(self, note: Note, relations: list[Note]) -> bool:
        """Whether an earlier extraction of the same text saved it, even if it has ended since."""
        if not self._seen_before:
            return False
        wanted = {note.text} | {relation.text for relation in relations}
        return any(
            old.text in wanted and self._template.source in sources_of(old)
            for topic in {note.topic, *(relation.topic for relation in relations)}
            for old in self._draft.on_page(topic)
        )

    def _add_source(self, note: Note) -> None:
        self._result.known += 1
        if (
            self._template.source not in (sources := sources_of(note))
            and note.scope == self._draft.scope
        ):
            metadata = note.metadata | {"sources": [*sources, self._template.source]}
            self._draft.change(note, {"metadata": metadata})

    def _compare(self, statement: Statement, topics: list[str]) -> Verdicts:
        """Judge it against current notes on those entities' pages, and notes that link to them."""
        shared = Counter[str]()
        for topic in topics:
            self._index_topic(topic)
            for word in statement.matter:
                shared.update(self._by_word[topic, word][-MAX_SHARING:])
        likeliest = (self._statements[id] for id, _ in shared.most_common(MAX_COMPARED))
        # The draft weighs one relation against another; here only a denial can touch one.
        denies = any(claim.negated for claim in statement.claims)
        return [
            (note, relate(older, statement))
            for note, older in likeliest
            if note.holds() and (denies or not relation_of(note))
        ]

    def _index_topic(self, topic: str) -> None:
        if topic not in self._indexed_topics:
            self._indexed_topics.add(topic)
            for note in [*self._draft.on_page(topic), *self._draft.pointing_to(topic)]:
                if note.holds():
                    self._index(note, _statement(note), [topic])

    def _index(self, note: Note, statement: Statement, topics: list[str]) -> None:
        if not note.timeline:
            self._statements[note.id] = note, statement
            for topic in topics:
                for word in statement.matter:
                    self._by_word[topic, word].append(note.id)
