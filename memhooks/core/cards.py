"""Resume cards: where work on each branch was left."""

from collections.abc import Sequence
from typing import Any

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


def report(
    actor: Actor, task: str = "", done: Sequence[str] = (), remaining: Sequence[str] = ()
) -> None:
    """An agent's own account of its task. The user's corrections stay."""
    from memhooks.resume.recording import record_account

    actor.check_on()
    record_account(actor.store, task, list(done), list(remaining))
