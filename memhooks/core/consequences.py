"""What follows when a memory ends or is reworded. Preconditions and proposals lapse unaided."""

from memhooks.base.model import Note, ended_by
from memhooks.store.store import Store


def ended(store: Store, old: Note, successor: Note | None = None) -> list[Note]:
    """End its twins and the relations that were drawn from it. Returns the twins.

    The same words on another page are no twin here, as they may be about something else.
    """
    from memhooks.store.index import note_queries  # a plain save opens no index

    index = store.index()
    twins = [
        note
        for note in note_queries.with_text(index, old.text, old.scope)
        if note.page == old.page and note.holds() and not note.timeline
        if not successor or note.id != successor.id
    ]
    drawn = [note for note in note_queries.with_metadata(index, "said_in", old.id) if note.holds()]
    if successor is None:
        for note in twins + drawn:
            store.expire(note)
        return twins
    store.update_many((twin, ended_by(successor)) for twin in twins)
    if drawn:
        from memhooks.entities.draft import Draft

        store.update_many(Draft(store, old.scope).consequences(old, successor))
    reworded(store, old, successor)
    return twins


def reworded(store: Store, old: Note, new: Note) -> None:
    """The gate checks a rule as it is now worded."""
    if old.kind == "preference" and new.text != old.text:
        from memhooks.learn import requirements

        requirements.follow(store, old, new)
