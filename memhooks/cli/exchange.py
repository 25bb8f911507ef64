"""`memhooks import` and `memhooks export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from memhooks.base.text import counted
from memhooks.cli.options import AsJson
from memhooks.cli.printing import print_json
from memhooks.cli.terminal import progress
from memhooks.core import importing
from memhooks.exchange import formats
from memhooks.store.store import Store


def import_(
    path: Annotated[Path, Argument(help="A file or a folder.")],
    format: Annotated[
        str | None, Option(help=f"If it is not recognised: {', '.join(importing.FORMATS)}.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read past sessions, rule files, documents or other tools' memory.

    Each transcript goes to the project that it ran in, and everything else to this one.
    Importing again adds only what is new.
    """
    run_import(Store.open(), path, format, as_json)


def export(
    path: Annotated[Path, Argument(help="A file or a folder.")],
    format: Annotated[str | None, Option(help=f"One of {', '.join(formats.WRITERS)}.")] = None,
) -> None:
    """Write your own and this project's memories to a file or folder."""
    written = formats.export_path(Store.open(), path.expanduser(), format)
    echo(f"Exported {counted(written, 'memory', 'memories')} to {path}.")


def run_import(store: Store, path: Path, format: str | None = None, as_json: bool = False) -> None:
    with progress("Importing") as advance:
        report = importing.import_path(store, path.expanduser(), format, advance)
    if as_json:
        print_json(report.record())
    else:
        echo("\n".join(report.lines()))
