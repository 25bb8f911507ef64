"""What an event makes due, before any thought of what the agent has heard already."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from memhooks.base.events import Event
from memhooks.base.globs import is_glob, matches_glob
from memhooks.base.model import Note
from memhooks.language.actions import asks_for_change, needs_asking
from memhooks.language.terms import terms
from memhooks.language.turns import plan_in, request_of, users_words
from memhooks.recall import triggers
from memhooks.shell.kinds import files_read, quotes_source
from memhooks.shell.match import named
from memhooks.shell.parse import parse
from memhooks.store.index.database import Index, again_if_damaged
from memhooks.store.journal import Journal
from memhooks.store.store import Store

MAX_FILES = 10
LOOK_BACK = 60  # events
_ASKED = "the user asked for just that"
# How a program that prints source code reports a failure of its own.
_OWN_ERROR = r"(?m)^(?:fatal|error|usage|[a-z]+): .*"
_HOST = r"://([\w.-]+)"

Trigger = Literal["call", "action", "error", "file", "words"]


@dataclass(slots=True)
class Due:
    note: Note
    trigger: Trigger
    evidence: dict[str, Any] = field(default_factory=dict)  # numbers: a journal keeps none of it
    withheld: str = ""  # why it is not told, if it is not


def due_at(store: Store, journal: Journal, event: Event) -> list[Due]:
    """The most pressing first, and each note once."""
    first: dict[str, Due] = {}
    for due in _all_due(store, journal, event):
        if due.note.holds():
            first.setdefault(due.note.id, due)
    return list(first.values())


def due_for_prompt(store: Store, typed: str, lately: str = "") -> Iterator[Due]:
    index = store.index()
    yield from _tied(triggers.for_error(index, typed), "error")
    for note in triggers.for_action(index, typed):
        is_said = bool(note.expect) and set(terms(note.expect)) <= set(terms(typed[:2000]))
        yield Due(note, "action", withheld=_ASKED if is_said or needs_asking(note.text) else "")
    yield from _ranked(store, typed, lately)


@again_if_damaged
def begin_ranking(store: Store, prompt: Event) -> None:
    """Set the model to work on a prompt that `due_at` is about to be asked of."""
    if store.semantic and not prompt.subagent and terms((typed := users_words(prompt.text))[:2000]):
        from memhooks.recall.rank import Ranking

        store.ranking = Ranking(store, typed)


def files_opened(store: Store, event: Event) -> list[str]:
    """Those that a command line read."""
    paths = (
        os.path.join(event.cwd, command.directory, name)
        for command in parse(event.command)
        for name in files_read(command)[:MAX_FILES]
    )
    return [store.project.relative(path) for path in paths if os.path.isfile(path)][:MAX_FILES]


def _all_due(store: Store, journal: Journal, event: Event) -> Iterator[Due]:
    if event.kind == "prompt":
        if not event.subagent and (typed := users_words(event.text)):
            yield from due_for_prompt(store, typed, _lately(journal, event))
        return
    index = store.index()
    if event.kind == "command":
        yield from _tied(_for_error(index, event), "error")
    if event.kind == "tool":
        yield from _at_call(index, journal, triggers.for_tool(index, event.command), event.text)
    elif event.command:
        notes = triggers.for_command(index, event.command, event.cwd)
        yield from _at_call(index, journal, notes, event.command)
    for note in triggers.for_files(index, event.files[:MAX_FILES]):
        if _is_due_at_a_file(note, journal, event):
            yield Due(note, "file")
    if event.outcome == "failed":
        from memhooks.shell.error_reading import error_lines

        if stated := error_lines(event.output, failed=True):
            yield from _ranked(store, "\n".join([*stated, event.command[:80]]))


def _is_due_at_a_file(note: Note, journal: Journal, event: Event) -> bool:
    """What bears only on writing a file is no help to a review, nor always to a small change."""
    if (when := note.metadata.get("when")) != "change":
        return when != "edit" or event.kind == "edit"
    events = journal.context(event.subagent)
    last = next((e for e in reversed(events) if e.kind in ("prompt", "approval")), None)
    if last and (last.kind == "approval" or plan_in(last.text)):
        return True
    if isinstance(needed := note.metadata.get("after_edits"), int) and needed > 1:
        edited = (path for e in events if e.kind == "edit" for path in e.files)
        return sum(any(matches_glob(g, path) for g in note.files) for path in edited) >= needed
    return event.kind == "edit" or last is None or asks_for_change(request_of(last.text))


def _for_error(index: Index, event: Event) -> Iterator[Note]:
    """A fix for one program or server says nothing about another that prints the same."""
    for note in triggers.for_error(index, _printed(event), event.outcome == "failed"):
        if note.metadata.get("basis") != "fix" or _is_same_setting(note, event.command):
            yield note


def _is_same_setting(fix: Note, line: str) -> bool:
    from memhooks.shell.error_reading import MISADDRESSED

    then, now = ({*re.findall(_HOST, text)} for text in (fix.text, line))
    if then and now and then.isdisjoint(now) and re.search(MISADDRESSED, fix.text):
        return False
    return not fix.on or any(_is_like(line, trigger) for trigger in fix.on)


def _is_like(line: str, trigger: str) -> bool:
    """One "not found" is like any other, so an address must have all its parts but one."""
    if not (wanted := named(trigger)):
        return False
    parts = [part for part in wanted.words[-1].split("/") if not is_glob(part)]
    is_near = sum(part not in line for part in parts) <= 1
    return is_near and any(command.words[0] == wanted.words[0] for command in parse(line))


def _tied(notes: Iterable[Note], trigger: Trigger) -> Iterator[Due]:
    return (Due(note, trigger) for note in notes)


def _at_call(index: Index, journal: Journal, notes: list[Note], call: str) -> Iterator[Due]:
    for note in notes:
        if triggers.conforms(note, call):
            yield Due(note, "call", withheld="the call conforms")
        elif needs_asking(note.text) and note in triggers.for_action(index, _last_typed(journal)):
            yield Due(note, "call", withheld=_ASKED)
        else:
            yield Due(note, "call")


def _last_typed(journal: Journal) -> str:
    prompts = (e for e in reversed(journal.events()) if e.kind == "prompt" and not e.subagent)
    return next((users_words(prompt.text) for prompt in prompts), "")


def _printed(event: Event) -> str:
    """An error's text in a diff or among search results is no error."""
    commands = [command for command in parse(event.command) if not command.piped]
    if event.outcome != "failed" and all(map(quotes_source, commands)):
        return "\n".join(re.findall(_OWN_ERROR, event.output[:300]))
    return event.output


def _ranked(store: Store, text: str, lately: str = "") -> Iterator[Due]:
    from memhooks.recall.choice import choose

    choices = choose(store, text, lately)
    notes = store.index().notes_at([c.candidate.row for c in choices]) if choices else {}
    for choice in choices:
        if note := notes.get(choice.candidate.row):
            note.score = round(choice.confidence, 3)
            evidence = {"confidence": round(choice.confidence, 2)}
            if not choice.is_wanted:
                evidence["needed"] = round(choice.threshold, 2)
            if "likeness" in choice.candidate.signals:
                evidence["meaning"] = round(choice.candidate.signals["likeness"], 2)
            yield Due(note, "words", evidence, "" if choice.is_wanted else "not sure enough")


def _lately(journal: Journal, event: Event) -> str:
    """The request before this one, and the files touched since."""
    touched: list[str] = []
    for earlier in reversed(journal.events()[-LOOK_BACK:]):
        if earlier.kind == "prompt" and earlier.at < event.at:
            return " ".join([request_of(earlier.text)[:300], *dict.fromkeys(touched[:4])])
        touched += earlier.files
    return " ".join(dict.fromkeys(touched[:4]))
