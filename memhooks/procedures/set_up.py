"""What a worktree in which no check has passed yet is told about setting itself up."""

from contextlib import suppress

from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, derived_id
from memhooks.store.store import Store

TOPIC = "set-up"
SET_UP = "worktree set-up"  # what the note's id is derived from
READY = "a check has passed"  # a worktree's mark, kept with those of its set-up commands


def set_up_due(store: Store) -> list[Note]:
    with suppress(MemhooksError, OSError):
        if notes := [note for note in store.index().notes(id=derived_id(SET_UP)) if note.holds()]:
            from memhooks.procedures.evidence import is_set_up

            return [] if is_set_up(store, READY) else notes
    return []
