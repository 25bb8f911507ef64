"""Procedures, and what the gate makes of a command."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memhooks.base.errors import MemhooksError, StaleError
from memhooks.base.model import AGENT, USER, exact_hash
from memhooks.base.text import as_list
from memhooks.core.actor import Actor, operation, undoable
from memhooks.procedures import accepted, book, revise, runs, verdict, view
from memhooks.procedures.model import Procedure as Procedure
from memhooks.procedures.model import stated
from memhooks.shell.parse import MAX_LENGTH
from memhooks.store import team

Texts = str | Sequence[str]

in_force = operation(book.load)
every = operation(book.every)
find = operation(book.find)
record = operation(view.record)
text = operation(view.text)
accept = undoable("procedure")(operation(revise.confirm))


@undoable("procedure")
def save(
    actor: Actor,
    name: str,
    on: Texts = (),
    *,
    steps: Texts = (),
    after: Texts = (),
    branch: Texts = (),
    clean: bool = False,
    checks: Texts = (),
    scope: str | None = None,
    replace: bool = False,
) -> Procedure:
    """Make a procedure that guards the commands `on`, or add to the one of that name."""
    actor.check_on()
    store = actor.store
    author = AGENT if actor.agent else team.author(store.project) if scope == "team" else USER
    if actor.agent:  # it may still have a forgotten text in its context
        steps, checks = ([*map(store.without_forgotten, as_list(each))] for each in (steps, checks))
    rules = stated(as_list(after), as_list(branch), clean, as_list(checks))
    saved = book.save(
        store, name, as_list(on), as_list(steps), rules, scope or "project", author, "", replace
    )
    if replace:
        accepted.withdraw(store, saved)
    return _announced(actor, saved)


@undoable("procedure")
def remove(
    actor: Actor, name: str, scope: str | None = None, *, if_version: int | str | None = None
) -> Procedure:
    """Take a procedure out of force. Its versions stay, and can be restored."""
    with _changing(actor, name, scope, if_version):
        return _announced(actor, book.remove(actor.store, name, scope))


@undoable("procedure")
def restore(
    actor: Actor,
    name: str,
    version: int | None = None,
    scope: str | None = None,
    *,
    if_version: int | str | None = None,
) -> Procedure:
    """Put an earlier version in force again: by default, the one before this."""
    with _changing(actor, name, scope, if_version):
        return _announced(actor, book.restore(actor.store, name, version, scope))


@undoable("procedure")
def report(
    actor: Actor,
    name: str,
    ok: bool,
    step: int | None = None,
    reason: str = "",
    scope: str | None = None,
) -> str:
    """Record a run that no hook saw. A command named in `reason` becomes a precondition."""
    from memhooks.learn import workflows

    return workflows.report(actor.store, name, ok, step, reason, scope)


def revision(procedure: Procedure) -> str:
    """An `if_version` that, unlike the number, also changes when the page is edited by hand."""
    return f"{procedure.version}-{exact_hash(ascii(procedure.versions).encode())[:8]}"


def recent_runs(actor: Actor, procedure: Procedure) -> list[runs.Run]:
    """Runs of the whole procedure, oldest first."""
    return [run for run in runs.read(actor.store, procedure, runs.RECENT) if run.whole and run.at]


def problems(actor: Actor) -> list[str]:
    """Lines of procedures' pages that look like rules and are not, each with its page's path."""
    return [
        f"{actor.store.scope(page.scope).path(page.page)}: {problem}"
        for page in every(actor)
        for problem in page.problems
    ]


def check(actor: Actor, command: str) -> verdict.Verdict:
    """What the gate would say about a shell command, which is not run."""
    if len(command) > MAX_LENGTH:
        raise MemhooksError(f"the gate reads up to {MAX_LENGTH:,} characters of a command")
    folder = os.getcwd() if actor.in_shell else str(actor.store.project.root)
    return verdict.check(actor.store, command, folder)


@contextmanager
def _changing(
    actor: Actor, name: str, scope: str | None, if_version: int | str | None
) -> Iterator[None]:
    with actor.store.home.lock("change"):
        now = find(actor, name, scope, removed=True)
        if if_version is not None and str(if_version) not in (str(now.version), revision(now)):
            raise StaleError(
                f"{now.name} has changed since you read it, so nothing was done. "
                f"It is now at version {now.version}.",
                {key: value for key, value in record(actor, now).items() if key != "path"},
            )
        yield


def _announced(actor: Actor, procedure: Procedure) -> Procedure:
    verb = "saved" if procedure.current.triggers else "removed"
    actor.announce(f'{verb} the procedure "{procedure.name}": see `memhooks procedure list`')
    return procedure
