"""Ways to read memory: `ask`, `brief`, `loops`, `log` and `retro`."""

from datetime import datetime
from itertools import groupby

import click

from memhooks.base.model import Note, timestamp
from memhooks.cli.common import json_option, print_json, print_notes
from memhooks.cli.sections import print_section
from memhooks.store.conflicts import sources_of
from memhooks.store.store import Store
from memhooks.views import daily
from memhooks.views.ask import ask as answer_to
from memhooks.views.brief import brief as brief_on
from memhooks.views.loops import Loop
from memhooks.views.loops import loops as open_loops
from memhooks.views.retro import retro as review_of

SHOWN = 25
LOOP_HEADINGS = {
    "task": "Tasks (close one with `memhooks expire ID`)",
    "open": "Open questions",
    "card": "Unfinished work",
    "review": "Waiting in `memhooks review`",
    "inbox": "Waiting in `memhooks inbox`",
}

date_option = click.option("--date", default="", metavar="DATE", help="That day instead of today.")


@click.command()
@click.argument("question", nargs=-1, required=True)
@click.option("--quote", is_flag=True, help="Quote memories even if a language model is set up.")
@json_option
def ask(question: tuple[str, ...], quote: bool, as_json: bool) -> None:
    """Answer a question from memory, with citations."""
    answer = answer_to(Store.open(), " ".join(question), quote)
    if answer.warning:
        click.echo(f"Quoting instead of using the language model: {answer.warning}", err=True)
    if as_json:
        print_json(answer.record())
        return
    click.echo(answer.text + "\n" * bool(answer.citations))
    for number, note in enumerate(answer.citations, 1):
        click.secho(f"[{number}] {_labels(note.topic, *_origin(note))}", dim=True)


@click.command()
@click.argument("topic", nargs=-1, required=True)
@json_option
def brief(topic: tuple[str, ...], as_json: bool) -> None:
    """Show all that is known on a topic, with sources."""
    found = brief_on(Store.open(), " ".join(topic))
    if as_json:
        print_json(found.record())
        return
    entity = found.entity
    also = f"also {', '.join(entity.aliases)}" if entity.aliases else ""
    click.secho(f"{_labels(entity.name, entity.type, also)}\n", bold=True)
    print_section("Current", [_cited(note) for note in found.current])
    print_section("Relations", [_cited(relation.note) for relation in found.relations])
    print_section("Timeline, latest first", [_cited(note) for note in found.timeline[::-1]], SHOWN)
    print_section("Mentioned elsewhere", [_cited(note, note.topic) for note in found.mentions])
    print_section("Open threads", [_loop(loop) for loop in found.open_threads], SHOWN)


@click.command()
@json_option
def loops(as_json: bool) -> None:
    """List everything unresolved: tasks, cards and proposals."""
    found = open_loops(Store.open())
    if as_json:
        print_json([loop.record() for loop in found])
        return
    for kind, group in groupby(found, key=lambda loop: loop.kind):
        print_section(LOOP_HEADINGS[kind], [_loop(loop) for loop in group])
    if not found:
        click.echo("Nothing is open.")


@click.command()
@click.argument("text", nargs=-1)
@click.option("--tag", "tags", multiple=True, help="Tag the event, or read those with this tag.")
@date_option
@click.option("--days", default=7, show_default=True, help="How many days to read.")
@json_option
def log(text: tuple[str, ...], tags: tuple[str, ...], date: str, days: int, as_json: bool) -> None:
    """Add an event to the daily notes, or read them."""
    store = Store.open()
    if text:
        note = daily.log(store, " ".join(text), tags, date)
        if as_json:
            print_json(note.record())
        else:
            click.echo(f"Logged {note.id} on {note.topic}.")
        return
    events = daily.events(store, date, days, tags)
    if as_json:
        print_notes(events, as_json)
        return
    for day, group in groupby(events, key=lambda note: note.topic):
        print_section(day, [_event(note) for note in group])
    if not events:
        click.echo("Nothing is logged from {} to {}.".format(*daily.span(date, days)))


@click.command()
@click.option("--week", is_flag=True, help="Seven days instead of one.")
@date_option
@json_option
def retro(week: bool, date: str, as_json: bool) -> None:
    """Review a day or a week: went well, went badly, next."""
    report = review_of(Store.open(), date, 7 if week else 1)
    if as_json:
        print_json(report.record())
        return
    click.secho(f"{report.first} to {report.last}\n" if week else f"{report.last}\n", bold=True)
    parts = {"Went well": report.went_well, "Went badly": report.went_badly, "Next": report.next}
    for heading, items in parts.items():
        lines = [_line(item.text, item.source, item.at[:10] if week else "") for item in items]
        print_section(heading, lines or ["nothing recorded"], SHOWN)
    print_section(
        "Decisions (keep one with `memhooks review accept ID`)",
        [_line(proposal.text, proposal.id) for proposal in report.decisions],
    )


def _cited(note: Note, *labels: str) -> str:
    window = (note.since and f"since {note.since[:10]}", note.until and f"until {note.until[:10]}")
    return _line(note.text, *labels, *_origin(note), *window, note.state)


def _origin(note: Note) -> tuple[str, ...]:
    return note.at[:10], ", ".join(sources_of(note)), note.id


def _loop(loop: Loop) -> str:
    return _line(loop.text, loop.where, loop.at[:10], loop.source, loop.id)


def _event(note: Note) -> str:
    clock = f"{datetime.fromtimestamp(timestamp(note.at)):%H:%M}"
    return _line(note.text, clock, " ".join(f"#{tag}" for tag in daily.tags_of(note)), note.id)


def _line(text: str, *labels: str) -> str:
    return f"{text} {click.style(f'({_labels(*labels)})', dim=True)}"


def _labels(*labels: str) -> str:
    return " · ".join(filter(None, labels))
