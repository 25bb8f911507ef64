"""Ways to read memory: `ask`, `brief`, `loops`, `log` and `retro`."""

import shutil
from datetime import datetime
from itertools import groupby
from typing import Annotated

from typer import Argument, Option, echo, secho, style

from memhooks.base.model import Note, timestamp
from memhooks.base.text import counted, cut
from memhooks.cli.options import AsJson
from memhooks.cli.printing import fitted, print_json, print_notes, print_section
from memhooks.core import views
from memhooks.core.actor import in_shell

SHOWN, FEW = 25, 6
SCREEN_LINES = 24
LOOP_HEADINGS = {
    "task": "Tasks",
    "open": "Open questions",
    "card": "Unfinished work",
    "review": "Waiting in `memhooks review`",
    "inbox": "Waiting in `memhooks inbox`",
}

Day = Annotated[str, Option("--date", metavar="DATE", help="That day instead of today.")]


def ask(
    question: Annotated[list[str], Argument(help="In plain words.")],
    quote: Annotated[bool, Option("--quote", help="Quote, even if a model is set up.")] = False,
    as_json: AsJson = False,
) -> None:
    """Answer a question from memory, with citations."""
    answer = views.ask(in_shell(), " ".join(question), quote)
    if answer.warning:
        echo(f"Quoting instead of using the language model: {answer.warning}", err=True)
    if as_json:
        print_json(answer.record())
        return
    echo(answer.text + "\n" * bool(answer.citations))
    for number, note in enumerate(answer.citations, 1):
        secho(f"[{number}] {_labels(note.topic, *_origin(note))}", dim=True)


def brief(
    topic: Annotated[list[str], Argument(help="A topic or an alias.")], as_json: AsJson = False
) -> None:
    """Show all that is known on a topic, with sources."""
    found = views.brief(in_shell(), " ".join(topic))
    if as_json:
        print_json(found.record())
        return
    entity = found.entity
    also = f"also {', '.join(entity.aliases)}" if entity.aliases else ""
    secho(f"{_labels(entity.name, entity.type, also)}\n", bold=True)
    print_section("Current", [_cited(note) for note in found.current], SHOWN)
    print_section("Relations", [_cited(relation.note) for relation in found.relations])
    print_section("Timeline, latest first", [_cited(note) for note in found.timeline[::-1]], FEW)
    noted = [_cited(note, note.topic) for note in found.mentions if note.kind != "episode"]
    print_section("Mentioned elsewhere", noted, FEW)
    said = [_cited(note) for note in found.mentions if note.kind == "episode"]
    print_section("From past work, latest first (`memhooks show ID` has the rest)", said, FEW)
    print_section("Open threads", [_loop(loop) for loop in found.open_threads], FEW)


def loops(
    every: Annotated[bool, Option("--all", help="Every line in full, not one screen.")] = False,
    as_json: AsJson = False,
) -> None:
    """List everything unresolved: tasks, cards and proposals."""
    found = views.loops(in_shell())
    if as_json:
        print_json([loop.record() for loop in found])
        return
    groups = {kind: list(group) for kind, group in groupby(found, key=lambda loop: loop.kind)}
    most = len(found) if every else _most_that_fit([len(group) for group in groups.values()])
    for kind, group in groups.items():
        heading = LOOP_HEADINGS[kind]
        if len(group) > most:
            heading += f" ({most} of {len(group)}; --all lists all)"
        print_section(heading, [(_loop if every else _short_loop)(loop) for loop in group[:most]])
    echo("`memhooks done ID` closes a line." if found else "Nothing is open.")


def log(
    text: Annotated[list[str], Argument(help="The event. With none, the log is read.")] = [],
    tags: Annotated[list[str], Option("--tag", help="Tag the event, or read by this tag.")] = [],
    date: Day = "",
    days: Annotated[int, Option(help="How many days to read.")] = 7,
    as_json: AsJson = False,
) -> None:
    """Add an event to the daily notes, or read them."""
    actor = in_shell()
    if text:
        note = views.log(actor, " ".join(text), tags, date)
        if as_json:
            print_json(note.record())
        else:
            echo(f"Logged {note.id} on {note.topic}.")
        return
    events = views.events(actor, date, days, tags)
    if as_json:
        print_notes(events, as_json)
        return
    for day, group in groupby(events, key=lambda note: note.topic):
        print_section(day, [_event(note) for note in group])
    if not events:
        echo("Nothing is logged from {} to {}.".format(*views.span(date, days)))


def retro(
    week: Annotated[bool, Option("--week", help="Seven days instead of one.")] = False,
    date: Day = "",
    as_json: AsJson = False,
) -> None:
    """Review a day or a week: went well, went badly, next."""
    report = views.retro(in_shell(), date, 7 if week else 1)
    if as_json:
        print_json(report.record())
        return
    period = f"{report.first} to {report.last}" if week else report.last
    work = f"{counted(report.sessions, 'session')}, {counted(report.commits, 'commit')}"
    secho(f"{period}: {work}", bold=True)
    is_elsewhere = report.last_worked and not report.first <= report.last_worked <= report.last
    if is_elsewhere and not report.sessions:
        echo(f"The latest session was on {report.last_worked}: --date shows another day.")
    parts = {"Went well": report.went_well, "Went badly": report.went_badly, "Next": report.next}
    if not (any(parts.values()) or report.decisions):
        return
    echo()
    for heading, items in parts.items():
        lines = [fitted(item.text, [item.at[:10]] * week) for item in items]
        print_section(heading, lines or ["nothing recorded"], FEW)
    print_section(
        "Decisions (keep one with `memhooks review accept ID`)",
        [_line(proposal.text, proposal.id) for proposal in report.decisions],
        FEW,
    )


def _cited(note: Note, *labels: str) -> str:
    window = (note.since and f"since {note.since[:10]}", note.until and f"until {note.until[:10]}")
    return _line(note.text, *labels, *_origin(note), *window, note.state)


def _origin(note: Note) -> tuple[str, ...]:
    sources = ", ".join(views.sources_of(note))
    return note.at[:10], sources, "" if note.id in sources else note.id


def _loop(loop: views.Loop) -> str:
    return _line(loop.text, loop.where, loop.at[:10], loop.source, loop.id)


def _short_loop(loop: views.Loop) -> str:
    labels = (cut(loop.where, 24), loop.id)
    room = shutil.get_terminal_size((100, SCREEN_LINES)).columns - len(_labels(*labels)) - 5
    return _line(cut(loop.text, max(room, 30)), *labels)


def _most_that_fit(sizes: list[int]) -> int:
    """How many lines each section may have. A section also takes a heading and a blank line."""
    room = SCREEN_LINES - 2 * len(sizes) - 2
    return max(most for most in range(1, SCREEN_LINES) if sum(min(n, most) for n in sizes) <= room)


def _event(note: Note) -> str:
    clock = f"{datetime.fromtimestamp(timestamp(note.at)):%H:%M}"
    return _line(note.text, clock, " ".join(f"#{tag}" for tag in views.tags_of(note)), note.id)


def _line(text: str, *labels: str) -> str:
    return f"{text} {style(f'({_labels(*labels)})', dim=True)}"


def _labels(*labels: str) -> str:
    return " · ".join(filter(None, labels))
