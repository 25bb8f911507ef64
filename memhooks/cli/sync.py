"""`sync`, `history`, `restore`, `backup` and `trust`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo, secho, style

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.secrets.redaction import redact
from memhooks.base.text import counted, printable
from memhooks.cli.options import AsJson, Yes
from memhooks.cli.printing import print_json
from memhooks.cli.terminal import confirm, has_terminal
from memhooks.core import history as versions
from memhooks.core import syncing, team
from memhooks.core.actor import in_shell
from memhooks.core.syncing import SyncResult

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def sync(
    remote: Annotated[str, Argument(help="A git remote's URL or path.")] = "",
    name: Annotated[
        str, Option("--as", help="The project's name there, if it has no git remote of its own.")
    ] = "",
    user: Annotated[
        bool | None, Option(help="Whether the user scope goes too, as it does by default.")
    ] = None,
    stop: Annotated[bool, Option("--stop", help="Stop syncing this project.")] = False,
    as_json: AsJson = False,
    yes: Yes = False,
) -> None:
    """Share memory between your machines through a git remote.

    Name the remote once in each project that should go there. After that, `memhooks sync` anywhere
    syncs those projects and the user scope, and no other project.
    """
    actor = in_shell()
    if stop:
        url = redact(syncing.stop(actor).url)
        echo(f"{actor.store.project.name} is no longer synced. What {url} holds stays there.")
        return
    if not remote and (url := syncing.suggested_remote(actor)):
        remote = (
            url if confirm(f"Sync {actor.store.project.name} with {redact(url)} too?", yes) else ""
        )
    results = syncing.sync(actor, remote, name=name, with_user=user, attended=has_terminal())
    if as_json:
        print_json([result.record() for result in results])
    else:
        _print_results(results)
        enrolment = syncing.enrolment(actor)
        if not enrolment:
            echo(f"Not synced: {actor.store.project.name}. To add it: memhooks sync REMOTE")
        elif remote and not actor.store.project.remote and not enrolment.is_named:
            echo(
                f"{actor.store.project.name} has no git remote to know it by. "
                f"Should another machine miss it: memhooks sync REMOTE --as {enrolment.name}"
            )
    if errors := dict.fromkeys(result.error for result in results if result.error):
        raise MemhooksError("\n".join(errors))


def history(
    target: Annotated[str, Argument(metavar="ID|TOPIC", help="A memory or a page.")] = "",
    limit: Annotated[int, Option(min=1, help="The most to print.")] = 20,
    diff: Annotated[bool, Option("--diff", help="Show the lines that each changed.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the versions of a memory or a page, or the latest changes."""
    found = versions.versions(in_shell(), target)[:limit]
    if as_json:
        print_json([version.record() for version in found])
        return
    if not found:
        echo("Nothing has been recorded yet.")
    for version in found:
        what = f"{version.change:7}  {version.commit.scope.name}  {printable(version.page)}"
        echo(f"{style(version.id, fg='yellow')}  {version.commit.at}  {what}")
        if diff:
            _print_difference(versions.changed_lines(version))
        elif (note := version.note) and version.change != "removed":
            state = ", ".join([note.kind, note.tier, *([] if note.holds() else ["not current"])])
            echo(f"  {printable(redact(note.text))} {style(f'({state})', dim=True)}")


def restore(
    target: Annotated[str, Argument(metavar="ID|TOPIC|ARCHIVE", help="What to bring back.")],
    version: Annotated[str, Argument(help="From `history`; by default the one before.")] = "",
    yes: Yes = False,
) -> None:
    """Bring back a version of a memory or a page, or a whole backup."""
    if not versions.is_backup(target):
        chosen = versions.restore(in_shell(), target, version)
        what = f"{chosen.note.id} ({redact(chosen.note.text)})" if chosen.note else chosen.page
        echo(printable(f"Restored {what} from version {chosen.id}."))
        return
    before = versions.restore_backup(Home.locate(), Path(target), partial(confirm, yes=yes))
    echo(f"Restored {target}." + (f" What was there before is in {before}." if before else ""))


def backup(path: Annotated[Path | None, Argument(help="Where to write it.")] = None) -> None:
    """Write all memory, its history and your settings to one archive."""
    echo(versions.backup(Home.locate(), path and path.expanduser()))


def trust(
    revoke: Annotated[bool, Option("--revoke", help="Withdraw this project's approvals.")] = False,
    yes: Yes = False,
) -> None:
    """Review and approve the team pages in this repository."""
    actor = in_shell()
    folder = actor.store.scope("team").folder

    def approve(difference: list[str]) -> bool:
        _print_difference(difference)
        return confirm("Let your agents use these pages?", yes)

    if revoke:
        team.revoke(actor)
        echo(f"{folder} is no longer trusted.")
    elif team.trust(actor, approve):
        echo(f"{folder} is trusted until its content changes.")
    else:
        echo(f"{folder} is trusted, and has not changed since.")


def _print_results(results: list[SyncResult]) -> None:
    width = max(len(result.scope) for result in results)
    for remote in dict.fromkeys(result.remote for result in results):
        echo(remote)
        for result in (result for result in results if result.remote == remote):
            echo(f"  {result.scope:{width}}  {_news(result)}")


def _news(result: SyncResult) -> str:
    counts = (
        (result.sent, "file", "sent"),
        (result.received, "file", "received"),
        (result.conflicts, "conflict", "for `memhooks review`"),
    )
    news = ", ".join(f"{counted(n, thing)} {what}" for n, thing, what in counts if n)
    return "failed" if result.error else news or "up to date"


def _print_difference(lines: list[str]) -> None:
    for line in lines:
        secho(printable(line), fg=_COLOURS.get(line[:1]))
