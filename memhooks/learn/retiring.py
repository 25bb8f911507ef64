"""Ending the learned notes that prove wrong or never come up. A person's notes are left alone."""

from collections.abc import Iterator
from typing import Any

from memhooks.base.events import Event
from memhooks.base.model import AGENT, LEARNED, Note, derived_id
from memhooks.learn.attempts import attempts_of
from memhooks.recall.triggers import conforms, is_printed
from memhooks.store.index import note_queries
from memhooks.store.store import Store

STRIKES = 3  # sessions in a row in which a note did not help
IDLE_SESSIONS = 200
FOLLOWING = 60  # events within which a telling shows its effect


def learn(store: Store, events: list[Event]) -> list[str]:
    """Only a live session shows anything: an imported one was told nothing."""
    if not any(event.kind == "start" for event in events):
        return []
    notes = {note.id: note for note in _retirable(store)}
    session = derived_id(events[0].session)
    told = {id for event in events if event.kind == "told" for id in event.data.get("ids", ())}
    verdicts = dict(_verdicts(notes, events))
    with store.local.table("usefulness") as table:
        recent = table.get("recent", [])
        count = table["sessions"] = table.get("sessions", 0) + (session not in recent)
        table["recent"] = list(dict.fromkeys([*recent, session]))[-50:]
        known = table.get("notes", {})
        records = table["notes"] = {id: known.get(id) or _fresh(count) for id in notes}
        for id in told & notes.keys():
            records[id]["told"] = count
        for id, helped in verdicts.items():
            records[id]["strikes"] = [] if helped else sorted({session, *records[id]["strikes"]})
        reasons = {id: why for id in notes if (why := _reason(notes[id], records[id], count))}
        for id in reasons:
            store.expire(notes[id])
            del records[id]
    return [f"retired a note that {why}: {notes[id].text}" for id, why in reasons.items()]


def _retirable(store: Store) -> Iterator[Note]:
    for author in (LEARNED, AGENT):
        for note in note_queries.by_author(store.index(), author):
            if note.holds() and note.tier == "recall" and not note.metadata.get("pinned"):
                yield note


def _fresh(count: int) -> dict[str, Any]:
    return {"told": count, "strikes": []}


def _reason(note: Note, record: dict[str, Any], count: int) -> str:
    if len(record["strikes"]) >= STRIKES:
        return f"did not help in {STRIKES} sessions"
    # A lesson costs nothing while its error stays away, and the user's words are not ours to drop.
    may_idle = note.is_lesson or note.author == AGENT or note.metadata.get("basis") == "user"
    is_idle = not may_idle and count - record["told"] >= IDLE_SESSIONS
    return f"never came up in {IDLE_SESSIONS} sessions" if is_idle else ""


def _verdicts(notes: dict[str, Note], events: list[Event]) -> Iterator[tuple[str, bool]]:
    """Whether each telling helped, where what followed shows it."""
    cause = events[0]
    for at, event in enumerate(events):
        if event.kind != "told":
            cause = event
            continue
        later = [e for e in events[at + 1 : at + FOLLOWING] if e.subagent == event.subagent]
        for entry in event.data.get("weighed", ()):
            if not (note := notes.get(entry["id"])) or "withheld" in entry:
                continue
            if entry.get("trigger") == "error" and cause.kind == "command":
                helped = _got_past_the_error(note, cause, later)
            elif entry.get("trigger") == "call" and event.data.get("held"):
                helped = _was_followed(note, event.command or cause.command, later)
            else:
                continue
            if helped is not None:
                yield note.id, helped


def _got_past_the_error(note: Note, failed: Event, later: list[Event]) -> bool | None:
    if not (retries := _runs_of(failed.command, later)):
        return None
    return any(not is_printed(note, retry) for retry in retries)


def _was_followed(note: Note, held: str, later: list[Event]) -> bool | None:
    """A fix is disproved when the held call works as it is, and a habit when it is overridden."""
    if not (retry := next(iter(_runs_of(held, later)), None)):
        return None
    if note.expect and conforms(note, f"{retry.command} {retry.text}"):
        return True
    if note.is_lesson:
        return retry.command != held or retry.outcome != "passed"
    return False if note.expect else None


def _runs_of(line: str, events: list[Event]) -> list[Event]:
    """The later calls of the same tool, or of a command in that line."""
    wanted = _labels(Event("command", command=line))
    calls = (event for event in events if event.kind in ("command", "tool"))
    return [event for event in calls if event.command == line or wanted & _labels(event)]


def _labels(event: Event) -> set[str]:
    return {attempt.label for attempt in attempts_of(event)}
