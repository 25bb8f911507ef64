"""A day or a week in review, read from session pages, the log, cards and new memories."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from memhooks.base.model import Note, iso, timestamp
from memhooks.language.phrasing import Statement
from memhooks.language.prose import prose_sentences
from memhooks.language.turns import users_words
from memhooks.resume.cards import Entry, all_cards
from memhooks.store.index import note_queries
from memhooks.store.journal import journal_paths, read_events
from memhooks.store.proposals import Proposal, pending, propose
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store
from memhooks.views import daily
from memhooks.views.loops import loops

GOOD_TAGS = {"win", "done", "good", "shipped", "fixed", "success", "release"}
BAD_TAGS = {"bad", "bug", "fail", "failure", "incident", "outage", "blocked", "mistake"}
MAX_DECISIONS, MAX_STEPS = 20, 2

_GOOD = r"(?i)\b(?:shipped|released|fixed|finished|merged|deployed|launched|resolved)\b"
_BAD = r"(?i)\b(?:fail(?:ed|ure)|broke|outage|incident|roll(?:ed)? ?back|crashed|went down)\b"
_DECIDED = (
    r"(?i)^decision:|\b(?:(?:we|i)(?:'ve| have)? (?:decided|agreed|chose|settled on|went with)"
    r"|^(?:decided|agreed|chose|settled on)|(?:let's|we'll|we will) (?:go|stick) with"
    r"|(?:we're|we are) going with|the decision is)\b|决定|に決め|ことにし|기로 (?:했|결정)"
)
_VAGUE = (
    r"(?i)[?？:]$|…|\b(?:if|whether|once|until|what|why)\b.{0,40}\b(?:decided|agreed|chose)"
    r"|\bwith (?:it|that|this|option|your|the (?:first|second|last))\b|[没未]决定"
)


class Item(NamedTuple):
    text: str
    source: str
    at: str


@dataclass
class Retro:
    first: str
    last: str
    went_well: list[Item] = field(default_factory=list)
    went_badly: list[Item] = field(default_factory=list)
    next: list[Item] = field(default_factory=list)
    decisions: list[Proposal] = field(default_factory=list)  # waiting in review

    def record(self) -> dict[str, Any]:
        lists = {"went_well": self.went_well, "went_badly": self.went_badly, "next": self.next}
        return (
            asdict(self)
            | {name: [item._asdict() for item in items] for name, items in lists.items()}
            | {"decisions": [proposal.record() for proposal in self.decisions]}
        )


def retro(store: Store, day: str = "", days: int = 1) -> Retro:
    """Of the `days` that end with that day. Decisions that are not memories yet go to review."""
    first, last = daily.span(day, days)
    start, end = daily.bounds(first, last)
    logged = daily.events(store, day, days)
    notes = note_queries.during(store.index(), start, end)
    notes = [note for note in notes if not note.page.startswith(daily.DAILY)]
    report = Retro(first.isoformat(), last.isoformat())
    for note in logged:
        _enter_event(note, report)
    for note in notes:
        _enter_note(note, report)
    for card in all_cards(store):
        for entry in card.entries:
            if entry.at and start <= timestamp(entry.at) <= end:
                report.went_well += [Item(text, card.branch, entry.at) for text in _achieved(entry)]
    report.next = [
        Item(loop.text, loop.where, loop.at)
        for loop in loops(store)
        if loop.kind == "task" or (loop.at and start <= timestamp(loop.at) <= end)
        if loop.kind in ("task", "open", "card")
    ]
    for items in (report.went_well, report.went_badly, report.next):
        items[:] = {item.text: item for item in items}.values()
    episodes = [note for note in notes if note.kind == "episode" and note.holds()]
    report.decisions = _offer(store, [*_spoken(store, start, end), *_written(logged + episodes)])
    return report


def accept(store: Store, proposal: Proposal, text: str) -> str:
    source, at = proposal.data["source"], proposal.data["at"]
    note = store.add(Note(text, "decisions", "decision", source=source, at=at))
    return f"Saved the decision as {note.id}"


def _achieved(entry: Entry) -> list[str]:
    """The last steps of an unfinished task, or just the name of a finished one."""
    if entry.remaining or entry.last_test.get("outcome") == "failed":
        return entry.done[-MAX_STEPS:]
    return [f"Finished: {entry.task}"] if entry.done and entry.files else []


def _enter_event(note: Note, report: Retro) -> None:
    """List a logged event as good or bad, by its tags or else by its words."""
    tags, item = set(daily.tags_of(note)), Item(note.text, "log", note.at)
    is_good = re.search(_GOOD, note.text) and not re.search(r"(?i)\bnot\b|n't\b", note.text)
    if tags & GOOD_TAGS or (is_good and not tags & BAD_TAGS):
        report.went_well.append(item)
    elif tags & BAD_TAGS or re.search(_BAD, note.text):
        report.went_badly.append(item)


def _enter_note(note: Note, report: Retro) -> None:
    if note.kind == "todo" and note.expired:
        report.went_well.append(Item(f"Closed: {note.text}", note.topic, note.until or note.at))
    elif note.kind == "gotcha" and note.holds():
        report.went_badly.append(Item(note.text, note.source or note.topic, note.at))
    elif note.kind == "episode":
        story, *failed = re.split(r"(?:^| )Failed: (?=`)", note.text, maxsplit=1)
        for failure in re.split(r"; (?=`)", failed[0]) if failed else ():
            if failure.endswith(" (passed later)"):
                command = failure.partition("` ")[0]
                report.went_well.append(Item(f"Got {command}` to pass", note.source, note.at))
            report.went_badly.append(Item(f"Failed: {failure}", note.source, note.at))
        commits = re.split(r"(?:^| )(?=Committed [0-9a-f]{7,}: )", story)[1:]
        report.went_well += [Item(text.rstrip("."), note.source, note.at) for text in commits]


def _spoken(store: Store, start: float, end: float) -> Iterator[Item]:
    for path in journal_paths(store):
        for event in read_events(path) if path.stat().st_mtime >= start else ():
            if event.kind in ("prompt", "stop") and start <= event.at <= end:
                yield Item(users_words(event.text), event.source, iso(event.at))


def _written(notes: list[Note]) -> Iterator[Item]:
    """The text of session pages and the log, since imported sessions have no journal."""
    for note in notes:
        text = re.sub(r"(?:^| )(?:Asked|Concluded|Changed|Committed \w+): ", "\n\n", note.text)
        is_tagged = "decision" in daily.tags_of(note) and not re.search(_DECIDED, text)
        yield Item(f"Decision: {text}" if is_tagged else text, note.source, note.at)


def _offer(store: Store, texts: list[Item]) -> list[Proposal]:
    found: dict[tuple[str, ...], Proposal] = {}
    for text, source, at in texts:
        for decision in _decisions(text):
            reason = f"Decided in {source} on {at[:10]}. Accept to keep it as a memory."
            proposal = Proposal("decision", decision, reason, {"source": source, "at": at})
            found.setdefault(Statement(decision).key, proposal)
    for kind in ("decision", "preference") if found else ():
        for note in store.index().notes(kind=kind):
            found.pop(Statement(note.text).key, None)
    offered = list(found.values())[-MAX_DECISIONS:]
    propose(store, *offered)
    ids = {proposal.id for proposal in offered}
    return [proposal for proposal in pending(store) if proposal.id in ids]


def _decisions(text: str) -> Iterator[str]:
    for sentence in prose_sentences(text.replace("’", "'")):
        is_whole = FORGOTTEN not in sentence and 20 <= len(sentence.encode()) <= 400
        if is_whole and re.search(_DECIDED, sentence) and not re.search(_VAGUE, sentence):
            yield sentence.rstrip(";")
