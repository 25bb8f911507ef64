"""Resume cards."""

from fastapi import APIRouter
from pydantic import Field

from memhooks.resume.cards import Card, all_cards, correct, read_card
from memhooks.resume.view import card_record, card_text, is_fresh
from memhooks.store.store import Store
from memhooks.web.routes.common import Body, Record, TheStore

router = APIRouter(tags=["cards"])


class Correction(Body):
    branch: str | None = Field(None, description="Default: the branch that is checked out")
    entry_id: str | None = Field(None, description="Which task. Default: the latest")
    task: str | None = None
    done: list[str] | None = None
    remaining: list[str] | None = None


@router.get("/cards")
def list_cards(store: TheStore) -> list[Record]:
    """Each branch's latest task, the most recent first."""
    return [
        {"branch": card.branch, "task": card.entries[0].task, "at": card.entries[0].at}
        for card in all_cards(store)
    ]


@router.get("/card")
def get_card(store: TheStore, branch: str | None = None, entry_id: str | None = None) -> Record:
    """One task of a branch, as `resume --json` prints it, with `context` for a prompt."""
    return _shown(store, read_card(store, branch), entry_id)


@router.patch("/card")
def correct_card(store: TheStore, body: Correction) -> Record:
    """Make a task the one that is resumed. The fields given survive later Stops."""
    correct(store, **body.given())
    return _shown(store, read_card(store, body.branch))


def _shown(store: Store, card: Card, entry_id: str | None = None) -> Record:
    tasks = [{"id": e.id, "task": e.task, "at": e.at, "agent": e.agent} for e in card.entries]
    if entry_id:
        card.bring_to_front(card.entry(entry_id))
    return card_record(store, card) | {
        "tasks": tasks,
        "corrected": card.entries[0].corrected if card.entries else [],
        "fresh": bool(card.entries) and is_fresh(card.entries[0]),
        "context": card_text(store, card),
    }
