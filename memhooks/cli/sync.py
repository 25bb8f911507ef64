"""sync, history, restore, backup and trust."""

from pathlib import Path

import click

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.secrets import redact
from memhooks.base.text import counted
from memhooks.cli.common import confirm, has_terminal, json_option, print_json, yes_option
from memhooks.store import team
from memhooks.store.store import Store
from memhooks.store.texts import difference, printable
from memhooks.sync import backup as backups
from memhooks.sync import remote as remotes
from memhooks.sync import versions
from memhooks.sync.branches import SyncResult

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("remote", default="")
@click.option(
    "--as",
    "name",
    default="",
    help="The project's name on the remote, if it has no git remote of its own.",
)
@click.option(
    "--user/--no-user",
    default=None,
    help="Whether the user scope goes there too. It does by default.",
)
@click.option("--stop", is_flag=True, help="Stop syncing this project.")
@json_option
@yes_option
def sync(remote: str, name: str, user: bool | None, stop: bool, as_json: bool, yes: bool) -> None:
    """Carry memory between your machines through a git remote.

    Name REMOTE once in each project that should go there. After that, `memhooks sync` anywhere
    syncs those projects and the user scope, and no other project.
    """
    store = Store.open()
    if stop:
        url = redact(remotes.stop(store).url)
        click.echo(f"{store.project.name} is no longer synced. What {url} holds stays there.")
        return
    known = remotes.enrolments(store.home)
    urls = {enrolment.url for enrolment in known.values()}
    if not remote and store.project.id not in known and len(urls) == 1:
        (url,) = urls
        remote = url if confirm(f"Carry {store.project.name} to {redact(url)} too?", yes) else ""
    results = remotes.sync(store, remote, name=name, with_user=user, attended=has_terminal())
    if as_json:
        print_json([result.record() for result in results])
    else:
        _print_results(results)
        enrolment = remotes.enrolments(store.home).get(store.project.id)
        if not enrolment:
            click.echo(f"Not carried: {store.project.name}. To add it: memhooks sync REMOTE")
        elif remote and not store.project.remote and not enrolment.is_named:
            click.echo(
                f"{store.project.name} has no git remote to know it by. "
                f"Should another machine miss it: memhooks sync REMOTE --as {enrolment.name}"
            )
    if errors := dict.fromkeys(result.error for result in results if result.error):
        raise MemhooksError("\n".join(errors))


@click.command()
@click.argument("target", metavar="[ID|TOPIC]", default="")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@click.option("--diff", is_flag=True, help="Show the lines that each version changed.")
@json_option
def history(target: str, limit: int, diff: bool, as_json: bool) -> None:
    """List the versions of a memory or a page, or the latest changes."""
    found = versions.versions(Store.open(), target)[:limit]
    if as_json:
        print_json([version.record() for version in found])
        return
    if not found:
        click.echo("Nothing has been recorded yet.")
    for version in found:
        what = f"{version.change:7}  {version.commit.scope.name}  {printable(version.page)}"
        click.echo(f"{click.style(version.id, fg='yellow')}  {version.commit.at}  {what}")
        if diff:
            _print_difference(versions.changed_lines(version))
        elif (note := version.note) and version.change != "removed":
            state = ", ".join([note.kind, note.tier, *([] if note.holds() else ["not current"])])
            click.echo(f"  {printable(redact(note.text))} {click.style(f'({state})', dim=True)}")


@click.command()
@click.argument("target", metavar="ID|TOPIC|ARCHIVE")
@click.argument("version", default="")
@yes_option
def restore(target: str, version: str, yes: bool) -> None:
    """Bring back a version of a memory or a page, or a whole backup.

    VERSION comes from `memhooks history`; the default is the one before the present.
    """
    if not target.endswith((".tar.gz", ".tgz")) and not backups.is_archive(Path(target)):
        chosen = versions.restore(Store.open(), target, version)
        what = f"{chosen.note.id} ({redact(chosen.note.text)})" if chosen.note else chosen.page
        click.echo(printable(f"Restored {what} from version {chosen.id}."))
        return
    if not Path(target).is_file():
        raise MemhooksError(f"there is no archive at {target}")
    home = Home.locate()
    if backups.has_memory(home) and not confirm("Replace the present memory with it?", yes):
        raise MemhooksError("nothing was restored: pass --yes to replace the present memory")
    before = backups.restore_archive(home, Path(target))
    click.echo(
        f"Restored {target}." + (f" What was there before is in {before}." if before else "")
    )


@click.command()
@click.argument("path", type=click.Path(path_type=Path), required=False)
def backup(path: Path | None) -> None:
    """Write all memory, its history and your settings to one archive."""
    click.echo(backups.backup(Home.locate(), path))


@click.command()
@click.option("--revoke", is_flag=True, help="Withdraw every approval for this project.")
@yes_option
def trust(revoke: bool, yes: bool) -> None:
    """Review and approve the team pages in this repository."""
    scope = Store.open().scope("team")
    if revoke:
        team.revoke(scope)
        click.echo(f"{scope.folder} is no longer trusted.")
    elif not (content := team.content(scope)):
        raise MemhooksError(f"there are no team pages in {scope.folder}")
    elif team.is_trusted(scope):
        click.echo(f"{scope.folder} is trusted, and has not changed since.")
    else:
        _print_difference(difference(team.last_approved(scope), content))
        if not confirm("Let your agents use these pages?", yes):
            raise MemhooksError("not trusted: to approve what is shown, run memhooks trust --yes")
        team.approve(scope, content)
        click.echo(f"{scope.folder} is trusted until its content changes.")


def _print_results(results: list[SyncResult]) -> None:
    width = max(len(result.scope) for result in results)
    for remote in dict.fromkeys(result.remote for result in results):
        click.echo(remote)
        for result in (result for result in results if result.remote == remote):
            click.echo(f"  {result.scope:{width}}  {_news(result)}")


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
        click.secho(printable(line), fg=_COLOURS.get(line[:1]))
