"""Resume cards: where work on each branch was left."""

from collections.abc import Sequence
from typing import Any

from memhooks.base import git
from memhooks.core.actor import Actor, operation
from memhooks.resume import cards, view
from memhooks.resume.cards import Card as Card
from memhooks.resume.view import is_fresh as is_fresh
from memhooks.resume.view import named as named

read = operation(cards.read_card)
every = operation(cards.all_cards)
correct = operation(cards.correct)
record = operation(view.card_record)
text = operation(view.card_text)


def resume(actor: Actor, branch: str | None = None) -> dict[str, Any]:
    """The card of that branch, or of the one that is checked out."""
    return record(actor, read(actor, branch))


def with_worktrees(actor: Actor) -> list[tuple[Card, str]]:
    """Every card, with the folder that has its branch checked out, or last had."""
    folders = git.worktrees(actor.store.project.root) or {}
    return [(card, folders.get(card.branch, card.entries[0].worktree)) for card in every(actor)]


def report(
    actor: Actor, task: str = "", done: Sequence[str] = (), remaining: Sequence[str] = ()
) -> None:
    """An agent's own account of its task. The user's corrections stay."""
    from memhooks.resume.recording import record_account

    actor.check_on()
    record_account(actor.store, task, list(done), list(remaining))
