"""Commands on single memories and pages."""

import os
import sys
from typing import Any

import click

from memhooks.api import Memory
from memhooks.base.errors import MemhooksError
from memhooks.base.model import KINDS, TIERS, Note
from memhooks.base.text import counted
from memhooks.cli.common import has_terminal, json_option, print_json, print_notes, yes_option
from memhooks.store import team
from memhooks.store.notices import tell_core_change

_TIER = click.Choice(TIERS, case_sensitive=False)
_KIND = click.Choice(tuple(KINDS), case_sensitive=False)


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--topic", help="The page it goes on.  [default: general]")
@click.option("--kind", type=_KIND, metavar="KIND", help=f"{', '.join(KINDS)}.")
@click.option("--tier", type=_TIER, help="core is told to every session; recall when it matters.")
@click.option("--user", "scope", flag_value="user", help="Keep it for every project.")
@click.option("--team", "scope", flag_value="team", help="Put it in the repository.")
@click.option("--source", default="cli", help="Where it comes from.")
@click.option("--file", "paths", multiple=True, help="A file or folder that it concerns.")
@click.option("--cue", "cues", multiple=True, help="When it matters, in plain words.")
@click.option("--replaces", metavar="ID", help="The memory that it supersedes.")
@click.option("--until", metavar="DATE", help="The last day on which it holds.")
@json_option
def remember(
    text: tuple[str, ...],
    paths: tuple[str, ...],
    cues: tuple[str, ...],
    replaces: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Save a memory. TEXT may be - to read it from stdin."""
    memory = Memory()
    fields["files"] = [os.path.abspath(path) for path in paths] or None
    fields["cues"] = list(cues) or None
    fields["scope"] = fields["scope"] or None
    if fields["scope"] == "team":
        fields["author"] = team.author(memory.store.project)
    old = [memory.get(replaces)] if replaces else []
    words = sys.stdin.read() if text == ("-",) else " ".join(text)
    note = memory.add(words, replaces=replaces, **fields)
    _report_core_change(memory, "saved", [note, *old])
    _print(note, as_json, f"Remembered {note.id} in {note.topic} ({note.scope}, {note.tier}).")
    if "[REDACTED" in note.text and "[REDACTED" not in words:
        click.echo("A secret in it was masked.", err=True)
    if note.scope == "team" and team.is_waiting(memory.store.scope("team")):
        click.echo("The team's pages are not in use here until you run `memhooks trust`.", err=True)


@click.command()
@click.argument("target", metavar="ID|TOPIC")
@click.option("--level", type=click.IntRange(1, 3), default=3, help="A line, an outline, or all.")
@json_option
def show(target: str, level: int, as_json: bool) -> None:
    """Print a memory or a topic's page."""
    memory = Memory()
    if not as_json:
        click.echo(memory.show(target, level))
    elif isinstance(found := memory.find(target), Note):
        print_json(found.record())
    else:
        index = memory.store.index()
        print_notes([n for p in found for n in index.notes(scope=p.scope, page=p.name)], as_json)


@click.command()
@click.argument("target", metavar="[ID|TOPIC]", default="general")
@click.argument("words", metavar="[TEXT]", required=False)
@click.option("--text", help="The memory's new wording; the same as TEXT.")
@click.option("--kind", type=_KIND, metavar="KIND")
@json_option
def edit(target: str, words: str | None, text: str | None, kind: str | None, as_json: bool) -> None:
    """Reword a memory, or open its page in your editor."""
    memory = Memory()
    if (text := text or words) or kind:
        note = memory.update(target, text=text, kind=kind)
        _report_core_change(memory, "reworded", [note])
        _print(note, as_json, f"Changed {note.id}.")
        return
    found = memory.find(target)
    if isinstance(found, Note):
        path = memory.store.scope(found.scope).path(found.page)
    else:
        path = memory.store.scope(found[0].scope).path(found[0].name)
    if not (has_terminal() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise MemhooksError(f"no terminal for an editor: give the new text, or edit {path}")
    click.edit(filename=str(path))


@click.command()
@click.argument("id")
@click.option("--purge", is_flag=True, help="Clear it from local history too.")
@yes_option
@json_option
def forget(id: str, purge: bool, yes: bool, as_json: bool) -> None:
    """Delete a memory, so that no import, sync or learning brings it back."""
    memory = Memory()
    _report_core_change(memory, "forgot", memory.store.index().notes(id=id.lower()))
    if purge:
        message = f"Forgot {id}. {memory.purge(id)}"
    else:
        memory.forget(id)
        message = f"Forgot {id}. Its history remains until `memhooks forget {id} --purge`."
    if as_json:
        print_json({"id": id, "purged": purge, "message": message})
    else:
        click.echo(message)


@click.command()
@click.argument("id")
@json_option
def expire(id: str, as_json: bool) -> None:
    """Mark a memory as no longer true; --history still finds it."""
    memory = Memory()
    note = memory.expire(id)
    _report_core_change(memory, "expired", [note])
    _print(note, as_json, f"Expired {note.id}.")


@click.command()
@click.argument("target", metavar="ID|TOPIC")
@click.option("--tier", type=_TIER, default="core", show_default=True)
@json_option
def promote(target: str, tier: str, as_json: bool) -> None:
    """Move a memory, or a whole page, to another tier."""
    memory = Memory()
    was_core = memory.store.index().notes(tier="core")
    notes = memory.promote(target, tier)
    ids = {note.id for note in notes}
    _report_core_change(memory, f"moved to {tier}", notes + [n for n in was_core if n.id in ids])
    if as_json:
        print_json(notes[0].record() if ids == {target} else [note.record() for note in notes])
    else:
        click.echo(f"{counted(len(notes), 'memory is', 'memories are')} now {tier}.")


def _print(note: Note, as_json: bool, message: str) -> None:
    if as_json:
        print_json(note.record())
    else:
        click.echo(message)


def _report_core_change(memory: Memory, verb: str, notes: list[Note]) -> None:
    if any(note.tier == "core" for note in notes):  # telling who runs this reads every host's file
        from memhooks.agents.hosts import agent_of_shell

        if agent := agent_of_shell(os.environ):
            tell_core_change(memory.store, agent, verb, notes)
