"""The part of the index that finds a note: by its terms, its files and its error."""

import sqlite3
from collections import Counter
from enum import IntEnum

from memhooks.base.globs import is_glob
from memhooks.base.model import AGENT, GENERAL, LEARNED, USER, Note
from memhooks.language.terms import identifiers, paths, plain_path, terms

# FTS5 is only the inverted list: terms are made, counted and scored by memhooks. Each carries its
# shelf as a first digit, so that a look among the notes never wades through the session lines.
SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
  terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_-./:@'");
CREATE TABLE IF NOT EXISTS counts(
  term TEXT PRIMARY KEY, notes INTEGER, on_first_shelf INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS counts_by_shape ON counts(substr(term, 1, 1), length(term));
CREATE TABLE IF NOT EXISTS triggers(key TEXT, row INTEGER, PRIMARY KEY(key, row)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS triggers_by_row ON triggers(row);
CREATE TABLE IF NOT EXISTS vectors(row INTEGER PRIMARY KEY, shelf INTEGER, vector BLOB);
CREATE TABLE IF NOT EXISTS tokens(row INTEGER PRIMARY KEY, bits BLOB);
CREATE TABLE IF NOT EXISTS embedder(name TEXT, run TEXT);
CREATE TABLE IF NOT EXISTS removed(turn INTEGER PRIMARY KEY, row INTEGER);
"""
PATTERN = "pattern"  # the key in `triggers` of each note with a trigger that has to be matched
EVERY_NOTE = ""  # the term under which `counts` holds the number of notes


class Shelf(IntEnum):
    """The part of the index that a note is in, which decides how it can be found."""

    NOTES = 0  # recalled for a prompt
    EPISODES = 1  # searched only
    ARCHIVE = 2  # searched only
    ENDED = 3  # searched with the history
    LESSONS = 4  # told at their triggers, and searched


def shelf_of(note: Note) -> Shelf:
    if note.replaced_by or note.expired:
        return Shelf.ENDED
    if note.tier == "archival":
        return Shelf.ARCHIVE
    if note.kind == "episode":
        return Shelf.EPISODES
    return Shelf.LESSONS if note.is_lesson else Shelf.NOTES


def cue_terms(note: Note) -> str:
    """The terms of each cue, a line for each."""
    return "\n".join(filter(None, (" ".join(dict.fromkeys(terms(cue))) for cue in note.cues)))


def terms_of(note: Note, aliases: str) -> str:
    """A note is also found by its page's names, and by `@name` for a person who wrote it."""
    text = "\n".join([*note.cues, note.text, *note.files])
    untitled = note.topic.casefold() == GENERAL or note.page.startswith("sessions/")
    title = [] if untitled or note.kind == "episode" else terms(f"{note.topic} {aliases}")
    person = [] if note.author in (USER, AGENT, LEARNED) else terms(note.author)
    found = [*terms(text), *identifiers(text), *title, *(f"@{name}" for name in person)]
    return " ".join(dict.fromkeys(found))


def add(db: sqlite3.Connection, entries: list[tuple[int, Note, str]]) -> None:
    """Enter each (row, note, its terms)."""
    db.executemany(
        "INSERT INTO words(rowid, terms) VALUES(?, ?)",
        [(row, _shelved(found, shelf_of(note))) for row, note, found in entries],
    )
    triggers = [(key, row) for row, note, _ in entries for key in _trigger_keys(note)]
    db.executemany("INSERT INTO triggers VALUES(?, ?)", triggers)
    _count(db, [(found, shelf_of(note)) for _, note, found in entries], 1)


def remove(db: sqlite3.Connection, rows: list[int]) -> None:
    """Call this while the notes are still there."""
    keys = [(row,) for row in sorted(rows)]
    select = "SELECT row, terms, shelf FROM notes WHERE row = ?"
    entries = [db.execute(select, key).fetchone() for key in keys]
    db.executemany(
        "INSERT INTO words(words, rowid, terms) VALUES('delete', ?, ?)",
        [(row, _shelved(found, shelf)) for row, found, shelf in entries],
    )
    for table in ("triggers", "vectors", "tokens"):
        db.executemany(f"DELETE FROM {table} WHERE row = ?", keys)
    db.executemany("INSERT INTO removed(row) VALUES(?)", keys)
    changed = _count(db, [(found, shelf) for _, found, shelf in entries], -1)
    db.executemany("DELETE FROM counts WHERE term = ? AND notes = 0", [(t,) for t in changed])


def _count(db: sqlite3.Connection, notes: list[tuple[str, int]], sign: int) -> Counter[str]:
    first, others = Counter[str](), Counter[str]()
    for found, shelf in notes:
        (first if shelf == Shelf.NOTES else others).update([EVERY_NOTE, *found.split()])
    counts = first + others
    db.executemany(
        "INSERT INTO counts VALUES(?1, ?2, ?3) ON CONFLICT(term) "
        "DO UPDATE SET notes = notes + ?2, on_first_shelf = on_first_shelf + ?3",
        [(term, sign * count, sign * first[term]) for term, count in counts.items()],
    )
    return counts


def _shelved(found: str, shelf: int) -> str:
    return f" {found}".replace(" ", f" {shelf:d}")


def _trigger_keys(note: Note) -> set[str]:
    if shelf_of(note) not in (Shelf.NOTES, Shelf.LESSONS):
        return set()
    keys = {f"file:{plain_path(path)}" for path in note.files}
    if not (note.is_lesson or note.on):  # those have a moment of their own
        keys.update(f"mention:{path}" for path in paths(note.text))
    if error := note.metadata.get("error"):
        keys.add(f"error:{error}")
    if note.is_lesson or note.on or any(map(is_glob, note.files)):
        keys.add(PATTERN)
    return keys
