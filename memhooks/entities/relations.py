"""Saving a memory together with its topic's type, aliases and relations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memhooks.base.model import Note
from memhooks.entities.draft import Contradiction, Draft
from memhooks.store import conflicts
from memhooks.store.entities import Names, Relation, clean_name
from memhooks.store.intake import admitted
from memhooks.store.proposals import Proposal
from memhooks.store.store import Store


@dataclass(frozen=True, slots=True)
class Saved:
    note: Note
    relations: list[Relation]
    conflicts: list[Contradiction]

    def record(self) -> dict[str, Any]:
        """The memory's own record, with what else was written if there was any."""
        further = {
            "relations": [relation.record() for relation in self.relations],
            "conflicts": [conflict.record() for conflict in self.conflicts],
        }
        return self.note.record() | {name: items for name, items in further.items() if items}


def save(
    store: Store,
    note: Note,
    type: str = "",
    aliases: Sequence[str] = (),
    relations: Sequence[Mapping[str, Any]] = (),
    replaces: Note | None = None,
) -> Saved:
    """Write a memory, what its topic is and is also called, and relations: all, or none.

    A relation has a `type` and a `target`, and may have a `subject` (the memory's topic, unless
    given), a `detail`, `since` and `until`. Stating one again with `until` ends it.
    """
    note = admitted(note)
    with store.scope(note.scope).lock():
        draft = Draft(store, note.scope)
        topic = draft.names.resolve(note.topic)
        stated = draft.annotate(replace(note, topic=topic), type, aliases, relations)
        note = replace(note, topic=topic, page=note.page or draft.names.page(topic, note.scope))
        note = store.supersede(replaces, note) if replaces else store.add(note)
        draft.write(asked=True)
    return Saved(note, stated, draft.conflicts)


def annotate(
    store: Store,
    topic: str,
    type: str = "",
    aliases: Sequence[str] = (),
    relations: Sequence[Mapping[str, Any]] = (),
) -> list[Contradiction]:
    """As `save`, with no memory. It writes to the scope that has the topic's page."""
    names = Names(store)
    topic = names.resolve(clean_name(topic, "a topic"))
    scope = next((scope for scope, _ in names.pages(topic)), "project")
    with store.scope(scope).lock():
        draft = Draft(store, scope)
        draft.annotate(Note("", topic), type, aliases, relations)
        draft.write(asked=True)
    return draft.conflicts


def accept(store: Store, proposal: Proposal, text: str) -> str:
    """Settle a contradiction. An extracted sentence and its relations end together."""
    older = store.get(proposal.data["older"])
    done = conflicts.accept(store, proposal, text)
    newer = store.get(store.get(older.id).replaced_by)
    store.update_many(Draft(store, older.scope).consequences(older, newer))
    return done
