"""Reports made of headed lists."""

from collections.abc import Sequence

import click


def print_section(heading: str, lines: Sequence[str], most: int | None = None) -> None:
    """Prints nothing for no lines."""
    if not lines:
        return
    click.secho(heading, bold=True)
    for line in lines[:most]:
        click.echo(f"- {line}".replace("\n", "\n  "))
    if most is not None and len(lines) > most:
        click.echo(f"  and {len(lines) - most} more (--json lists all)")
    click.echo()
