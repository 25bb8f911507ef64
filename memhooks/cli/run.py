"""Start an agent where work was left."""

from typing import NoReturn

import click

from memhooks.agents.hosts import agent_named
from memhooks.agents.launch import become, latest_work, plan_run
from memhooks.base.home import Home
from memhooks.install.edits import ConfigEdits
from memhooks.install.installer import installed
from memhooks.resume.cards import read_card
from memhooks.resume.view import named
from memhooks.store.store import Store

new_option = click.option("--new", is_flag=True, help="Start a new session in any case.")
agent_arguments = click.argument("arguments", nargs=-1, metavar="[-- ARGS]")


@click.command()
@click.argument("agent")
@agent_arguments
@new_option
def run(agent: str, arguments: tuple[str, ...], new: bool) -> None:
    """Start an agent on this branch's work.

    It resumes its own last session here if it has one, and is told what other agents did since.
    ARGS go to the agent.
    """
    _start(Store.open(), agent_named(agent), arguments, new)


@click.command("continue")
@click.option("--agent", help="Continue with this agent, rather than the one that worked last.")
@agent_arguments
@new_option
def continue_(agent: str | None, arguments: tuple[str, ...], new: bool) -> None:
    """Return to the latest work, from any folder."""
    store, last_agent = latest_work(Home.locate())
    _start(store, agent_named(agent or last_agent), arguments, new)


def _start(store: Store, agent: str, arguments: tuple[str, ...], new: bool) -> NoReturn:
    launch, card = plan_run(store, agent, arguments, new=new), read_card(store)
    verb = "Resuming" if launch.session else "Starting"
    click.echo(f"{verb} {launch.host.name} in {launch.folder}", err=True)
    if card.entries:
        click.echo(f"Task on {card.branch}: {named(card.entries[0])}", err=True)
    if not installed(ConfigEdits(store.home), [agent], store.project.root):
        click.echo(f"It has no memory until you run `memhooks install {agent}`.", err=True)
    become(launch)
