"""`procedure` and `check`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer, echo

from memhooks.cli.options import AsJson, UsageError, scope_of
from memhooks.cli.printing import print_json
from memhooks.core import procedures, team
from memhooks.core.actor import Actor, in_shell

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
    actor, scope = in_shell(), scope_of(user, shared)
    rules: dict[str, Any] = {"after": after, "branch": branch, "clean": clean, "checks": checks}
    saved = procedures.save(
        actor, name, triggers, steps=steps, scope=scope, replace=replace, **rules
    )
    _show(actor, saved, as_json)
    if scope == "team" and team.is_waiting(actor):
        echo("The team's pages have no effect until you run `memhooks trust`.", err=True)


@procedure.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the procedures in force here."""
    actor = in_shell()
    found = procedures.in_force(actor)
    if as_json:
        print_json([procedures.record(actor, one) for one in found])
    else:
        hint = "No procedures. Try: memhooks procedure add push --on 'git push' --after pytest"
        echo("\n".join(procedures.text(actor, one) for one in found) or hint)
    _warn(actor)


@procedure.command()
def show(name: Name, user: User = False, shared: Team = False, as_json: AsJson = False) -> None:
    """Show a procedure with its steps, counts and versions."""
    actor = in_shell()
    _show(actor, procedures.find(actor, name, scope_of(user, shared)), as_json, history=True)


@procedure.command()
def remove(name: Name, user: User = False, shared: Team = False) -> None:
    """Take a procedure out of force."""
    removed = procedures.remove(in_shell(), name, scope_of(user, shared))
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
    actor = in_shell()
    restored = procedures.restore(actor, name, version, scope_of(user, shared))
    _show(actor, restored, as_json)


@procedure.command()
def accept(name: Name, user: User = False, shared: Team = False) -> None:
    """Accept what was learned once, so that you may be asked about it."""
    actor = in_shell()
    _show(actor, procedures.accept(actor, name, scope_of(user, shared)), as_json=False)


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
    echo(procedures.report(in_shell(), name, ok, step, reason, scope_of(user, shared)))


def check(command: Annotated[str, Argument(help="In quotes.")], as_json: AsJson = False) -> None:
    """Say what the gate would make of a command, without running it."""
    actor = in_shell()
    found = procedures.check(actor, command)
    if as_json:
        print_json({"verdict": found.verdict, "procedure": found.procedure, "reason": found.reason})
    else:
        passed = f'"{found.procedure}" is met.' if found.procedure else "No procedure matches."
        echo(f"{found.verdict}: {found.reason or passed}")
    _warn(actor)


def _show(actor: Actor, shown: procedures.Procedure, as_json: bool, history: bool = False) -> None:
    if as_json:
        print_json(procedures.record(actor, shown))
    else:
        echo(procedures.text(actor, shown, history))


def _warn(actor: Actor) -> None:
    for problem in procedures.problems(actor):
        echo(problem, err=True)
