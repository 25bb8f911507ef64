"""The index's tables, and how a page becomes their rows."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping

from memhooks.base.errors import MemhooksError
from memhooks.base.files import modified_in
from memhooks.base.model import Note, iso, timestamp
from memhooks.store import bullet as codec
from memhooks.store import typed_triggers
from memhooks.store.copies import HIDDEN
from memhooks.store.index import postings, source_tables
from memhooks.store.intake import clean_data, clean_text
from memhooks.store.page import Page, links_in, topic_of
from memhooks.store.scope import Scope

VERSION = 13
BATCH = 500  # notes in one transaction
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS pages(
  scope TEXT, page TEXT, topic TEXT, topic_key TEXT, stamp TEXT, front TEXT, problem TEXT,
  PRIMARY KEY(scope, page)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS pages_by_topic ON pages(topic_key);
CREATE TABLE IF NOT EXISTS notes(
  row INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT, page TEXT, position INTEGER, digest BLOB,
  timeline INTEGER, id TEXT, topic TEXT, kind TEXT, tier TEXT,
  shelf INTEGER, author TEXT, at REAL, since REAL, until REAL, source TEXT, metadata TEXT,
  terms TEXT, cue_terms TEXT, text TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS notes_by_page ON notes(scope, page, position);
CREATE INDEX IF NOT EXISTS notes_by_id ON notes(id);
CREATE INDEX IF NOT EXISTS notes_by_time ON notes(at);
CREATE INDEX IF NOT EXISTS notes_by_length ON notes(length(text));
CREATE INDEX IF NOT EXISTS notes_in_core ON notes(tier) WHERE tier = 'core';
CREATE TABLE IF NOT EXISTS links(scope TEXT, page TEXT, target TEXT, target_key TEXT);
CREATE INDEX IF NOT EXISTS links_by_page ON links(scope, page);
CREATE INDEX IF NOT EXISTS links_by_target ON links(target_key);
CREATE TABLE IF NOT EXISTS copies(
  scope TEXT, page TEXT, is_copy INTEGER, changed INTEGER, hidden INTEGER, new_ids TEXT);
CREATE TABLE IF NOT EXISTS uncompared(scope TEXT, page TEXT, PRIMARY KEY(scope, page));
CREATE TABLE IF NOT EXISTS compared(stamps TEXT);
{postings.SCHEMA}
{source_tables.SCHEMA}
PRAGMA user_version = {VERSION};
COMMIT;
"""
NOTE_COLUMNS = "body, scope, page, topic, timeline"


def note_from(body: str, scope: str, page: str, topic: str, timeline: int) -> Note:
    """Make a note from a row of `NOTE_COLUMNS`."""
    note = codec.decode(body)
    note.scope, note.page, note.topic, note.timeline = scope, page, topic, bool(timeline)
    return note


def update_page(
    db: sqlite3.Connection,
    scope: Scope,
    name: str,
    stamp: str,
    ids: Mapping[str, str] | None = None,
) -> Iterator[int]:
    """Bring one page up to date, pausing after each batch with the work it took.

    `ids` is a `copies.Verdict`'s: other ids for some bullets, and none for those to leave out.
    """
    key, problem = (scope.name, name), ""
    try:
        page = scope.read(name)
    except (MemhooksError, OSError) as error:
        page, problem = Page("", name), str(error)
    written = iso(modified_in(stamp))
    front = {k: v for k, v in page.front_matter.items() if k in ("type", "tier", "aliases")}
    front = clean_data(front)
    aliases = str(front.get("aliases", ""))[:1000]
    ids = ids or {}
    bullets = [bullet for bullet in page.bullets if ids.get(bullet.body) != HIDDEN]
    lines = (f"{page.tier}{aliases}{b.timeline}{b.body}{ids.get(b.body, '')}" for b in bullets)
    digests = [hashlib.blake2b(line.encode(), digest_size=8).digest() for line in lines]
    row = (*key, page.topic, topic_of(name).casefold(), json.dumps(front), problem)
    db.execute("REPLACE INTO pages VALUES(?, ?, ?, ?, '', ?, ?)", row)
    missing, version = [], None
    while True:
        # Another process may have done some of this while the lock was let go.
        if (current := db.execute("PRAGMA data_version").fetchone()) != version:
            missing, version = _reconcile(db, key, digests), current
        batch, missing = missing[:BATCH], missing[BATCH:]
        notes = {position: page.note(bullets[position]) for position in batch}
        for position, note in notes.items():
            note.id = ids.get(bullets[position].body, note.id)
            note.text = clean_text(note.text)  # it may have been typed by hand
            note.at = note.at or written
            typed_triggers.read_into(note)
        postings.add(db, [_insert(db, n, p, digests[p], aliases) for p, n in notes.items()])
        if not missing:
            break
        yield len(batch)
    db.execute("DELETE FROM links WHERE scope = ? AND page = ?", key)
    targets = [
        (*key, target, target.casefold()) for target in set(map(clean_text, links_in(page.text)))
    ]
    db.executemany("INSERT INTO links VALUES(?, ?, ?, ?)", targets)
    db.execute("REPLACE INTO uncompared VALUES(?, ?)", key)
    db.execute("UPDATE pages SET stamp = ? WHERE scope = ? AND page = ?", (stamp, *key))
    yield len(batch) + 1


def drop_page(db: sqlite3.Connection, scope: str, page: str) -> None:
    _reconcile(db, (scope, page), [])
    db.execute("REPLACE INTO uncompared VALUES(?, ?)", (scope, page))
    for table in ("pages", "links"):
        db.execute(f"DELETE FROM {table} WHERE scope = ? AND page = ?", (scope, page))


def _reconcile(db: sqlite3.Connection, key: tuple[str, str], digests: list[bytes]) -> list[int]:
    """Keep the rows of unchanged lines and drop the others. Returns the positions left to add."""
    rows = defaultdict(list)
    for digest, row, position in db.execute(
        "SELECT digest, row, position FROM notes WHERE scope = ? AND page = ? "
        "ORDER BY position DESC",
        key,
    ):
        rows[digest].append((row, position))
    missing, moved = [], []
    for position, digest in enumerate(digests):
        if not rows.get(digest):
            missing.append(position)
        elif (kept := rows[digest].pop())[1] != position:
            moved.append((position, kept[0]))
    db.executemany("UPDATE notes SET position = ? WHERE row = ?", moved)
    if gone := [row for left in rows.values() for row, _ in left]:
        postings.remove(db, gone)
        db.executemany("DELETE FROM notes WHERE row = ?", [(row,) for row in gone])
    return missing


def _insert(
    db: sqlite3.Connection, note: Note, position: int, digest: bytes, aliases: str
) -> tuple[int, Note, str]:
    terms = postings.terms_of(note, aliases)
    values = (
        *(note.scope, note.page, position, digest, note.timeline),
        *(note.id, note.topic, note.kind, note.tier, postings.shelf_of(note), note.author),
        timestamp(note.at),
        timestamp(note.since) if note.since else None,
        timestamp(note.until, end_of_day=True) if note.until else None,
        *(note.source, json.dumps(note.metadata, ensure_ascii=False)),
        *(terms, postings.cue_terms(note), note.text, codec.encode(note)),
    )
    row = db.execute(f"INSERT INTO notes VALUES(NULL{', ?' * len(values)})", values).lastrowid
    return row or 0, note, terms
