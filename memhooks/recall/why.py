"""What was injected lately and on what evidence, read back from the journals."""

from collections.abc import Iterator
from typing import Any

from memhooks.base.events import Event
from memhooks.base.model import Note, iso
from memhooks.language.terms import terms, words
from memhooks.store.index.database import Index
from memhooks.store.index.postings import terms_of
from memhooks.store.journal import journal_paths, read_events
from memhooks.store.store import Store

CHARACTERS_PER_TOKEN = 4
MAX_SESSIONS = 20
MAX_WORDS = 10


def recent(store: Store, limit: int = 10) -> list[dict[str, Any]]:
    """Newest first. Tokens are an estimate: each host has its own tokenizer."""
    paths = journal_paths(store)[-max(MAX_SESSIONS, limit) :]
    pairs = [pair for path in paths for pair in _with_causes(read_events(path))]
    pairs.sort(key=lambda pair: pair[0].at)
    index = store.index()
    return [_record(index, told, cause) for told, cause in pairs[::-1][:limit]]


def _with_causes(events: list[Event]) -> Iterator[tuple[Event, Event]]:
    """Each `told` event, with the last one before it of the kind that it answers."""
    causes: dict[tuple[str, str], Event] = {}
    for event in events:
        if event.kind == "told":
            yield event, causes.get((event.data.get("on", ""), event.subagent), event)
        else:
            causes[event.kind, event.subagent] = event


def _shared_words(asked: str, note: Note) -> str:
    held = set(terms_of(note, aliases="").split())
    shared = dict.fromkeys(word.lower() for word in words(asked) if held.intersection(terms(word)))
    return " ".join(list(shared)[:MAX_WORDS])


def _record(index: Index, told: Event, cause: Event) -> dict[str, Any]:
    ids = told.data.get("ids", [])
    weighed = {id: {"id": id} for id in ids} | {e["id"]: e for e in told.data.get("weighed", [])}
    entries, asked = [], f"{cause.text} {cause.command} {cause.output}"
    for id, evidence in weighed.items():
        notes = index.notes(id=id)
        entry = evidence | {"text": notes[0].text if notes else "[no longer stored]"}
        if "confidence" in entry and "tied" not in entry:
            entry["words"] = _shared_words(asked, notes[0]) if notes else ""
        entries.append(entry)
    return {
        "at": iso(told.at),
        "agent": told.agent,
        "session": told.session,
        "trigger": cause.kind,
        "about": " ".join((cause.command or ", ".join(cause.files) or cause.text).split())[:200],
        "tokens": -(-told.data.get("characters", 0) // CHARACTERS_PER_TOKEN),
        "injected": [entry for entry in entries if entry["id"] in ids],
        "near": [entry for entry in entries if entry["id"] not in ids],
    }
