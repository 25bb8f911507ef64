"""resume."""

from typing import Annotated

from typer import Option, echo, style

from memhooks.base import git
from memhooks.cli.options import AsJson
from memhooks.cli.printing import print_json
from memhooks.core.actor import in_shell
from memhooks.resume.cards import all_cards, read_card
from memhooks.resume.view import card_record, card_text, named
from memhooks.store.store import Store


def resume(
    branch: Annotated[str | None, Option(help="Another branch's card.")] = None,
    every: Annotated[bool, Option("--all", help="List every branch that has a card.")] = False,
    in_browser: Annotated[bool, Option("--open", help="Correct the card in a browser.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show where work on this branch was left."""
    store = Store.open()
    if in_browser:
        from memhooks.web.ui import open_page

        open_page(in_shell(), view="card", branch=branch)
    elif every:
        _list_cards(store, as_json)
    elif as_json:
        print_json(card_record(store, read_card(store, branch)))
    else:
        echo(card_text(store, read_card(store, branch)))


def _list_cards(store: Store, as_json: bool) -> None:
    cards, checked_out = all_cards(store), git.worktrees(store.project.root) or {}
    folders = [checked_out.get(card.branch, card.entries[0].worktree) for card in cards]
    if as_json:
        rows = zip(cards, folders, strict=True)
        print_json([card_record(store, card) | {"worktree": folder} for card, folder in rows])
        return
    for card, folder in zip(cards, folders, strict=True):
        echo(f"{style(card.branch, bold=True)}  {folder}\n  {named(card.entries[0])}")
    if not cards:
        echo("No cards yet: one is written each time an agent stops.")
