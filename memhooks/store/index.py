"""The SQLite cache of the pages that one project sees. It can be deleted at any time."""

import hashlib
import json
import math
import os
import re
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from memhooks.errors import MemhooksError
from memhooks.files import LOCK_TIMEOUT, BusyError
from memhooks.model import Note, iso, timestamp
from memhooks.store import bullet as codec
from memhooks.store import postings
from memhooks.store.changes import Changes
from memhooks.store.intake import clean_text
from memhooks.store.page import Page, links_in, topic_of
from memhooks.store.scope import Scope

VERSION = 5
BATCH = 500
HURRIED_PATIENCE = 0.02
SMALL_CHANGE = 2**17  # bytes of pages
SETTINGS = "PRAGMA page_size = 2048; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON"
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
  terms TEXT, text TEXT, body TEXT);
CREATE INDEX IF NOT EXISTS notes_by_page ON notes(scope, page, position);
CREATE INDEX IF NOT EXISTS notes_by_id ON notes(id);
CREATE INDEX IF NOT EXISTS notes_by_time ON notes(at);
CREATE INDEX IF NOT EXISTS notes_in_core ON notes(tier) WHERE tier = 'core';
CREATE TABLE IF NOT EXISTS links(scope TEXT, page TEXT, target TEXT, target_key TEXT);
CREATE INDEX IF NOT EXISTS links_by_page ON links(scope, page);
CREATE INDEX IF NOT EXISTS links_by_target ON links(target_key);
{postings.SCHEMA}
PRAGMA user_version = {VERSION};
COMMIT;
"""
RETRY_DISK_AFTER = 60
_DISK_FAULTS = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_PROTOCOL),
)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT)
# SQLite has no code of its own for these.
_DAMAGE_SAID = "no such (table|column)|malformed|decode|vtable|file format|already exists"
_NOTE = "body, scope, page, topic, timeline"

P = ParamSpec("P")
T = TypeVar("T")


class DamagedError(MemhooksError):
    """The index was corrupt or its disk failed. The next use gets a new one."""


def again_if_damaged(work: Callable[P, T]) -> Callable[P, T]:
    @wraps(work)
    def twice(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return work(*arguments, **options)
        except DamagedError:
            return work(*arguments, **options)

    return twice


class Index:
    """Safe to share between threads. Get one from `Store.index`, which refreshes it first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mutex = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._file = 0
        self._changes: dict[Path, Changes] = {}
        self._applied: list[dict[str, str]] = []
        self._version = -1
        self._overran = False
        self._off_disk_until = 0.0  # set while a copy in memory stands in for the file
        self._may_copy = True
        # What readers keep in memory for as long as the file is open.
        self.held: dict[str, Any] = {}

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._guarded():
            return self._connection().execute(sql, parameters).fetchall()

    def notes(self, where: str = "1", parameters: Sequence[object] = ()) -> list[Note]:
        """The notes that an SQL condition picks, in page order, ended ones included."""
        select = f"SELECT {_NOTE} FROM notes WHERE {where} ORDER BY scope, page, position"
        return [_note(*found) for found in self.query(select, parameters)]

    def notes_at(self, rows: Sequence[int]) -> dict[int, Note]:
        """The notes in those rows, in that order. One that has just been removed is left out."""
        select = f"SELECT {_NOTE} FROM notes WHERE row = ?"
        return {row: _note(*found) for row in rows for found in self.query(select, [row])}

    def problems(self) -> list[str]:
        """Why each unreadable page is left out."""
        return [row[0] for row in self.query("SELECT problem FROM pages WHERE problem != ''")]

    def refresh(self, scopes: Sequence[Scope], deadline: float = math.inf) -> bool:
        """Catch up with the pages. False if the `time.monotonic` deadline came first."""
        with self._mutex:
            try:
                return again_if_damaged(self._refresh)(scopes, deadline)
            except BusyError:
                if deadline == math.inf:
                    raise
                return False

    def scrub(self) -> None:
        """Leave no trace of deleted notes in the file or its log."""
        if self._off_disk_until:
            self.delete()
            return
        with self.transaction() as db:
            db.execute("INSERT INTO words(words) VALUES('optimize')")
        patience = time.monotonic() + 2  # a reader in another process keeps the log in use
        while self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0] and time.monotonic() < patience:
            time.sleep(0.01)

    def delete(self) -> None:
        with self._mutex:
            self.close()
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.unlink(f"{self.path}{suffix}")

    def close(self) -> None:
        with self._mutex:
            if self._db:
                self._db.close()
            for changes in self._changes.values():
                changes.close()
            self._db, self._changes, self._applied, self.held = None, {}, [], {}

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            with suppress(OSError):
                self.path.parent.mkdir(parents=True, exist_ok=True)
            places = filter(os.path.exists, (self.path, self.path.parent))
            if not all(os.access(place, os.W_OK) for place in places):
                self._leave_disk()
            target = ":memory:" if self._off_disk_until else self.path
            db = sqlite3.connect(target, isolation_level=None, check_same_thread=False, timeout=0.5)
            self._db = db
            try:
                if self._off_disk_until and self._may_copy:
                    _copy(self.path, db)
                if _prepared(db) != VERSION:
                    self._discard()
                    return self._connection()
            except BaseException:
                self.close()
                raise
            self._file = self._inode()
        return self._db

    def _leave_disk(self) -> None:
        self._off_disk_until = time.monotonic() + RETRY_DISK_AFTER

    def _discard(self) -> None:
        try:
            self.delete()
        except OSError:
            self._leave_disk()
        self._may_copy = not self._off_disk_until

    def _inode(self) -> int:
        return self.path.stat().st_ino if os.path.exists(self.path) else 0

    @contextmanager
    def transaction(self, patience: float = LOCK_TIMEOUT) -> Iterator[sqlite3.Connection]:
        """Other threads can go on reading while this waits for another process."""
        deadline = time.monotonic() + patience
        while True:
            with self._guarded():
                try:
                    self._begin()
                except BusyError:
                    if time.monotonic() >= deadline:
                        raise
                else:
                    with self._connection() as db:
                        yield db
                    return
            time.sleep(0.003)

    def _begin(self) -> None:
        self.query("PRAGMA busy_timeout = 0")
        try:
            self.query("BEGIN IMMEDIATE")
        finally:
            self.query("PRAGMA busy_timeout = 500")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._mutex:
            try:
                yield
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code in _DAMAGE or re.search(_DAMAGE_SAID, str(error)):
                    self._discard()
                    raise DamagedError("the index was damaged and is rebuilt: try again") from None
                if code in _DISK_FAULTS and not self._off_disk_until:
                    self.close()
                    self._leave_disk()
                    raise DamagedError(f"the index {self.path} cannot be used: {error}") from None
                kind = BusyError if code == sqlite3.SQLITE_BUSY else MemhooksError
                raise kind(f"the index {self.path} cannot be used: {error}") from None

    def _refresh(self, scopes: Sequence[Scope], deadline: float) -> bool:
        if 0 < self._off_disk_until < time.monotonic():
            self.close()
            self._off_disk_until, self._may_copy = 0.0, True
        if self._db and self._file != self._inode():
            self.close()
        current = [
            self._changes.setdefault(scope.folder, Changes(scope)).stamps() for scope in scopes
        ]
        ((version,),) = self.query("PRAGMA data_version")
        if version == self._version and [*map(id, current)] == [*map(id, self._applied)]:
            return True
        if time.monotonic() > deadline:
            return False
        patience = LOCK_TIMEOUT if deadline == math.inf else HURRIED_PATIENCE
        indexed = {(s, p): t for s, p, t in self.query("SELECT scope, page, stamp FROM pages")}
        stale = [
            (scope, name, stamp)
            for scope, stamps in zip(scopes, current, strict=True)
            for name, stamp in stamps.items()
            if indexed.pop((scope.name, name), None) != stamp
        ]
        if deadline < math.inf and self._overran and sum(map(_size, stale)) > SMALL_CHANGE:
            return False  # one reply has waited for this already; it is left to the background
        if indexed:
            with self.transaction(patience) as db:
                for key in indexed:
                    _drop_page(db, *key)
        steps = (step for change in stale for step in self._index_page(*change))
        self._overran = bool(stale) and not self._off_disk_until
        while stale:
            with self.transaction(patience):
                done = 0
                while done < BATCH and (step := next(steps, None)) is not None:
                    done += step
            if done < BATCH:
                break
            if time.monotonic() > deadline:
                return False
        self._applied, self._version, self._overran = current, version, False
        return True

    def _index_page(self, scope: Scope, name: str, stamp: str) -> Iterator[int]:
        """Bring one page up to date, pausing after each batch with the work it took."""
        db, key, problem = self._connection(), (scope.name, name), ""
        try:
            page = scope.read(name)
        except (MemhooksError, OSError) as error:
            page, problem = Page("", name), str(error)
        written = iso(int(stamp.split("-")[-2]) / 1e9)
        front = {k: v for k, v in page.front_matter.items() if k in ("type", "tier", "aliases")}
        aliases = str(front.get("aliases", ""))[:1000]
        lines = (f"{page.tier}{aliases}{b.timeline}{b.body}" for b in page.bullets)
        digests = [hashlib.blake2b(line.encode(), digest_size=8).digest() for line in lines]
        row = (*key, page.topic, topic_of(name).casefold(), json.dumps(front), problem)
        db.execute("REPLACE INTO pages VALUES(?, ?, ?, ?, '', ?, ?)", row)
        missing, version = [], None
        while True:
            # Another process may have done some of this while the lock was let go.
            if (current := db.execute("PRAGMA data_version").fetchone()) != version:
                missing, version = _reconcile(db, key, digests), current
            batch, missing = missing[:BATCH], missing[BATCH:]
            notes = {position: page.note(page.bullets[position]) for position in batch}
            for note in notes.values():
                note.text = clean_text(note.text)  # it may have been typed by hand
                note.at = note.at or written
            postings.add(db, [_insert(db, n, p, digests[p], aliases) for p, n in notes.items()])
            if not missing:
                break
            yield len(batch)
        db.execute("DELETE FROM links WHERE scope = ? AND page = ?", key)
        targets = [(*key, target, target.casefold()) for target in set(links_in(page.text))]
        db.executemany("INSERT INTO links VALUES(?, ?, ?, ?)", targets)
        db.execute("UPDATE pages SET stamp = ? WHERE scope = ? AND page = ?", (stamp, *key))
        yield len(batch) + 1


def _copy(path: Path, db: sqlite3.Connection) -> None:
    """Opened so, the file needs no lock or log beside it. What it lacks comes from the pages."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as file,
    ):
        file.backup(db)


def _prepared(db: sqlite3.Connection) -> int:
    """Set the connection up, and a new file too. Returns the version of the file's schema."""
    patience = time.monotonic() + 1
    while True:
        try:
            db.executescript(SETTINGS)
            if db.execute("PRAGMA user_version").fetchone() == (0,):
                db.executescript(f"PRAGMA journal_mode = WAL; {SCHEMA}")
            return int(db.execute("PRAGMA user_version").fetchone()[0])
        except sqlite3.OperationalError as error:
            # SQLite itself does not wait for others who are making the same file.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > patience:
                raise
            time.sleep(0.003)


def _size(change: tuple[Scope, str, str]) -> int:
    return int(change[2].split("-")[1])


def _note(body: str, scope: str, page: str, topic: str, timeline: int) -> Note:
    note = codec.decode(body)
    note.scope, note.page, note.topic, note.timeline = scope, page, topic, bool(timeline)
    return note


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
        *(terms, note.text, codec.encode(note)),
    )
    row = db.execute(f"INSERT INTO notes VALUES(NULL{', ?' * len(values)})", values).lastrowid
    return row or 0, note, terms


def _drop_page(db: sqlite3.Connection, scope: str, page: str) -> None:
    _reconcile(db, (scope, page), [])
    for table in ("pages", "links"):
        db.execute(f"DELETE FROM {table} WHERE scope = ? AND page = ?", (scope, page))


_OPEN: dict[Path, Index] = {}
_OPEN_MUTEX = threading.Lock()
MAX_OPEN = 8


def open_index(path: Path) -> Index:
    """The process's one `Index` for that file. Only the most recently used stay open."""
    with _OPEN_MUTEX:
        index = _OPEN[path] = _OPEN.pop(path) if path in _OPEN else Index(path)
        oldest = _OPEN.pop(next(iter(_OPEN))) if len(_OPEN) > MAX_OPEN else None
    if oldest:
        oldest.close()
    return index
