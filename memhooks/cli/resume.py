"""`memhooks resume`."""

from typing import Annotated

from typer import Option, echo, style

from memhooks.cli.options import AsJson
from memhooks.cli.printing import print_json
from memhooks.core import cards
from memhooks.core.actor import Actor, in_shell


def resume(
    branch: Annotated[str | None, Option(help="Another branch's card.")] = None,
    every: Annotated[bool, Option("--all", help="List every branch that has a card.")] = False,
    in_browser: Annotated[bool, Option("--open", help="Correct the card in a browser.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show where work on this branch was left."""
    actor = in_shell()
    if in_browser:
        from memhooks.web.ui import open_page

        open_page(actor, view="card", branch=branch)
    elif every:
        _list_cards(actor, as_json)
    elif as_json:
        print_json(cards.resume(actor, branch))
    else:
        echo(cards.text(actor, cards.read(actor, branch)))


def _list_cards(actor: Actor, as_json: bool) -> None:
    found = cards.with_worktrees(actor)
    if as_json:
        print_json([cards.record(actor, card) | {"worktree": folder} for card, folder in found])
        return
    for card, folder in found:
        echo(f"{style(card.branch, bold=True)}  {folder}\n  {cards.named(card.entries[0])}")
    if not found:
        echo("No cards yet: one is written each time an agent stops.")
