"""Reading past sessions, and tracing a memory back to the one that it came from."""

import re
from dataclasses import asdict
from typing import Any

from memhooks.base.errors import NotFoundError
from memhooks.base.events import session_source
from memhooks.base.model import Note
from memhooks.base.text import cut
from memhooks.core.actor import Actor
from memhooks.recall.past import sources
from memhooks.store import conversations
from memhooks.store.conversations import Conversation
from memhooks.store.index import note_queries, source_queries
from memhooks.store.index.source_tables import SESSION
from memhooks.store.store import Store

MAX_OPENING = 240
MAX_FOUND = 50


def id_if_kept(actor: Actor, session: str) -> str:
    """Of the conversation of a session that goes by its host's name for it."""
    id = conversations.conversation_id(session)
    return id if conversations.path_of(actor.store, id).exists() else ""


def listed(actor: Actor, limit: int, offset: int = 0) -> tuple[list[dict[str, Any]], int]:
    """That many, the latest first, and how many there are in all."""
    actor.check_on()
    store, index = actor.store, actor.store.index()
    conversations.follow(store, index)
    ids = source_queries.newest_first(index, SESSION)
    loaded = (conversations.load(store, id) for id in ids[offset : offset + limit])
    return [_summary(each) for each in loaded if each.messages], len(ids)


def search(actor: Actor, query: str) -> list[Note]:
    """The turns that match, best first."""
    actor.check_on()
    found = sources.search_past(actor.store, query, MAX_FOUND, history=True)
    return [note for note in found if note.topic == sources.SESSIONS]


def read(actor: Actor, id: str) -> dict[str, Any]:
    """All that was said in a session, turn by turn, and the memories that it gave."""
    actor.check_on()
    conversation = conversations.load(actor.store, id if id.isalnum() else "")
    if not conversation.messages:
        raise NotFoundError(f"no past session has the id {id!r}: it may have been forgotten")
    learned = note_queries.with_metadata(actor.store.index(), "session", conversation.session)
    return _summary(conversation) | {
        "turns": [[*map(asdict, turn)] for turn in conversation.turns()],
        "learned": learned,
    }


def source_turn(actor: Actor, note: Note) -> str:
    """The id of the turn that has the memory's quote or else was under way at its time."""
    conversation = _conversation_of(actor.store, note)
    if not (conversation and conversation.messages):
        raise NotFoundError("The session that this came from is not kept on this machine.")
    quote = " ".join(str(note.metadata.get("quote") or note.text).rstrip(".…").split())
    turns = dict(enumerate(conversation.turns(), 1))
    quoting = [n for n in turns if quote in " ".join(conversations.joined(turns[n]).split())]
    begun = [n for n in turns if turns[n][0].at <= note.at]
    return f"{conversation.id}-{quoting[0] if quoting else max(begun, default=1)}"


def _conversation_of(store: Store, note: Note) -> Conversation | None:
    if session := note.metadata.get("session"):
        return conversations.load(store, conversations.conversation_id(str(session)))
    if (own := conversations.of_page(store, note.page)) or "session " not in note.source:
        return own
    paths = (path for folder in conversations.folders(store) for path in folder.glob("*.txt"))
    kept = map(conversations.read, paths)
    return next((c for c in kept if session_source(c.agent, c.session) == note.source), None)


def _summary(conversation: Conversation) -> dict[str, Any]:
    first = conversation.messages[0]
    title = re.match(r"#+ (.+)", first.text)  # of a plan
    return {
        "id": conversation.id,
        "agent": conversation.agent,
        "at": first.at,
        "opening": cut(title[1] if title else first.text, MAX_OPENING),
        "length": sum(1 for _ in conversation.turns()),
    }
