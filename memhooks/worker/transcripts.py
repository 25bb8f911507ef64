"""Adding to journals what no hook reports: refusals, and the agent's words within a turn."""

import math
import os
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memhooks.agents.transcripts.parsing import Transcript
from memhooks.agents.transcripts.readers import READERS
from memhooks.base.events import PRIVATE, Event
from memhooks.hooks.placing import is_off_in
from memhooks.learn.pipeline import grown_journals
from memhooks.store.journal import Journal, read_events
from memhooks.store.store import Store

TAIL = 16 * 2**20  # bytes of a transcript that are read after each turn
_NO_SIGN_OF_WORK = ("start", "end", "refusal", "say")


@dataclass(slots=True)
class _Turn:
    prompt: Event
    last_heard: float  # from then until the next turn, memhooks may have been off
    stopped: float = math.inf  # its first Stop

    def takes_refusal(self, at: float) -> bool:
        """The project that a session runs in has every turn. One that it visits has only some."""
        folder = Path(os.path.realpath(self.prompt.cwd))
        return at < self.stopped or folder.is_relative_to(self.prompt.worktree)


def complete_journals(store: Store) -> None:
    for path in grown_journals(store):
        events = list(read_events(path))
        last = next((event for event in reversed(events) if "transcript" in event.data), None)
        if last and last.agent in READERS and (source := Path(last.data["transcript"])).is_file():
            transcript = Transcript(source, start=max(0, source.stat().st_size - TAIL))
            for event in _missing(events, READERS[last.agent].read(transcript)):
                if not is_off_in(store.config, store.project, event.cwd or last.cwd):
                    Journal(store, last.session).append(replace(event, session=last.session))


def _missing(journalled: list[Event], transcribed: Iterator[Event]) -> Iterator[Event]:
    refused = {event.call for event in journalled if event.kind == "refusal"}
    said_until = max((event.at for event in journalled if event.kind == "say"), default=0)
    latest, turns = max(event.at for event in journalled), _turns(journalled)
    for event in transcribed:
        begun = bisect_right(turns, event.at, key=lambda turn: turn.prompt.at)
        if not begun or PRIVATE in (turn := turns[begun - 1]).prompt.data:
            continue
        if event.kind == "refusal" and event.call not in refused and turn.takes_refusal(event.at):
            # Dated last, so that it counts as new even if its turn was already learned from.
            yield replace(event, at=(latest := math.nextafter(latest, math.inf)))
        elif event.kind == "say" and said_until < event.at <= turn.last_heard:
            yield event


def _turns(events: list[Event]) -> list[_Turn]:
    """In the order in which they began."""
    turns: list[_Turn] = []
    for event in events:
        if event.kind == "prompt":
            turns.append(_Turn(event, last_heard=event.at))
        elif turns and event.kind == "stop":
            turns[-1].last_heard, turns[-1].stopped = event.at, min(turns[-1].stopped, event.at)
        elif turns and event.at < turns[-1].stopped and event.kind not in _NO_SIGN_OF_WORK:
            turns[-1].last_heard = event.at
    return sorted(turns, key=lambda turn: turn.prompt.at)
