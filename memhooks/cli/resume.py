"""`memhooks resume` and `done`."""

from typing import Annotated

from typer import Argument, Option, echo, style

from memhooks.cli.options import AsJson
from memhooks.cli.printing import print_json
from memhooks.core import cards
from memhooks.core.actor import Actor, in_shell

VERBS = {"review": "Rejected", "inbox": "Moved to inbox/.done"}


def resume(
    branch: Annotated[str | None, Option(help="Another branch's card.")] = None,
    every: Annotated[bool, Option("--all", help="List every branch with open work.")] = False,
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


def done(
    id: Annotated[
        str | None, Argument(help="From `loops` or `resume --all`. Default: this branch's task.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Close a task, or any line of `loops`."""
    from memhooks.core import closing

    closed = closing.done(in_shell(), id)
    if as_json:
        print_json(closed.record())
    else:
        echo(f"{VERBS.get(closed.kind, 'Closed')}: {closed.text}")


def _list_cards(actor: Actor, as_json: bool) -> None:
    found = cards.with_worktrees(actor)
    if as_json:
        print_json([cards.record(actor, card) | {"worktree": folder} for card, folder in found])
        return
    for card, folder in found:
        latest = card.entries[0]
        echo(f"{style(card.branch, bold=True)}  {folder}")
        echo(f"  {cards.named(latest)} {style(latest.id, dim=True)}")
    if not found:
        echo("No open work. A card is written when an agent changes something.")
