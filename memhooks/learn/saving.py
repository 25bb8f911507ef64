"""The one way in which a learned note is written. Whatever a person did to it stands."""

from collections.abc import Iterable

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, TRIGGERS, Note, derived_id, ended_by, iso, text_hash
from memhooks.language.phrasing import Statement
from memhooks.store.index import note_queries
from memhooks.store.intake import admitted
from memhooks.store.page import file_name
from memhooks.store.store import Store


def learned_note(key: str, text: str, topic: str, kind: str, event: Event) -> Note:
    """A note that leads back to the event's session. The same `key` gives the same id anywhere."""
    note = Note(text, topic, kind, source=event.source, author=LEARNED, at=iso(event.at or None))
    note.id, note.metadata = derived_id(key), {"session": event.session}
    return note


def learned_on(store: Store, topic: str) -> list[Note]:
    """The notes on a learner's page, ended ones too. This does not wait for the index."""
    scope = store.scope()
    return scope.read(scope.spelled(f"topics/{file_name(topic)}")).notes()


def save(store: Store, note: Note, replaces: Iterable[Note] = ()) -> Note | None:
    """Write the note, or bring the one with its id up to date. Returns it only if it is new.

    One that was forgotten, ended or edited by a person is left as it is.
    """
    note = admitted(note)
    note.metadata["written"] = text_hash(note.text)[:8]
    if old := next((old for old in learned_on(store, note.topic) if old.id == note.id), None):
        fields = {name: getattr(note, name) for name in ("text", "cues", *TRIGGERS)}
        fields["metadata"] = old.metadata | note.metadata
        if old.holds() and old.is_untouched and old.text != note.text:
            store.update(old, **fields, source=note.source, at=note.at)
        return None
    if was_turned_down(store, note.metadata.get("quote") or note.text):
        return None
    if store.index().notes(id=note.id):  # a person has moved it to another page
        return None
    if not (added := store.add_new([note])):
        return None
    store.update_many((old, ended_by(added[0])) for old in replaces)
    return added[0]


def same_demand(store: Store, note: Note) -> list[Note]:
    """The learned preferences that expect the same of the same call: one rule, in other words."""
    if not note.expect:
        return []
    return [
        other
        for other in note_queries.expecting(store.index(), LEARNED)
        if other.expect.casefold() == note.expect.casefold() and {*note.on} <= {*other.on}
        if other.id != note.id and other.holds() and other.is_untouched
    ]


def gist(text: str) -> str:
    """The same for "Use uv, not pip." and "don't use pip, use uv!", and fit for a tombstone."""
    claims = Statement(text).claims
    wanted = {word for claim in claims if not claim.negated for word in claim.matter}
    unwanted = {
        word for claim in claims for word in (claim.matter if claim.negated else claim.rejected)
    }
    return derived_id(
        f"gist {sorted(wanted)} not {sorted(unwanted)}" if wanted | unwanted else text
    )


def was_turned_down(store: Store, text: str) -> bool:
    """Whether the user has rejected or forgotten this, in these words or others."""
    tombstones = store.tombstones()
    return bool(tombstones) and not tombstones.isdisjoint([text_hash(text), gist(text)])
