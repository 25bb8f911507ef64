"""The core tier: what keeps being recalled is proposed for it, and learning keeps it small."""

from memhooks.base.events import Event
from memhooks.base.model import Note, text_hash
from memhooks.store.index import note_queries
from memhooks.store.proposals import Proposal, propose
from memhooks.store.store import Store

SESSIONS_NEEDED = 4
MAX_LEARNED = 12
MAX_LENGTH = 400  # every session pays for the core tier
PASSING_KINDS = ("episode", "todo", "transient")


def learn(store: Store, events: list[Event]) -> list[str]:
    recalled = _recalled(events)
    if not recalled or len(_in_core(store)) >= MAX_LEARNED:
        return []
    session = text_hash(events[0].session)[:8]
    with store.local.table("recalled") as sessions:
        for id in recalled:
            sessions[id] = sorted({session, *sessions.get(id, ())})[:SESSIONS_NEEDED]
    proven = [id for id in recalled if len(sessions[id]) == SESSIONS_NEEDED]
    notes = note_queries.with_ids(store.index(), proven)
    reason = f"recalled in {SESSIONS_NEEDED} sessions; accept to have it in every session"
    proposals = [
        Proposal("core", note.text, reason, {"id": note.id})
        for note in notes
        if note.tier == "recall" and note.scope != "team" and note.holds()
        if note.kind not in PASSING_KINDS and len(note.text) <= MAX_LENGTH
    ]
    return [
        f"often relevant, so proposed for the core tier (`memhooks review`): {proposal.text}"
        for proposal in propose(store, *proposals)
    ]


def keep_small(store: Store) -> list[str]:
    """Move what was learned beyond a dozen to the recall tier. What the user put here stays.

    Notes with a trigger go first, since they are told at their moment anyway; then the oldest.
    """
    learned = [
        n for n in _in_core(store) if "session" in n.metadata and not n.metadata.get("pinned")
    ]
    learned.sort(key=lambda note: (not (note.on or note.files), note.at))
    moved = store.update_many((note, {"tier": "recall"}) for note in learned[:-MAX_LEARNED])
    return [f"the core tier is full, so this is now told when it matters: {n.text}" for n in moved]


def accept(store: Store, proposal: Proposal, text: str) -> str:
    note = store.get(proposal.data["id"])
    store.update(note, tier="core", text=text, metadata=note.pinned())
    return f"Moved {note.id} to the core tier."


def _in_core(store: Store) -> list[Note]:
    return [n for n in note_queries.in_core(store.index()) if n.scope == "project" and n.holds()]


def _recalled(events: list[Event]) -> set[str]:
    """What was recalled by its words. A note with a moment of its own needs no place in core."""
    weighed = (entry for e in events if e.kind == "told" for entry in e.data.get("weighed", ()))
    return {e["id"] for e in weighed if e.get("trigger") == "words" and "withheld" not in e}
