"""Where a session that began above several repositories has been, and whose each turn is.

A turn is handed over to the repositories that it worked in. Each gets a copy of what was said, for
its card and to learn from, and the session's own project keeps that only for search.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal

from memhooks.base import files
from memhooks.base.events import LEAD_UP, PRIVATE, TALK, WORKED_IN, Event, is_opening
from memhooks.base.project import Project
from memhooks.hooks.placing import TOOL_EVENTS, Placement, Workspace
from memhooks.store.journal import Journal

OFF = "off"  # stands for any place that is off, whose name is not kept either
MIN_SUBJECT = 2  # words, for a prompt to state a task

Mark = Literal[
    "prompt",  # a turn begins
    "named",  # its prompt says that it is about that repository
    "read",
    "worked",
    "owner",  # it has ended, and was that repository's
    "entered",  # any repository, below or not, that may hold a journal of the session
    "emptied",  # the context was compacted or cleared
    "briefed",  # this context, or a subagent's, has been told that repository's profile and card
]


@dataclass
class Itinerary:
    """Repositories go by the path of their root."""

    turn: dict[Mark, list[str]] = field(default_factory=dict)
    previous: list[str] = field(default_factory=list)  # the owners of the turn before
    briefed: set[str] = field(default_factory=set)
    visited: dict[str, None] = field(default_factory=dict)
    unsaved: list[tuple[Mark, str]] = field(default_factory=list)

    @classmethod
    def read(cls, journal: Journal) -> "Itinerary":
        itinerary = cls()
        with suppress(OSError), open(journal.file("itinerary"), "rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    for mark, place in json.loads(line):
                        itinerary._apply(mark, place)
        return itinerary

    def save(self, journal: Journal) -> None:
        """Within a turn it appends, since hooks may run at once. A new turn starts afresh."""
        if not self.unsaved:
            return
        try:
            journal.store.home.create()
            if ("prompt", "") in self.unsaved:
                marks = json.dumps([*self._marks()])
                files.write_atomically(journal.file("itinerary"), f"{marks}\n", flush=False)
            else:
                files.append_line(journal.file("itinerary"), json.dumps(self.unsaved))
        except OSError as error:
            journal.failure = error

    def note(self, mark: Mark, place: str = "") -> bool:
        """Returns whether it is news."""
        if is_news := self._apply(mark, place):
            self.unsaved.append((mark, place))
        return is_news

    def follow(self, workspace: Workspace, placement: Placement) -> None:
        if placement.is_private:
            self.note("read", OFF)
        for project, works in placement.visited.items():
            self.note("entered", str(project.root))
            if workspace.is_member(project):
                self.note("worked" if works else "read", str(project.root))

    def _apply(self, mark: Mark, place: str) -> bool:
        if mark == "prompt":
            self.previous, self.turn = self.turn.get("owner", []), {}
        elif mark == "emptied":
            self.briefed.clear()
        elif mark == "briefed":
            if place in self.briefed:
                return False
            self.briefed.add(place)
        elif place in (self.visited if mark == "entered" else self.turn.get(mark, ())):
            return False
        elif mark == "entered":
            self.visited[place] = None
        else:
            self.turn.setdefault(mark, []).append(place)
            self.visited[place] = None
        return True

    def _marks(self) -> Iterator[tuple[Mark, str]]:
        """The fewest that lead to this state."""
        yield from (("entered", place) for place in self.visited)
        yield from (("briefed", context) for context in self.briefed)
        yield from (("owner", place) for place in self.previous)
        yield "prompt", ""
        yield from ((mark, place) for mark, places in self.turn.items() for place in places)

    @property
    def is_private(self) -> bool:
        """Whether this turn has to do with a place that is off."""
        return any(OFF in places for places in self.turn.values())

    def worked_in(self, turn: Sequence[Event]) -> dict[str, int]:
        """What is added to the data of the turn's end, in each project."""
        places = len(self.turn.get("worked", ()))
        return {WORKED_IN: places + edits_own(turn)} if places else {}

    def owners(self, own: Project, turn: Sequence[Event]) -> list[str]:
        """Where the turn worked; or else the one that it read; or else where the talk left off.

        `turn` is what the session's own project has recorded of it.
        """
        if self.is_private:
            return [OFF]
        if worked := self.turn.get("worked"):
            return worked
        if own.git_dir or edits_own(turn):
            return []
        if any(event.kind in TOOL_EVENTS for event in turn):
            read = self.turn.get("read", [])
            return read if len(read) == 1 else []
        return self.turn.get("named") or ([] if _is_for_all(turn) else self.previous)


def last_turn(events: Sequence[Event]) -> Sequence[Event]:
    starts = (at for at in reversed(range(len(events))) if is_opening(events[at]))
    return events[next(starts, 0) :]


def edits_own(turn: Sequence[Event]) -> bool:
    """Whether it changed the session's own project, which then keeps the turn too."""
    paths = (path for event in turn if event.kind == "edit" for path in event.files)
    return not all(map(os.path.isabs, paths))


def requests_for(events: Sequence[Event], is_first: bool) -> Iterator[Event]:
    """Copies of the last prompt and, for a repository's first "go ahead", of what it answers.

    That is never a request that has been worked on elsewhere.
    """
    from memhooks.resume.requests import read_request

    backwards = reversed(events)
    if (prompt := next(filter(is_opening, backwards), None)) is None:
        return
    if is_first and prompt.text and len(read_request(prompt).subject) < MIN_SUBJECT:
        talk = takewhile(lambda e: WORKED_IN not in e.data and not edits_own([e]), backwards)
        prompts = filter(is_opening, talk)
        tasks = (event for event in prompts if len(read_request(event).subject) >= MIN_SUBJECT)
        if task := next(tasks, None):
            yield replace(task, data=task.data | {LEAD_UP: True})
    yield replace(prompt)


def without_talk(events: Sequence[Event], since: float) -> Iterator[Event]:
    """With nothing of what was said from then on. An empty prompt stands for each turn."""
    for event in events:
        if event.at < since or event.kind not in (*TALK, "tool", "held", "told"):
            yield event
        elif event.kind in ("prompt", "stop"):
            yield replace(event, text="", data=event.data | {PRIVATE: True})
        elif event.kind == "told":
            yield replace(event, command="")


def _is_for_all(turn: Sequence[Event]) -> bool:
    everywhere = r"(?i)\b(?:(?:all|every|each|both|any)(?: \w+){0,2} (?:repo|project)|everywhere)"
    return bool(turn and re.search(everywhere, turn[0].text))
