"""Output that commands share."""

import json
from collections.abc import Iterable, Sequence

from typer import echo, secho

from memhooks.base.model import Note


def print_json(value: object) -> None:
    echo(json.dumps(value, ensure_ascii=False, indent=2, default=str))


def print_notes(notes: Iterable[Note], as_json: bool = False) -> None:
    if as_json:
        print_json([note.record() for note in notes])
        return
    for note in notes:
        labels = (note.id, note.topic, note.kind, note.tier, note.at[:10], note.source, note.state)
        echo(note.text)
        secho(f"  {' · '.join(filter(None, labels))}", dim=True)


def print_section(heading: str, lines: Sequence[str], most: int | None = None) -> None:
    """Print a list under a heading, or nothing if the list is empty."""
    if not lines:
        return
    secho(heading, bold=True)
    for line in lines[:most]:
        echo(f"- {line}".replace("\n", "\n  "))
    if most is not None and len(lines) > most:
        echo(f"  and {len(lines) - most} more (--json lists all)")
    echo()
