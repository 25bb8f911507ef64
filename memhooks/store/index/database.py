"""The SQLite cache of the pages that one project sees. It can be deleted at any time."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from memhooks.base.errors import MemhooksError
from memhooks.base.files import LOCK_TIMEOUT, BusyError, inode, size_in
from memhooks.base.model import Note
from memhooks.store.index import copy_tables
from memhooks.store.index.page_stamps import PageStamps
from memhooks.store.index.tables import (
    BATCH,
    NOTE_COLUMNS,
    SCHEMA,
    VERSION,
    drop_page,
    note_from,
    update_page,
)
from memhooks.store.scope import Scope

HOOK_LOCK_TIMEOUT = 0.02
SMALL_CHANGE = 2**17  # bytes of pages
SETTINGS = """
PRAGMA page_size = 2048; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000
"""
RETRY_DISK_AFTER = 60
_FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError)
_DISK_FAULTS = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_PROTOCOL),
)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT)
# SQLite has no code of its own for these.
_DAMAGE_SAID = "no such (table|column)|malformed|decode|vtable|file format|already exists"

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
    """Safe to share between threads. Get one from `Store.index()`, which refreshes it first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mutex = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._file, self._schema = 0, 0
        self._stamps: dict[Path, PageStamps] = {}
        self._applied: list[dict[str, str]] = []
        self._version = -1
        self._overran = False
        self._off_disk_until = 0.0  # set while a copy in memory stands in for the file
        self._may_copy = True
        # What readers keep in memory for as long as the file is open.
        self.held: dict[str, Any] = {}

    @property
    def is_open(self) -> bool:
        return self._db is not None

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._mutex:
            try:
                return self._connection().execute(sql, parameters).fetchall()
            except _FAULTS as error:
                raise self._explained(error) from None

    def notes(self, **fields: str) -> list[Note]:
        """The notes with those values in those columns, in page order, ended ones included."""
        return self.select(
            " AND ".join(f"{name} = ?" for name in fields) or "1", [*fields.values()]
        )

    def select(self, where: str, parameters: Sequence[object] = ()) -> list[Note]:
        select = f"SELECT {NOTE_COLUMNS} FROM notes WHERE {where} ORDER BY scope, page, position"
        return [note_from(*found) for found in self.query(select, parameters)]

    def notes_at(self, rows: Sequence[int]) -> dict[int, Note]:
        """The notes in those rows, in that order. One that has just been removed is left out."""
        select = f"SELECT {NOTE_COLUMNS} FROM notes WHERE row = ?"
        return {row: note_from(*found) for row in rows for found in self.query(select, [row])}

    def problems(self) -> list[str]:
        """Why each unreadable page is left out."""
        return [row[0] for row in self.query("SELECT problem FROM pages WHERE problem != ''")]

    def is_sound(self) -> bool:
        return self.query("PRAGMA integrity_check(1)") == [("ok",)]

    def refresh(self, scopes: Sequence[Scope], deadline: float | None = None) -> bool:
        """Catch up with the pages. False if the `time.monotonic` deadline came first."""
        with self._mutex:
            try:
                return again_if_damaged(self._refresh)(scopes, deadline)
            except BusyError:
                if deadline is None:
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
            try:
                for suffix in ("-wal", "-shm", ""):
                    with suppress(FileNotFoundError, NotADirectoryError):
                        os.unlink(f"{self.path}{suffix}")
            except PermissionError:  # on Windows, while another process has it open
                if not _empty(self.path):
                    raise

    def close(self) -> None:
        with self._mutex:
            if self._db:
                self._db.close()
            for stamps in self._stamps.values():
                stamps.close()
            self._db, self._stamps, self._applied, self.held = None, {}, [], {}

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
            self._file, self._schema = inode(self.path), _schema_version(db)
        return self._db

    def _leave_disk(self) -> None:
        self._off_disk_until = time.monotonic() + RETRY_DISK_AFTER

    def _discard(self) -> None:
        try:
            self.delete()
        except OSError:
            self._leave_disk()
        self._may_copy = not self._off_disk_until

    def _was_replaced(self) -> bool:
        """Whether another process has deleted or emptied the file since it was opened."""
        if self._file != inode(self.path):
            return True
        with self._guarded():
            return self._schema != _schema_version(self._connection())

    @contextmanager
    def transaction(self, patience: float = LOCK_TIMEOUT) -> Iterator[sqlite3.Connection]:
        """Take the write lock. Other threads can read while this waits for another process."""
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
            except _FAULTS as error:
                raise self._explained(error) from None

    def _explained(self, error: Exception) -> MemhooksError:
        """The error to raise in its place, once a damaged file or failing disk is given up."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE or re.search(_DAMAGE_SAID, str(error)):
            self._discard()
            return DamagedError("the index was damaged and is rebuilt: try again")
        message = f"the index {self.path} cannot be used: {error}"
        if code in _DISK_FAULTS and not self._off_disk_until:
            self.close()
            self._leave_disk()
            return DamagedError(message)
        return BusyError(message) if code == sqlite3.SQLITE_BUSY else MemhooksError(message)

    def _refresh(self, scopes: Sequence[Scope], deadline: float | None) -> bool:
        def is_late() -> bool:
            return deadline is not None and time.monotonic() > deadline

        if 0 < self._off_disk_until < time.monotonic():
            self.close()
            self._off_disk_until, self._may_copy = 0.0, True
        if self._db and self._was_replaced():
            self.close()
        current = [
            self._stamps.setdefault(scope.folder, PageStamps(scope)).stamps() for scope in scopes
        ]
        ((version,),) = self.query("PRAGMA data_version")
        # `stamps` gives the very same table while nothing has changed.
        if version == self._version and [*map(id, current)] == [*map(id, self._applied)]:
            return True
        if is_late():
            return False
        patience = LOCK_TIMEOUT if deadline is None else HOOK_LOCK_TIMEOUT
        stale, gone = self._differences(scopes, current)
        is_large = sum(size_in(stamp) for _, _, stamp in stale) > SMALL_CHANGE
        if deadline is not None and self._overran and is_large:
            return False  # one reply has waited for this already; it is left to the background
        if gone:
            with self.transaction(patience) as db:
                for key in gone:
                    drop_page(db, *key)
        steps = (step for change in stale for step in update_page(self._connection(), *change))
        self._overran = bool(stale) and not self._off_disk_until
        while stale:
            with self.transaction(patience):
                done = 0
                while done < BATCH and (step := next(steps, None)) is not None:
                    done += step
            if done < BATCH:
                break
            if is_late():
                return False
        if copy_tables.is_due(self, scopes):
            with self.transaction(patience) as db:
                copy_tables.update(db, scopes, current)
        self._applied, self._version, self._overran = current, version, False
        return True

    def _differences(
        self, scopes: Sequence[Scope], current: list[dict[str, str]]
    ) -> tuple[list[tuple[Scope, str, str]], list[tuple[str, str]]]:
        """The pages to read again, with their stamps, and those to drop."""
        if (stale := self._changed_lately(scopes, current)) is not None:
            return stale, []
        indexed = {(s, p): t for s, p, t in self.query("SELECT scope, page, stamp FROM pages")}
        stale = [
            (scope, name, stamp)
            for scope, stamps in zip(scopes, current, strict=True)
            for name, stamp in stamps.items()
            if indexed.pop((scope.name, name), None) != stamp
        ]
        return stale, list(indexed)

    def _changed_lately(
        self, scopes: Sequence[Scope], current: list[dict[str, str]]
    ) -> list[tuple[Scope, str, str]] | None:
        """A quicker `_differences` from the last refresh, or None if that cannot be trusted."""
        if len(self._applied) != len(current):
            return None
        stale, expected = [], sum(map(len, current))
        for scope, now, then in zip(scopes, current, self._applied, strict=True):
            then = {} if scope.name == "team" else then  # another worktree may have put its own
            if now is then:
                continue
            if not then.keys() <= now.keys():
                return None
            for name in [name for name, stamp in now.items() if then.get(name) != stamp]:
                select = "SELECT stamp FROM pages WHERE scope = ? AND page = ?"
                found = self.query(select, [scope.name, name])
                expected -= not found
                if found != [(now[name],)]:
                    stale.append((scope, name, now[name]))
        return stale if self.query("SELECT count(*) FROM pages") == [(expected,)] else None


def _copy(path: Path, db: sqlite3.Connection) -> None:
    """Load the index file into `db` read-only, so that it needs no lock or log beside it."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as file,
    ):
        file.backup(db)


def _empty(path: Path) -> bool:
    """Copy a new index over the file, in place. False if SQLite cannot."""
    patience = time.monotonic() + 2

    def give_up_when_late(*_: int) -> None:
        if time.monotonic() > patience:
            raise sqlite3.OperationalError("the index is busy")

    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(":memory:", isolation_level=None)) as new,
        closing(sqlite3.connect(path, timeout=0.5)) as file,
    ):
        _prepared(new)
        new.backup(file, progress=give_up_when_late)
        file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return True
    return False


def _schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA schema_version").fetchone()[0])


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
