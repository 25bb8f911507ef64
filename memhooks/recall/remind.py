"""Recall that nobody asked for: on a prompt, a failed command, or a file read or edited."""

from memhooks.events import Channel, Event
from memhooks.model import Note
from memhooks.recall.frame import frame, line
from memhooks.recall.rank import Ranking
from memhooks.store.journal import Journal
from memhooks.store.postings import Shelf
from memhooks.store.store import Store
from memhooks.turns import users_words


def recall(store: Store, prompt: str) -> list[Note]:
    ranking = Ranking(store, users_words(prompt))
    ranking.add(ranking.find([Shelf.NOTES], 12))
    rows = [c.row for c in ranking.best() if c.is_current and c.score > -1][:3]
    return list(ranking.index.notes_at(rows).values())


def remind(store: Store, journal: Journal, event: Event, channel: Channel) -> str:
    if event.kind != "prompt":
        return ""
    seen = journal.seen(event.subagent)
    if not (notes := [note for note in recall(store, event.text) if note.id not in seen]):
        return ""
    told = Event("told", event.agent, event.session, event.at, subagent=event.subagent)
    told.data = {"ids": [note.id for note in notes]}
    journal.append(told)
    return frame("Notes from memory:", [line(note, limit=480) for note in notes])
