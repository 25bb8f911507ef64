"""When the past speaks unasked: at a task or a question, and when a file is opened for a task."""

from dataclasses import dataclass
from typing import Any

from memhooks.base.events import Event
from memhooks.store.journal import Journal
from memhooks.store.store import Store


@dataclass(frozen=True, slots=True)
class Passage:
    """The session or commit that suits a moment best: quoted, or withheld for a reason."""

    id: str
    evidence: dict[str, Any]  # numbers only, so that a journal keeps no word of the source
    text: str = ""  # lines for a frame, with their own heading; empty if it is withheld
    withheld: str = ""


def for_prompt(store: Store, journal: Journal, event: Event) -> Passage | None:
    """For a prompt or an approved plan that is already in the journal."""
    return None


def for_file(store: Store, journal: Journal, event: Event) -> Passage | None:
    """For a read or an edit that is already in the journal."""
    return None
