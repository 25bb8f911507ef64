"""Resume cards: where work on each branch was left."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from memhooks.base import git
from memhooks.base.errors import MemhooksError, StaleError
from memhooks.base.model import exact_hash
from memhooks.core.actor import Actor, operation, undoable
from memhooks.resume import branches, cards, view
from memhooks.resume.cards import Card as Card
from memhooks.resume.view import is_fresh as is_fresh
from memhooks.resume.view import named as named

record = operation(view.card_record)
text = operation(view.card_text)


def read(actor: Actor, branch: str | None = None, entry_id: str | None = None) -> Card:
    """Its open tasks, that one first. Of another branch with none, the last that was closed."""
    actor.check_on()
    here = cards.current_branch(actor.store.project)
    branches.follow_renames(actor.store, branch or here)
    branches.follow_branches(actor.store, [branch or here])
    card = cards.read_card(actor.store, branch)
    if entry_id:
        return card.showing(card.entry(entry_id))
    is_over = card.entries and not card.latest and card.branch != here
    return card.showing(card.entries[0] if is_over else None)


@undoable("card")
def correct(
    actor: Actor,
    branch: str | None = None,
    entry_id: str | None = None,
    *,
    task: str | None = None,
    done: list[str] | None = None,
    remaining: list[str] | None = None,
    if_version: str | None = None,
) -> cards.Entry:
    """Set what is given on a task, by default the latest, and make it the one that is resumed."""
    actor.check_on()
    _check_fits("task", [task or ""])
    _check_fits("step", done or [])
    _check_fits("step", remaining or [])
    with unchanged(actor, branch, entry_id, if_version):
        return cards.correct(
            actor.store, branch, entry_id, task=task, done=done, remaining=remaining
        )


def would_be_told(actor: Actor, card: Card) -> bool:
    """Whether a new session on the branch would start with its latest task, however old."""
    from memhooks.resume.opening import is_to_resume

    stored = cards.read_card(actor.store, card.branch)
    return bool(stored.latest and is_to_resume(actor.store, stored, stored.latest))


def version(entry: cards.Entry) -> str:
    """Changes with what a user can correct or close, and not with a session's bookkeeping."""
    stated = (entry.id, entry.task, entry.done, entry.remaining, entry.closed_as)
    return exact_hash(ascii(stated).encode())[:12]


@contextmanager
def unchanged(
    actor: Actor, branch: str | None, entry_id: str | None, if_version: str | None
) -> Iterator[None]:
    """Refuse unless the task is at that version. No session writes to it until the block ends."""
    with actor.store.scope().lock("cards"):
        card = cards.read_card(actor.store, branch)
        entry = card.entry(entry_id) if entry_id else card.latest
        if entry and if_version not in (None, version(entry)):
            raise StaleError(
                "The card has changed since you read it, so nothing was done.",
                record(actor, card.showing(entry)) | {"version": version(entry)},
            )
        yield


def _check_fits(what: str, texts: list[str]) -> None:
    """A card would cut the rest off."""
    lengths = [len(" ".join(text.split())) for text in texts if text.strip()]
    if len(lengths) > cards.MAX_ITEMS:
        raise MemhooksError(f"a list holds up to {cards.MAX_ITEMS} steps, not {len(lengths)}")
    if (longest := max(lengths, default=0)) > cards.MAX_ITEM:
        raise MemhooksError(f"a {what} takes up to {cards.MAX_ITEM} characters, not {longest}")


def every(actor: Actor) -> list[Card]:
    """The cards that have an open task, the most recently worked on first."""
    actor.check_on()
    branches.follow_branches(actor.store)
    return [card.showing() for card in cards.all_cards(actor.store) if card.latest]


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
    kept = actor.store.without_forgotten
    record_account(actor.store, kept(task), [*map(kept, done)], [*map(kept, remaining)])
