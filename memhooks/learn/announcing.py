"""Noting what a run of learning changes, so that the user hears of it and can take it back."""

from collections.abc import Iterator
from contextlib import contextmanager

from memhooks.base.model import LEARNED, Note
from memhooks.procedures import book
from memhooks.store import announcements
from memhooks.store.announcements import Learned
from memhooks.store.index import note_queries
from memhooks.store.intake import clean_text
from memhooks.store.store import Store

_IN_FORCE = {"replaced_by": "", "expired": False, "until": "", "timeline": False}


@contextmanager
def announced(store: Store) -> Iterator[list[str]]:
    """Around learning, which adds a line to the list for each thing that the user should hear."""
    lines, written, audit = list[str](), dict[str, str](), store.on_write
    versions = {procedure.page: procedure.version for procedure in book.pages(store)}

    def on_write(action: str, scope: str, target: str) -> None:
        written.setdefault(target, action)
        if audit:
            audit(action, scope, target)

    store.on_write = on_write
    try:
        yield lines
    finally:
        store.on_write = audit
        if lines:
            notes = [
                n for n in note_queries.with_ids(store.index(), written) if n.kind != "episode"
            ]
            new = [note for note in notes if written[note.id] == "memory.added"]
            revised = (p for p in book.pages(store) if p.version > versions.get(p.page, 0))
            learned = Learned(
                [*map(clean_text, lines)],
                {note.id: note.version for note in new},
                {note.id: note.version for note in notes if note not in new and not note.holds()},
                {p.name: p.version for p in revised if p.current.author == LEARNED},
            )
            announcements.queue(store, learned)


def undo(store: Store) -> None:
    """End what was added, which keeps it from being learned again, and bring back what it ended."""
    for learned in reversed(announcements.latest(store)):
        added = _unchanged(store, learned.added)
        kept = learned.added.keys() - {note.id for note in added}
        for note in added:
            if note.holds():
                store.expire(note)
        ended = _unchanged(store, learned.ended)
        store.update_many((note, _IN_FORCE) for note in ended if note.replaced_by not in kept)
        for procedure in book.pages(store):
            if procedure.version == learned.procedures.get(procedure.name):
                take_back = book.restore if procedure.version > 1 else book.remove
                take_back(store, procedure.name, scope=procedure.scope)
    announcements.clear(store)


def _unchanged(store: Store, versions: dict[str, str]) -> list[Note]:
    notes = note_queries.with_ids(store.index(), versions)
    return [note for note in notes if note.version == versions[note.id]]
