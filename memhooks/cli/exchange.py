"""`memhooks import` and `memhooks export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from memhooks.base.text import counted
from memhooks.cli.options import AsJson
from memhooks.cli.printing import print_json
from memhooks.cli.terminal import progress
from memhooks.core import exchange, importing
from memhooks.core.actor import in_shell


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
    with progress("Importing") as advance:
        report = exchange.import_from(in_shell(), path, format, advance)
    if as_json:
        print_json(report.record())
    else:
        echo("\n".join(report.lines()))


def export(
    path: Annotated[Path, Argument(help="A file or a folder.")],
    format: Annotated[str | None, Option(help=f"One of {', '.join(exchange.WRITERS)}.")] = None,
) -> None:
    """Write your own and this project's memories to a file or folder."""
    written = exchange.export_to(in_shell(), path, format)
    echo(f"Exported {counted(written, 'memory', 'memories')} to {path}.")
