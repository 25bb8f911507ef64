"""Finding memories, and seeing why some were recalled."""

import click

from memhooks.cli.common import json_option, print_notes
from memhooks.store.store import Store
from memhooks.warm import control


@click.command()
@click.argument("query", nargs=-1, required=True)
@json_option
def search(query: tuple[str, ...], as_json: bool) -> None:
    """Find memories by their words and meaning."""
    print_notes(control.search(Store.open(), " ".join(query)), as_json)


@click.command()
def why() -> None:
    """Show what was injected lately, and on what evidence."""


@click.command()
def reindex() -> None:
    """Rebuild the index from the pages."""
