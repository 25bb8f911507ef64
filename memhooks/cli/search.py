"""Finding memories, seeing why some were recalled, and rebuilding the index."""

import sys
from datetime import datetime
from typing import Any

import click

from memhooks.base.text import counted, cut
from memhooks.cli.common import json_option, print_json, print_notes
from memhooks.store.store import Store

WIDTH = 90
TRIGGERS = {"start": "session start", "command": "failed command"}


def _pairs(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise click.BadParameter(f"write KEY=VALUE, such as kind=gotcha, not {pair!r}")
        if pairs.setdefault(key, value) != value:
            raise click.BadParameter(f"{key} is given twice: search once for each value")
    return pairs


@click.command()
@click.argument("query", nargs=-1)
@click.option("--limit", "-n", type=int, default=10, show_default=True, help="The most to print.")
@click.option("--history", is_flag=True, help="Include superseded and expired memories.")
@click.option("--as-of", metavar="DATE", help="Only what was true on that day.")
@click.option(
    "--where",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_pairs,
    help="Only memories with that topic, kind, tier, scope, author, source or metadata.",
)
@click.option("--context", metavar="TEXT", help="Prefer results that also suit this.")
@json_option
def search(query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find memories by their words and meaning."""
    from memhooks.warm import control

    if not (query or options["where"] or options["as_of"]):
        raise click.UsageError("Give some words to search for, or --where.")
    notes = control.search(Store.open(), " ".join(query), **options)
    if as_json:
        print_notes(notes, as_json)
        return
    for note in notes:
        print_notes([note])
        if "stale" in note.metadata:
            click.secho(f"  {note.metadata['stale']}", fg="yellow")
    if not notes:
        click.echo("No memory matches.", err=True)


@click.command()
@click.option("--limit", "-n", type=click.IntRange(1), default=10, help="How many events to show.")
@json_option
def why(limit: int, as_json: bool) -> None:
    """Show what was injected lately, and on what evidence."""
    from memhooks.recall.why import recent

    records = recent(Store.open(), limit)
    if as_json:
        print_json(records)
        return
    for record in reversed(records):
        at = datetime.fromisoformat(record["at"]).astimezone()
        trigger = TRIGGERS.get(record["trigger"], record["trigger"])
        click.secho(f"{at:%Y-%m-%d %H:%M} {record['agent']}, {trigger}: ", bold=True, nl=False)
        click.echo(f"{cut(record['about'], WIDTH)} (about {record['tokens']} tokens)")
        for verdict, entries in (("told  ", record["injected"]), ("nearly", record["near"])):
            for entry in entries:
                click.echo(f"  {verdict} {cut(entry['text'], WIDTH)}")
                click.secho(
                    f"         {entry['id']} · {_grounds(entry, record['trigger'])}", dim=True
                )
        click.echo()
    total = sum(record["tokens"] for record in records)
    click.echo(f"About {total} tokens in all." if records else "Nothing was injected here lately.")


@click.command()
def reindex() -> None:
    """Rebuild the index from the pages, fetching the model if it is missing."""
    from memhooks.recall import embedding
    from memhooks.store.index import page_queries
    from memhooks.store.index.database import open_index

    store = Store.open()
    open_index(store.home.index_file(store.project.id)).delete()
    index = store.index()
    count = sum(page_queries.scope_sizes(index).values())
    if not embedding.fetch(store.home):
        click.echo("A model could not be downloaded: run this again when online.", err=True)
    with click.progressbar(
        length=count, label="Embedding", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        embedding.embed_backlog(store, bar.update)
    how = "words and meaning" if embedding.is_ready(store.home) else "words only"
    click.echo(f"Indexed {counted(count, 'memory', 'memories')}, by {how}.")
    for problem in index.problems():
        click.echo(f"Left out: {problem}", err=True)


def _grounds(entry: dict[str, Any], trigger: str) -> str:
    if "confidence" not in entry:
        return "in the profile"
    if "words" not in entry:
        return "the same error" if trigger == "command" else "tied to the file"
    grounds = [f"confidence {entry['confidence']:.2f}", f"shared words: {entry['words'] or 'none'}"]
    if "meaning" in entry:
        grounds.append(f"likeness of meaning {entry['meaning']:.2f}")
    return " · ".join(grounds)
