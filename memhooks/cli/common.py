"""Options and output that commands share."""

import json
import sys
from collections.abc import Iterable

import click

from memhooks.base.model import Note

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Answer yes to every question.")


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=str))


def print_notes(notes: Iterable[Note], as_json: bool = False) -> None:
    if as_json:
        print_json([note.record() for note in notes])
        return
    for note in notes:
        labels = (note.id, note.topic, note.kind, note.tier, note.at[:10], note.source, note.state)
        click.echo(note.text)
        click.secho(f"  {' · '.join(filter(None, labels))}", dim=True)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def confirm(question: str, yes: bool, default: bool = False) -> bool:
    """Without a terminal nothing is asked, and only --yes consents."""
    return yes or (has_terminal() and click.confirm(question, default=default))
