"""Reading, writing, moving, deleting and locking files, alike on every platform.

Windows refuses to replace or delete a file that is read-only or that any program has open, be it
a virus scanner for a moment. Only this module knows that.
"""

import errno
import json
import os
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memhooks.base.errors import MemhooksError

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK_TIMEOUT = 60.0
_APPENDING = threading.Lock()
MAX_TEXT_BYTES = 128 * 2**20
DRAFTS = ".memhooks-*.tmp"
OPEN_FILE_PATIENCE = 1.0

T = TypeVar("T")


@lru_cache(maxsize=512)
def within(folder: Path, *names: str) -> Path:
    """For the paths that every hook needs: building them anew is a fifth of a hook's work."""
    return folder.joinpath(*names)


def bundled(name: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "_bundled" / name
    return inside if inside.is_dir() else package.parent / name


def read_text(path: Path, *, keep_bom: bool = False) -> str:
    """The text of a UTF-8 file with its line ends as they are; empty if there is no file."""
    try:
        check_size(path, MAX_TEXT_BYTES)
        return _retried(path.read_bytes).decode("utf-8" if keep_bom else "utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise MemhooksError(f"{path} is not UTF-8 (byte {error.start}): save it as UTF-8") from None


def check_size(path: Path, limit: int, advice: str = "split it") -> None:
    if path.stat().st_size > limit:
        raise MemhooksError(f"{path} is over {limit >> 20} MB: {advice}")


def read_table(path: Path) -> dict[str, Any]:
    """The JSON object in a file that we can do without: empty if it is missing or damaged."""
    try:
        table = json.loads(_retried(path.read_bytes))
    except (OSError, ValueError):
        return {}
    return table if isinstance(table, dict) else {}


def write_atomically(path: Path, content: str | bytes, *, flush: bool = True) -> None:
    """Replace a file whole or not at all, keeping its mode and any symlink to it."""
    if path.is_symlink():
        path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(DRAFTS.replace("*", os.urandom(6).hex()))
    try:
        with open(draft, "xb", opener=private) as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        try:
            move(draft, path)
        except PermissionError:
            if sys.platform != "win32" or not path.is_file():
                raise
            _overwrite(path, draft)
    except BaseException as error:
        with suppress(OSError):
            remove(draft)
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    if flush:
        _flush_folder(path.parent)


def _overwrite(path: Path, draft: Path) -> None:
    """A file that another program keeps open can still be written in place, as editors do."""
    content = draft.read_bytes()
    with open(path, "r+b") as file:
        if len(content) > file.seek(0, os.SEEK_END):
            file.truncate(len(content))  # a full disk fails here, before anything is lost
        file.seek(0)
        file.write(content)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())
    path.chmod(draft.stat().st_mode)
    remove(draft)


def move(source: Path | str, target: Path | str) -> None:
    """Rename, replacing any file of that name."""
    _retried(lambda: os.replace(source, target), make_writable=target)


def move_tree(source: Path, target: Path) -> None:
    """Move a folder, to another disk if need be. One that is in use stays whole."""
    import shutil

    try:
        move(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.copytree(source, target, symlinks=True)
        remove_tree(source)


def remove(path: Path | str) -> None:
    """Delete a file, if there is one."""
    with suppress(FileNotFoundError):
        _retried(lambda: os.unlink(path), make_writable=path)


def remove_tree(folder: Path) -> None:
    """Delete a folder with all that it holds, if there is one."""
    import shutil

    def try_again(step: Callable[..., object], path: str, failure: Any) -> None:
        if step in (os.unlink, os.rmdir):
            with suppress(FileNotFoundError):
                _retried(lambda: step(path), make_writable=path)
        elif not isinstance(failure[1], FileNotFoundError):
            raise failure[1]

    shutil.rmtree(folder, onerror=try_again)


def _retried(action: Callable[[], T], make_writable: Path | str | None = None) -> T:
    """On Windows, try again for a while after a refusal."""
    if sys.platform == "win32":
        deadline = time.monotonic() + OPEN_FILE_PATIENCE
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                return action()
            if make_writable:
                with suppress(OSError):
                    os.chmod(make_writable, stat.S_IWRITE)
            time.sleep(0.005)
    return action()


def _flush_folder(folder: Path) -> None:
    """Until then, a power cut can undo a rename. Windows and some file systems cannot do it."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def sweep(folder: Path, *, deep: bool = True, older_than: float = 600) -> None:
    """Delete the drafts of writers that were killed: each is a copy of a whole file."""
    for draft in (folder.rglob if deep else folder.glob)(DRAFTS):
        with suppress(OSError):
            if abs(time.time() - draft.stat().st_mtime) >= older_than:
                remove(draft)


def append_line(path: Path, line: str) -> None:
    """Add a line in one write. It starts afresh even after a line that was cut off."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    # Another thread's line, seen half written, would pass for one that was cut off.
    with _APPENDING, open(path, "a+b", buffering=0, opener=private) as file:
        if sys.platform == "win32":
            import msvcrt

            # There, appending is a seek and a write. The locked byte is one that nobody reads.
            file.seek(2**31 - 2)
            _retried(lambda: msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1))
        torn = False
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            torn = file.read(1) != b"\n"
        content = b"\n" * torn + line.encode("utf-8", "replace") + b"\n"
        if file.write(content) < len(content):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def is_file(entry: os.DirEntry[str]) -> bool:
    """As `entry.is_file`, which raises for a link that loops or leads somewhere closed."""
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def stamp(path: Path | str) -> str:
    """Changes whenever the file does; empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return ""
        raise
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def inode(path: os.PathLike[str] | str) -> int:
    """0 if there is no file."""
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def size_in(stamp: str) -> int:
    return int(stamp.split("-")[1])


def modified_in(stamp: str) -> float:
    return int(stamp.split("-")[-2]) / 1e9


@lru_cache(maxsize=256)
def _locks_for(path: Path) -> "tuple[threading.RLock, BaseFileLock]":
    from filelock import FileLock

    return threading.RLock(), FileLock(path)


if hasattr(os, "register_at_fork"):  # a lock belongs to the process that made it
    os.register_at_fork(after_in_child=_locks_for.cache_clear)


@contextmanager
def locked(path: Path, timeout: float = LOCK_TIMEOUT) -> Iterator[None]:
    """Hold a kernel lock against other threads and processes. A thread may take it again."""
    queue, lock = _locks_for(path)  # threads wait in line, so that only one of them polls
    with ExitStack() as held:
        try:
            if not queue.acquire(timeout=timeout):
                raise TimeoutError
            held.callback(queue.release)
            held.enter_context(lock.acquire(timeout, poll_interval=0.004))
        except TimeoutError:
            raise BusyError(f"another memhooks process is holding {path}: try again") from None
        yield


class BusyError(MemhooksError):
    """A lock was not free in time."""
