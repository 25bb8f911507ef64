"""A day or a week in review, read from session pages, the log, cards and new memories."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import date
from itertools import takewhile
from typing import Any, NamedTuple

from memhooks.base.model import Note, timestamp
from memhooks.base.text import shortened
from memhooks.language.actions import asks_for_change
from memhooks.language.prose import sentences
from memhooks.language.terms import content_words
from memhooks.learn.wording.phrases import ADDRESS, ORDER, bare, starts
from memhooks.resume.activity import is_commit_line
from memhooks.resume.cards import Entry, all_cards
from memhooks.resume.requests import Request
from memhooks.shell.kinds import RANKED, purpose, purpose_of
from memhooks.shell.parse import parse
from memhooks.store.index import listing_queries, note_queries
from memhooks.store.index.listing_queries import Selection
from memhooks.store.proposals import Proposal
from memhooks.store.store import Store
from memhooks.views import daily, decisions
from memhooks.views.loops import loops

GOOD_TAGS = {"win", "done", "good", "shipped", "fixed", "success", "release"}
BAD_TAGS = {"bad", "bug", "fail", "failure", "incident", "outage", "blocked", "mistake"}
MAX_TASK = 120

_GOOD = r"(?i)\b(?:shipped|released|fixed|finished|merged|deployed|launched|resolved)\b"
_BAD = r"(?i)\b(?:fail(?:ed|ure)|broke|outage|incident|roll(?:ed)? ?back|crashed|went down)\b"
_HOUSEKEEPING = r"(?i)Committed \w+: (?:merge|chore|style|wip|fixup|revert)\b"
_NEEDS_CONTEXT = r"[,;] | [-–—] |\bthis\b"
_SUBCOMMAND = re.compile(r"\w[\w:.-]*")
_PASSED_LATER = " (passed later)"


class Item(NamedTuple):
    text: str
    source: str
    at: str


class _Failure(NamedTuple):
    command: str
    rest: str  # its error, and whether it passed later
    turn: Note


@dataclass
class Retro:
    """Each list has the weightiest first."""

    first: str
    last: str
    sessions: int = 0
    commits: int = 0
    last_worked: str = ""  # the day of the project's latest session
    went_well: list[Item] = field(default_factory=list)
    went_badly: list[Item] = field(default_factory=list)
    next: list[Item] = field(default_factory=list)
    decisions: list[Proposal] = field(default_factory=list)  # waiting in review

    def record(self) -> dict[str, Any]:
        lists = {"went_well": self.went_well, "went_badly": self.went_badly, "next": self.next}
        return (
            asdict(self)
            | {name: [item._asdict() for item in items] for name, items in lists.items()}
            | {"decisions": [proposal.record() for proposal in self.decisions]}
        )


def retro(store: Store, day: str = "", days: int = 1) -> Retro:
    """Of the `days` that end with that day. Decisions that are not memories yet go to review."""
    first, last = daily.span(day, days)
    start, end = daily.bounds(first, last)
    logged = daily.events(store, day, days)
    notes = note_queries.during(store.index(), start, end)
    notes = sorted((n for n in notes if not n.page.startswith(daily.DAILY)), key=lambda n: n.at)
    turns = [note for note in notes if note.kind == "episode" and note.holds()]
    commits, failures = _commits_by_session(turns), _failures_by_command(turns)

    report = Retro(first.isoformat(), last.isoformat(), last_worked=_last_worked(store))
    report.sessions = len({turn.page for turn in turns if turn.page.startswith("sessions/")})
    report.commits = sum(map(len, commits))
    for note in logged:
        _enter_event(note, report)
    for note in notes:
        if note.kind == "todo" and note.expired:
            report.went_well.append(Item(f"Closed: {note.text}", note.topic, note.until or note.at))
    report.went_well += map(_committed, commits)
    report.went_well += _achieved(store, start, end)
    report.went_well += filter(None, map(_came_to_pass, failures))
    recurring = [_recurring(each) for each in failures if _sessions(each) > 1]
    once = [each[-1] for each in failures if _sessions(each) == 1]
    lessons = [Item(n.text, n.source or n.topic, n.at) for n in notes if _is_lesson(n)]
    report.went_badly += recurring + lessons
    report.went_badly += (
        Item(f"Failed: `{command}`{rest}", turn.source, turn.at)
        for command, rest, turn in sorted(once, key=lambda each: _PASSED_LATER in each.rest)
    )
    report.next = _next(store, start, end)
    for items in (report.went_well, report.went_badly, report.next):
        items[:] = {item.text: item for item in items}.values()
    report.decisions = decisions.offer(store, start, end, logged + turns)
    return report


def _last_worked(store: Store) -> str:
    chosen = Selection({"kind": "episode", "scope": "project"}, session_lines=True)
    latest = listing_queries.newest(store.index(), chosen, 1)
    return date.fromtimestamp(timestamp(latest[0].at)).isoformat() if latest else ""


def _enter_event(note: Note, report: Retro) -> None:
    """List a logged event as good or bad, by its tags or else by its words."""
    tags, item = set(daily.tags_of(note)), Item(note.text, "log", note.at)
    is_good = re.search(_GOOD, note.text) and not re.search(r"(?i)\bnot\b|n't\b", note.text)
    if tags & GOOD_TAGS or (is_good and not tags & BAD_TAGS):
        report.went_well.append(item)
    elif tags & BAD_TAGS or re.search(_BAD, note.text):
        report.went_badly.append(item)


def _is_lesson(note: Note) -> bool:
    return note.kind == "gotcha" and note.holds()


def _parts(turn: Note) -> tuple[str, str]:
    """What a session's line says was done, and what it says failed."""
    story, *failed = re.split(r"(?:^| )Failed: (?=`)", turn.text, maxsplit=1)
    return story, "".join(failed)


def _commits_by_session(turns: list[Note]) -> list[list[Item]]:
    """The session with the most comes first. An amended commit counts once."""
    found = defaultdict[str, dict[str, Item]](dict)
    for turn in turns:
        for text in re.split(r"(?:^| )(?=Committed [0-9a-f]{7,}: )", _parts(turn)[0])[1:]:
            commit = Item(text.rstrip("."), turn.source, turn.at)
            found[turn.source][commit.text.partition(": ")[2]] = commit
    return sorted(([*commits.values()] for commits in found.values()), key=len, reverse=True)


def _committed(commits: list[Item]) -> Item:
    """A session's first real commit tends to name its work, and the others to follow it up."""
    lead = min(commits, key=lambda commit: bool(re.match(_HOUSEKEEPING, commit.text)))
    more = f" and {len(commits) - 1} more" if commits[1:] else ""
    return lead._replace(text=lead.text.replace(": ", f"{more}: ", 1))


def _achieved(store: Store, start: float, end: float) -> Iterator[Item]:
    """A line for each finished task, and the steps that the user has listed as done."""
    entries = [
        (entry, card.branch)
        for card in all_cards(store)
        for entry in card.entries
        if entry.at and start <= timestamp(entry.at) <= end
    ]
    for entry, branch in sorted(
        entries, key=lambda pair: ("?" in pair[0].task, -len(pair[0].files))
    ):
        if _is_finished(entry) and (name := _name_of(entry)):
            yield Item(f"Finished: {shortened(name, MAX_TASK)}", branch, entry.at)
        elif "done" in entry.corrected:
            yield from (Item(step, branch, entry.at) for step in entry.done)


def _is_finished(entry: Entry) -> bool:
    """Work that is over, and left no commit to speak for it."""
    is_over = not entry.remaining and entry.last_test.get("outcome") != "failed"
    is_unrecorded = bool(entry.files) and not any(map(is_commit_line, entry.done))
    return entry.closed_as == "done" or (is_over and is_unrecorded)


def _name_of(entry: Entry) -> str:
    """A task is mostly a prompt as it was typed, which names the work only if it is a plain order.

    One that the user or the agent has vouched for stands as it is.
    """
    opening = sentences(entry.task)[0]
    if "task" in entry.corrected or entry.drafted or entry.closed_as == "done":
        return opening
    order = Request(bare(bare(opening), ADDRESS).rstrip("?"))
    verb, done = order.text.partition(" ")[0], content_words(" ".join(entry.done))
    is_carried_out = starts(ORDER, verb) and content_words(verb) & done
    is_chat = len(order.text) > MAX_TASK or re.search(_NEEDS_CONTEXT, order.text)
    is_plain = order.says_enough and not order.follows_up and not is_chat
    if is_plain and (asks_for_change(verb) or is_carried_out):
        return order.text[0].upper() + order.text[1:]
    return ""


def _failures_by_command(turns: list[Note]) -> list[list[_Failure]]:
    """What failed in the most sessions comes first, then checks before other commands."""
    found = defaultdict[str, list[_Failure]](list)
    for turn in turns:
        for text in filter(None, re.split(r"; (?=`)", _parts(turn)[1])):
            command, _, rest = text[1:].partition("`")
            found[_gist(command)].append(_Failure(command, rest, turn))

    def rank(failures: list[_Failure]) -> tuple[int, int]:
        return -_sessions(failures), RANKED.index(purpose(failures[0].command))

    return sorted(found.values(), key=rank)


def _gist(command: str) -> str:
    """The same for runs that differ only in their options, or in how their output was read."""
    names = []
    for each in (each for each in parse(command) if purpose_of(each) != "look"):
        words = [word for word in each.text.split() if word not in each.env][:3]
        names.append(" ".join(words[:1] + list(takewhile(_SUBCOMMAND.fullmatch, words[1:]))))
    return " && ".join(names) or command


def _sessions(failures: list[_Failure]) -> int:
    return len({failure.turn.source for failure in failures})


def _recurring(failures: list[_Failure]) -> Item:
    command, rest, turn = failures[-1]
    error = rest.removesuffix(_PASSED_LATER)
    text = f"`{_gist(command)}` failed in {_sessions(failures)} sessions"
    return Item(f"{text}, last{error}" if error else text, turn.source, turn.at)


def _came_to_pass(failures: list[_Failure]) -> Item | None:
    command, rest, turn = failures[-1]
    text = f"Got `{_gist(command)}` to pass"
    return Item(text, turn.source, turn.at) if rest.endswith(_PASSED_LATER) else None


def _next(store: Store, start: float, end: float) -> list[Item]:
    """The user's own tasks, whenever they were noted; then what was left open, the latest first."""
    found = loops(store)
    left = [
        loop
        for loop in found
        if loop.kind in ("open", "card") and loop.at and start <= timestamp(loop.at) <= end
    ]
    left.sort(key=lambda loop: loop.at, reverse=True)
    tasks = [loop for loop in found if loop.kind == "task"]
    return [Item(loop.text, loop.where, loop.at) for loop in tasks + left]
