"""Finding and listing memories. Features are imported where they are used, for speed."""

from collections.abc import Mapping
from typing import Any

from memhooks.base.model import KINDS, TIERS, Note, timestamp
from memhooks.core import memories
from memhooks.core.actor import Actor
from memhooks.recall.frame import frame as frame
from memhooks.recall.frame import line as line
from memhooks.store.intake import one_of
from memhooks.store.store import SCOPES

_CHOICES = {"kind": tuple(KINDS), "tier": TIERS, "scope": SCOPES}


def search(actor: Actor, /, query: str, limit: int = 10, **options: Any) -> list[Note]:
    """Best first. Options: `history`, `as_of`, `where` and `context`."""
    actor.check_on()
    if actor.in_shell or (actor.agent and not actor.store.semantic):
        from memhooks.warm import control  # the warm process has the model loaded already

        return control.search(actor.store, query, limit=limit, **options)
    from memhooks.recall.search import search

    return search(actor.store, query, limit, **options)


def notes(actor: Actor, *, history: bool = False, **where: str | None) -> list[Note]:
    """All of a `topic`, `kind`, `tier` or `scope`, newest first. `history` adds what has ended."""
    from memhooks.store.index import note_queries

    actor.check_on()
    found = note_queries.matching(actor.store.index(), **filters(where))
    kept = [note for note in found if history or note.holds()]
    return sorted(kept, key=lambda note: timestamp(note.at))[::-1]


def filters(given: Mapping[str, str | None]) -> dict[str, str]:
    """Those that are set. A kind, tier or scope that does not exist is an error."""
    return {
        name: one_of(name, value, _CHOICES[name]) if name in _CHOICES else value
        for name, value in given.items()
        if value
    }


def topics(actor: Actor) -> dict[str, int]:
    """Each topic with its number of memories. Session pages are left out."""
    from memhooks.store.index import page_queries

    return page_queries.topic_sizes(actor.store.index())


def count(actor: Actor) -> int:
    from memhooks.store.index import page_queries

    return sum(page_queries.scope_sizes(actor.store.index()).values())


def show(actor: Actor, target: str, level: int = 3) -> str:
    """A memory or a topic as text: at level 1 a line, at 2 an outline, at 3 all of it."""
    from memhooks.views.summaries import note_at_level, page_at_level

    found = memories.find(actor, target)
    if isinstance(found, Note):
        return note_at_level(found, level)
    return "\n\n".join(page_at_level(page, level) for page in found)


def why(actor: Actor, limit: int = 10) -> list[dict[str, Any]]:
    """What was injected lately, on what evidence and at what cost, newest first."""
    from memhooks.views.why import recent

    return recent(actor.store, limit)
