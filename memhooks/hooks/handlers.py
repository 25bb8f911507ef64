"""One handler per kind of event. Each imports what it needs, since a cold hook pays for it all."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict

from memhooks.base import files
from memhooks.base.events import Channel, Event, Reply
from memhooks.base.text import both_ends
from memhooks.store.journal import Journal, read_events, sanitised
from memhooks.store.notices import take_notices
from memhooks.store.store import Store

MAX_PROMPT = 50_000

Handler = Callable[[Store, Journal, Event, Channel], Reply]


def handle(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    project = store.project
    event.session, event.at = journal.session, journal.in_order(event.at)
    event.files = [project.relative(path, event.cwd) for path in event.files]
    if event.kind not in ("before_command", "read"):
        event.worktree, event.branch = str(project.root), project.branch()
    if not channel.sends_start and not os.path.exists(journal.path):
        start = Event("start", event.agent, event.session, event.at, event.cwd, text="startup")
        _on_start(store, journal, start, Channel())
    deferred = _take_deferred(store, journal, event, channel)
    reply = _HANDLERS.get(event.kind, _on_other)(store, journal, event, channel)
    reply.context = "\n".join(filter(None, [*deferred, reply.context]))
    if channel.notice:
        reply.notice = "\n".join(filter(None, [reply.notice, take_notices(store)]))
    return reply


def _on_start(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    from memhooks.resume.recording import record_abandoned

    journal.append(event)
    if not event.subagent:
        try:
            record_abandoned(store)
        except Exception as error:  # the briefing matters more
            journal.failure = error
    return Reply(_context(store, journal, event, channel))


def _on_prompt(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    from memhooks.language.turns import without_wrappers
    from memhooks.resume.turn_marks import open_turn

    event.text = without_wrappers(both_ends(event.text, MAX_PROMPT)).strip()
    journal.append(event)
    open_turn(journal, event.at)
    return Reply(_context(store, journal, event, channel))


def _before_command(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    from memhooks.procedures.gate import before_command

    return before_command(store, journal, event, channel)


def _after_command(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    from memhooks.procedures.gate import after_command
    from memhooks.shell.kinds import purpose

    reply = after_command(store, journal, event)
    event.data["purpose"] = purpose(event.command)
    if event.data["purpose"] == "look" and event.outcome != "failed":
        event.output = ""  # the contents of files: of no use later, and slow to redact
    journal.append(event)
    if event.outcome == "failed":
        recalled = _context(store, journal, event, channel)
        reply.context = "\n".join(filter(None, [reply.context, recalled]))
    return reply


def _on_file(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    journal.append(event)
    return Reply(_context(store, journal, event, channel) if channel.context else "")


def _on_stop(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    from memhooks.resume.recording import record_turn

    event.commit = store.project.commit()
    journal.append(event)
    record_turn(store, journal)
    return Reply()


def _on_other(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    journal.append(event)
    return Reply()


_HANDLERS: dict[str, Handler] = {
    "start": _on_start,
    "prompt": _on_prompt,
    "before_command": _before_command,
    "command": _after_command,
    "read": _on_file,
    "edit": _on_file,
    "stop": _on_stop,
    "compact": _on_stop,
    "end": _on_stop,
}


def _context(store: Store, journal: Journal, event: Event, channel: Channel) -> str:
    """What the model should be told. Where it cannot be told now, the event is kept for later."""
    if not channel.context:
        if event.kind in ("start", "prompt") and not event.subagent:
            files.append_line(journal.file("deferred"), json.dumps(asdict(sanitised(event))))
        return ""
    if event.kind == "start":
        from memhooks.resume.briefing import brief_session

        return brief_session(store, journal, event)
    from memhooks.recall.remind import remind

    return remind(store, journal, event, channel)


def _take_deferred(store: Store, journal: Journal, now: Event, channel: Channel) -> list[str]:
    path = journal.file("deferred")
    if not channel.context or now.subagent or not os.path.exists(path):
        return []
    latest = {event.kind: event for event in read_events(path) if event.kind != now.kind}
    path.unlink(missing_ok=True)
    return [_context(store, journal, event, channel) for event in latest.values()]
