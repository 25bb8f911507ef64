"""`memhooks review`."""

import click

from memhooks.base.errors import MemhooksError
from memhooks.cli.common import has_terminal, json_option, print_json
from memhooks.core import review as decisions
from memhooks.core.actor import Actor, in_shell
from memhooks.core.review import Proposal, pending


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def review(context: click.Context, as_json: bool) -> None:
    """Accept, edit or reject what memhooks is unsure of.

    In a terminal it asks about each proposal; elsewhere it lists them.
    """
    if context.invoked_subcommand:
        return
    store = in_shell()
    proposals = pending(store)
    if as_json:
        print_json([proposal.record() for proposal in proposals])
    elif not proposals:
        click.echo("Nothing to review.")
    elif has_terminal():
        for proposal in proposals:
            _show(proposal)
            if not _decide(store, proposal):
                break
    else:
        for proposal in proposals:
            _show(proposal)
        click.echo("\nDecide with `memhooks review accept ID [--text TEXT]` or `reject ID`.")


@review.command()
@click.argument("id")
@click.option("--text", help="Accept it in these words instead.")
def accept(id: str, text: str | None) -> None:
    """Do what a proposal suggests."""
    click.echo(decisions.accept(in_shell(), id, text))


@review.command()
@click.argument("id")
def reject(id: str) -> None:
    """Drop a proposal. It is not made again."""
    click.echo(f"Rejected: {decisions.reject(in_shell(), id).text}")


def _show(proposal: Proposal) -> None:
    click.echo(proposal.text)
    labels = (proposal.id, proposal.kind, proposal.at[:10], proposal.reason)
    click.secho(f"  {' · '.join(filter(None, labels))}", dim=True)


def _decide(store: Actor, proposal: Proposal) -> bool:
    """False when the user has had enough."""
    question = "  [a]ccept, [e]dit, [r]eject, [s]kip or [q]uit"
    keys = click.Choice(list("aersq"), case_sensitive=False)
    choice = click.prompt(question, default="s", type=keys, show_choices=False)
    try:
        if choice in "ae":
            text = click.prompt("  Text", default=proposal.text) if choice == "e" else None
            click.echo(f"  {decisions.accept(store, proposal.id, text)}")
        elif choice == "r":
            decisions.reject(store, proposal.id)
    except MemhooksError as error:
        click.echo(f"  {error}", err=True)
    click.echo()
    return bool(choice != "q")
