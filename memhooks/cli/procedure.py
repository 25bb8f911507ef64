"""`procedure` and `check`."""

import os
from collections.abc import Callable
from typing import Any

import click

from memhooks.agents.hosts import agent_of_shell
from memhooks.base.errors import MemhooksError
from memhooks.base.model import USER
from memhooks.cli.common import json_option, print_json
from memhooks.procedures import book, revise, verdict, view
from memhooks.procedures.model import Procedure, stated
from memhooks.shell.parse import MAX_LENGTH
from memhooks.store import team
from memhooks.store.notices import tell_user
from memhooks.store.store import Store


def scope_options(command: Callable[..., Any]) -> Callable[..., Any]:
    user = click.option("--user", "scope", flag_value="user", help="Yours, in every project.")
    shared = click.option("--team", "scope", flag_value="team", help="In the repository.")
    return user(shared(command))


@click.group()
def procedure() -> None:
    """Say what must be true before a command runs."""


@procedure.command()
@click.argument("name")
@click.option("--on", "triggers", multiple=True, metavar="CMD", help="The command to guard.")
@click.option("--step", "steps", multiple=True, metavar="TEXT", help="A step, in order.")
@click.option("--after", multiple=True, metavar="CMD", help="Must have passed on this content.")
@click.option("--branch", multiple=True, metavar="GLOB", help="A branch where it may run.")
@click.option("--clean", is_flag=True, help="Everything must be committed.")
@click.option("--check", "checks", multiple=True, metavar="TEXT", help="A reminder to show.")
@click.option("--replace", is_flag=True, help="Drop what the procedure said before.")
@scope_options
@json_option
def add(
    name: str,
    triggers: tuple[str, ...],
    steps: tuple[str, ...],
    after: tuple[str, ...],
    branch: tuple[str, ...],
    clean: bool,
    checks: tuple[str, ...],
    replace: bool,
    scope: str | None,
    as_json: bool,
) -> None:
    """Make a procedure, or add to the one called NAME."""
    store, rules = Store.open(), stated(after, branch, clean, checks)
    author = team.author(store.project) if scope == "team" else USER
    saved = book.save(store, name, triggers, steps, rules, scope or "project", author, "", replace)
    _tell_user(store, saved)
    _show(store, saved, as_json)
    if scope == "team" and team.is_waiting(store.scope("team")):
        click.echo("The team's pages have no effect until you run `memhooks trust`.", err=True)


@procedure.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the procedures in force here."""
    store = Store.open()
    found = book.load(store)
    if as_json:
        print_json([view.record(store, one) for one in found])
    else:
        hint = "No procedures. Try: memhooks procedure add push --on 'git push' --after pytest"
        click.echo("\n".join(view.text(store, one) for one in found) or hint)
    _warn(store)


@procedure.command()
@click.argument("name")
@scope_options
@json_option
def show(name: str, scope: str | None, as_json: bool) -> None:
    """Show a procedure with its steps, counts and versions."""
    store = Store.open()
    _show(store, book.find(store, name, scope), as_json, history=True)


@procedure.command()
@click.argument("name")
@scope_options
def remove(name: str, scope: str | None) -> None:
    """Take a procedure out of force."""
    store = Store.open()
    removed = book.remove(store, name, scope)
    _tell_user(store, removed)
    click.echo(f"Removed {removed.name}. `memhooks procedure restore` brings it back.")


@procedure.command()
@click.argument("name")
@click.option("--version", type=int, help="Its number; by default the one before this.")
@scope_options
@json_option
def restore(name: str, version: int | None, scope: str | None, as_json: bool) -> None:
    """Put an earlier version, or a removed procedure, back in force."""
    store = Store.open()
    restored = book.restore(store, name, version, scope)
    _tell_user(store, restored)
    _show(store, restored, as_json)


@procedure.command()
@click.argument("name")
@scope_options
def accept(name: str, scope: str | None) -> None:
    """Accept what was learned once, so that you may be asked about it."""
    store = Store.open()
    _show(store, revise.confirm(store, name, scope), as_json=False)


@procedure.command()
@click.argument("name")
@click.option("--ok", is_flag=True, help="It worked.")
@click.option("--failed", is_flag=True, help="It did not.")
@click.option("--step", type=int, metavar="N", help="The step that failed.")
@click.option("--reason", default="", help="Why; a command named here becomes a precondition.")
@scope_options
def report(
    name: str, ok: bool, failed: bool, step: int | None, reason: str, scope: str | None
) -> None:
    """Record a run that no hook saw."""
    if ok == failed or (ok and (step is not None or reason)):
        raise click.UsageError("give either --ok, or --failed [--step N] [--reason TEXT]")
    from memhooks.learn import workflows

    click.echo(workflows.report(Store.open(), name, ok, step, reason, scope))


@click.command()
@click.argument("command")
@json_option
def check(command: str, as_json: bool) -> None:
    """Say what the gate would make of COMMAND, without running it."""
    if len(command) > MAX_LENGTH:
        raise MemhooksError(f"the gate reads up to {MAX_LENGTH:,} characters of a command")
    store = Store.open()
    found = verdict.check(store, command, os.getcwd())
    if as_json:
        print_json({"verdict": found.verdict, "procedure": found.procedure, "reason": found.reason})
    else:
        passed = f'"{found.procedure}" is met.' if found.procedure else "No procedure matches."
        click.echo(f"{found.verdict}: {found.reason or passed}")
    _warn(store)


def _show(store: Store, shown: Procedure, as_json: bool, history: bool = False) -> None:
    if as_json:
        print_json(view.record(store, shown))
    else:
        click.echo(view.text(store, shown, history))


def _tell_user(store: Store, changed: Procedure) -> None:
    if agent := agent_of_shell(os.environ):
        verb = "changed" if changed.current.triggers else "removed"
        tell_user(store, f'{agent} {verb} the procedure "{changed.name}" from its shell')


def _warn(store: Store) -> None:
    for page in book.pages(store):
        for problem in page.problems:
            click.echo(f"{store.scope(page.scope).path(page.page)}: {problem}", err=True)
