"""What was injected or withheld lately, and for what reason, read back from the journals."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from memhooks.base.events import Event
from memhooks.base.model import Note, iso
from memhooks.base.text import cut
from memhooks.language.terms import terms, words
from memhooks.recall.past import sources
from memhooks.recall.past.passage import UNRIVALLED
from memhooks.store.index.postings import terms_of
from memhooks.store.journal import journal_paths, read_events
from memhooks.store.store import Store

CHARACTERS_PER_TOKEN = 4
MAX_SESSIONS = 20
MAX_WORDS = 10
_GROUNDS = {
    "call": "tied to this call",
    "action": "tied to what the prompt asks for",
    "error": "tied to this error",
    "file": "tied to this file",
    "past": "the past session or commit that suits best",
}


def recent(store: Store, limit: int = 10) -> list[dict[str, Any]]:
    """Newest first. Tokens are an estimate: each host has its own tokenizer."""
    paths = journal_paths(store)[-max(MAX_SESSIONS, limit) :]
    moments = [moment for path in paths for moment in _moments(read_events(path))]
    moments.sort(key=lambda moment: moment[1][0].at)
    return [_record(store, cause, told) for cause, told in moments[::-1][:limit]]


def _moments(events: list[Event]) -> Iterator[tuple[Event, list[Event]]]:
    """The `told` events of each moment, after the event that they answer."""
    causes: dict[tuple[str, str], Event] = {}
    for (is_told, _), group in groupby(events, lambda event: (event.kind == "told", event.at)):
        first, *others = group
        if not is_told:
            causes |= {(event.kind, event.subagent): event for event in (first, *others)}
        else:
            yield causes.get((first.data.get("on", ""), first.subagent), first), [first, *others]


def _record(store: Store, cause: Event, tellings: list[Event]) -> dict[str, Any]:
    told, ids = tellings[0], [id for each in tellings for id in each.data.get("ids", ())]
    weighed = {id: {"id": id} for id in ids}
    weighed |= {entry["id"]: entry for each in tellings for entry in each.data.get("weighed", ())}
    entries = [_entry(store, evidence, cause) for evidence in weighed.values()]
    characters = sum(each.data.get("characters", 0) for each in tellings)
    return {
        "at": iso(told.at),
        "agent": told.agent,
        "session": told.session,
        "trigger": told.data.get("on", cause.kind),
        "held": told.data.get("held", False),
        "about": cut(cause.command or ", ".join(cause.files) or cause.text, 200),
        "tokens": -(-characters // CHARACTERS_PER_TOKEN),
        "injected": [entry for entry in entries if entry["id"] in ids],
        "near": [entry for entry in entries if entry["id"] not in ids],
    }


def _entry(store: Store, evidence: dict[str, Any], cause: Event) -> dict[str, Any]:
    note = next(iter(store.index().notes(id=evidence["id"])), None)
    if not note and (note := sources.with_id(store, evidence["id"])):
        note.text = f"{note.source}, {note.at[:10]}: {cut(sources.opening(note), 160)}"
    entry = evidence | {"text": note.text if note else "[no longer stored]"}
    if trigger := _GROUNDS.get(entry.get("trigger", "")):
        grounds = [trigger]
        if "lead" in entry:
            lead = (
                f", {entry['lead']:g} times the fifth best" if entry["lead"] != UNRIVALLED else ""
            )
            grounds.append(f"match {entry['match']:.2f}{lead}")
    elif "confidence" in entry:
        asked = f"{cause.text} {cause.command} {cause.output}"
        entry["words"] = _shared_words(asked, note) if note else ""
        needed = f" ({entry['needed']:.2f} needed)" if "needed" in entry else ""
        grounds = [f"confidence {entry['confidence']:.2f}{needed}"]
        grounds.append(f"shared words: {entry['words'] or 'none'}")
        grounds += [f"likeness of meaning {entry['meaning']:.2f}"] if "meaning" in entry else []
    else:
        grounds = ["in the profile"]
    reason = [f"withheld: {entry['withheld']}"] if "withheld" in entry else []
    return entry | {"grounds": reason + grounds}


def _shared_words(asked: str, note: Note) -> str:
    held = set(terms_of(note, aliases="").split())
    shared = dict.fromkeys(word.lower() for word in words(asked) if held.intersection(terms(word)))
    return " ".join(list(shared)[:MAX_WORDS])
