"""demo."""

import textwrap

import click

COLOURS = {"agent is told": "cyan", "user is asked": "yellow", "user is told": "green"}


@click.command()
def demo() -> None:
    """Watch two sessions go through the real hooks. Needs no agent."""
    from memhooks.core.demo import story

    for who, text in story():
        if who == "heading":
            click.secho(f"\n{text}", bold=True)
            continue
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, 84)]
        for number, line in enumerate(lines):
            click.secho(f"  {'' if number else who:>13}  {line}", fg=COLOURS.get(who))
