"""Forgetting a memory or a text. Hashed tombstones keep either from coming back."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, text_hash
from memhooks.base.text import first_few
from memhooks.store import copies, traces
from memhooks.store.entities import listed
from memhooks.store.index import copy_tables, note_queries
from memhooks.store.intake import clean_text
from memhooks.store.quotes import MIN_CUT, QUOTING, Occurrences, Quotes, marked_in, text_mark
from memhooks.store.scope import TOMBSTONES, Scope
from memhooks.store.store import Store

MAX_NAMED = 20
MAX_PARTS = 50


@dataclass
class Forgotten:
    """What one forget did and left. It never repeats the text, which would record it again."""

    notes: list[Note] = field(default_factory=list)  # the one that was named comes first
    twins: list[Note] = field(default_factory=list)  # memories with the same text that stay
    learned: list[Note] = field(default_factory=list)  # from a forgotten session; they stay too
    cleared: list[str] = field(default_factory=list)  # the places that it was erased from
    remaining: list[str] = field(default_factory=list)  # sentences on where it may still be
    texts: set[str] = field(default_factory=set)  # erased besides the notes' own, for a purge
    lines: set[str] = field(default_factory=set)  # of a session's own records, for a purge too
    stores: list[Store] = field(default_factory=list)  # those that had a share of its session

    @property
    def message(self) -> str:
        lines = [f"Forgot {note.id}." for note in self.notes[:1]]
        lines += [f"Also forgot {described(note)}." for note in self.notes[1:]]
        lines += [f"Cleared it from {place}." for place in self.cleared]
        lines += [f"{described(note)} says the same, and stays." for note in self.twins]
        lines += [f"{described(note)} was learned from it, and stays." for note in self.learned]
        return "\n".join(lines + self.remaining)

    def record(self) -> dict[str, Any]:
        return {
            "forgotten": [note.id for note in self.notes],
            "twins": [note.id for note in self.twins],
            "learned": [note.id for note in self.learned],
            "cleared": self.cleared,
            "remaining": self.remaining,
            "message": self.message,
        }


def described(note: Note) -> str:
    return f"{note.id} in {note.topic} ({note.scope}, {note.state or note.tier})"


def twins_of(store: Store, note: Note) -> list[Note]:
    """The other current memories of its scope with the same text, which go only with consent."""
    return [
        twin
        for twin in note_queries.with_text(store.index(), note.text, note.scope)
        if (twin.page, twin.id) != (note.page, note.id)
        and twin.holds()
        and not twin.page.startswith("sessions/")
        and store.scope(twin.scope).may_write(twin.page)
    ]


def forget(store: Store, id: str, *, twins: bool = False) -> Forgotten:
    """Remove a memory, its ended duplicates, the relations drawn from it, and its quotes.

    While a twin stays, the text is still remembered, so its quotes stay too.
    """
    note, index = store.get(id), store.index()
    staying = [] if twins else twins_of(store, note)
    merged = note_queries.with_ids(index, listed(note.metadata.get("merged")))
    same = [*note_queries.with_text(index, note.text, note.scope), *merged]
    drawn = note_queries.with_metadata(index, "said_in", note.id)
    gone = [note]
    for each in same + drawn:
        if each not in gone + staying and store.scope(each.scope).may_write(each.page):
            gone.append(each)
    store.separate_copies([each.id for each in gone])
    stale = [(s, page) for s, page in copy_tables.with_hidden_lines(index) if s == note.scope]
    for scope in map(store.scope, {each.scope for each in gone}):
        # What one user of a served team forgets is not barred to the others.
        (scope if scope.may_write(TOMBSTONES) else store.scope("user")).add_tombstones(
            mark for each in gone for mark in copies.tombstones_of(each)
        )
    # The memory itself goes last, so that a forget which was cut short can be run again.
    last = [] if note.page.startswith(QUOTING) else [note]
    store.update_many((each, None) for each in gone if each not in last)
    texts = set() if staying else {each.text for each in gone if each not in drawn}
    stores = reach(store, {note.scope}, texts)
    cleared = traces.clear_files(Quotes(texts), stores, traces.scopes_of(stores))
    store.update_many((each, None) for each in last)
    for scope_name, name in stale:
        cleared += _remove_lines(store.scope(scope_name), name, {each.id for each in gone})
    traces.scrub_indexes(stores)
    elsewhere = [n for s in store.scopes for n in note_queries.with_text(index, note.text, s.name)]
    return Forgotten(gone, elsewhere, [], [*map(str, cleared)], leftovers(stores, texts))


def reach(store: Store, scopes: Collection[str], texts: Collection[str]) -> list[Store]:
    """The projects that memories of those scopes are erased from: a user's belongs to all.

    One that shares the session in which they were said is too, unless it remembers them itself.
    """
    if "user" in scopes:
        return traces.every_project(store)

    def remembers(other: Store) -> bool:
        notes = (n for t in texts for n in note_queries.with_text(other.index(), t, "project"))
        return any(not note.page.startswith(QUOTING) for note in notes)

    return [store, *(s for s in traces.sharing_sessions(store, Quotes(texts)) if not remembers(s))]


def erase_quotes(stores: Sequence[Store], texts: Iterable[str]) -> list[Path]:
    cleared = traces.clear_files(Quotes(texts), stores, traces.scopes_of(stores))
    traces.scrub_indexes(stores)
    return cleared


def leftovers(stores: Sequence[Store], texts: Collection[str]) -> list[str]:
    """Sentences that name the files which still hold one of the texts, or a telling part of it."""
    if not texts:
        return []
    unreadable: list[Path] = []
    paths = traces.files_holding(with_parts(texts), stores, _with_team(stores), unreadable)
    advice = "`memhooks forget --text TEXT` clears a key or any other text from all of them"
    lines = [f"It or a part of it is still in {_named(paths)}: {advice}."] if paths else []
    return lines + _not_searched(unreadable)


def with_parts(texts: Collection[str]) -> Occurrences:
    """The texts, and those parts of them that may be what the user wants gone."""
    parts = [part for text in sorted(texts) for part in _parts(text)]
    return Occurrences([*texts, *parts[:MAX_PARTS]])


def places_of_text(store: Store, text: str) -> list[Path]:
    """Every file and index of the home, and of this project's team, that holds the text."""
    stores = traces.every_project(store)
    paths = traces.files_holding(occurrences(text), stores, _with_team(stores), [])
    return paths + traces.indexes_holding(text, stores)


def forget_text(store: Store, text: str) -> Forgotten:
    """Erase a text from every project. A memory that says nothing else is removed."""
    quotes, stores = occurrences(text), traces.every_project(store)
    marks = [*map(text_mark, Occurrences(_as_stored(text)).texts), text_hash(text)]
    store.scope("user").add_tombstones(marks)
    traces.wait_for_learning(stores)
    held, unreadable = places_of_text(store, text), list[Path]()
    scopes = [s for s in _with_team(stores) if any(p.is_relative_to(s.folder) for p in held)]
    for scope in {store.scope(), *scopes}:
        if not scope.is_in_repository:  # a short secret can be guessed from its hash
            scope.add_tombstones(marks)
    for owner, name in [(store, "user"), *((each, "project") for each in stores)]:
        if owner.scope(name) in scopes:
            _mark_memories(owner, name, text)
    traces.clear_files(quotes, stores, scopes)
    traces.scrub_indexes(stores)
    traces.delete_indexes(unscrubbed := traces.indexes_holding(text, stores))
    left = traces.files_holding(quotes, stores, _with_team(stores), unreadable)
    left += traces.indexes_holding(text, stores) if unscrubbed else []
    remaining = [f"It could not be cleared from {_named(left)}."] if left else []
    cleared = [str(path) for path in held if path not in left]
    return Forgotten(cleared=cleared, remaining=remaining + _not_searched(unreadable))


def forget_marked(store: Store, tombstones: Collection[str]) -> None:
    """Erase the texts that another machine has forgotten, of which only tombstones arrive."""
    stores = traces.every_project(store)
    pages = (page for scope in traces.scopes_of(stores) for page in traces.scope_files(scope))
    found = {
        text
        for group in (pages, traces.local_files(stores))
        for _, content in group
        for text in marked_in(content, tombstones)
    }
    store.scope("user").add_tombstones(tombstones)
    for text in found:
        forget_text(store, text)
    traces.scrub_indexes(stores)  # the sync itself may have cleared the only page that held one


def occurrences(text: str) -> Occurrences:
    """With its long lines, since cards and excerpts keep only some of what was pasted."""
    lines = (line.strip() for line in clean_text(text).splitlines())
    if not (quotes := Occurrences([*_as_stored(text), *(x for x in lines if len(x) >= MIN_CUT)])):
        raise MemhooksError(
            f"give at least {Occurrences.shortest} characters: less would match unrelated text"
        )
    return quotes


def _as_stored(text: str) -> list[str]:
    """It was stored with its secrets masked. A short text is little else, and so stays as given."""
    return [text, stored] if len(stored := clean_text(text)) >= MIN_CUT else [text]


def _with_team(stores: Sequence[Store]) -> list[Scope]:
    team = stores[0].scope("team")
    is_usable = team.is_in_repository and team.folder.is_dir() and not team.folder.is_symlink()
    is_home = stores[0].home.shared.is_relative_to(team.folder)
    return traces.scopes_of(stores) + [team] * (is_usable and not is_home)


def _mark_memories(store: Store, scope: str, text: str) -> None:
    """Tombstones for the ids of those with that text, so that no other wording of them returns."""
    if notes := note_queries.with_text(store.index(), text, scope):
        store.separate_copies([note.id for note in notes])
        store.scope(scope).add_tombstones(m for note in notes for m in copies.tombstones_of(note))


def _remove_lines(scope: Scope, name: str, ids: set[str]) -> list[Path]:
    """Take memories off a stale copy of a page, where the index does not show them."""
    with scope.lock():
        page = scope.read(name)
        notes = {bullet: page.note(bullet) for bullet in page.bullets}
        bullets = [b for b, note in notes.items() if ids & {note.id, copies.own_id(note)}]
        if not scope.may_write(name) or not bullets:
            return []
        scope.write(name, page.rewritten(dict.fromkeys(bullets)))
    return [scope.path(name)]


def _parts(text: str) -> list[str]:
    """Its clauses, and its words that may be a key or a password."""
    clauses = [clause for clause in re.split(r"[.!?:;→—…]\s|\n", text) if len(clause) >= 24]
    words = [word.strip(".:!?…") for word in re.findall(r"""[^\s"'`()<>\[\],;]{8,}""", text)]
    return [word for word in words if re.search(r"\d", word) or len(word) >= 16] + clauses


def _not_searched(unreadable: list[Path]) -> list[str]:
    return [f"{_named(unreadable)} could not be read, and may hold it."] if unreadable else []


def _named(paths: Sequence[Path]) -> str:
    return first_few([*map(str, paths)], MAX_NAMED)
