"""`memhooks import` and `memhooks export`."""

from pathlib import Path

import click

from memhooks.base.text import counted
from memhooks.cli.common import json_option, print_json
from memhooks.core import importing
from memhooks.exchange import formats
from memhooks.store.store import Store

path_argument = click.argument("path", type=click.Path(path_type=Path))


@click.command("import")
@path_argument
@click.option("--format", help=f"If it is not recognised: {', '.join(importing.FORMATS)}.")
@json_option
def import_(path: Path, format: str | None, as_json: bool) -> None:
    """Read past sessions, rule files, documents or another tool's memory.

    PATH is a file or a folder. Each transcript goes to the project that it ran in, and everything
    else to this one. Importing again adds only what is new.
    """
    run_import(Store.open(), path, format, as_json)


@click.command()
@path_argument
@click.option("--format", help=f"One of {', '.join(formats.WRITERS)}.")
def export(path: Path, format: str | None) -> None:
    """Write your own and this project's memories to a file or folder."""
    written = formats.export_path(Store.open(), path, format)
    click.echo(f"Exported {counted(written, 'memory', 'memories')} to {path}.")


def run_import(store: Store, path: Path, format: str | None = None, as_json: bool = False) -> None:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Importing", total=None)
        report = importing.import_path(
            store, path, format, lambda done, total: bar.update(task, completed=done, total=total)
        )
    if as_json:
        print_json(report.record())
    else:
        click.echo("\n".join(report.lines()))
