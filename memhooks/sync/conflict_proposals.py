"""What two machines worded differently, as proposals for `review`."""

from collections.abc import Iterable
from contextlib import suppress

from memhooks.base.errors import NotFoundError
from memhooks.base.model import ended_by, iso
from memhooks.resume.cards import correct, editing
from memhooks.store.page import Page, topic_of
from memhooks.store.proposals import Proposal, propose
from memhooks.store.scope import Scope, holds_memories
from memhooks.store.store import Store
from memhooks.store.texts import Tree
from memhooks.sync.records import Conflict

KIND = "conflict"


def queue(store: Store, scope: Scope, merged: Tree, conflicts: Iterable[Conflict]) -> int:
    """Propose each conflict for review, and return how many were not waiting already."""
    proposals = []
    for conflict in conflicts:
        ours = conflict.ours or _text_of(conflict.our_id, merged)
        theirs = conflict.theirs or _text_of(conflict.their_id, merged)
        if ours and theirs:
            reason = f"Changed on two machines, and both are kept. Accepting drops: {theirs}"
            data = {"scope": scope.name, "page": conflict.page}
            data |= {"keep": conflict.our_id, "drop": conflict.their_id}
            proposals.append(Proposal(KIND, ours, reason, data))
    return len(propose(store, *proposals))


def is_about_user(name: str, text: str) -> bool:
    """Whether a file of the project's review queue is about a conflict in the user scope."""
    return name.startswith("review/") and f'"kind": "{KIND}"' in text and '"scope": "user"' in text


def accept(store: Store, proposal: Proposal, text: str) -> str:
    """Leave one of the two, with that text. The other stays in the timeline or in history."""
    page, keep, drop = (str(proposal.data[key]) for key in ("page", "keep", "drop"))
    if holds_memories(page):
        kept = store.get(keep)
        if text != proposal.text:
            kept = store.update(kept, text=text)
        with suppress(NotFoundError):
            store.update(store.get(drop), **ended_by(kept, iso()))
        return f"Kept {kept.id}: {kept.text}"
    with editing(store, topic_of(page)) as card:
        card.bring_to_front(card.entry(keep))
        card.entries = [entry for entry in card.entries if entry.id != drop]
    if text != proposal.text:
        correct(store, topic_of(page), keep, task=text)
    return f"Kept on the card of {topic_of(page)}: {text}"


def _text_of(id: str, tree: Tree) -> str:
    pages = (Page(text, name) for name, text in tree.items() if id in text)
    return next((note.text for page in pages for note in page.notes() if note.id == id), "")
