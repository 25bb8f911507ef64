"""Everything unresolved: tasks, open questions, unfinished work, proposals and the inbox."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memhooks.base.model import Note, derived_id, iso
from memhooks.entities import inbox
from memhooks.resume.cards import Card, Entry, all_cards
from memhooks.resume.steps import step_key
from memhooks.store.entities import RECORDS
from memhooks.store.index import note_queries, row_queries
from memhooks.store.proposals import pending
from memhooks.store.store import Store
from memhooks.views.daily import DAILY, tags_of

OPEN_TAGS = {"todo", "open", "blocked", "waiting", "question", "followup", "follow-up"}
_OPENING = (
    r"(?:TODO|FIXME|Todo|todo)\b"
    r"|(?i:\[ \]|pending|waiting (?:for|on)|blocked (?:by|on)|follow[- ]up|(?:we )?need to)"
)
_UNSETTLED = (
    r"\b(?:TB[DC]|(?i:open question|to be (?:decided|confirmed)|undecided|not yet decided"
    r"|still (?:needs? to|open|pending|waiting)|(?:am|are|is|'re|'m) (?:waiting|blocked) on"
    r"|(?:am|we are|'re|'m) waiting for))\b"
)
_UNSETTLED_UNSPACED = "待定|未定|待确认|保留中|미정|대기 중"


@dataclass(frozen=True, slots=True)
class Loop:
    kind: str  # task, open, card, review or inbox
    text: str
    where: str  # a topic, a branch, or what to run
    at: str
    id: str = ""
    source: str = ""

    def record(self) -> dict[str, Any]:
        return asdict(self)


def loops(store: Store, among: Iterable[Note] | None = None) -> list[Loop]:
    """Each once. Of the memories, all are looked at unless some are given."""
    notes = _candidates(store) if among is None else among
    noted = filter(None, (loop_of(note) for note in notes if note.tier != "archival"))
    found = [
        *sorted(noted, key=lambda loop: (loop.kind != "task", loop.at)),
        *(loop for card in all_cards(store) for _, loop in on_card(card)),
        *(Loop("review", p.text, p.kind, p.at, p.id) for p in pending(store)),
        *map(_in_inbox, inbox.waiting(store)),
    ]
    first: dict[str, Loop] = {}
    for loop in found:
        first.setdefault(loop.id, loop)
    return list(first.values())


def on_card(card: Card) -> Iterator[tuple[Entry, Loop]]:
    """A step that several of its tasks list has one id."""
    last_tested = max(card.entries, key=lambda entry: entry.tested, default=None)
    for entry in card.open_entries:
        steps = list(entry.remaining)
        if entry.is_failing and entry is last_tested:
            steps.append(f"`{entry.last_test['command']}` was left failing")
        for step in steps:
            id = derived_id(f"{card.branch} {step_key(step)}")
            yield entry, Loop("card", step, card.branch, entry.at, id, entry.task)


def inbox_id(path: Path) -> str:
    return derived_id(ascii(path.parts[-3:]))


def _in_inbox(path: Path) -> Loop:
    return Loop("inbox", path.name, "inbox", iso(path.stat().st_mtime), inbox_id(path))


def loop_of(note: Note) -> Loop | None:
    if note.kind == "todo":
        kind = "task"
    elif note.page.startswith(DAILY):
        kind = "open" if OPEN_TAGS.intersection(tags_of(note)) or _sounds_open(note.text) else ""
    else:
        is_history = note.timeline or note.kind == "episode" or note.page.startswith(RECORDS)
        may_be_open = not is_history and note.kind != "gotcha"
        kind = "open" if may_be_open and _sounds_open(note.text) else ""
    # A task whose date has passed is overdue, not done.
    is_open = note.holds() or (kind == "task" and not (note.expired or note.replaced_by))
    if not (kind and is_open):
        return None
    return Loop(kind, note.text, note.topic, note.at, note.id, note.source)


def _candidates(store: Store) -> list[Note]:
    """Only the text of most notes is looked at: decoding them all takes three times as long."""
    index = store.index()
    rows = [
        row
        for row, kind, page, text in row_queries.texts(index)
        if kind == "todo" or page.startswith(DAILY) or (kind != "episode" and _sounds_open(text))
    ]
    return note_queries.in_rows(index, rows)


def _sounds_open(text: str) -> bool:
    text = text[:2000]
    return text.endswith(("?", "？")) or bool(
        re.match(_OPENING, text)
        or re.search(_UNSETTLED, text)
        or re.search(_UNSETTLED_UNSPACED, text)
    )
