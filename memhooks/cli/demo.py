"""`memhooks demo`."""

import textwrap

from typer import secho

from memhooks.core.demo import story

COLOURS = {
    "agent is told": "cyan",
    "agent is held": "cyan",
    "user is asked": "yellow",
    "user is told": "green",
}


def demo() -> None:
    """Watch two sessions go through the real hooks. Needs no agent."""
    for who, text in story():
        if who == "heading":
            secho(f"\n{text}", bold=True)
            continue
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, 84)]
        for number, line in enumerate(lines):
            secho(f"  {'' if number else who:>13}  {line}", fg=COLOURS.get(who))
