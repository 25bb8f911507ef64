"""Which operation wrote which version of a page, so that each can be undone by itself.

Running git for every write would be slow. Each write is appended to a file inside the scope's
history instead, and the next commit turns those into one commit for each change.
"""

import binascii
import json
import time
import zlib
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from memhooks.base import files
from memhooks.base.model import new_id

# Hooks and learning rewrite these at every turn, so only a deliberate change to them is recorded.
SESSION_RECORDS = ("sessions/", "conversations/", "cards/")
# The labels that undo treats apart: it alone brings back a forgotten memory, and an erasure stays.
FORGET, ERASURE = "forget", "erasure"
MAX_LOG = 4 * 2**20  # bytes, past which a log is committed without waiting for the worker


class Change(NamedTuple):
    """One operation. History keeps this, so it never quotes a memory."""

    id: str
    label: str = "change"
    by: str = ""  # the agent that made it
    automatic: bool = True  # memhooks chose what to write, as in learning
    undoes: tuple[str, ...] = ()


class Write(NamedTuple):
    """One file's text before and after a change; None where there was no file."""

    change: Change
    at: float
    is_team: bool
    name: str
    before: str | None
    before_at: float  # when that text was written
    after: str | None


_running: ContextVar[Change | None] = ContextVar("change", default=None)
_written: ContextVar[list[str] | None] = ContextVar("written", default=None)


@contextmanager
def changing(
    label: str, by: str = "", *, automatic: bool = False, undoes: tuple[str, ...] = ()
) -> Iterator[Change]:
    """All that the block writes is one change.

    A block inside another is part of the outer one, and names it if that has no label.
    """
    change = _running.get()
    if not (change and change.label):
        change = Change(change.id if change else new_id(), label, by, automatic, undoes)
    token = _running.set(change)
    try:
        yield change
    finally:
        _running.reset(token)


@contextmanager
def noting_writes() -> Iterator[list[str]]:
    """Yields a list that gains the name of each file that the block writes or deletes."""
    names: list[str] = []
    token = _written.set(names)
    try:
        yield names
    finally:
        _written.reset(token)


def note_write(name: str) -> None:
    if (names := _written.get()) is not None:
        names.append(name)


def change_for(name: str) -> Change | None:
    """The change that a write to that file belongs to; None if it is not recorded."""
    change = _running.get() or Change(new_id())
    return None if change.automatic and name.startswith(SESSION_RECORDS) else change


def written_at(path: Path) -> float:
    """When the file was last written or moved or, if it is gone, when its folder last changed."""
    for place in (path, *path.parents):
        with suppress(OSError):
            status = place.stat()
            return min(max(status.st_mtime, status.st_ctime), time.time())
    return time.time()


def append(log: Path, write: Write) -> None:
    """Most writes add to the end of a page, so the start that both texts share is kept once."""
    before, after = write.before or "", write.after or ""
    shared = bisect(range(len(before)), False, key=lambda n: not after.startswith(before[: n + 1]))
    entry = [shared, *write._replace(after=write.after and after[shared:])]
    packed = zlib.compress(json.dumps(entry).encode(), 1)
    files.append_line(log, binascii.b2a_base64(packed, newline=False).decode())


def parts(log: Path) -> list[Path]:
    """The log, and what commits that have not ended took from it."""
    return list(log.parent.glob(f"{log.name}*"))


def is_long(*parts: Path) -> bool:
    return sum(files.size_in(stamp) for stamp in map(files.stamp, parts) if stamp) > MAX_LOG


def take(log: Path, head: str) -> list[Path]:
    """Set the log aside for the commits that are to follow `head`. Returns its parts in order.

    A part stays until it is in history, so a kill loses none. One for another head got there.
    """
    prefix = f"{log.name}-{head}-"
    taken = sorted(part for part in parts(log) if part.name.startswith(prefix))
    for part in set(parts(log)) - {log, *taken}:
        files.remove(part)
    if log.exists():
        taken.append(log.with_name(f"{prefix}{len(taken):06}"))
        files.move(log, taken[-1])
    return taken


def read(part: Path) -> Iterator[Write]:
    """Oldest first. A write that was cut off is left out."""
    for line in part.read_bytes().splitlines():
        with suppress(ValueError, TypeError, zlib.error):
            shared, change, *rest = json.loads(zlib.decompress(binascii.a2b_base64(line)))
            write = Write(unpacked(change), *rest)
            if write.before and write.after is not None:
                write = write._replace(after=write.before[:shared] + write.after)
            yield write


def unpacked(fields: list[object]) -> Change:
    """A change that has been through JSON."""
    change = Change._make(fields)
    return change._replace(undoes=tuple(change.undoes))
