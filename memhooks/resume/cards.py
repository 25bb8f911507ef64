"""A card: where work on one branch stands, with an entry per task, as a Markdown page."""

import marshal
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.model import composed, derived_id, iso, new_id, text_hash, timestamp
from memhooks.base.project import Project
from memhooks.base.text import cut, without_middle
from memhooks.resume.steps import note_offered
from memhooks.store.bullet import CONFLICT_MARKER, MARKER, comment, escape, split, unpack
from memhooks.store.intake import clean_data
from memhooks.store.journal import clip
from memhooks.store.masks import unmasked_text
from memhooks.store.page import file_name, topic_of
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

MAX_ENTRIES = 20
MAX_ITEM, MAX_REQUEST, MAX_ITEMS = 400, 300, 50
ARROW = "→"  # between an earlier request and its reply
NO_REPLY = "none; the turn was cut short"
MOVED_TO = "moved to"  # and the branch, as the way in which a task closed
CORRECTABLE = ("task", "done", "remaining")

_LABELS = {
    "Earlier exchange": "earlier",
    "Latest request": "latest_request",
    "Latest reply": "latest_reply",
    "Done": "done",
    "Remaining": "remaining",
    "File": "files",
    "Last command": "last_command",
    "Closed": "closed_as",
}
_FIELD_OF = {label.lower(): name for label, name in _LABELS.items()} | {"files": "files"}
_BOOKKEEPING = (
    "id",
    "at",
    "agent",
    "session",
    "sessions",
    "worktree",
    "commit",
    "last_test",
    "corrected",
    "drafted",
    "offered",
    "tested",
    "edited",
    "speaker",
    "spoke",
    "talked",
    "failure_closed",
    "picked",
    "closed",
    "branch_mark",
)
_ITEM = re.compile(rf"\s*+{MARKER}?+\**([A-Za-z\s]++)\**[:：]\**\s*(.*)")

Exchange = tuple[str, str]  # a request and its reply; either may be empty


@dataclass(slots=True)
class Entry:
    task: str
    id: str = field(default_factory=new_id)
    earlier: list[Exchange] = field(default_factory=list)  # the exchanges before the latest
    latest_request: str = ""  # unless it is the task itself, or says no more than "go on"
    latest_reply: str = ""
    speaker: str = ""  # the session of the latest exchange
    spoke: float = 0.0  # when that ended
    talked: int = 0  # how many of the last exchanges changed nothing
    done: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    last_command: str = ""
    last_test: dict[str, str] = field(default_factory=dict)  # command, outcome, commit
    at: str = ""
    agent: str = ""
    session: str = ""
    sessions: dict[str, float] = field(default_factory=dict)  # how far each has been recorded
    worktree: str = ""
    commit: str = ""
    corrected: list[str] = field(default_factory=list)  # fields that the user has set
    drafted: float = 0.0  # when the agent last said itself what remains
    offered: list[str] = field(default_factory=list)  # the keys of the steps that it has named
    tested: float = 0.0  # when `last_test` ran
    edited: float = 0.0  # when a session last changed a file
    failure_closed: bool = False  # the user closed the loop of a failed `last_test`
    picked: float = 0.0  # when the user last chose, confirmed or corrected it
    closed: float = 0.0  # when
    closed_as: str = ""  # why
    branch_mark: str = ""  # see `branches.mark`
    prose: list[str] = field(default_factory=list)  # lines added by hand

    @property
    def worked(self) -> float:
        """When a session last worked on it, more exactly than `at`."""
        return max([self.drafted, *self.sessions.values()])

    @property
    def exchanges(self) -> list[Exchange]:
        """Its last ones, the oldest first."""
        return [*self.earlier, (self.latest_request, self.latest_reply)]

    @property
    def touched(self) -> str:
        """When it was last worked on or picked."""
        return max(self.at, iso(self.picked)) if self.picked else self.at

    @property
    def is_failing(self) -> bool:
        has_failed = self.last_test.get("outcome") == "failed"
        return has_failed and self.edited <= self.tested and not self.failure_closed

    @property
    def is_unfinished(self) -> bool:
        return bool(self.remaining or self.is_failing)

    def mark_corrected(self, name: str) -> None:
        self.corrected = list(dict.fromkeys([*self.corrected, name]))

    def drop_quotes(self) -> None:
        """After a correction, since they may still say what the user took out."""
        self.earlier, self.latest_request, self.latest_reply, self.talked = [], "", "", 0

    def close(self, reason: str) -> None:
        self.closed, self.closed_as = time.time(), reason

    def reopen(self) -> None:
        if self.closed:
            self.closed, self.closed_as, self.picked = 0.0, "", time.time()


@dataclass(slots=True)
class Card:
    branch: str
    entries: list[Entry] = field(default_factory=list)  # the latest first
    preamble: list[str] = field(default_factory=list)

    @property
    def open_entries(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.closed]

    @property
    def latest(self) -> Entry | None:
        """The task that the next session resumes."""
        return next(iter(self.open_entries), None)

    def showing(self, entry: Entry | None = None) -> "Card":
        """A copy with that task first, and no other that is closed."""
        others = [other for other in self.open_entries if other is not entry]
        return Card(self.branch, [entry, *others] if entry else others, self.preamble)

    def sort(self) -> None:
        self.entries.sort(key=_recency, reverse=True)

    def entry(self, id: str) -> Entry:
        for entry in self.entries:
            if entry.id == id:
                return entry
        raise NotFoundError(f"the card of {self.branch} has no task {id!r}")

    def bring_to_front(self, entry: Entry) -> None:
        self.entries = [entry, *(other for other in self.entries if other.id != entry.id)]


def card_name(branch: str, worktree: str, has_git: bool = True) -> str:
    """A branch's name has no spaces, so the other two forms never clash with one."""
    if branch:
        return branch
    if not has_git:
        return "this folder"
    return f"detached in {os.path.basename(worktree)[:40]} {text_hash(ascii(worktree))[:6]}"


def current_branch(project: Project) -> str:
    return card_name(project.branch(), str(project.root), project.git_dir is not None)


def read_card(store: Store, branch: str | None = None) -> Card:
    """With no entries if there is none. The default is the branch that is checked out."""
    branch = branch or current_branch(store.project)
    return parse_card(files.read_text(store.scope().path(_page(branch))), branch)


def card_stamp(store: Store, branch: str) -> str:
    """Changes whenever the card does; empty if there is none."""
    return files.stamp(store.scope().path(_page(branch)))


def card_names(store: Store) -> list[str]:
    """The branches that have a card, the most recently written first."""
    paths = sorted(store.scope().listed("cards"), key=os.path.getmtime, reverse=True)
    return [topic_of(path.name) for path in paths]


def all_cards(store: Store) -> list[Card]:
    """The most recently worked on first. One that cannot be read is passed over."""
    cards = []
    for name in card_names(store):
        try:
            cards.append(read_card(store, name))
        except (MemhooksError, OSError):
            continue
    return sorted((c for c in cards if c.entries), key=lambda c: c.entries[0].at, reverse=True)


@contextmanager
def editing(store: Store, branch: str) -> Iterator[Card]:
    """The card, under its lock; it is written back if the block changed it."""
    scope = store.scope()
    with scope.lock("cards", timeout=store.patience):
        card = read_card(store, branch)
        before = repr(card)
        yield card
        surplus = sorted(card.entries, key=lambda entry: bool(entry.closed))[MAX_ENTRIES:]
        card.entries = [entry for entry in card.entries if entry not in surplus]
        if repr(card) == before:
            return
        if not card.entries and not card.preamble[1:]:
            scope.delete(_page(branch))
        else:
            after = unmasked_text(render_card(card), files.read_text(scope.path(_page(branch))))
            # The journal can make a card again, so a Stop does not wait for the disk.
            scope.write(_page(branch), after, flush=False)


def correct(
    store: Store,
    branch: str | None = None,
    entry_id: str | None = None,
    *,
    task: str | None = None,
    done: list[str] | None = None,
    remaining: list[str] | None = None,
) -> Entry:
    """Set what is given on a task, by default the latest, and make it the one that is resumed.

    The task keeps its date, which is that of the work. A closed one is opened again.
    """
    with editing(store, branch or current_branch(store.project)) as card:
        entry = card.entry(entry_id) if entry_id else card.latest
        if entry is None:
            if not (task and item(task)):
                raise NotFoundError(f"{card.branch} has no card yet: give its task")
            entry = Entry("", at=iso(), worktree=str(store.project.root))
            entry.commit = store.project.commit()
        note_offered(entry, entry.remaining)
        for name, value in zip(CORRECTABLE, (task, done, remaining), strict=True):
            if value is not None:
                given = (item(value) or entry.task) if isinstance(value, str) else items(value)
                if given != getattr(entry, name):
                    entry.drop_quotes()
                setattr(entry, name, given)
                entry.mark_corrected(name)
        entry.reopen()
        entry.picked = time.time()
        card.bring_to_front(entry)
    return entry


def merge_cards(ours: str, theirs: str) -> str:
    """Every task of both; of a task on both, the later state with either side's corrections."""
    card, other = parse_card(ours, ""), parse_card(theirs, "")
    card.preamble = max(card.preamble, other.preamble, key=lambda lines: (len(lines), lines))
    entries: dict[str, Entry] = {}
    for entry in sorted(card.entries + other.entries, key=lambda e: (e.at, _render_entry(e))):
        if older := entries.get(entry.id):
            _take_over(entry, older)
        entries[entry.id] = entry
    card.entries = sorted(entries.values(), key=lambda e: (_recency(e), e.id), reverse=True)
    return render_card(card)


def reverted_card(before: str, after: str, now: str) -> str:
    """`now` without the change from `before` to `after`. What sessions wrote since stays."""
    old, new = ({e.id: e for e in parse_card(text, "").entries} for text in (before, after))
    card = parse_card(now, "")
    for entry in (entry for entry in card.entries if entry.id in old.keys() & new.keys()):
        for name in (each.name for each in fields(Entry)):
            if getattr(entry, name) == getattr(new[entry.id], name):
                setattr(entry, name, getattr(old[entry.id], name))
    return now if card == parse_card(now, "") else render_card(card)


def _take_over(entry: Entry, older: Entry) -> None:
    """Keep what only the older state knows. A closing holds unless the task was picked later."""
    for name in older.corrected:
        if name not in entry.corrected or older.picked > entry.picked:
            setattr(entry, name, getattr(older, name))
    entry.corrected += sorted(set(older.corrected) - set(entry.corrected))
    for name in ("files", "prose", "offered", *({"done"} - set(entry.corrected))):
        setattr(entry, name, list(dict.fromkeys(getattr(older, name) + getattr(entry, name))))
    entry.failure_closed |= older.failure_closed and older.tested == entry.tested
    entry.sessions = older.sessions | entry.sessions
    closing = max(entry, older, key=lambda side: (side.closed, side.closed_as))
    entry.picked = max(entry.picked, older.picked)
    holds = closing.closed > entry.picked
    entry.closed, entry.closed_as = (closing.closed, closing.closed_as) if holds else (0.0, "")


def _recency(entry: Entry) -> tuple[str, float]:
    return entry.touched, max(entry.worked, entry.picked)


def item(text: str, limit: int = MAX_ITEM) -> str:
    """Text as one redacted line of a card."""
    return cut(clip(text, 20 * limit), limit)


def items(texts: list[str], limit: int = MAX_ITEM) -> list[str]:
    return [line for text in texts[:MAX_ITEMS] if (line := item(text, limit))]


def request_line(text: str) -> str:
    return without_middle(clip(text, 20 * MAX_REQUEST), MAX_REQUEST)


def render_card(card: Card) -> str:
    preamble = "\n".join(card.preamble) or f"# {card.branch}"
    return "\n\n".join([preamble, *map(_render_entry, card.entries)]) + "\n"


def parse_card(text: str, branch: str) -> Card:
    preamble, *sections = re.split(r"(?m)^##[^\S\n]+", re.sub(r"\r\n?", "\n", text))
    entries = [Entry(*marshal.loads(_frozen_entry(section))) for section in sections]
    above = preamble.strip("\n").rstrip().split("\n") if preamble.strip() else []
    return Card(branch, [entry for entry in entries if entry.task], above)


def _page(branch: str) -> str:
    if len(branch.encode(errors="replace")) > 150:
        branch = f"{branch[:30]} {text_hash(branch)[:8]}"
    return f"cards/{file_name(composed(branch))}"


def _render_entry(entry: Entry) -> str:
    kept = {name: value for name in _BOOKKEEPING if (value := getattr(entry, name))}
    lines = [f"## {escape(entry.task)} {comment(kept | {'written': _digests(entry)})}", ""]
    for label, name in _LABELS.items():
        value = map(_exchange_line, entry.earlier) if name == "earlier" else getattr(entry, name)
        values = [value] if isinstance(value, str) else value
        lines += [f"- {label}: {escape(text)}" for text in values if text]
    if test := entry.last_test:
        lines.append(f"- Last test: {test['outcome']}: {escape(test['command'])}")
    return "\n".join([*lines, *([""] if entry.prose else []), *entry.prose]).rstrip()


def _exchange_line(exchange: Exchange) -> str:
    request, reply = exchange
    return f"{request.replace(ARROW, '->')} {ARROW} {reply}".strip()


@lru_cache(maxsize=4 * MAX_ENTRIES)
def _frozen_entry(section: str) -> bytes:
    """A turn changes one task of many. Each reader gets its own copy, to change as it likes."""
    entry = _parse_entry(section)
    return marshal.dumps([getattr(entry, each.name) for each in fields(Entry)])


def _parse_entry(section: str) -> Entry:
    heading, *lines = section.split("\n")
    task, packed = split(heading)
    kept: dict[str, Any] = unpack(packed)
    entry = Entry(task, id=derived_id(task))
    for name in _BOOKKEEPING:
        if type(kept.get(name)) is type(getattr(entry, name)) and _is_sound(name, kept[name]):
            setattr(entry, name, kept[name])
    for name, value in _stated(lines):
        old = getattr(entry, name)
        if name == "earlier":
            request, _, reply = value.partition(ARROW)
            old.append((request.strip(), reply.strip()))
        elif isinstance(old, list):
            old.append(value)
        else:
            setattr(entry, name, value)
    # The line says whether a task is closed, so that it can be added or removed by hand.
    entry.closed = (entry.closed or max(entry.worked, entry.picked) + 1) * bool(entry.closed_as)
    # What no longer matches its digest was edited by hand, which is a correction like any other.
    written = kept.get("written") if isinstance(kept.get("written"), list) else [""] * 3
    for name, then, now in zip(CORRECTABLE, written or (), _digests(entry), strict=False):
        erased = FORGOTTEN in repr(getattr(entry, name))
        if then != now:
            typed = getattr(entry, name)
            setattr(entry, name, clean_data(typed) or typed)
            if not erased:
                entry.mark_corrected(name)
                entry.drop_quotes()
    _drop_forgotten(entry)
    return entry


def _drop_forgotten(entry: Entry) -> None:
    """Lines of which forgetting has left nothing, and the task if nothing else is left of it."""

    def kept(text: str) -> str:
        is_gone = FORGOTTEN in text and not re.search(r"\w", text.replace(FORGOTTEN, ""))
        return "" if is_gone else text

    entry.earlier = [exchange for exchange in entry.earlier if kept(" ".join(exchange))]
    entry.done, entry.remaining = [*filter(kept, entry.done)], [*filter(kept, entry.remaining)]
    entry.latest_request, entry.latest_reply = kept(entry.latest_request), kept(entry.latest_reply)
    entry.last_command = kept(entry.last_command)
    if not (entry.done or entry.remaining or entry.prose):
        entry.task = kept(entry.task)


def _stated(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line's field and value. A label with nothing after it heads the list below it."""
    heading = ""
    for line in lines:
        found = _ITEM.match(line)
        label = " ".join(found[1].lower().split()) if found else ""
        if found and label in _FIELD_OF:
            value = split(found[2])[0]
            heading = "" if value else _FIELD_OF[label]
            if value:
                yield _FIELD_OF[label], value
        elif label == "last test" or not line.strip() or re.match(CONFLICT_MARKER, line):
            continue
        elif heading and (listed := re.match(rf"\s*+{MARKER}(\S.*)", line)):
            yield heading, split(listed[1])[0]
        else:
            heading = ""
            yield "prose", line


def _is_sound(name: str, value: Any) -> bool:
    """Bookkeeping that was damaged by hand counts as none."""
    match name:
        case "last_test":
            types = {key: type(part) for key, part in value.items()}
            return types == {"command": str, "outcome": str, "commit": str}
        case "sessions":
            return all(isinstance(moment, int | float) for moment in value.values())
        case "corrected":
            return all(part in CORRECTABLE for part in value)
        case "talked":
            return bool(value >= 0)
        case "offered":
            return all(isinstance(key, str) for key in value)
        case "picked" | "tested" | "edited" | "drafted" | "closed" | "spoke":
            return bool(0 <= value < 2**35)
        case "at":
            try:
                timestamp(value)
            except MemhooksError:
                return False
    return True


def _digests(entry: Entry) -> list[str]:
    return [text_hash(repr(getattr(entry, name)))[:4] for name in CORRECTABLE]
