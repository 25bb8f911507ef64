"""What was said in each session: redacted, whole, and kept as one text file a session."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.events import TALK, Event
from memhooks.base.model import derived_id, timestamp
from memhooks.store.index import source_queries, source_tables
from memhooks.store.index.database import Index
from memhooks.store.index.source_tables import SESSION, TURN, Source, counted_terms, term_weights
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

USER, PLAN, AGENT = "User", "Approved plan", "Agent"
WORKING, SUBAGENT, SUMMARY = "Agent, while working", "Subagent", "Summary"

MAX_SKEW = 10  # seconds between the times that a hook and a transcript give one message

# Terms in one transaction. Large ones are quicker in all, but a hook must be able to stop in time.
BATCH, HOOK_BATCH = 120_000, 12_000

_SPEAKERS = "|".join((USER, PLAN, WORKING, AGENT, SUBAGENT, SUMMARY))
_HEADER = rf"--- ({_SPEAKERS}), (\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\dZ)$"


@dataclass(frozen=True, slots=True)
class Message:
    speaker: str
    at: str
    text: str


@dataclass(frozen=True, slots=True)
class Conversation:
    agent: str
    session: str
    messages: list[Message]

    @property
    def id(self) -> str:
        return conversation_id(self.session)

    def turns(self) -> Iterator[list[Message]]:
        """Each of the user's messages, with all that followed it."""
        turn: list[Message] = []
        for message in self.messages:
            if message.speaker in (USER, PLAN) and turn:
                yield turn
                turn = []
            turn.append(message)
        if turn:
            yield turn


def conversation_id(session: str) -> str:
    """Looks like a memory's id, and is taken wherever one is read or forgotten."""
    return derived_id(session)


def folders(store: Store) -> list[Path]:
    """Where conversations lie: the folder that new ones go to, then the other."""
    both = [store.local.path("conversations"), files.within(store.scope().folder, "conversations")]
    return both[::-1] if store.config.sync_sessions else both


def lock(store: Store) -> AbstractContextManager[None]:
    """Held from the reading of the tombstones until a conversation has been added to."""
    return store.home.lock(f"conversations-{store.project.id}")


def read(path: Path) -> Conversation:
    """Has no messages if the file is gone, or is not a conversation."""
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError:
        text = ""
    title, *parts = re.split(f"(?m)^{_HEADER}", text)
    named = re.search(r"(?m)^Session (.+) of (.*)$", title)
    if not named:
        return Conversation("", "", [])
    messages = [
        Message(speaker, at, _unindented(said.strip("\n")))
        for speaker, at, said in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    return Conversation(named[2], named[1], messages)


def path_of(store: Store, id: str) -> Path:
    """Where that conversation is, or would be."""
    paths = [folder / f"{id}.txt" for folder in folders(store)]
    return next((path for path in paths if path.exists()), paths[0])


def load(store: Store, id: str) -> Conversation:
    return read(path_of(store, id))


def load_from(store: Store, turn_id: str) -> tuple[Conversation, list[list[Message]]]:
    """A turn's conversation, and the turns from that one on."""
    id, _, number = turn_id.partition("-")
    conversation = load(store, id)
    return conversation, list(conversation.turns())[int(number) - 1 :]


def of_page(store: Store, page: str) -> Conversation | None:
    """A session's page is named after the start of its conversation's id."""
    if not (key := re.fullmatch(r"sessions/.*-([0-9a-f]{8})\.md", page)):
        return None
    paths = (path for folder in folders(store) for path in folder.glob(f"{key[1]}*.txt"))
    return next(map(read, paths), None)


def save(store: Store, conversation: Conversation) -> None:
    """Replace it wherever it lies."""
    for path in (folder / f"{conversation.id}.txt" for folder in folders(store)):
        if path.exists():
            write(path, conversation)


def write(path: Path, conversation: Conversation) -> None:
    if not conversation.messages:
        files.remove(path)
        return
    session = " ".join(conversation.session.split())
    text = f"Session {session} of {conversation.agent}\n\n{as_text(conversation.messages)}\n"
    files.write_atomically(path, text, flush=path.exists())


def without_forgotten_turns(kept: Conversation, events: list[Event]) -> list[Event]:
    """The session's events, without what was said in the turns that its conversation has lost."""
    spans = [
        (timestamp(turn[0].at) - MAX_SKEW, timestamp(turn[-1].at) + MAX_SKEW)
        for turn in kept.turns()
        if all(message.text == FORGOTTEN for message in turn)
    ]

    def is_forgotten(event: Event) -> bool:
        if event.kind not in TALK or not any(start <= event.at <= end for start, end in spans):
            return False
        near = (m.text for m in kept.messages if abs(timestamp(m.at) - event.at) <= MAX_SKEW)
        return not any(text != FORGOTTEN and text in event.text for text in near)

    return [unsaid(event) if spans and is_forgotten(event) else event for event in events]


def unsaid(event: Event) -> Event:
    if event.kind == "plan":
        return replace(event, plan=[])
    data = {key: value for key, value in event.data.items() if key != "question"}
    return replace(event, text=event.text and FORGOTTEN, data=data) if event.kind in TALK else event


def joined(messages: Iterable[Message]) -> str:
    return "\n".join(message.text for message in messages)


def as_text(messages: Iterable[Message]) -> str:
    """A line that would pass for a header is indented, so no message can forge a speaker."""
    return "\n\n".join(f"--- {m.speaker}, {m.at}\n{_indented(m.text)}" for m in messages)


def _indented(text: str) -> str:
    return re.sub(f"(?m)^(?= *{_HEADER})", " ", text) if "--- " in text else text


def _unindented(text: str) -> str:
    return re.sub(rf"(?m)^ ( *{_HEADER})", r"\1", text) if "--- " in text else text


def follow(store: Store, index: Index) -> None:
    """Bring the index up to date with the files, or as far as the store's deadline allows."""
    listed = {
        entry.name.removesuffix(".txt"): entry.path
        for folder in folders(store)[::-1]
        if folder.is_dir()
        for entry in os.scandir(folder)
        if re.fullmatch(r"[0-9a-f]{12}\.txt", entry.name)
    }
    indexed = source_queries.stamps(index, SESSION)
    if gone := indexed.keys() - listed.keys():
        with index.transaction(store.patience) as db:
            source_tables.remove(db, gone)
    stale = [id for id, path in listed.items() if files.stamp(path) != indexed.get(id)]
    stale.reverse()
    while stale:
        if store.deadline is not None and time.monotonic() > store.deadline:
            store.behind = True
            return
        entries, room = [], BATCH if store.deadline is None else HOOK_BATCH
        while stale and room > 0:
            id = stale.pop()
            entries += (added := _entries(id, Path(listed[id])))
            room -= sum(len(weights) for _, weights in added)
        with index.transaction(store.patience) as db:
            source_tables.add(db, entries)


def follow_if_changed(store: Store, index: Index) -> None:
    """For hooks: every write replaces a file, which changes its folder's stamp."""
    stamps = [files.stamp(folder) for folder in folders(store)]
    if index.held.get("conversations") != stamps:
        follow(store, index)
        index.held["conversations"] = None if store.behind else stamps


def share(store: Store) -> None:
    """Once the user has chosen to sync sessions, move the earlier ones among the pages too."""
    if store.config.sync_sessions:
        shared, local = folders(store)
        for path in sorted(local.glob("*.txt")):
            with store.scope().lock():
                write(shared / path.name, read(path))
                files.remove(path)


def _entries(id: str, path: Path) -> list[tuple[Source, dict[str, float]]]:
    stamp, turns = files.stamp(path), list(read(path).turns())
    whole, entries, at = Counter[str](), [], 0.0
    for number, turn in enumerate(turns, 1):
        whole.update(counts := counted_terms(joined(turn)))
        with suppress(MemhooksError):  # a date that was mistyped by hand
            at = timestamp(turn[-1].at)
        entries.append((Source(0, TURN, f"{id}-{number}", at, stamp), term_weights(counts)))
    # A request that got no answer would be the best match for any like it, and concludes nothing.
    is_answered = any(turn[1:] for turn in turns)
    weights = term_weights(whole) if is_answered else {}
    return [(Source(0, SESSION, id, at, stamp), weights), *entries]
