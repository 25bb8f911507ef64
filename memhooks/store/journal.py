"""A session's events: redacted, append-only, local and pruned."""

import json
import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

from memhooks.base import files
from memhooks.base.events import Event, EventKind
from memhooks.base.model import exact_hash
from memhooks.base.private import without_private
from memhooks.base.text import both_ends
from memhooks.store.intake import clean_data, clean_text
from memhooks.store.local import SessionFile
from memhooks.store.quotes import CUT
from memhooks.store.store import Store

MAX_TEXT = 12_000
MAX_COMMAND = 2000
MAX_OUTPUT = {"failed": 3000, "passed": 400, "unknown": 400}
# Of a huge text, this much beyond what is kept is redacted too: more than the longest private key.
MARGIN = 7_000
MAX_CACHED = 16
LAST_LINE = 40_000  # bytes that nearly always hold it

_BLANK = Event("end")
_FIELDS = tuple(field.name for field in fields(Event))


class Context(list[Event]):
    """An agent's events since its context was last emptied."""

    def __init__(self, events: Iterable[Event] = (), since: float = 0.0) -> None:
        self.since = since
        self.told: list[tuple[int, Event]] = []  # with their positions, among thousands of calls
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        if event.kind == "told":
            self.told.append((len(self), event))
        self.append(event)


class _Parsed:
    """As much of a journal as has been read."""

    def __init__(self, inode: int = 0) -> None:
        self.inode, self.size, self.end = inode, 0, b""
        self.events: list[Event] = []
        self.contexts = defaultdict[str, Context](Context)  # by subagent

    def extend(self, lines: bytes) -> None:
        self.size, self.end = self.size + len(lines), (self.end + lines[-200:])[-200:]
        for line in lines.splitlines():
            try:
                event = Event(**json.loads(line))
                context = self.contexts[event.subagent]
            except (ValueError, TypeError):
                continue
            self.events.append(event)
            if event.kind == "start" and event.text not in ("resume", "fork"):
                self.contexts[event.subagent] = Context(since=event.at)
            else:
                context.add(event)


_CACHE: dict[Path, _Parsed] = {}
_CACHE_MUTEX = threading.Lock()


class Journal:
    def __init__(self, store: Store, session: str) -> None:
        self.store, self.session = store, session
        plain = re.fullmatch(r"[A-Za-z0-9][\w-]{0,80}", session, re.ASCII)
        self.name = session if plain else exact_hash(session.encode("utf-8", "replace"))
        self.path = store.local.journal(self.name)
        self.failure: Exception | None = None

    def file(self, kind: SessionFile, key: str = "") -> Path:
        """A file that is deleted together with this journal."""
        return self.store.local.session_file(self.name, kind, key)

    def append(self, event: Event) -> Event:
        """Write the event and return it as written. A full disk sets `failure`; recall goes on."""
        event = without_forgotten_text(self.store, sanitised(event))
        try:
            if not self.path.exists():
                self.store.home.create()
            files.append_line(self.path, _line(event))
        except OSError as error:
            self.failure = error
        return event

    def rewrite(self, events: Iterable[Event]) -> None:
        files.write_atomically(self.path, "".join(f"{_line(event)}\n" for event in events))

    def in_order(self, moment: float) -> float:
        """Return that moment, or one just after the last event if the clock was set back."""
        try:
            with open(self.path, "rb", buffering=0) as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - LAST_LINE))
                end = file.read(LAST_LINE)
            _, _, rest = end[end.rfind(b'\n{"kind":') + 1 :].partition(b',"at":')
            return max(moment, float(rest[:30].partition(b",")[0].rstrip(b"}\n")) + 1e-4)
        except (OSError, ValueError):
            return moment

    def events(self) -> list[Event]:
        """All events. The list is cached, so callers must change neither it nor the events."""
        return read_events(self.path)

    def context(self, subagent: str = "") -> Context:
        """That of the agent, or of one subagent. It is cached, like `events`."""
        return _parsed(self.path).contexts.get(subagent, Context())

    def seen(self, subagent: str = "") -> set[str]:
        """The ids of the memories that this context holds."""
        return {id for _, told in self.context(subagent).told for id in told.data.get("ids", ())}


def journal_paths(store: Store) -> list[Path]:
    """This project's journals, oldest first."""
    return store.local.journals()


def read_events(path: Path) -> list[Event]:
    """Read a journal, parsing only what is new since the last call. Broken lines are skipped."""
    return _parsed(path).events


def _parsed(path: Path) -> _Parsed:
    with _CACHE_MUTEX:
        parsed = _CACHE.pop(path, None) or _Parsed()
        try:
            with open(path, "rb") as file:
                inode = os.fstat(file.fileno()).st_ino
                file.seek(parsed.size - len(parsed.end))
                # A file that was replaced twice often has its first inode again.
                if inode != parsed.inode or file.read(len(parsed.end)) != parsed.end:
                    parsed = _Parsed(inode)
                file.seek(parsed.size)
                whole, newline, _ = file.read().rpartition(b"\n")
        except OSError:
            return _Parsed()
        parsed.extend(whole + newline)
        _CACHE[path] = parsed
        if len(_CACHE) > MAX_CACHED:
            del _CACHE[next(iter(_CACHE))]
        return parsed


def read_events_of(path: Path, *kinds: EventKind) -> list[Event]:
    """Only the events of those kinds, without parsing the others."""
    events = []
    starts = tuple(f'{{"kind":"{kind}"'.encode() for kind in kinds)
    with suppress(OSError):
        for line in path.read_bytes().split(b"\n"):
            if line.startswith(starts):
                with suppress(ValueError, TypeError):
                    events.append(Event(**json.loads(line)))
    return events


def sanitised(event: Event) -> Event:
    """The event as a journal keeps it: redacted first, then cut."""
    return replace(
        event,
        text=clip(event.text, MAX_COMMAND if event.kind == "tool" else MAX_TEXT),
        command=clip(event.command, MAX_COMMAND),
        output=clip(event.output, MAX_OUTPUT[event.outcome]),
        files=clean_data(event.files[:200]),
        plan=clean_data(event.plan[:100]),
        data=event.data if event.kind == "told" else clean_data(event.data),  # ids and numbers
    )


def without_forgotten_text(store: Store, event: Event) -> Event:
    if not store.forgotten_texts():
        return event
    line = _line(event)
    return event if (kept := store.without_forgotten(line)) == line else Event(**json.loads(kept))


def clip(text: str, limit: int) -> str:
    """Redact, then keep the start and the end."""
    if not text:
        return text
    half = (limit - len(CUT)) // 2
    text = clean_text(both_ends(without_private(text), 2 * (half + MARGIN)))
    return text if len(text) <= limit else text[:half] + CUT + text[-half:]


def _line(event: Event) -> str:
    changed = {n: v for n in _FIELDS if (v := getattr(event, n)) != getattr(_BLANK, n)}
    return json.dumps({"kind": event.kind, **changed}, ensure_ascii=False, separators=(",", ":"))
