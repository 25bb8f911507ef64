"""`procedure` and `check`."""

import os
from typing import Annotated

from typer import Argument, Option, Typer, echo

from memhooks.agents.hosts import agent_of_shell
from memhooks.base.errors import MemhooksError
from memhooks.base.model import USER
from memhooks.cli.options import AsJson, UsageError, scope_of
from memhooks.cli.printing import print_json
from memhooks.procedures import book, revise, verdict, view
from memhooks.procedures.model import Procedure, stated
from memhooks.shell.parse import MAX_LENGTH
from memhooks.store import team
from memhooks.store.notices import tell_user
from memhooks.store.store import Store

Name = Annotated[str, Argument(help="The procedure's name.")]
User = Annotated[bool, Option("--user", help="Yours, in every project.")]
Team = Annotated[bool, Option("--team", help="In the repository.")]

procedure = Typer(help="Say what must be true before a command runs.", no_args_is_help=True)


@procedure.command()
def add(
    name: Name,
    triggers: Annotated[list[str], Option("--on", help="The command to guard.")] = [],
    steps: Annotated[list[str], Option("--step", help="A step, in order.")] = [],
    after: Annotated[list[str], Option(help="A command that must have passed on this code.")] = [],
    branch: Annotated[list[str], Option(metavar="GLOB", help="A branch where it may run.")] = [],
    clean: Annotated[bool, Option("--clean", help="Everything must be committed.")] = False,
    checks: Annotated[list[str], Option("--check", help="A reminder to show.")] = [],
    replace: Annotated[bool, Option("--replace", help="Drop what it said before.")] = False,
    user: User = False,
    shared: Team = False,
    as_json: AsJson = False,
) -> None:
    """Make a procedure, or add to one of that name."""
    store, rules = Store.open(), stated(after, branch, clean, checks)
    scope = scope_of(user, shared)
    author = team.author(store.project) if scope == "team" else USER
    saved = book.save(store, name, triggers, steps, rules, scope or "project", author, "", replace)
    _tell_user(store, saved)
    _show(store, saved, as_json)
    if scope == "team" and team.is_waiting(store.scope("team")):
        echo("The team's pages have no effect until you run `memhooks trust`.", err=True)


@procedure.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the procedures in force here."""
    store = Store.open()
    found = book.load(store)
    if as_json:
        print_json([view.record(store, one) for one in found])
    else:
        hint = "No procedures. Try: memhooks procedure add push --on 'git push' --after pytest"
        echo("\n".join(view.text(store, one) for one in found) or hint)
    _warn(store)


@procedure.command()
def show(name: Name, user: User = False, shared: Team = False, as_json: AsJson = False) -> None:
    """Show a procedure with its steps, counts and versions."""
    store = Store.open()
    _show(store, book.find(store, name, scope_of(user, shared)), as_json, history=True)


@procedure.command()
def remove(name: Name, user: User = False, shared: Team = False) -> None:
    """Take a procedure out of force."""
    store = Store.open()
    removed = book.remove(store, name, scope_of(user, shared))
    _tell_user(store, removed)
    echo(f"Removed {removed.name}. `memhooks procedure restore` brings it back.")


@procedure.command()
def restore(
    name: Name,
    version: Annotated[int | None, Option(help="Its number; by default the one before.")] = None,
    user: User = False,
    shared: Team = False,
    as_json: AsJson = False,
) -> None:
    """Put an earlier version, or a removed procedure, back in force."""
    store = Store.open()
    restored = book.restore(store, name, version, scope_of(user, shared))
    _tell_user(store, restored)
    _show(store, restored, as_json)


@procedure.command()
def accept(name: Name, user: User = False, shared: Team = False) -> None:
    """Accept what was learned once, so that you may be asked about it."""
    store = Store.open()
    _show(store, revise.confirm(store, name, scope_of(user, shared)), as_json=False)


@procedure.command()
def report(
    name: Name,
    ok: Annotated[bool, Option("--ok", help="It worked.")] = False,
    failed: Annotated[bool, Option("--failed", help="It did not.")] = False,
    step: Annotated[int | None, Option(help="The step that failed.")] = None,
    reason: Annotated[str, Option(help="Why; a command named here becomes a precondition.")] = "",
    user: User = False,
    shared: Team = False,
) -> None:
    """Record a run that no hook saw."""
    if ok == failed or (ok and (step is not None or reason)):
        raise UsageError("give either --ok, or --failed [--step N] [--reason TEXT]")
    from memhooks.learn import workflows

    echo(workflows.report(Store.open(), name, ok, step, reason, scope_of(user, shared)))


def check(command: Annotated[str, Argument(help="In quotes.")], as_json: AsJson = False) -> None:
    """Say what the gate would make of a command, without running it."""
    if len(command) > MAX_LENGTH:
        raise MemhooksError(f"the gate reads up to {MAX_LENGTH:,} characters of a command")
    store = Store.open()
    found = verdict.check(store, command, os.getcwd())
    if as_json:
        print_json({"verdict": found.verdict, "procedure": found.procedure, "reason": found.reason})
    else:
        passed = f'"{found.procedure}" is met.' if found.procedure else "No procedure matches."
        echo(f"{found.verdict}: {found.reason or passed}")
    _warn(store)


def _show(store: Store, shown: Procedure, as_json: bool, history: bool = False) -> None:
    if as_json:
        print_json(view.record(store, shown))
    else:
        echo(view.text(store, shown, history))


def _tell_user(store: Store, changed: Procedure) -> None:
    if agent := agent_of_shell(os.environ):
        verb = "changed" if changed.current.triggers else "removed"
        tell_user(store, f'{agent} {verb} the procedure "{changed.name}" from its shell')


def _warn(store: Store) -> None:
    for page in book.pages(store):
        for problem in page.problems:
            echo(f"{store.scope(page.scope).path(page.page)}: {problem}", err=True)
