"""A store's decayed memories, its problems, and its changes since the last dream."""

import json
import os
import time
from collections import Counter
from dataclasses import dataclass, field
from zlib import crc32

from memhooks.base import files
from memhooks.base.model import DAY, GENERAL, KINDS, Note, iso, timestamp
from memhooks.entities import graph, inbox
from memhooks.store.conflicts import last_said
from memhooks.store.entities import RECORDS
from memhooks.store.index import page_queries
from memhooks.store.proposals import Proposal
from memhooks.store.store import Store

THIN = 40  # characters
OVERDUE_DAYS = 2


@dataclass
class SinceLastDream:
    since: str = ""  # empty before the first run
    added: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)
    removed: int = 0


def decayed(notes: list[Note]) -> list[Note]:
    """The memories past their kind's half-life, the most decayed first.

    Gotchas are left out: hooks do not recall archived memories, and the error may still occur.
    """
    now = time.time()
    ages = [
        ((now - timestamp(last_said(note))) / DAY / KINDS[note.kind].half_life_days, note)
        for note in _standing(notes)
        if note.tier == "recall" and note.kind != "gotcha" and not note.until
    ]
    return [note for age, note in sorted(ages, key=lambda pair: -pair[0]) if age > 1]


def archive_proposal(note: Note) -> Proposal:
    days = KINDS[note.kind].half_life_days
    reason = (
        f"This {note.kind} of {last_said(note)[:10]} is past its half-life of {days:g} days. "
        "Accept to archive it: search finds it, but it is no longer recalled unasked."
    )
    return Proposal("archive", note.text, reason, {"id": note.id})


def accept(store: Store, proposal: Proposal, text: str) -> str:
    note = store.get(proposal.data["id"])
    store.update(note, tier="archival", text=text)
    return f"Archived {note.id}"


def problems(store: Store, notes: list[Note]) -> dict[str, list[str]]:
    """The problems that only the user can fix, by kind."""
    standing, due = _standing(notes), time.time() - OVERDUE_DAYS * DAY
    return {
        "missing_sources": [f"{n.id} ({n.topic})" for n in standing if not n.source],
        "thin_pages": _thin_pages(store, notes),
        "dead_files": [f"{path} ({note.id})" for note, path in _dead_files(store, standing)],
        "dead_links": [f"[[{target}]] on {topic}" for topic, target in graph.dead_links(store)],
        "overdue_inbox": [p.name for p in inbox.waiting(store) if p.stat().st_mtime < due],
        "unreadable_pages": store.index().problems(),
    }


def changes(store: Store, notes: list[Note]) -> SinceLastDream:
    try:
        at, then = json.loads(files.read_text(store.local.path("dream.json")))
    except ValueError:
        return SinceLastDream()
    now = _digests(notes)
    changed = [id for id in now if id in then and now[id] != then[id]]
    return SinceLastDream(
        at,
        added=[id for id in now if id not in then],
        edited=[id for id in changed if now[id]],
        ended=[id for id in changed if not now[id]],
        removed=len(then.keys() - now.keys()),
    )


def remember_state(store: Store, notes: list[Note]) -> None:
    state = [iso(), _digests(notes)]
    files.write_atomically(store.local.path("dream.json"), json.dumps(state), flush=False)


def _digests(notes: list[Note]) -> dict[str, int]:
    """Zero for a note that has ended."""
    return {n.id: crc32(f"{n.tier} {n.kind} {n.text}".encode()) if n.holds() else 0 for n in notes}


def _standing(notes: list[Note]) -> list[Note]:
    return [
        note
        for note in notes
        if note.scope != "team" and not note.timeline and not note.page.startswith(RECORDS)
        if note.holds()
    ]


def _thin_pages(store: Store, notes: list[Note]) -> list[str]:
    said = Counter[tuple[str, str]]()
    for note in notes:
        said[note.scope, note.page] += len(note.text.encode())
    rows = [page[:3] for page in page_queries.listed(store.index()) if not page.problem]
    thin = []
    for scope, name, topic in rows:
        if name.startswith("topics/") and topic.casefold() != GENERAL and said[scope, name] < THIN:
            page = store.scope(scope).read(name)
            first_heading = page.headings[0][0] if page.headings else 0
            prose = [line for line in page.lines[first_heading:] if line[0].isalnum()]
            if said[scope, name] + len("".join(prose)) < THIN:
                thin.append(topic)
    return thin


def _dead_files(store: Store, notes: list[Note]) -> list[tuple[Note, str]]:
    root = store.project.root
    return [
        (note, path)
        for note in notes
        if note.files and root.is_dir()
        for path in note.files
        if "*" not in path and (note.scope != "user" or os.path.isabs(path))
        if not os.path.exists(root / path)
    ]
