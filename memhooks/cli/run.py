"""Start an agent where work was left."""

from typing import Annotated, NoReturn

from typer import Argument, Option, echo

from memhooks.base.home import Home
from memhooks.core import cards, launching
from memhooks.core.actor import Actor, in_shell
from memhooks.core.installing import host_ids

New = Annotated[bool, Option("--new", help="Start a new session in any case.")]
Arguments = Annotated[list[str], Argument(metavar="[-- ARGS]", help="These go to the agent.")]


def run(
    agent: Annotated[str, Argument(help="Such as claude-code.", autocompletion=host_ids)],
    arguments: Arguments = [],
    new: New = False,
) -> None:
    """Start an agent on this branch's work.

    It resumes its own last session here if it has one, and is told what other agents did since.
    """
    _start(in_shell(), agent, arguments, new)


def continue_(
    agent: Annotated[
        str | None, Option(help="By default, the one that worked last.", autocompletion=host_ids)
    ] = None,
    arguments: Arguments = [],
    new: New = False,
) -> None:
    """Return to the latest work, from any folder."""
    actor, last_agent = launching.latest_work(Home.locate())
    _start(actor, agent or last_agent, arguments, new)


def _start(actor: Actor, agent: str, arguments: list[str], new: bool) -> NoReturn:
    launch, card = launching.plan(actor, agent, arguments, new=new), cards.read(actor)
    verb = "Resuming" if launch.session else "Starting"
    echo(f"{verb} {launch.host.name} in {launch.folder}", err=True)
    if card.entries:
        echo(f"Task on {card.branch}: {cards.named(card.entries[0])}", err=True)
    if not launching.has_hooks(actor, launch.host.id):
        echo(f"It has no memory until you run `memhooks install {launch.host.id}`.", err=True)
    launching.become(launch)
