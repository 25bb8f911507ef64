"""The profile: the core tier, within a budget."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from memhooks.base.errors import MemhooksError
from memhooks.base.model import AGENT, LEARNED, Note, iso
from memhooks.base.secrets.redaction import redact
from memhooks.recall.frame import frame, line
from memhooks.store import copies
from memhooks.store.index import note_queries
from memhooks.store.page import topic_of
from memhooks.store.store import Store

BUDGET = 5_800  # bytes, shared with the card
USERS_HEADING = "The user's standing notes, saved earlier:"
OTHERS_HEADING = "Other notes, which are not the user's words and may be out of date:"
_ROOM_FOR_THE_REST = 300


def core_notes(store: Store) -> list[Note]:
    """A session is briefed only once, so an index that is behind or out of use will not do."""
    with suppress(MemhooksError):
        notes = note_queries.in_core(store.index())
        if not store.behind:
            return _in_force(notes)
    return _in_force(_core_on_pages(store))


def _in_force(notes: Iterable[Note]) -> list[Note]:
    """Without a project's copy of what the user has since kept for all projects."""
    current = [note for note in notes if note.holds()]
    copies = {id for note in current for id in note.metadata.get("stands_for", ())}
    return [*{(n.text, n.author): n for n in current if n.id not in copies}.values()]  # each once


def _core_on_pages(store: Store) -> Iterator[Note]:
    pages, topics, tombstones = {}, set(), set[str]()
    for scope in sorted(store.scopes, key=lambda scope: scope.name):
        with suppress(MemhooksError, OSError):
            tombstones |= scope.tombstones()
        for name in scope.page_names():
            topics.add((scope.name, topic_of(name).casefold()))
            with suppress(MemhooksError, OSError):
                path = scope.path(name)
                if re.search(rb"tier\W{1,20}core", path.read_bytes().lower()):
                    pages[scope.read(name)] = iso(path.stat().st_mtime)
    verdicts = copies.compare(list(pages), topics, tombstones)
    for page, written in pages.items():
        ids = verdicts[page.scope, page.name].ids
        for bullet in (b for b in page.bullets if page.tier == "core" or '"core"' in b.body):
            note = page.note(bullet)
            note.id = ids.get(bullet.body, note.id)
            if note.tier == "core" and note.id != copies.HIDDEN:
                note.text, note.at = redact(note.text), note.at or written
                yield note


def profile_text(store: Store) -> str:
    return fit_profile(core_notes(store), BUDGET)[0]


def fit_profile(notes: list[Note], budget: int) -> tuple[str, list[Note]]:
    """The framed text and the notes in it. People's words go before ours, then new before old."""
    if not notes:
        return "", []
    room = budget - len(frame(USERS_HEADING, [OTHERS_HEADING]).encode()) - _ROOM_FOR_THE_REST
    chosen: dict[int, str] = {}
    by_claim = sorted(
        enumerate(notes), key=lambda p: (_is_users(p[1]), p[1].author != LEARNED, p[1].at, p[0])
    )
    for position, note in reversed(by_claim):
        if room > len(note.text[:200]) and (size := len((text := line(note)).encode()) + 1) <= room:
            chosen[position] = text
            room -= size
    lines = []
    for heading, is_users in ((USERS_HEADING, True), (OTHERS_HEADING, False)):
        if group := [chosen[at] for at in sorted(chosen) if _is_users(notes[at]) == is_users]:
            lines += [heading, *group]
    if left_out := [note for position, note in enumerate(notes) if position not in chosen]:
        topics = ", ".join(dict.fromkeys(note.topic for note in left_out))[:40]
        lines.append(
            f"{len(left_out)} more core memories were left out for space (topics: {topics}); "
            "`memhooks profile --json` lists all."
        )
    return frame("", lines), [notes[position] for position in sorted(chosen)]


def _is_users(note: Note) -> bool:
    is_own = note.author not in (AGENT, LEARNED) and note.scope != "team"
    return is_own or note.metadata.get("basis") == "user"
