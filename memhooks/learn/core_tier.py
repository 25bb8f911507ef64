"""Memories that keep being recalled are proposed for the core tier."""

from memhooks.base.events import Event
from memhooks.base.model import text_hash
from memhooks.store.index import note_queries
from memhooks.store.proposals import Proposal, propose
from memhooks.store.store import Store

SESSIONS_NEEDED = 4
MAX_LENGTH = 400  # every session pays for the core tier
PASSING_KINDS = ("episode", "todo", "transient")


def learn(store: Store, events: list[Event]) -> list[str]:
    recalled = _recalled(events)
    if not recalled:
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


def accept(store: Store, proposal: Proposal, text: str) -> str:
    note = store.update(store.get(proposal.data["id"]), tier="core", text=text)
    return f"Moved {note.id} to the core tier."


def _recalled(events: list[Event]) -> set[str]:
    """What a prompt, a file or an error brought up, rather than the start of a session."""
    told = (e.data for e in events if e.kind == "told" and e.data.get("on") != "start")
    return {id for data in told for id in data.get("ids", ())}
