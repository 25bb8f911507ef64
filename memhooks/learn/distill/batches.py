"""One request to the model: some sessions' excerpts, and the notes that bear on them.

The same history gives the same request: it holds no id, no path of this machine and no clock time.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from memhooks.base.model import LEARNED, TRIGGERS, Note, iso, text_hash
from memhooks.base.text import shortened
from memhooks.language.terms import content_words
from memhooks.learn.distill.known_notes import MAX_NOTE, KnownNotes
from memhooks.learn.distill.waiting import Waiting
from memhooks.store.intake import clean_text
from memhooks.store.store import Store

# In characters.
MAX_EXCERPTS = 16_000
MIN_KNOWN, MAX_KNOWN = 2_000, 10_000
MAX_LESSON = 200
# Notes that get cues in a request about sessions, and in one of their own.
FEW_UNCUED, MANY_UNCUED = 4, 30
SUSPECT = 2  # failed calls, after which a session is sent alone


@dataclass(frozen=True, slots=True)
class ModelRequest:
    sessions: dict[str, Waiting]  # by the label that the model knows it by
    known: dict[str, Note]  # likewise
    uncued: list[Note]  # the known notes that are to get cues

    @property
    def text(self) -> str:
        notes = [_note_line(label, note, note in self.uncued) for label, note in self.known.items()]
        parts = ["\n".join(["Known notes:", *notes])] * bool(notes)
        parts += (_session_text(label, session) for label, session in self.sessions.items())
        return clean_text("\n\n".join(parts))


@cache
def instructions() -> str:
    return Path(__file__).with_name("instructions.txt").read_text("utf-8").strip()


def grouped(waiting: list[Waiting]) -> Iterator[list[Waiting]]:
    """As many sessions as fit in a request. Only one that is too long alone is sent in parts."""
    group: list[Waiting] = []
    for part in (part for session in waiting for part in _parts(session)):
        is_apart = part.failures >= SUSPECT or any(e.failures != part.failures for e in group)
        if group and (is_apart or sum(map(size_of, [*group, part])) > MAX_EXCERPTS):
            yield group
            group = []
        group.append(part)
    if group:
        yield group


def size_of(session: Waiting) -> int:
    return sum(excerpt.size for excerpt in session.excerpts)


def batch_of(notes: KnownNotes, sessions: list[Waiting], uncued: list[Note]) -> ModelRequest:
    room = min(MAX_KNOWN, MIN_KNOWN + sum(map(size_of, sessions)) * 2 // 3) if sessions else 0
    said = [content_words(text) for s in sessions for e in s.excerpts for _, text in e.lines]
    known = {note.id: note for note in uncued}
    for note in notes.by_bearing(said) if sessions else ():
        if (room := room - len(_note_line("N", note, False))) < 0:
            break
        known[note.id] = note
    in_order = sorted(known.values(), key=lambda note: (note.at, note.text))
    return ModelRequest(
        {f"S{number}": session for number, session in enumerate(sessions, 1)},
        {f"N{number}": note for number, note in enumerate(in_order, 1)},
        uncued,
    )


def lacking_cues(store: Store) -> list[Note]:
    """The newest first. The model is asked once for each wording, and never about a team's."""
    with store.local.table("cued") as asked:
        notes = [
            note
            for note in KnownNotes(store).notes
            if not (note.cues or note.is_lesson or note.scope == "team" or note.author == LEARNED)
            if len(note.text) <= MAX_NOTE and asked.get(note.id) != text_hash(note.text)
        ]
    return sorted(notes, key=lambda note: (note.at, note.text), reverse=True)


def mark_cued(store: Store, notes: list[Note]) -> None:
    with store.local.table("cued") as asked:
        asked.update((note.id, text_hash(note.text)) for note in notes)


def _parts(session: Waiting) -> Iterator[Waiting]:
    start = size = 0
    for end, excerpt in enumerate(session.excerpts):
        if size + excerpt.size > MAX_EXCERPTS and excerpt.at > session.excerpts[end - 1].at:
            yield replace(session, excerpts=session.excerpts[start:end], closing="")
            start, size = end, 0
        size += excerpt.size
    yield replace(session, excerpts=session.excerpts[start:])


def _note_line(label: str, note: Note, needs_cues: bool) -> str:
    moment = {name: value for name in TRIGGERS if (value := getattr(note, name))}
    moment |= {"core": True} if note.tier == "core" else {}
    parts = [
        f"{label} ({note.kind}, {note.at[:10]})",
        shortened(note.text, MAX_LESSON if note.is_lesson else MAX_NOTE),
        json.dumps(moment, ensure_ascii=False) if moment else "",
        "[needs cues]" * needs_cues,
    ]
    return " ".join(filter(None, parts))


def _session_text(label: str, session: Waiting) -> str:
    lines = [f"Session {label} ({iso(session.excerpts[0].at)[:10]})"]
    lines += (f"{name}: {text}" for excerpt in session.excerpts for name, text in excerpt.lines)
    if session.closing:
        lines.append(f"card: the agent closed with: {session.closing}")
    return "\n".join(lines)
