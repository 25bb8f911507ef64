"""Start an agent where work was left."""

from typing import Annotated, NoReturn

from typer import Argument, Option, echo

from memhooks.agents.hosts import agent_named, host_ids
from memhooks.agents.launch import become, latest_work, plan_run
from memhooks.base.home import Home
from memhooks.install.edits import ConfigEdits
from memhooks.install.installer import installed
from memhooks.resume.cards import read_card
from memhooks.resume.view import named
from memhooks.store.store import Store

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
    _start(Store.open(), agent_named(agent), arguments, new)


def continue_(
    agent: Annotated[
        str | None, Option(help="By default, the one that worked last.", autocompletion=host_ids)
    ] = None,
    arguments: Arguments = [],
    new: New = False,
) -> None:
    """Return to the latest work, from any folder."""
    store, last_agent = latest_work(Home.locate())
    _start(store, agent_named(agent or last_agent), arguments, new)


def _start(store: Store, agent: str, arguments: list[str], new: bool) -> NoReturn:
    launch, card = plan_run(store, agent, arguments, new=new), read_card(store)
    verb = "Resuming" if launch.session else "Starting"
    echo(f"{verb} {launch.host.name} in {launch.folder}", err=True)
    if card.entries:
        echo(f"Task on {card.branch}: {named(card.entries[0])}", err=True)
    if not installed(ConfigEdits(store.home), [agent], store.project.root):
        echo(f"It has no memory until you run `memhooks install {agent}`.", err=True)
    become(launch)
